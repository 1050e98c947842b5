"""No sparsity: one machine on the mean kernel with ridge 1, that is, L_n + ‖f‖² / 2n."""

import numpy as np
from sklearn.svm import SVC

from mkl_core.arrays import Array
from mkl_core.progress import checkpoint
from mkl_core.resources import require_memory
from mkl_core.solvers.sparse.certificate import Problem, Solution
from mkl_core.solvers.sparse.logistic import Reweighted
from mkl_core.solvers.sparse.losses import best_constant, dual_point, dual_value, feasible, mean_loss
from mkl_core.solvers.sparse.newton import MAX_STEPS
from mkl_core.solvers.sparse.ridge import RidgeSystem


def solve_mean_kernel(problem: Problem, tolerance: float) -> Solution:
    """Fit the machine, and split it into each kernel's β_j = (n/N) Φ_jᵀα."""
    basis, layout, targets = problem.design.basis, problem.design.layout, problem.targets
    n_rows = targets.shape[1]
    share = n_rows / layout.n_kernels
    variances = share * layout.by_feature(layout.scale2)

    def certified(correlation: Array, intercepts: Array, alpha: Array | None = None) -> Solution:
        coefs = share * layout.scale * correlation[:, layout.feature]
        fitted = problem.fitted(coefs, intercepts)
        objective = mean_loss(problem.loss, targets, fitted) + float((coefs**2).sum()) / (2 * share)
        alpha = feasible(problem.loss, targets, dual_point(problem.loss, targets, fitted) if alpha is None else alpha)
        bound = dual_value(problem.loss, targets, alpha) - share * float(problem.pull(alpha).sum()) / 2
        return Solution(coefs, intercepts, objective, max(objective - bound, 0.0))

    def correlations(systems: list[RidgeSystem]) -> Array:
        return np.vstack([system.fit(variances).alpha @ system.basis.T for system in systems])

    intercepts = best_constant(problem.loss, targets)
    if problem.loss == "squared":
        return certified(correlations([RidgeSystem(basis, targets - intercepts[:, None], n_rows)]), intercepts)

    if problem.loss == "hinge":
        require_memory(16.0 * n_rows**2, f"Hinge loss on {n_rows:,} rows", "Use squared or logistic loss.")
        gram, alpha = (basis.T * (variances / n_rows)) @ basis, np.zeros_like(targets)
        for output in np.flatnonzero(np.ptp(targets, axis=1)):
            machine = SVC(kernel="precomputed", tol=1e-8).fit(gram, targets[output])
            alpha[output, machine.support_], intercepts[output] = machine.dual_coef_[0] / n_rows, machine.intercept_[0]
        return certified(alpha @ basis.T, intercepts, alpha)

    correlation = np.zeros((len(targets), len(basis)))
    solution = certified(correlation, intercepts)
    for _ in range(MAX_STEPS):
        if solution.gap <= tolerance:
            break
        checkpoint()
        model = Reweighted.around(basis, targets, problem.fitted(solution.coefs, solution.intercepts))
        goal = correlations(model.systems)
        goal_intercepts = model.intercepts(goal * variances)
        while (trial := certified(goal, goal_intercepts)).objective > solution.objective + 1e-12:
            goal, goal_intercepts = (goal + correlation) / 2, (goal_intercepts + solution.intercepts) / 2
        solution, correlation = trial, goal
    return solution
