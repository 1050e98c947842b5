"""An id that repeats under any name, told by how alike the rows are that share its value."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.data.column_types import holds_numbers
from mkl_core.data.identifiers import FEW_VALUES, breadth, names_a_measurement
from mkl_core.data.roles import plain_name

_MOST_ROWS_EACH = 30
_SAMPLE_COLUMNS, _SAMPLE_PAIRS = 30, 2_000
_FEWEST_PAIRS = 20


def owner_column(columns: Mapping[str, pd.Series], outcome: Array) -> str | None:
    """The column, of those that could be ids, whose rows are far more alike than those of neighbouring values.

    Rows of one age are no more alike than rows a year apart. One patient's rows are, beside the next patient's.
    """
    names = list(columns)
    ends = dict.fromkeys([*names[:_SAMPLE_COLUMNS], *names[-_SAMPLE_COLUMNS:]])
    if not (candidates := [name for name in ends if _could_be_id(plain_name(name), columns[name].dropna())]):
        return None
    sample = pd.DataFrame({name: columns[name] for name in ends})
    # Copies are alike under every column, and are grouped anyway.
    rows = np.flatnonzero(~sample.duplicated())
    sample, outcome = sample.iloc[rows], outcome[rows]
    for name in sorted(candidates, key=lambda name: -sample[name].nunique()):
        codes = pd.factorize(sample[name], sort=True)[0]
        order = np.lexsort([np.random.default_rng(0).random(len(codes)), codes])[np.sum(codes < 0) :]
        is_same = np.diff(codes[order]) == 0
        pairs = [np.flatnonzero(kind)[:_SAMPLE_PAIRS] for kind in (is_same, ~is_same)]
        if min(map(len, pairs)) < _FEWEST_PAIRS or sample.shape[1] < 3:
            continue
        likeness = np.mean([_likeness(column, order, pairs) for _, column in sample.drop(columns=name).items()])
        if likeness >= 0.5 or (likeness >= 0.25 and _likeness(pd.Series(outcome), order, pairs) >= 0.9):
            return name
    return None


def _could_be_id(name: str, values: pd.Series) -> bool:
    distinct = values.nunique()
    if not FEW_VALUES <= distinct < len(values) <= _MOST_ROWS_EACH * distinct:
        return False
    if names_a_measurement(name) or breadth(name) == 2:
        return False
    if not holds_numbers(values):
        return True
    counts_up, in_order = values.max() - values.min() < 1.2 * distinct, values.is_monotonic_increasing
    return bool((values % 1 == 0).all() and values.min() >= 0 and (counts_up or in_order or values.min() >= 1_000))


def _likeness(column: pd.Series, order: Array, pairs: list[Array]) -> float:
    """1 if rows that share the id always agree, and 0 if they differ as much as neighbours do."""
    is_number = holds_numbers(column)
    values = (column.rank().fillna(0).to_numpy() if is_number else pd.factorize(column)[0])[order]
    steps, at_random = np.diff(values), values - np.random.default_rng(0).permutation(values)
    within, between, apart = (
        np.mean(own**2 if is_number else own != 0) for own in (*(steps[k] for k in pairs), at_random)
    )
    # A column that neighbours nearly share too follows a measurement.
    return max(1 - within / between, 0) if between > apart / 4 else 0.0
