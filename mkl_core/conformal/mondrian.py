"""Mondrian categories: a new row is ranked only among the calibration rows of its own subgroup."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.data.schema import Schema
from mkl_core.data.subgroups import BY_SOURCES, Subgroups
from mkl_core.errors import InputError
from mkl_core.phrases import a_promise, quote, quoted
from mkl_core.stats.coverage import rows_needed


@dataclass(frozen=True)
class MondrianCategories:
    """``codes`` has each calibration row's subgroup. ``sizes`` counts them by subgroup, and by class if need be."""

    subgroups: Subgroups
    codes: Array
    sizes: Array

    @property
    def n_ranked(self) -> Array:
        """The fewest rows that an outcome is ranked among, in each subgroup."""
        return self.sizes.min(axis=1)

    @classmethod
    def of(cls, given: Any, in_calibration: Array, classes: Array | None = None) -> "MondrianCategories | None":
        """``given`` is a named column, or one paired with its `Subgroups`. ``classes`` are ranked apart too."""
        if given is None:
            return None
        column, subgroups = given if isinstance(given, tuple) and len(given) == 2 else (given, None)
        if not isinstance(column, pd.Series) or column.name is None or len(column) != len(in_calibration):
            raise InputError("subgroups must be a named Series with a value for each row, such as frame['sex'].")
        subgroups = subgroups or Subgroups.of(column)
        codes, labels = (
            subgroups.codes(column),
            np.zeros(len(in_calibration), dtype=int) if classes is None else classes,
        )
        sizes = np.zeros((len(subgroups.names), labels.max() + 1), dtype=int)
        np.add.at(sizes, (codes[in_calibration], labels[in_calibration]), 1)
        return cls(subgroups, codes[in_calibration], sizes)

    def codes_of(self, frame: pd.DataFrame) -> Array:
        if (name := self.subgroups.column) not in frame and not self.subgroups.sources:
            raise InputError(
                f"This model makes its promise for each subgroup of {quote(name)}, and the new rows lack that column. "
                "Add it, under the same name as in training."
            )
        return self.subgroups.codes(self.subgroups.column_in(frame))

    def categories(self, frame: pd.DataFrame) -> tuple[Array, Array]:
        """The Mondrian categories of the calibration rows, and of new ones."""
        return self.codes, self.codes_of(frame)

    def caution(self, confidence_level: float) -> str | None:
        return small_subgroups(self.subgroups, self.n_ranked, confidence_level)


def asked_for(given: Any, frame: pd.DataFrame, schema: Schema) -> Any:
    """An estimator's argument ``subgroups``, with the word "sources" turned into each row's pattern of those."""
    if not (isinstance(given, str) and given == BY_SOURCES):
        return given
    if (patterns := Subgroups.of_patterns(frame, schema.sources)) is None:
        raise InputError("These rows do not differ in the sources that they have. Name the sources with on_sources.")
    return patterns.column_in(frame), patterns


def mondrian_of(model: object) -> MondrianCategories | None:
    """Only some kinds of model can make a promise for each subgroup."""
    return getattr(model, "within_", None)


def subgroup_column(model: object) -> list[str]:
    """The column that a model needs for its subgroups, if it has any."""
    mondrian = mondrian_of(model)
    return [mondrian.subgroups.column] if mondrian and not mondrian.subgroups.sources else []


def small_subgroups(subgroups: Subgroups, n_calibration: Array, confidence_level: float) -> str | None:
    needed = rows_needed(confidence_level)
    if not (scarce := [name for name, rows in zip(subgroups.names, n_calibration, strict=True) if rows < needed]):
        return None
    return (
        f"{a_promise(confidence_level).capitalize()} for each subgroup needs {needed:,} ranked rows in each, and of "
        f"each class if classes are promised too. In {quote(subgroups.column)} there are as few as "
        f"{min(n_calibration):,} for {quoted(scarce)}, so some outcomes are never ruled out there. Add rows, merge "
        "subgroups or lower the level."
    )
