"""The columns to adjust for, as a basis that every relevance study allows for in full."""

import numpy as np
import pandas as pd
from scipy.linalg import orth

from mkl_core.arrays import Array
from mkl_core.data.column_types import holds_numbers
from mkl_core.data.dataset import Dataset
from mkl_core.data.schema import as_words
from mkl_core.data.subgroups import column_of
from mkl_core.errors import InputError
from mkl_core.phrases import quoted
from mkl_core.stats.wild import tamed
from mkl_core.studies.settings import Settings

_FEW_VALUES = 8
_MOST_LEVELS = 200


def covariates_of(dataset: Dataset, settings: Settings) -> Array | None:
    """Orthonormal functions (rows, rank) of ``adjust_for``, which span the constant too. No label is read."""
    if not settings.adjust_for:
        return None
    parts = [np.ones((len(dataset), 1))]
    for name in settings.adjust_for:
        kind = settings.types.get(name, "category" if name in settings.categorical else None)
        column = column_of(dataset, name, "to adjust for", kind)[0]
        curved = holds_numbers(column) and column.nunique() > _FEW_VALUES and name != dataset.group_column
        parts.append(_spline(column.to_numpy(dtype=float, na_value=np.nan)) if curved else _levels(column))
    if (basis := orth(np.hstack(parts), 1e-8)).shape[1] > len(dataset) / 2:
        raise InputError(
            f"Adjusting for {quoted(settings.adjust_for)} takes {basis.shape[1]:,} terms, which leaves too little of "
            f"{len(dataset):,} rows. Adjust for fewer columns, or merge their categories."
        )
    return basis


def _levels(column: pd.Series) -> Array:
    codes, levels = pd.factorize(as_words(column))
    if len(levels) > _MOST_LEVELS:
        raise InputError(
            f"“{column.name}” has {len(levels):,} categories, and at most {_MOST_LEVELS} can be adjusted for. If it "
            "says which rows belong together, make it the group."
        )
    return 1.0 * (codes[:, None] == np.arange(len(levels)))


def _spline(values: Array) -> Array:
    """Piecewise linear, with more knots on more rows, since what a rough fit leaves would pass for a finding."""
    known = np.isfinite(values)
    seen = tamed(values[known])
    knots = np.unique(np.quantile(seen, np.linspace(0, 1, int(np.clip(1.5 * len(seen) ** (1 / 3), 3, 20)))))
    hats = np.zeros((len(values), len(knots)))
    hats[known] = np.column_stack([np.interp(seen, knots, own) for own in np.eye(len(knots))])
    return hats
