"""A solution of sparse MKL, and the duality gap that vouches for it."""

from dataclasses import dataclass, replace

import numpy as np

from mkl_core.arrays import Array
from mkl_core.kernels.design import Design
from mkl_core.solvers.sparse.losses import Loss
from mkl_core.solvers.sparse.penalties import Penalty


@dataclass(frozen=True)
class Problem:
    """A design, targets of shape (outputs, rows), and the loss."""

    design: Design
    targets: Array
    loss: Loss

    def fitted(self, coefs: Array, intercepts: Array) -> Array:
        return self.design.layout.slopes(coefs) @ self.design.basis + intercepts[:, None]

    def squared_correlations(self, alpha: Array) -> Array:
        """(Φ_jᵀα)² for each entry, summed over outputs."""
        layout = self.design.layout
        return ((alpha @ self.design.basis.T) ** 2).sum(axis=0)[layout.feature] * layout.scale2

    def objective(self, penalty: Penalty, coefs: Array, fitted: Array) -> float:
        return self.loss.mean(self.targets, fitted) + float(penalty.values((coefs**2).sum(axis=0)).sum())

    def lower_bound(self, penalty: Penalty, alpha: Array) -> tuple[float, Array]:
        """A bound on the optimum from any guess at the dual variables, and each kernel's dual norm.

        The optimum is at least D(α) − Σ Ω_j*(Φ_jᵀα) for any feasible α. Inside the dual ball the sum is 0.
        """
        alpha = self.loss.feasible(self.targets, alpha)
        norms, _ = penalty.dual_norms(self.squared_correlations(alpha), np.full(self.design.layout.n_kernels, 0.5))
        bound = self.loss.dual_objective(self.targets, alpha / max(1.0, norms.max()))
        if (conjugate := penalty.conjugate(norms)) < np.inf:
            bound = max(bound, self.loss.dual_objective(self.targets, alpha) - conjugate)
        return bound, norms

    def rechecked(self, penalty: Penalty, solution: "Solution") -> "Solution":
        """The solution with its objective worked out anew from its coefficients, against the same lower bound."""
        objective = self.objective(penalty, solution.coefs, self.fitted(solution.coefs, solution.intercepts))
        return replace(solution, objective=objective, gap=max(solution.gap + objective - solution.objective, 0.0))

    def best_of(self, penalty: Penalty, candidates: list["Solution"]) -> "Solution":
        """The best of some fits that were made under another penalty, with its objective and gap under this one."""
        fits = [self.fitted(candidate.coefs, candidate.intercepts) for candidate in candidates]
        values = [self.objective(penalty, c.coefs, fitted) for c, fitted in zip(candidates, fits, strict=True)]
        best = int(np.nanargmin(values))
        bound = self.lower_bound(penalty, self.loss.dual_point(self.targets, fits[best]))[0]
        return replace(candidates[best], objective=values[best], gap=max(values[best] - bound, 0.0))


@dataclass(frozen=True)
class Solution:
    """Coefficients (outputs, entries) and intercepts (outputs,), at most ``gap`` above the optimum."""

    coefs: Array
    intercepts: Array
    objective: float
    gap: float
