"""What a choice may hold, and how its value is written in a settings file, a URL or an option."""

import json
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from mkl_core.checks import check_choice, check_number
from mkl_core.conformal.pvalues import check_level
from mkl_core.data.labels import as_labels
from mkl_core.errors import InputError
from mkl_core.kernels.description import describe_dictionary, dictionary_from
from mkl_core.kernels.dictionary import as_dictionary
from mkl_core.reading.options import ReadOptions
from mkl_core.solvers.sparse.terms import Terms, text_of


class ValueType:
    """By default a value is its own JSON, and its text is that JSON."""

    metavar = "JSON"

    def check(self, name: str, value: Any) -> Any:
        """The value in its one stored form, or an `InputError`."""
        raise NotImplementedError

    def described(self) -> str:
        raise NotImplementedError

    def to_json(self, value: Any) -> Any:
        return value

    def from_json(self, value: Any) -> Any:
        return value

    def to_text(self, value: Any) -> str:
        return json.dumps(self.to_json(value), ensure_ascii=False, separators=(",", ":"))

    def from_text(self, text: str) -> Any:
        """Not yet checked. Text that cannot be read is passed on, for `check` to refuse by name."""
        try:
            return self.from_json(json.loads(text))
        except (ValueError, TypeError, RecursionError):
            return text


class Flag(ValueType):
    def check(self, name: str, value: Any) -> bool:
        if value not in (True, False):
            raise InputError(f"{name} is “{value}”. Use true or false.")
        return bool(value)

    def described(self) -> str:
        return "bool"

    def to_text(self, value: bool) -> str:
        return str(value)

    def from_text(self, text: str) -> Any:
        return {"true": True, "false": False}.get(text.lower(), text)


@dataclass(frozen=True)
class Number(ValueType):
    """From ``least`` to ``most``. With ``above``, ``least`` itself is left out. ``word`` may stand in for a number."""

    least: float = 0
    most: float = np.inf
    above: bool = False
    whole: bool = False
    word: str | None = None
    metavar = "NUMBER"

    def check(self, name: str, value: Any) -> Any:
        if isinstance(value, str) and value == self.word:
            return value
        called = f"{name}, unless it is “{self.word}”," if self.word else name
        check_number(called, value, self.least, above=self.above, whole=self.whole)
        if value > self.most:
            raise InputError(f"{name} is {value:,}. Use at most {self.most:,}.")
        return int(value) if self.whole else float(value)

    def described(self) -> str:
        return "int" if self.whole else "float" + (f' or "{self.word}"' if self.word else "")

    def to_text(self, value: Any) -> str:
        return str(value).removesuffix(".0")

    def from_text(self, text: str) -> Any:
        try:
            return int(text) if self.whole else float(text)
        except ValueError:
            return text


class Level(Number):
    """A confidence level."""

    def check(self, name: str, value: Any) -> float:
        check_level(value)
        return float(value)


class String(ValueType):
    """Any text. Columns and labels go by their text, so 3.0 is "3"."""

    metavar = "TEXT"

    def check(self, name: str, value: Any) -> str:
        if not isinstance(value, Hashable):
            raise InputError(f"{name} is “{value}”, which is of the wrong form. Use one name.")
        return str(as_labels(pd.Series([value]))[0] if isinstance(value, Real | np.bool_) else value)

    def described(self) -> str:
        return "str"

    def to_text(self, value: str) -> str:
        return value

    def from_text(self, text: str) -> str:
        return text


@dataclass(frozen=True)
class OneOf(String):
    """``options`` may be a registry, which is read afresh each time."""

    options: Collection[str]

    def check(self, name: str, value: Any) -> str:
        check_choice(name, value, self.options)
        return value

    def described(self) -> str:
        return "{" + ", ".join(f'"{option}"' for option in self.options) + "}"


@dataclass(frozen=True)
class NameOrTerm(OneOf):
    """A loss or a penalty. A bare name stays a name, and one with parameters becomes an object."""

    options: Terms

    def check(self, name: str, value: Any) -> Any:
        term = self.options.resolve(value)
        return value if value == term.name else term

    def described(self) -> str:
        return f"{super().described()} or object"

    def to_json(self, value: Any) -> Any:
        return value if isinstance(value, str) else self.options.record(value)

    def to_text(self, value: Any) -> str:
        return value if isinstance(value, str) else text_of(self.to_json(value))


@dataclass(frozen=True)
class Many(ValueType):
    """A tuple. One item by itself stands for a tuple of one."""

    item: ValueType

    def check(self, name: str, value: Any) -> tuple:
        alone = isinstance(value, str) or not isinstance(value, Iterable)
        return () if value is None else tuple(self.item.check(name, item) for item in ([value] if alone else value))

    def described(self) -> str:
        return f"sequence of {self.item.described()}"


class FrozenDict(dict):
    """A dict that can be part of a cache key."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


@dataclass(frozen=True)
class ByName(ValueType):
    """A value for each of some names."""

    item: ValueType
    metavar: str = "NAME=AMOUNT"

    def check(self, name: str, value: Any) -> FrozenDict:
        if not isinstance(value, Mapping | pd.Series):
            raise InputError(f"{name} is “{value}”, which is of the wrong form. Give a value for each name.")
        return FrozenDict((String().check(name, key), self.item.check(f"{name}[{key}]", v)) for key, v in value.items())

    def described(self) -> str:
        return f"dict of str to {self.item.described()}"


class Kernels(ValueType):
    def check(self, name: str, value: Any) -> Any:
        return as_dictionary(value)

    def described(self) -> str:
        return "Dictionary"

    def to_json(self, value: Any) -> Any:
        return describe_dictionary(value)

    def from_json(self, value: Any) -> Any:
        return dictionary_from(value) if value else None


class Reading(ValueType):
    def check(self, name: str, value: Any) -> ReadOptions:
        if not isinstance(value, ReadOptions):
            raise InputError(f"{name} is “{value}”, which is of the wrong form. Use a ReadOptions.")
        return value

    def described(self) -> str:
        return "ReadOptions"

    def to_json(self, value: ReadOptions) -> Any:
        return value.given()

    def from_json(self, value: Any) -> ReadOptions:
        return ReadOptions(**value)
