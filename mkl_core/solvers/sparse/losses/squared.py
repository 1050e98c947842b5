"""½(y − f)²."""

from typing import Any

import numpy as np

from mkl_core.arrays import Array
from mkl_core.solvers.sparse.losses.base import Loss


class Squared(Loss):
    name = "squared"
    label = "Squared"
    summary = "Charges each miss by its square, and is the quickest to fit."
    for_quantities = True
    quadratic = True

    def values(self, targets: Array, fitted: Array) -> Array:
        return 0.5 * (targets - fitted) ** 2

    def derivative(self, targets: Array, fitted: Array) -> Array:
        return fitted - targets

    def curvature(self, targets: Array, fitted: Array) -> Array:
        return np.ones(targets.shape)

    def dual_values(self, targets: Array, residuals: Array) -> Array:
        return residuals * (targets - residuals / 2)

    def conic(self, cp: Any, targets: Array, fitted: Any, weights: Array | None = None) -> Any:
        misses = targets - fitted
        return cp.sum_squares(misses if weights is None else cp.multiply(np.sqrt(weights)[None], misses)) / 2

    def best_constant(self, targets: Array, weights: Array | None = None) -> Array:
        return np.average(targets, axis=1, weights=weights)

    def feasible(self, targets: Array, alpha: Array, weights: Array | None = None) -> Array:
        return alpha - (1 if weights is None else weights) * alpha.mean(axis=1, keepdims=True)
