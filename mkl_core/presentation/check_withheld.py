"""A check without any single row's value, name or id, for a report that may be passed on."""

from dataclasses import replace
from math import ceil

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.presentation import withheld
from mkl_core.presentation.withheld import FEWEST
from mkl_core.studies.check.drift_columns import ColumnDrift, Levels
from mkl_core.studies.check.outcomes import Outcomes
from mkl_core.studies.check.study import ModelCheck

NOTE = (
    f"This report holds no single row's values. Curves are means of at least {FEWEST} rows, and new or rare "
    "categories are not named."
)


def without_rows(check: ModelCheck, frame: pd.DataFrame) -> ModelCheck:
    fewest = ceil(FEWEST * check.drift.together)  # a group's rows may be one person's
    drift = replace(check.drift, columns=tuple(_column(own, fewest) for own in check.drift.columns))
    return replace(check, drift=drift, outcomes=check.outcomes and _outcomes(check.outcomes, frame, check.groups.units))


def can_be_drawn(column: ColumnDrift) -> bool:
    return not (column.numbers and np.isnan([column.numbers.before, column.numbers.after]).any())


def _column(column: ColumnDrift, fewest: int) -> ColumnDrift:
    if numbers := column.numbers:
        before, after = (
            _blurred(*side, fewest) for side in zip((numbers.before, numbers.after), numbers.counts, strict=True)
        )
        return replace(column, numbers=replace(numbers, before=before, after=after, blurred=True))
    return replace(column, levels=column.levels and _unnamed(column.levels, fewest))


def _blurred(percentiles: Array, count: int, fewest: int) -> Array:
    """Each run of percentiles that spans the ``fewest`` rows becomes its mean. With fewer rows, all become NaN."""
    if count < fewest:
        return np.full(len(percentiles), np.nan)
    runs = np.array_split(percentiles, max(1, min(count // (fewest + 1), len(percentiles) // FEWEST)))
    return np.concatenate([np.full(len(run), run.mean()) for run in runs])


def _unnamed(levels: Levels, fewest: int) -> Levels:
    """A category that training never saw may be a name or a note in the wrong column, however often it comes."""
    rows = np.rint(levels.before * levels.counts[0] + levels.after * levels.counts[1])
    names = [
        f"(new category {place})" if name in levels.unseen else f"(rare category {place})" if count < fewest else name
        for place, (name, count) in enumerate(zip(levels.names, rows, strict=True), 1)
    ]
    return replace(levels, names=tuple(names), unseen=())


def _outcomes(outcomes: Outcomes, frame: pd.DataFrame, units: Array) -> Outcomes:
    if errors := outcomes.subgroups:
        names = withheld.small_subgroups(errors, errors.subgroups.column_in(frame).reset_index(drop=True), units)
        outcomes = replace(outcomes, subgroups=withheld.without_small_cells(errors, names))
    return replace(outcomes, watch=outcomes.watch and replace(outcomes.watch, alarm_when=None))
