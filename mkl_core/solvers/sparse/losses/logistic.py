"""log(1 + e^(−yf))."""

from typing import Any

import numpy as np
from scipy.special import entr, expit

from mkl_core.arrays import Array
from mkl_core.solvers.sparse.losses.base import MarginLoss, conic_sum


class Logistic(MarginLoss):
    name = "logistic"
    label = "Logistic"
    summary = "Fits the odds of each class, as logistic regression does."
    gives_probabilities = True

    def values(self, targets: Array, fitted: Array) -> Array:
        return np.logaddexp(0, -targets * fitted)

    def derivative(self, targets: Array, fitted: Array) -> Array:
        return -targets * expit(-targets * fitted)

    def curvature(self, targets: Array, fitted: Array) -> Array:
        wrong = expit(-targets * fitted)
        return wrong * (1 - wrong)

    def dual_values(self, targets: Array, residuals: Array) -> Array:
        wrong = np.clip(targets * residuals, 0, 1)
        return entr(wrong) + entr(1 - wrong)

    def probabilities(self, fitted: Array) -> Array:
        return expit(fitted)

    def conic(self, cp: Any, targets: Array, fitted: Any, weights: Array | None = None) -> Any:
        return conic_sum(cp, cp.logistic(-cp.multiply(targets, fitted)), weights)

    def best_constant(self, targets: Array, weights: Array | None = None) -> Array:
        return 2 * np.arctanh(np.clip(np.average(targets, axis=1, weights=weights), -1 + 1e-12, 1 - 1e-12))
