"""A named set that can be added to from outside."""

from collections.abc import Callable, Iterator, Mapping
from typing import Generic, TypeVar

from mkl_core.checks import check_choice
from mkl_core.errors import InputError

T = TypeVar("T")


class Registry(Mapping[str, T], Generic[T]):
    """Entries by name, in the order they were added. Pages, options and files all read their choices from one."""

    def __init__(self, what: str, name_of: Callable[[T], str], *entries: T) -> None:
        self._what, self._name_of = what, name_of
        self._entries: dict[str, T] = {}
        for entry in entries:
            self.add(entry)

    def add(self, entry: T) -> T:
        """Returns the entry, so it can decorate a class."""
        if (name := self._name_of(entry)) in self._entries:
            raise InputError(f"There is already a {self._what} called “{name}”. Choose another name.")
        self._entries[name] = entry
        return entry

    def remove(self, name: str) -> None:
        del self._entries[name]

    def named(self, name: object) -> T:
        """The entry, or an `InputError` that lists the names there are."""
        check_choice(f"The {self._what}", name, self)
        return self._entries[str(name)]

    def __getitem__(self, name: str) -> T:
        return self._entries[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)
