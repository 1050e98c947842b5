"""Any loss, with a weight on each row."""

from collections.abc import Callable
from inspect import signature
from typing import Any

import numpy as np

from mkl_core.arrays import Array
from mkl_core.errors import InputError
from mkl_core.solvers.sparse.losses.base import Loss


class Weighted(Loss):
    """w·ℓ(y, f), for weights above 0 that are scaled to a mean of 1.

    Four methods of a loss look at all the rows together. One that takes no ``weights`` gives way to a general rule.
    """

    def __init__(self, loss: Loss, weights: Array) -> None:
        self.loss, self.weights = loss, weights / weights.mean()
        vars(self).update({name: getattr(loss, name) for name in ("name", "label", "smooth", "quadratic")})

    def values(self, targets: Array, fitted: Array) -> Array:
        return self.weights * self.loss.values(targets, fitted)

    def derivative(self, targets: Array, fitted: Array) -> Array:
        return self.weights * self.loss.derivative(targets, fitted)

    def curvature(self, targets: Array, fitted: Array) -> Array:
        return self.weights * self.loss.curvature(targets, fitted)

    def dual_values(self, targets: Array, residuals: Array) -> Array:
        return self.weights * self.loss.dual_values(targets, residuals / self.weights)

    def best_constant(self, targets: Array, weights: Array | None = None) -> Array:
        if _takes_weights(self.loss.best_constant):
            return self.loss.best_constant(targets, weights=self.weights)
        return super().best_constant(targets)

    def feasible(self, targets: Array, alpha: Array, weights: Array | None = None) -> Array:
        if _takes_weights(self.loss.feasible):
            return self.loss.feasible(targets, alpha, weights=self.weights)
        return super().feasible(targets, alpha)

    def conic(self, cp: Any, targets: Array, fitted: Any, weights: Array | None = None) -> Any:
        if _takes_weights(self.loss.conic):
            return self.loss.conic(cp, targets, fitted, weights=self.weights)
        alike = {weight: np.flatnonzero(self.weights == weight) for weight in np.unique(self.weights).tolist()}
        return sum(weight * self.loss.conic(cp, targets[:, rows], fitted[:, rows]) for weight, rows in alike.items())

    def kernel_machine(self, gram: Array, targets: Array, weights: Array | None = None) -> tuple[Array, Array]:
        if not _takes_weights(self.loss.kernel_machine):
            raise InputError(
                f"The `kernel_machine` method of the loss “{self.name}” takes no `weights`, which weighted rows need "
                "at ε = 0. Add that argument, or use an ε above 0."
            )
        return self.loss.kernel_machine(gram, targets, weights=self.weights)


def weighted(loss: Loss, weights: Array | None) -> Loss:
    return loss if weights is None else Weighted(loss, weights)


def _takes_weights(method: Callable[..., Any]) -> bool:
    return "weights" in signature(method).parameters
