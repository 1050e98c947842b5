"""Seeded ways to part the rows. A group always stays on one side."""

from typing import Any

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.errors import InputError


def fold_numbers(
    n_rows: int, n_folds: int, seed: int, codes: Array | None = None, groups: Array | None = None
) -> Array:
    """A fold for each row, dealt out class by class when ``codes`` are given. Few rows or groups make fewer folds."""
    units = _units(n_rows, groups)
    folds = np.empty(units.max() + 1, dtype=int)
    folds[_dealing_order(units, codes, np.random.default_rng(seed))] = np.arange(len(folds)) % n_folds
    return folds[units]


def folds_of_splitter(splitter: Any, X: pd.DataFrame, codes: Array, groups: Array | None) -> Array:
    """A fold for each row, from a scikit-learn splitter."""
    name, folds, tested = type(splitter).__name__, np.zeros(len(X), dtype=int), np.zeros(len(X), dtype=int)
    for fold, (_, test) in enumerate(splitter.split(X, codes, groups)):
        folds[test] = fold
        tested[test] += 1
    if (tested != 1).any() or not folds.any():
        raise InputError(f"{name} does not test every row exactly once, in two folds or more. Use a k-fold splitter.")
    if groups is not None and pd.Series(folds).groupby(groups).nunique().max() > 1:
        raise InputError(
            f"{name} parts rows of one group, or copies of one row. Use StratifiedGroupKFold, or a number of folds."
        )
    return folds


def random_part(n_rows: int, share: float, seed: int, codes: Array | None = None, groups: Array | None = None) -> Array:
    """A mask of about ``share`` of the rows or groups, never none or all.

    With ``codes`` it is stratified. Every row has the same chance, so a rare class is not favoured by rounding.
    """
    units, generator = _units(n_rows, groups), np.random.default_rng(seed)
    order = _dealing_order(units, codes, generator)
    count = int(np.clip(np.ceil(share * len(order) - 0.5), 1, len(order) - 1))
    return np.isin(units, order[((np.arange(count) + generator.random()) * len(order) / count).astype(int)])


def at_most(n_rows: int, limit: int, seed: int, codes: Array | None = None) -> Array:
    """The indices of all rows or, past ``limit``, of a sample of about that many in which no class is lost."""
    if n_rows <= limit:
        return np.arange(n_rows)
    chosen = random_part(n_rows, limit / n_rows, seed, codes)
    if codes is not None:
        for code in np.setdiff1d(codes, codes[chosen]):
            chosen[np.argmax(codes == code)] = True
    return np.flatnonzero(chosen)


def _units(n_rows: int, groups: Array | None) -> Array:
    units = np.arange(n_rows) if groups is None else np.unique(groups, return_inverse=True)[1]
    if units.max(initial=0) == 0:
        unit = "1 sample" if groups is None else "one group"
        raise InputError(f"The rows cannot be split, since there is only {unit}. At least two are needed.")
    return units


def _dealing_order(units: Array, codes: Array | None, generator: np.random.Generator) -> Array:
    """The units shuffled, then sorted by the class of their first row."""
    order = generator.permutation(units.max() + 1)
    if codes is None:
        return order
    return order[np.argsort(codes[np.unique(units, return_index=True)[1]][order], kind="stable")]
