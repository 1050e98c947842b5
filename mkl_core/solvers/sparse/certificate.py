"""A solution of sparse MKL, and the duality gap that vouches for it."""

from dataclasses import dataclass

import numpy as np

from mkl_core.arrays import Array
from mkl_core.kernels.design import Design
from mkl_core.solvers.sparse.losses import dual_value, feasible, mean_loss
from mkl_core.solvers.sparse.penalties import Penalty


@dataclass(frozen=True)
class Problem:
    """A design, targets of shape (outputs, rows), and the name of the loss."""

    design: Design
    targets: Array
    loss: str

    def fitted(self, coefs: Array, intercepts: Array) -> Array:
        return self.design.layout.slopes(coefs) @ self.design.basis + intercepts[:, None]

    def pull(self, alpha: Array) -> Array:
        """(Φ_jᵀα)² for each entry, summed over outputs."""
        layout = self.design.layout
        return ((alpha @ self.design.basis.T) ** 2).sum(axis=0)[layout.feature] * layout.scale2

    def objective(self, penalty: Penalty, coefs: Array, fitted: Array) -> float:
        return mean_loss(self.loss, self.targets, fitted) + float(penalty.values((coefs**2).sum(axis=0)).sum())

    def lower_bound(self, penalty: Penalty, alpha: Array) -> tuple[float, Array]:
        """A bound on the optimum from any guess at the dual variables, and each kernel's dual norm."""
        alpha = feasible(self.loss, self.targets, alpha)
        norms, _ = penalty.dual_norms(self.pull(alpha), np.full(self.design.layout.n_kernels, 0.5))
        return dual_value(self.loss, self.targets, alpha / max(1.0, norms.max())), norms


@dataclass(frozen=True)
class Solution:
    """Coefficients (outputs, entries) and intercepts (outputs,), at most ``gap`` above the optimum."""

    coefs: Array
    intercepts: Array
    objective: float
    gap: float
