"""The promise in use: one confidence level over all cases or among the clear answers, or one in each class."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import ceil
from typing import Any

import numpy as np

from mkl_core.arrays import Array
from mkl_core.conformal.pvalues import prediction_sets
from mkl_core.errors import InputError
from mkl_core.phrases import choices_for, level, listing, quote, quoted
from mkl_core.stats.coverage import TOLERANCE, rows_needed
from mkl_core.studies.settings import Settings

USEFUL_ERROR = 0.3
"""Answers that may be wrong more often than this are not worth offering."""
PAPERS_PROMISE: dict[str, Any] = {"per_class": False, "per_subgroup": False, "class_levels": {}, "max_error": None}
"""The changes to the settings under which the papers' experiments run."""


@dataclass(frozen=True)
class Promise:
    """What was asked for, and the rows that there are to keep it with.

    Attributes
    ----------
    level : float
        For a quantity, and for every class that is not in ``own``.
    own : mapping
        The levels that were set for single classes. They are never lowered.
    calibration_sizes : mapping
        Each class, in order, with the rows that it is ranked among. A quantity has none.
    capped : bool
        Whether a class with too few rows for ``level`` gets the highest that they support.
    grouped : bool
        Whether the calibration rows each stand for a group.
    least_errors : mapping
        Only for a promise about the clear answers: each label, with the strictest under which it is ever given.
    """

    level: float
    own: Mapping[str, float] = field(default_factory=dict)
    per_class: bool = False
    calibration_sizes: Mapping[str, int] = field(default_factory=dict)
    capped: bool = True
    grouped: bool = field(default=False, compare=False)
    least_errors: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def asked(cls, settings: Settings) -> "Promise":
        return cls(settings.confidence_level, settings.class_levels)

    def among(self, classes: Iterable[object], calibration_sizes: Iterable[int], per_class: bool) -> "Promise":
        sizes = dict(zip(map(str, classes), map(int, calibration_sizes), strict=True))
        if unknown := [name for name in self.own if name not in sizes]:
            raise InputError(
                f"class_levels names {quote(unknown[0])}, which is no class. {choices_for(unknown[0], list(sizes))}"
            )
        return replace(self, calibration_sizes=sizes, per_class=per_class)

    def of_clear_answers(self, least_errors: Iterable[float]) -> "Promise":
        return replace(self, least_errors=dict(zip(self.calibration_sizes, map(float, least_errors), strict=True)))

    def renamed(self, name: Callable[[str], str]) -> "Promise":
        by_label = {key: getattr(self, key) for key in ("own", "calibration_sizes", "least_errors")}
        changed: dict[str, Any] = {key: {name(label): v for label, v in own.items()} for key, own in by_label.items()}
        return replace(self, **changed)

    @property
    def error(self) -> float:
        return round(1 - self.level, 12)

    @property
    def selective(self) -> bool:
        """Whether it is about the clear answers."""
        return bool(self.least_errors)

    @property
    def apart(self) -> bool:
        """Whether it is made for each class, or for each answer."""
        return self.per_class or self.selective

    @property
    def out_of_reach(self) -> dict[str, float]:
        """The answers that are never given at this level, each with the nearest error that can be promised."""
        beyond = {name: least for name, least in self.least_errors.items() if least > self.error + TOLERANCE}
        return {name: ceil(least * (steps := 1_000 if least < 0.1 else 100)) / steps for name, least in beyond.items()}

    @property
    def lowered(self) -> dict[str, float]:
        """The classes that are too small for ``level``, each with the level that it gets."""
        if not (self.capped and self.per_class):
            return {}
        small = {name: rows for name, rows in self.calibration_sizes.items() if 0 < rows < rows_needed(self.level)}
        return {name: highest_level(rows) for name, rows in small.items() if name not in self.own}

    @property
    def levels(self) -> dict[str, float]:
        """The level in force for each class."""
        return dict.fromkeys(self.calibration_sizes, self.level) | self.lowered | dict(self.own)

    @property
    def one_level(self) -> float | None:
        """None if the classes have different ones."""
        distinct = set(self.levels.values()) or {self.level}
        return distinct.pop() if len(distinct) == 1 else None

    @property
    def unsupported(self) -> list[str]:
        """The classes that can never be ruled out."""
        if self.selective:
            return list(self.least_errors) * (len(self.out_of_reach) == len(self.least_errors))
        return [name for name, own in self.levels.items() if self.calibration_sizes[name] < rows_needed(own)]

    def sets(self, p: Array) -> Array:
        return sets_at(p, list(self.levels.values()))

    @property
    def name(self) -> str:
        """Such as "95% for each class"."""
        if self.selective:
            return f"{level(self.level)} right among clear answers"
        if (one := self.one_level) is not None:
            return level(one) + (
                " for each class" if self.per_class else " over all cases" if self.calibration_sizes else ""
            )
        usual = [name for name, own in self.levels.items() if own == self.level]
        if len(usual) < 2:
            return named_levels(self.levels)
        special = named_levels({name: own for name, own in self.levels.items() if name not in usual})
        return f"{special}, and {level(self.level)} for each other class"

    @property
    def note(self) -> str:
        """Why some class has a lower level than was asked for, or is never the answer. Otherwise empty."""
        if beyond := self.out_of_reach:
            said = f"The rows cannot show that at most {level(self.error)} of the answers {quoted(beyond, 'or')}"
            near = [f"{level(own)} wrong for {quote(name)}" for name, own in beyond.items() if own <= USEFUL_ERROR]
            nearest = (
                f"The nearest that they can show is {listing(near, most=4)}." if near else "No useful promise is near."
            )
            return f"{said} would be wrong, so those cases are referred. {nearest}"
        if not (lowered := self.lowered):
            return ""
        has, gets = ("has", f"it gets {level(*lowered.values())},") if len(lowered) == 1 else ("have", "each gets")
        unit = "groups" if self.grouped else "rows"
        few = f"{quoted(lowered)} {has} too few {unit} for {level(self.level)}"
        return f"{few}, so {gets} the most that its {unit} support."


def named_levels(levels: Mapping[str, float]) -> str:
    return listing((f"{level(own)} for {quote(name)}" for name, own in levels.items()), most=8)


def highest_level(n_calibration: int) -> float:
    """n / (n + 1), rounded down to a whole percent or, past 99%, to a tenth of one."""
    steps = 100 if n_calibration < 99 else 1_000
    return steps * n_calibration // (n_calibration + 1) / steps


def sets_at(p: Array, levels: Sequence[float] | Array) -> Array:
    return np.stack([prediction_sets(p[..., code], own) for code, own in enumerate(levels)], axis=-1)
