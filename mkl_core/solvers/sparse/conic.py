"""Sparse MKL stated for cvxpy: the reference solver, and the solver for a loss that is not smooth."""

import warnings
from contextlib import suppress
from typing import Any

import numpy as np

from mkl_core.arrays import Array
from mkl_core.errors import InputError
from mkl_core.kernels.design import Design
from mkl_core.progress import checkpoint
from mkl_core.solvers.sparse.certificate import Problem, Solution
from mkl_core.solvers.sparse.losses import Loss
from mkl_core.solvers.sparse.newton import working_set
from mkl_core.solvers.sparse.penalties import Penalty


def solve_whole(problem: Problem, penalty: Penalty, tolerance: float) -> Solution:
    """The problem as written, with every kernel at once."""
    return _solve_on(problem, penalty, np.diff(problem.design.layout.starts) > 0, tolerance)[0]


def solve_on_working_set(
    problem: Problem, penalty: Penalty, start: Solution, alpha: Array, tolerance: float
) -> tuple[Solution, Array]:
    """Add violating kernels to those of ``start`` until none is left. Returns the solution and its dual variables."""
    working = problem.design.layout.norms(start.coefs) > 0
    norms = problem.lower_bound(penalty, alpha)[1]
    working[norms.argmax()] = True
    working = working_set(working, norms)
    while True:
        checkpoint()
        solution, alpha, norms = _solve_on(problem, penalty, working, tolerance)
        wider = working_set(working, norms)
        if solution.gap <= tolerance or (wider == working).all():
            return solution, alpha
        working = wider


def _solve_stated(design: Design, targets: Array, loss: Loss, penalty: Penalty) -> tuple[Array, Array, Array]:
    """Minimise L_n + Σ Ω_j(β_j). Returns the coefficients, intercepts and dual variables."""
    import cvxpy
    from scipy.sparse import csr_array

    cp: Any = cvxpy  # its atoms are re-exported in a way that type checkers cannot follow
    layout, (n_outputs, n_rows) = design.layout, targets.shape
    n_entries = len(layout.owner)
    coefs, slopes = cp.Variable((n_outputs, n_entries)), cp.Variable((n_outputs, layout.n_features))
    intercepts, fitted = cp.Variable((n_outputs, 1)), cp.Variable(targets.shape)
    gather = csr_array((layout.scale, (np.arange(n_entries), layout.feature)), shape=(n_entries, layout.n_features))
    link = fitted == slopes @ design.basis + intercepts @ np.ones((1, n_rows))
    total = loss.conic(cp, targets, fitted) + n_rows * penalty.conic(cp, coefs)
    stated = cp.Problem(cp.Minimize(total), [link, slopes == coefs @ gather])
    with warnings.catch_warnings(), suppress(cp.SolverError):
        warnings.filterwarnings("ignore", "Solution may be inaccurate")  # the duality gap is the judge of that
        stated.solve("CLARABEL", tol_gap_rel=1e-10, tol_gap_abs=1e-10, tol_feas=1e-10, accept_unknown=True)
    if coefs.value is None or link.dual_value is None:  # it gave up, or took the problem for an infeasible one
        raise InputError(
            "The cvxpy solver failed on these kernels, as it can when their scales differ widely. Standardise the "
            "columns, use a larger ε, or use squared or logistic loss with the fastest solver (“auto”)."
        )
    return coefs.value, intercepts.value[:, 0], link.dual_value / n_rows


def _solve_on(problem: Problem, penalty: Penalty, working: Array, tolerance: float) -> tuple[Solution, Array, Array]:
    layout = problem.design.layout
    part, entries = problem.design.subset(working)
    coefs = np.zeros((len(problem.targets), len(layout.owner)))
    restricted = penalty.on(part.layout, working)
    coefs[:, entries], intercepts, alpha = _solve_stated(part, problem.targets, problem.loss, restricted)
    bound, norms = problem.lower_bound(penalty, alpha)
    # An interior-point method leaves dust where a kernel is dropped. Sweep away as much as the gap allows.
    sizes = penalty.values((coefs**2).sum(axis=0))
    for dust in (100 * tolerance, tolerance, 1e-2 * tolerance, 0):
        swept = coefs * (sizes > dust)[layout.owner]
        objective = problem.objective(penalty, swept, problem.fitted(swept, intercepts))
        if objective - bound <= tolerance / 2:
            break
    return Solution(swept, intercepts, objective, max(objective - bound, 0.0)), alpha, norms
