"""ε Σ ‖f_j‖_H."""

from typing import Any

import numpy as np

from mkl_core.arrays import Array
from mkl_core.lazy import cached_property
from mkl_core.solvers.sparse.penalties.base import Penalty


class Lasso(Penalty):
    """Σ a_j ‖β_j‖ with every a_j = ε. For a weighted lasso, override `strengths`."""

    name = "lasso"
    label = "Lasso"
    summary = "Keeps few kernels, and tends to pick one from a set of look-alikes."
    isotropic = True

    def strengths(self) -> Array:
        """a_j for each kernel in play: above 0, and proportional to ε."""
        return np.full(self.layout.n_kernels, self.epsilon)

    @cached_property
    def _strengths(self) -> Array:
        return self.strengths()

    @cached_property
    def _profile(self) -> Array:
        return (1 / self._strengths**2)[self.layout.owner]

    def values(self, squares: Array) -> Array:
        return self._strengths * np.sqrt(self.layout.by_kernel(squares))

    def profile(self, mix: Array) -> Array:
        return self._profile

    def dual_norms(self, squared_correlations: Array, mix: Array, exact: bool = True) -> tuple[Array, Array]:
        return np.sqrt(self.layout.by_kernel(squared_correlations)) / self._strengths, mix

    @cached_property
    def has_ties(self) -> bool:
        return bool(np.ptp(self._strengths) == 0)

    def conic(self, cp: Any, coefs: Any) -> Any:
        return self._conic_norms(cp, coefs, self._strengths[self.layout.owner])
