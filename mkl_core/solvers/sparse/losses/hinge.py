"""max(0, 1 − yf)."""

from typing import Any

import numpy as np
from sklearn.svm import SVC

from mkl_core.arrays import Array
from mkl_core.solvers.sparse.losses.base import MarginLoss, conic_sum


class Hinge(MarginLoss):
    name = "hinge"
    label = "Hinge"
    summary = "Seeks a wide margin, as a support vector machine does, and is slower, so its path has fewer points."
    smooth = False

    def values(self, targets: Array, fitted: Array) -> Array:
        return np.maximum(0, 1 - targets * fitted)

    def derivative(self, targets: Array, fitted: Array) -> Array:
        return -targets * (targets * fitted <= 1)

    def dual_values(self, targets: Array, residuals: Array) -> Array:
        return targets * residuals

    def conic(self, cp: Any, targets: Array, fitted: Any, weights: Array | None = None) -> Any:
        return conic_sum(cp, cp.pos(1 - cp.multiply(targets, fitted)), weights)

    def kernel_machine(self, gram: Array, targets: Array, weights: Array | None = None) -> tuple[Array, Array]:
        alpha, intercepts = np.zeros_like(targets), self.best_constant(targets)
        for output in np.flatnonzero(np.ptp(targets, axis=1)):
            machine = SVC(kernel="precomputed", tol=1e-8).fit(gram, targets[output], weights)
            alpha[output, machine.support_] = machine.dual_coef_[0] / len(gram)
            intercepts[output] = machine.intercept_[0]
        return alpha, intercepts

    def best_constant(self, targets: Array, weights: Array | None = None) -> Array:
        return np.sign(np.average(targets, axis=1, weights=weights))
