"""Rows that each stand for another number of cases. Weights of None count every row once."""

import numpy as np

from mkl_core.arrays import Array

_TRIMMED = 0.02


def effective_size(weights: Array, units: Array | None = None) -> float:
    """Kish's: how many equal rows would be as precise. The rows of one of the ``units`` count as their mean."""
    if units is not None:
        codes = np.unique(units, return_inverse=True)[1]
        weights = np.bincount(codes, weights) / np.bincount(codes)
    return float(weights.sum() ** 2 / np.sum(weights**2)) if weights.any() else 0.0


def efficiency(weights: Array | None) -> float:
    """The share of their number that the rows are worth."""
    return 1.0 if weights is None or not len(weights) else round(effective_size(weights) / len(weights), 9)


def weighted_quantile(values: Array, shares: Array | list[float] | float, weights: Array | None) -> Array:
    if weights is None:
        return np.quantile(values, shares)
    return np.quantile(values, shares, method="inverted_cdf", weights=weights)


def fair_sample(weights: Array) -> Array:
    """A mask of rows, drawn by lot in proportion to their weights, that are a plain sample of the population.

    The heaviest lose a little of their weight, or one of them could leave hardly any others.
    """
    ordered = np.sort(weights)
    kept = ordered.cumsum() + ordered * np.arange(len(ordered))[::-1]
    cap = ordered[np.searchsorted(kept, (1 - _TRIMMED) * kept[-1])]
    return np.random.default_rng(0).random(len(weights)) * cap < weights


def at_prevalence(weights: Array | None, events: Array, prevalence: float) -> Array:
    """Rescaled within the ``events`` and within the rest, so that the events have that share. Their mean is 1."""
    weights = np.ones(len(events)) if weights is None else weights
    share = np.average(events, weights=weights)
    return weights * np.where(events, prevalence / share, (1 - prevalence) / (1 - share)) / weights.mean()


def of_rows(weights: Array | None, rows: Array | slice) -> Array | None:
    return None if weights is None else weights[rows]


def mean_case_weights(weights: Array, cells: Array, n_cells: int = 0) -> Array:
    """For each cell, the mean weight of a case drawn from the population, Σw² / Σw. It is 1 for a cell with none."""
    totals, squares = np.bincount(cells, weights, n_cells), np.bincount(cells, weights**2, n_cells)
    return np.divide(squares, totals, out=np.ones(len(totals)), where=squares > 0)


def at_effective_size(weights: Array, cells: Array) -> Array:
    """Rescaled so that those of each cell add up to its `effective_size`."""
    return weights / mean_case_weights(weights, cells)[cells]


def repeats(weights: Array | None) -> Array | None:
    """Whole weights, which are repeated rows. Others do not say how often a value was seen, and give None."""
    return None if weights is None or (weights % 1).any() else weights
