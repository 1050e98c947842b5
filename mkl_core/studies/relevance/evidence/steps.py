"""Jumps in the outcome along a column. Smooth directions miss them, and a column that echoes one would seem needed."""

import numpy as np

from mkl_core.arrays import Array
from mkl_core.studies.relevance.evidence.additive_fit import AdditiveFit, Residuals, Term

_BAR = 16.0  # of a squared z, high enough to allow for every cut tried
_LEAST_ROWS = 5
_MAX_STEPS = 3
_SPREAD = 5.0


def with_steps(fit: AdditiveFit, term: Term, numbers: Array) -> AdditiveFit:
    """The fit, with any clear jumps along ``numbers`` added to the term."""
    for _ in range(_MAX_STEPS):
        if (step := _step(numbers, fit.features[term], fit.residuals)) is None:
            break
        fit = fit.with_terms({term: np.column_stack([fit.features[term], _SPREAD * (step - step.mean())])})
    return fit


def _step(numbers: Array, features: Array, residuals: Residuals) -> Array | None:
    """Marks the rows above the cut that adds most to the column's own ``features``, if any clearly does."""
    order = np.argsort(-numbers, kind="stable")[: np.count_nonzero(~np.isnan(numbers))]
    cuts = np.flatnonzero(np.diff(numbers[order]) < 0)
    if not len(cuts := cuts[(cuts >= _LEAST_ROWS - 1) & (cuts < len(order) - _LEAST_ROWS)]):
        return None
    variances = np.maximum(residuals.curvatures, 1e-12)
    weights, design = variances.mean(axis=1), np.column_stack([np.ones(len(numbers)), features])
    spanning = np.linalg.qr(design * np.sqrt(weights)[:, None])[0] * np.sqrt(weights)[:, None]
    total = np.cumsum(weights[order])[cuts]
    room = total - (np.cumsum(spanning[order], axis=0)[cuts] ** 2).sum(axis=1)
    # What a ridge leaves of the smooth part is no jump.
    values = residuals.values - spanning @ (spanning.T @ (residuals.values / weights[:, None]))
    squares = (np.cumsum(values[order], axis=0)[cuts] ** 2).max(axis=1) / (room + weights.max())
    best = int(squares.argmax())
    return (numbers >= numbers[order[cuts[best]]]).astype(float) if squares[best] > _BAR else None
