"""A named set that can be added to from outside."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, Generic, TypeVar

from mkl_core.checks import check_choice
from mkl_core.errors import InputError

T = TypeVar("T")
_REGISTRIES: list["Registry"] = []


class Registry(Mapping[str, T], Generic[T]):
    """Entries by name, in the order they were added. Pages, options and files all read their choices from one."""

    def __init__(self, what: str, name_of: Callable[[T], str], *entries: T) -> None:
        self._what, self._name_of = what, name_of
        self._entries: dict[str, T] = {}
        self._built_in = frozenset(map(name_of, entries))
        for entry in entries:
            self.add(entry)
        _REGISTRIES.append(self)

    def add(self, entry: T) -> T:
        """Returns the entry, so it can decorate a class. One that is defined again, as in a notebook, is replaced."""
        name = self._name_of(entry)
        if name in self._entries and (name in self._built_in or _definition(self[name]) != _definition(entry)):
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


def _definition(entry: Any) -> tuple[str, ...]:
    """What stays the same when the code that made an entry is run again."""
    if isinstance(entry, type):
        return entry.__module__, entry.__qualname__
    return *_definition(type(entry)), entry.label


def additions() -> list[dict[str, Any]]:
    """What has been added from outside, to each registry in turn."""
    return [{name: r[name] for name in r if name not in r._built_in} for r in _REGISTRIES]


def adopt(added: list[dict[str, Any]]) -> None:
    """Hold just these `additions`, as a worker process must."""
    for registry, entries in zip(_REGISTRIES, added, strict=True):
        registry._entries = {name: registry[name] for name in registry if name in registry._built_in} | entries
