"""ε Σ (r‖f_j‖_H + ½(1 − r)‖f_j‖²_H)."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np

from mkl_core.arrays import Array
from mkl_core.errors import InputError
from mkl_core.solvers.sparse.penalties.lasso import Lasso


def check_l1_ratio(ratio: Any) -> None:
    if isinstance(ratio, bool) or not isinstance(ratio, Real) or ratio <= 0 or not ratio <= 1:
        raise InputError(f"l1_ratio is “{ratio}”. Use a number above 0 and at most 1, where 1 is the lasso.")


@dataclass(frozen=True)
class ElasticNet(Lasso):
    """Σ (a‖β_j‖ + ½b‖β_j‖²) with a = εr and b = ε(1 − r).

    The ridge adds b to the lasso's prior precision: 1/v = a²/t + b, and at the solution t = a‖β_j‖.
    """

    name = "elastic"
    label = "Elastic net"
    summary = "Keeps look-alike kernels together, sharing the weight, where the lasso tends to pick one."
    options = ("l1_ratio",)

    l1_ratio: float
    with_ridge: bool = True

    @property
    def _ridge(self) -> float:
        return self.epsilon * (1 - self.l1_ratio) * self.with_ridge

    @property
    def reach(self) -> float:
        return 1 / self.l1_ratio

    def strengths(self) -> Array:
        return self.l1_ratio * super().strengths()

    def values(self, squares: Array) -> Array:
        return super().values(squares) + self._ridge / 2 * self.layout.by_kernel(squares)

    def variances(self, sizes: Array, mix: Array) -> Array:
        """v = u / (1 + bu), where u = t/a² is the lasso's."""
        unridged = super().variances(sizes, mix)
        return unridged / (1 + self._ridge * unridged)

    def size_derivatives(self, sizes: Array, mix: Array) -> tuple[Array, Array | None]:
        """With c = 1/(a² + bt): v′ = a²c² and v″ = −2bc·v′."""
        if not self._ridge:
            return super().size_derivatives(sizes, mix)
        inverse = 1 / (self._strengths**2 + self._ridge * sizes)
        first = (self._strengths * inverse) ** 2
        return first[self.layout.owner], (-2 * self._ridge * inverse * first)[self.layout.owner]

    def conjugate(self, dual_norms: Array) -> float:
        """Σ (‖Φ_jᵀα‖ − a)₊² / 2b."""
        excess = self._strengths * np.maximum(dual_norms - 1, 0)
        return float(excess @ excess) / (2 * self._ridge) if self._ridge else np.inf

    def near_zero(self) -> Self:
        return replace(self, with_ridge=False)

    @property
    def has_ties(self) -> bool:
        return not self._ridge and super().has_ties

    def conic(self, cp: Any, coefs: Any) -> Any:
        norms = super().conic(cp, coefs)
        return norms + self._ridge / 2 * cp.sum_squares(coefs) if self._ridge else norms
