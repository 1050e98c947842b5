"""What the solvers ask of a loss."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
from scipy.optimize import minimize_scalar

from mkl_core.arrays import Array
from mkl_core.errors import InputError
from mkl_core.solvers.sparse.terms import Term


class Loss(Term, ABC):
    """A convex loss ℓ(y, f). Targets y, fits f and dual variables α all have shape (outputs, rows).

    A smooth loss needs `values`, `derivative`, `curvature` and `dual_values`. Classes are coded as ±1, and a quantity
    is standardised. For parameters, write it as a frozen dataclass whose fields have defaults, and check their ranges
    in ``__post_init__``. Weighted rows need nothing more, except that a `kernel_machine` must take ``weights``, which
    have a mean of 1.

    Attributes
    ----------
    name, label, summary : str
        The value of ``loss=``, a word or two for a control, and a sentence for a page.
    for_quantities : bool
        Whether it suits a numeric target as well as classes.
    smooth : bool
        Whether Newton's method can minimise it. If not, it needs `conic`.
    quadratic : bool
        Whether it is ½(y − f)², which needs no reweighting.
    gives_probabilities : bool
        Whether it has `probabilities`.
    """

    for_quantities: ClassVar[bool] = False
    smooth: ClassVar[bool] = True
    quadratic: ClassVar[bool] = False
    gives_probabilities: ClassVar[bool] = False

    @abstractmethod
    def values(self, targets: Array, fitted: Array) -> Array:
        """ℓ(y, f), cell by cell."""

    @abstractmethod
    def derivative(self, targets: Array, fitted: Array) -> Array:
        """∂ℓ/∂f, or a subgradient at a corner."""

    @abstractmethod
    def dual_values(self, targets: Array, residuals: Array) -> Array:
        """−ℓ*(y, −u), the least of ℓ(y, f) + u·f over f, at generalised residuals u = nα where it is finite."""

    def curvature(self, targets: Array, fitted: Array) -> Array:
        """∂²ℓ/∂f²."""
        raise InputError(f"The loss “{self.name}” has no `curvature` method, which Newton's method needs. Add one.")

    def probabilities(self, fitted: Array) -> Array:
        """The chance that each target is +1."""
        raise InputError(f"The loss “{self.name}” gives no probabilities. Use logistic loss.")

    def conic(self, cp: Any, targets: Array, fitted: Any, weights: Array | None = None) -> Any:
        """Σ ℓ(y, f) as an expression of the module ``cp``, which is cvxpy."""
        remedy = "Add one, or use the solver “auto”." if self.smooth else "Add one."
        raise InputError(f"The loss “{self.name}” has no `conic` method, which states it for cvxpy. {remedy}")

    def kernel_machine(self, gram: Array, targets: Array, weights: Array | None = None) -> tuple[Array, Array]:
        """α and the intercepts that minimise L_n + ‖f‖²/2n in one kernel. Only a loss that is not smooth needs it."""
        raise InputError(f"The loss “{self.name}” has no `kernel_machine` method, which ε = 0 needs. Use an ε above 0.")

    def best_constant(self, targets: Array, weights: Array | None = None) -> Array:
        """The intercepts of the model with no kernel."""

        def total(constant: float, output: Array) -> float:
            values = self.values(output[None], np.full((1, len(output)), constant))
            return float((values if weights is None else weights * values).sum())

        return np.array([minimize_scalar(total, args=(output,), tol=1e-12).x for output in targets])

    def feasible(self, targets: Array, alpha: Array, weights: Array | None = None) -> Array:
        """A nearby α that sums to 0, as the free intercept demands.

        The heavier sign is scaled down. That stays in the dual's domain, which is an interval around 0.
        """
        positive = np.maximum(alpha, 0).sum(axis=1, keepdims=True)
        negative = np.maximum(-alpha, 0).sum(axis=1, keepdims=True)
        return alpha * np.minimum(positive, negative) / np.maximum(np.where(alpha > 0, positive, negative), 1e-300)

    def by_row(self, targets: Array, fitted: Array) -> Array:
        """Each row's loss, summed over outputs. ``fitted`` may have further axes in front."""
        return self.values(targets, fitted).sum(axis=-2)

    def mean(self, targets: Array, fitted: Array) -> float:
        """L_n."""
        return float(self.values(targets, fitted).sum()) / targets.shape[1]

    def dual_point(self, targets: Array, fitted: Array) -> Array:
        """α = −∂L_n/∂f."""
        return self.derivative(targets, fitted) / -targets.shape[1]

    def dual_objective(self, targets: Array, alpha: Array) -> float:
        """D(α) = −L_n*(−α), for a feasible α."""
        return float(self.dual_values(targets, targets.shape[1] * alpha).sum()) / targets.shape[1]


def conic_sum(cp: Any, cells: Any, weights: Array | None) -> Any:
    return cp.sum(cells if weights is None else cells @ weights)


class MarginLoss(Loss):
    """A loss of the margin yf whose slope lies in [−1, 0], so that the dual's domain is 0 ≤ nyα ≤ w."""

    def feasible(self, targets: Array, alpha: Array, weights: Array | None = None) -> Array:
        most = (1 if weights is None else weights) / targets.shape[1]
        return super().feasible(targets, targets * np.clip(targets * alpha, 0, most))
