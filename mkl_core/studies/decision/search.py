"""The level for each class that costs least."""

from itertools import product

import numpy as np

from mkl_core.arrays import Array
from mkl_core.conformal.pvalues import clear_answers, prediction_sets
from mkl_core.stats.coverage import rows_needed
from mkl_core.stats.weights import of_rows
from mkl_core.studies.decision.tariff import Tariff
from mkl_core.studies.promise import sets_at

GRID = (
    np.array([999, 995, *range(990, 890, -10), *range(880, 780, -20), 750, 700, 650, *range(600, 0, -100), 50]) / 1000
)
"""Highest first, so that of equally cheap promises the strongest wins."""
FOLDS = 10
_SWEEPS = 2
# Levels that are too low refer the same borderline cases as high ones do, but as "no answer", which promises less.
_EMPTY_SURCHARGE = 2


def cheapest_levels(
    p: Array, truth: Array, tariff: Tariff, calibration_sizes: Array, weights: Array | None = None
) -> Array:
    """Exact over `GRID` for two classes. With more, pairs of classes take turns, from the best common level."""
    n_classes = p.shape[1]

    def charged(sets: Array) -> Array:
        costs = tariff.of_answers(truth, clear_answers(sets)) * np.where(sets.any(axis=1), 1, _EMPTY_SURCHARGE)
        return costs if weights is None else costs * weights

    grids = [offered_levels(rows) for rows in calibration_sizes]
    common = [np.array([grid[grid >= level].min() for grid in grids]) for level in GRID]
    levels = min(common, key=lambda own: charged(sets_at(p, own)).sum())
    turns = [(0, 1)] if n_classes == 2 else [(code, (code + 1) % n_classes) for code in range(n_classes)] * _SWEEPS
    for first, second in turns:
        sets, totals = sets_at(p, levels), np.zeros((len(grids[first]), len(grids[second])))
        one, other = (np.array([prediction_sets(p[:, k], level) for level in grids[k]]) for k in (first, second))
        for has_one, has_other in product((False, True), repeat=2):
            sets[:, first], sets[:, second] = has_one, has_other
            totals += ((one == has_one) * charged(sets)) @ (other == has_other).T.astype(float)
        row, column = np.argwhere(totals <= totals.min() * (1 + 1e-9))[0]
        levels[first], levels[second] = grids[first][row], grids[second][column]
    return levels


def offered_levels(n_calibration: int) -> Array:
    """Those that the rows support. The highest is always there: it stands for never ruling the class out."""
    return np.array([level for level in GRID if level == GRID[0] or rows_needed(level) <= n_calibration])


def cross_fitted_sets(
    p: Array,
    truth: Array,
    units: Array,
    tariff: Tariff,
    calibration_sizes: Array,
    seed: int,
    weights: Array | None = None,
) -> Array:
    """Each prediction's set, at levels chosen without any prediction of its unit: its row, or its group."""
    folds = np.random.default_rng(seed).permutation(units.max() + 1)[units] % FOLDS
    sets = np.zeros(p.shape, dtype=bool)
    for fold in np.unique(folds):
        own = folds == fold
        others = of_rows(weights, ~own)
        sets[own] = sets_at(p[own], cheapest_levels(p[~own], truth[~own], tariff, calibration_sizes, others))
    return sets
