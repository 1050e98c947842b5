"""The parameters of a kernel, a loss or a penalty, as its constructor declares them."""

import inspect
import json
from collections.abc import Callable, Hashable
from copy import copy
from dataclasses import dataclass
from functools import cache
from numbers import Real
from typing import Any, ClassVar, Self, cast

import numpy as np

from mkl_core.errors import InputError
from mkl_core.phrases import quoted


@dataclass(frozen=True)
class Control:
    """A parameter in the dashboard's form: its name in the constructor, its caption, and what a blank stands for."""

    parameter: str
    symbol: str
    blank: str


class NumericControls:
    """A control for each numeric parameter. It is worked out when read, as a dataclass gets its constructor late."""

    def __get__(self, instance: object, owner: Any) -> tuple[Control, ...]:
        return tuple(
            Control(entry.name, entry.name, f"{entry.default:g}" if is_number(entry.default) else "")
            for entry in constructor_parameters(owner.__init__)
            if is_number(entry.default) or annotated_number(entry)
        )


class Parameterised:
    """An object that keeps each of its constructor's arguments under its name. Equality and tuning follow from them."""

    controls: ClassVar[tuple[Control, ...]] = cast(Any, NumericControls())

    def __init_subclass__(cls) -> None:
        # @dataclass keeps methods that it finds on the class. Those it would write fail on a list or an array.
        for name in ("__eq__", "__hash__", "__repr__"):
            setattr(cls, name, getattr(cls, name) or Parameterised.__hash__)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments. If ``deep``, also the parameters of any of them, as ``name__parameter``."""
        params, owner = {}, type(self).__name__
        for name in (entry.name for entry in constructor_parameters(type(self).__init__)):
            if not hasattr(self, name):
                raise InputError(f"{owner} does not keep its argument “{name}”. Store it as self.{name}.")
            params[name] = value = getattr(self, name)
            if deep and isinstance(value, Parameterised):
                params |= {f"{name}__{inner}": item for inner, item in value.get_params().items()}
        return params

    def with_params(self, **params: Any) -> Self:
        """A copy with some parameters changed, and checked as the constructor checks them."""
        arguments, owner = self.get_params(deep=False), type(self).__name__
        for name, changes in by_owner(params).items():
            if name not in arguments:
                raise InputError(
                    f"{owner} has no parameter “{name}”. It has {quoted(arguments) if arguments else 'none'}."
                )
            arguments[name] = params.get(name, arguments[name])
            if changes:
                if not isinstance(arguments[name], Parameterised):
                    raise InputError(f"{owner}'s “{name}” has no parameters. Set {name} itself.")
                arguments[name] = arguments[name].with_params(**changes)
        return type(self)(**arguments)

    def set_params(self, **params: Any) -> Self:
        """Change this object, and return it. Dictionaries and settings hold copies, so they stay."""
        object.__setattr__(self, "__dict__", vars(self.with_params(**params)))
        return self

    def described(self) -> dict[str, Any]:
        """The parameters as a file holds them. Override it and `from_described` if they are not JSON values."""
        return {name: plain(value) for name, value in self.get_params(deep=False).items()}

    def as_json(self) -> dict[str, Any]:
        """`described`, as it will be read back."""
        try:
            return json.loads(json.dumps(self.described()))
        except TypeError:
            raise InputError(
                f"A file cannot hold the parameters of {self!r}. Use numbers, text and lists of them, "
                "or override its described and from_described."
            ) from None

    @classmethod
    def from_described(cls, described: dict[str, Any]) -> Self:
        """The reverse of `described`."""
        return cls(**described)

    def __sklearn_clone__(self) -> Self:
        return copy(self)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and hashable(self.get_params(False)) == hashable(other.get_params(False))

    def __hash__(self) -> int:
        return hash((type(self).__name__, hashable(self.get_params(False))))

    def __repr__(self) -> str:
        arguments = (f"{name}={plain(value)!r}" for name, value in self.get_params(False).items())
        return f"{type(self).__name__}({', '.join(arguments)})"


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


def annotated_number(entry: inspect.Parameter) -> type | None:
    """float or int, if the parameter is annotated as one."""
    written = entry.annotation if isinstance(entry.annotation, str) else inspect.formatannotation(entry.annotation)
    return {"float": float, "int": int}.get(written.removesuffix(" | None"))
