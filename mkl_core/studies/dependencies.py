"""A study declares the settings that it depends on. It is given only those, and they are its cache key."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from typing import Any, Protocol, TypeVar, cast

import pandas as pd

from mkl_core.data.frames import as_pandas
from mkl_core.studies.choice import DATA
from mkl_core.studies.settings import Settings, names_in

T = TypeVar("T")
S = TypeVar("S", bound=Callable[..., Any])
_ANY_ERROR = 0.05


class Store(Protocol):
    """Returns the result held under ``key``, or else does the work. It need hold only ``keep`` of each name."""

    def __call__(self, name: str, key: Hashable, work: Callable[[], T], keep: int) -> T: ...


@dataclass(frozen=True)
class Varying:
    """A need that differs with the settings. ``pick`` gives values for some of those that ``possible`` names."""

    pick: Callable[[pd.DataFrame, Settings], dict[str, Any]]
    possible: Callable[[], list[str]]


@dataclass(frozen=True)
class Needs:
    names: frozenset[str]
    varying: tuple[Varying, ...]

    def narrowed(self, frame: pd.DataFrame, settings: Settings) -> Settings:
        """The settings that matter, with the rest at their defaults."""
        values = {name: getattr(settings, name) for name in self.names}
        for need in self.varying:
            values |= need.pick(frame, settings)
        if "confidence_level" not in values and values.get("max_error"):
            values["max_error"] = _ANY_ERROR  # one fit serves them all
        if "kernels" not in values:
            values["exclude"] += tuple(name for name in claimed_columns(settings) if name not in settings.exclude)
        return Settings(**values)

    @property
    def possible(self) -> set[str]:
        return {*self.names, *(name for need in self.varying for name in need.possible())}


@dataclass(frozen=True)
class _Memory:
    frame: pd.DataFrame
    store: Store
    lasting: bool


NEEDS: dict[Callable[..., Any], Needs] = {}
_memory: ContextVar[_Memory | None] = ContextVar("studies", default=None)


def study(*needs: str | Varying | Callable[..., Any], keep: int = 2) -> Callable[[S], S]:
    """Declare ``function(frame, settings, *arguments)`` a study.

    Parameters
    ----------
    *needs
        Names or topics of settings, and the studies that it calls. The data's settings always count.
    keep : int
        How many results are worth holding. With 0 it only gathers other studies, and gets the settings whole.
    """
    called = [NEEDS[need] for need in needs if callable(need)]
    declared = Needs(
        frozenset(names_in(DATA, *(need for need in needs if isinstance(need, str)))).union(*(n.names for n in called)),
        (*(need for need in needs if isinstance(need, Varying)), *(v for n in called for v in n.varying)),
    )

    def decorate(function: S) -> S:
        @wraps(function)
        def run(frame: pd.DataFrame, settings: Settings, *arguments: Hashable) -> Any:
            frame = as_pandas(frame)
            with remembering(frame) as store:
                if not keep:
                    return function(frame, settings, *arguments)
                narrow = declared.narrowed(frame, settings)
                return store(function.__name__, (narrow, arguments), lambda: function(frame, narrow, *arguments), keep)

        NEEDS[run] = declared
        return cast(S, run)

    return decorate


@contextmanager
def remembering(frame: pd.DataFrame, store: Store | None = None) -> Iterator[Store]:
    """Studies of ``frame`` inside the block share their results: through ``store``, or else until the block ends."""
    memory = _memory.get()
    if store or memory is None or memory.frame is not frame:
        memory = _Memory(frame, store or _passing_store(), lasting=store is not None)
    token = _memory.set(memory)
    try:
        yield memory.store
    finally:
        _memory.reset(token)


def results_last() -> bool:
    """Whether results outlive this call, so that work which serves later calls is worth doing."""
    return (memory := _memory.get()) is not None and memory.lasting


def claimed_columns(settings: Settings) -> list[str]:
    """The columns that a text or matrix kernel reads. They are no measurements for a study that ignores the kernels."""
    blocks = settings.kernels.blocks if settings.kernels else ()
    return [str(name) for block in blocks if block.kernel.reads != "number" for name in block.columns or ()]


def _passing_store() -> Store:
    held: dict[Hashable, Any] = {}

    def store(name: str, key: Hashable, work: Callable[[], T], keep: int) -> T:
        if (name, key) not in held:
            held[name, key] = work()
        return held[name, key]

    return store
