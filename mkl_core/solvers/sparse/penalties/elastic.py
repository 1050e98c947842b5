"""ε Σ (r‖f_j‖_H + ½(1 − r)‖f_j‖²_H)."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from mkl_core.arrays import Array
from mkl_core.errors import InputError
from mkl_core.parameters import Control, is_number
from mkl_core.solvers.sparse.penalties.lasso import Lasso


@dataclass(frozen=True)
class ElasticNet(Lasso):
    """The penalty ε Σ (r‖f_j‖_H + ½(1 − r)‖f_j‖²_H), which keeps look-alike kernels together.

    Parameters
    ----------
    l1_ratio : float, default=0.5
        The lasso's part r, with 0 < r ≤ 1. At 1 it is the lasso.

    Notes
    -----
    It is Σ (a‖β_j‖ + ½b‖β_j‖²) with a = εr and b = ε(1 − r). The ridge adds b to the lasso's prior precision:
    1/v = a²/t + b, and at the solution t = a‖β_j‖.

    Examples
    --------
    >>> import mkl_core as mkl
    >>> model = mkl.SparseMKLClassifier(penalty=mkl.ElasticNet(l1_ratio=0.3))
    >>> model.set_params(penalty__l1_ratio=0.8).penalty
    ElasticNet(l1_ratio=0.8)
    """

    name = "elastic"
    label = "Elastic net"
    summary = "Keeps look-alike kernels together, sharing the weight, where the lasso tends to pick one."
    controls = (Control("l1_ratio", "The lasso's part in the elastic penalty", "0.5"),)
    _with_ridge = True

    l1_ratio: float = 0.5

    def __post_init__(self) -> None:
        if not (is_number(self.l1_ratio) and 0 < self.l1_ratio <= 1):
            raise InputError(
                f"l1_ratio is “{self.l1_ratio}”. Use a number above 0 and at most 1, where 1 is the lasso."
            )

    @property
    def _ridge(self) -> float:
        return self.epsilon * (1 - self.l1_ratio) * self._with_ridge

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
        return self.holding(_with_ridge=False)

    @property
    def has_ties(self) -> bool:
        return not self._ridge and super().has_ties

    def conic(self, cp: Any, coefs: Any) -> Any:
        norms = super().conic(cp, coefs)
        return norms + self._ridge / 2 * cp.sum_squares(coefs) if self._ridge else norms
