"""A kernel's parameters, as its constructor declares them."""

import inspect
import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cache
from numbers import Real
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Control:
    """A parameter in the dashboard's form: its name in the constructor, its caption, and what a blank stands for."""

    parameter: str
    symbol: str
    blank: str


class NumericControls:
    """A control for each numeric parameter. It is worked out when read, as a dataclass gets its constructor late."""

    def __get__(self, kernel: object, family: Any) -> tuple[Control, ...]:
        return tuple(
            Control(entry.name, entry.name, f"{entry.default:g}" if is_number(entry.default) else "")
            for entry in constructor_parameters(family.__init__)
            if is_number(entry.default) or _annotated_as_number(entry)
        )


@cache
def constructor_parameters(constructor: Callable[..., None]) -> tuple[inspect.Parameter, ...]:
    _, *entries = inspect.signature(constructor).parameters.values()
    return tuple(entry for entry in entries if entry.kind not in (entry.VAR_POSITIONAL, entry.VAR_KEYWORD))


def by_owner(params: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Sort ``owner__name`` keys by owner. An owner that is named only by itself has no entries."""
    owners: dict[str, dict[str, Any]] = {}
    for key, value in params.items():
        owner, nested, name = key.partition("__")
        owners.setdefault(owner, {}).update({name: value} if nested else {})
    return owners


def is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def plain(value: Any) -> Any:
    """A NumPy scalar, such as a grid search passes, as Python's."""
    return value.item() if isinstance(value, np.generic) else value


def hashable(value: Any) -> Hashable:
    """A stand-in that is equal for equal contents."""
    if isinstance(value, dict):
        return frozenset((name, hashable(item)) for name, item in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(hashable, value))
    if isinstance(value, set):
        return frozenset(value)
    return hashable(np.asarray(value).tolist()) if hasattr(value, "__array__") else value


def _annotated_as_number(entry: inspect.Parameter) -> bool:
    written = entry.annotation if isinstance(entry.annotation, str) else inspect.formatannotation(entry.annotation)
    return bool(re.fullmatch(r"(float|int)( \| None)?", written))
