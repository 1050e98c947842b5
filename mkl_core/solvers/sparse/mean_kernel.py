"""No sparsity: one machine on the mean kernel with ridge 1, that is, L_n + ‖f‖² / 2n."""

import numpy as np

from mkl_core.arrays import Array
from mkl_core.progress import checkpoint
from mkl_core.resources import require_memory
from mkl_core.solvers.sparse.certificate import Problem, Solution
from mkl_core.solvers.sparse.newton import MAX_STEPS
from mkl_core.solvers.sparse.reweighting import Reweighted
from mkl_core.solvers.sparse.ridge import RidgeSystem


def solve_mean_kernel(problem: Problem, tolerance: float) -> Solution:
    """Fit the machine, and split it into each kernel's β_j = (n/N) Φ_jᵀα."""
    basis, layout, targets = problem.design.basis, problem.design.layout, problem.targets
    loss, n_rows = problem.loss, targets.shape[1]
    share = problem.design.n_cases / layout.n_kernels
    variances = share * layout.by_feature(layout.scale2)

    def certified(correlation: Array, intercepts: Array, alpha: Array | None = None) -> Solution:
        coefs = share * layout.scale * correlation[:, layout.feature]
        fitted = problem.fitted(coefs, intercepts)
        objective = loss.mean(targets, fitted) + float((coefs**2).sum()) / (2 * share)
        alpha = loss.feasible(targets, loss.dual_point(targets, fitted) if alpha is None else alpha)
        # The dual is D(α) − (n/2N) Σ ‖Φ_jᵀα‖².
        bound = loss.dual_objective(targets, alpha) - share * float(problem.squared_correlations(alpha).sum()) / 2
        return Solution(coefs, intercepts, objective, max(objective - bound, 0.0))

    def correlations(systems: list[RidgeSystem]) -> Array:
        return np.vstack([system.fit(variances).alpha @ system.basis.T for system in systems])

    intercepts = loss.best_constant(targets)
    if loss.quadratic:
        scaled, centred = map(problem.design.scaled, (basis, targets - intercepts[:, None]))
        return certified(correlations([RidgeSystem(scaled, centred, n_rows)]), intercepts)

    if not loss.smooth:
        require_memory(16.0 * n_rows**2, f"{loss.label} loss on {n_rows:,} rows", "Use squared or logistic loss.")
        alpha, intercepts = loss.kernel_machine((basis.T * (variances / n_rows)) @ basis, targets)
        return certified(alpha @ basis.T, intercepts, alpha)

    correlation = np.zeros((len(targets), len(basis)))
    solution = certified(correlation, intercepts)
    for _ in range(MAX_STEPS):
        if solution.gap <= tolerance:
            break
        checkpoint()
        model = Reweighted.around(loss, basis, targets, problem.fitted(solution.coefs, solution.intercepts))
        goal = correlations(model.systems)
        goal_intercepts = model.intercepts(goal * variances)
        while (trial := certified(goal, goal_intercepts)).objective > solution.objective + 1e-12:
            goal, goal_intercepts = (goal + correlation) / 2, (goal_intercepts + solution.intercepts) / 2
        solution, correlation = trial, goal
    return solution
