"""The warm-started path over ε, for any loss and penalty."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.optimize import brentq
from sklearn.exceptions import ConvergenceWarning

from mkl_core.arrays import Array
from mkl_core.kernels.design import Design, Layout
from mkl_core.kernels.spectra import adaptive_epsilon, principal_axes, rotated
from mkl_core.progress import track
from mkl_core.resources import require_memory
from mkl_core.solvers.sparse.certificate import Problem, Solution
from mkl_core.solvers.sparse.conic import solve_on_working_set, solve_whole
from mkl_core.solvers.sparse.logistic import minimise_logistic
from mkl_core.solvers.sparse.losses import best_constant, dual_point, feasible, mean_loss
from mkl_core.solvers.sparse.mean_kernel import solve_mean_kernel
from mkl_core.solvers.sparse.newton import Weighting, minimise
from mkl_core.solvers.sparse.penalties import DoublePenalty, Lasso, Penalty
from mkl_core.solvers.sparse.ridge import RidgeSystem
from mkl_core.solvers.sparse.ties import fewest_kernels

SOLVERS = ("auto", "newton", "cvxpy")
_LONGEST_STRIDE = 0.5
_LARGE_RANK = 24
_CONIC_BYTES_A_CELL = 400.0


class PathSolver:
    """Solves one problem at any values of ε. Coefficients are always those of the design that was passed in.

    Parameters
    ----------
    targets : array of shape (outputs, rows)
    tol : float
        The duality gap allowed, as a share of the objective with no kernel.
    """

    def __init__(self, design: Design, targets: Array, loss: str, penalty: str, solver: str, tol: float) -> None:
        self._plain = self._problem = Problem(design, targets, loss)
        self._penalty: Penalty = Lasso(design.layout)
        self._axes, self._solver = None, solver
        n_rows, n_entries = targets.shape[1], len(design.layout.owner)
        if solver == "cvxpy" or loss == "hinge":
            features = len(design.basis) if solver == "cvxpy" else min(len(design.basis), 500)
            what = f"{'Hinge loss' if loss == 'hinge' else 'The cvxpy solver'} on {n_rows:,} rows"
            remedy = "Use squared or logistic loss with the Newton solver."
            require_memory(_CONIC_BYTES_A_CELL * targets.size * features, what, remedy)
        if penalty == "double":
            require_memory(24.0 * n_entries * n_rows, "The double penalty", "Use the lasso, or fewer kernels.")
            self._axes = principal_axes(design)
            self._problem = Problem(rotated(design, self._axes), targets, loss)
            layout, spectra = self._problem.design.layout, [values for values, _ in self._axes]
            adaptive = np.array([adaptive_epsilon(values, n_rows, len(spectra)) for values in spectra])
            self._penalty = DoublePenalty(layout, np.concatenate(spectra), adaptive[layout.owner])
        intercepts = best_constant(loss, targets)
        constant = np.broadcast_to(intercepts[:, None], targets.shape)
        coefs = np.zeros((len(targets), len(self._problem.design.layout.owner)))
        self._empty = Solution(coefs, intercepts, mean_loss(loss, targets, constant), 0.0)
        self._empty_alpha = feasible(loss, targets, dual_point(loss, targets, constant))
        self.tolerance = tol * self._empty.objective

    @cached_property
    def epsilon_max(self) -> float:
        """The least ε that drops every kernel."""
        bound = self._penalty.least_empty_epsilon(self._problem.pull(self._empty_alpha))
        if bound < 1e-12:
            return 0.0
        return self._hinge_epsilon_max(bound) if self._problem.loss == "hinge" else bound

    def solve(self, epsilons: Sequence[float]) -> list[Solution]:
        """One solution for each ε, in the order given. ε = 0 stands for the machine on the mean kernel."""
        inside = sorted({e for e in epsilons if 0 < e < self.epsilon_max * (1 - 1e-9)}, reverse=True)
        walk = self._walk(inside)
        solved = {epsilon: next(walk) for epsilon in track(inside, "Following the path")}
        solved = dict(zip(solved, self._unrotated(list(solved.values())), strict=True))
        if 0 in epsilons:
            solved[0] = solve_mean_kernel(self._plain, self.tolerance)
        if missed := [(s.gap, e) for e, s in solved.items() if s.gap > max(self.tolerance, 1e-14)]:
            warnings.warn(
                f"Sparse MKL stopped with a duality gap of {max(missed)[0]:.2e} at ε = {max(missed)[1]:.3g}, above the "
                f"tolerance of {self.tolerance:.2e}. Raise tol or ε, or remove near-identical kernels.",
                ConvergenceWarning,
                stacklevel=2,
            )
        empty = replace(self._empty, coefs=np.zeros((len(self._empty.coefs), len(self._plain.design.layout.owner))))
        return [solved.get(epsilon, empty) for epsilon in epsilons]

    def _walk(self, epsilons: list[float]) -> Iterator[Solution]:
        problem, solution, alpha = self._problem, self._empty, self._empty_alpha
        if self._solver == "cvxpy":
            yield from (solve_whole(problem, self._penalty.at(epsilon), self.tolerance) for epsilon in epsilons)
        elif problem.loss == "hinge":
            for epsilon in epsilons:
                penalty = self._penalty.at(epsilon)
                solution, alpha = solve_on_working_set(problem, penalty, solution, alpha, self.tolerance)
                yield solution
        else:
            yield from self._newton_walk(epsilons)

    def _newton_walk(self, epsilons: list[float]) -> Iterator[Solution]:
        problem, solution = self._problem, self._empty
        if problem.loss == "squared":
            centred = problem.targets - solution.intercepts[:, None]
            systems = [RidgeSystem(problem.design.basis, centred, centred.shape[1], self._uniform_blocks())]
        history = [(self.epsilon_max, Weighting.empty(problem.design.layout.n_kernels))]
        for goal in epsilons:
            while history[-1][0] > goal:
                epsilon = max(goal, _LONGEST_STRIDE * history[-1][0])
                penalty, start = self._penalty.at(epsilon), _extrapolated(history, epsilon, problem.design.layout)
                tolerance = self.tolerance if epsilon == goal else 1e3 * self.tolerance
                if problem.loss == "squared":
                    found = minimise(systems, penalty, start, tolerance)
                    weighting = found.weighting
                    solution = Solution(found.coefs, solution.intercepts, found.objective, found.gap)
                else:
                    solution, weighting = minimise_logistic(problem, penalty, solution, start, tolerance)
                history = [*history[-1:], (epsilon, weighting)]
            yield solution

    def _uniform_blocks(self) -> list[slice]:
        """Under the lasso, the features of each kernel that has many, and has them to itself."""
        layout = self._problem.design.layout
        large = (np.diff(layout.starts) >= _LARGE_RANK) & ~layout.sharing & (self._axes is None)
        runs = (layout.feature[layout.entries(kernel)] for kernel in np.flatnonzero(large).tolist())
        return [slice(run[0], run[-1] + 1) for run in runs if (np.diff(run) == 1).all()]

    def _hinge_epsilon_max(self, bound: float) -> float:
        """The hinge has many subgradients at the empty model, so ``bound`` may be loose.

        Any fit that beats the empty model stops doing so at some ε, which is at most ε_max. Refitting there closes in
        on it from below (Dinkelbach's method).
        """
        problem, solution, alpha = self._problem, self._empty, self._empty_alpha
        epsilon, certain = bound / 2, False
        while epsilon > 1e-6 * bound:
            solution, alpha = solve_on_working_set(problem, self._penalty.at(epsilon), solution, alpha, self.tolerance)
            if solution.objective - solution.gap >= self._empty.objective - self.tolerance:
                if certain:
                    break
                epsilon /= 2
                continue
            fit = (solution.coefs, problem.fitted(solution.coefs, solution.intercepts))
            if self._excess(epsilon, *fit) >= 0:
                break
            epsilon, certain = brentq(self._excess, epsilon, 2 * bound, args=fit), True
        return epsilon

    def _excess(self, epsilon: float, coefs: Array, fitted: Array) -> float:
        return self._problem.objective(self._penalty.at(epsilon), coefs, fitted) - self._empty.objective

    def _unrotated(self, solutions: list[Solution]) -> list[Solution]:
        if self._axes is None or not solutions:
            return solutions
        plain, turned = self._plain.design.layout, self._problem.design.layout
        stacked = np.array([solution.coefs for solution in solutions])
        coefs = np.zeros((*stacked.shape[:2], len(plain.owner)))
        for kernel in np.unique(turned.owner[stacked.any(axis=(0, 1))]):
            coefs[..., plain.entries(kernel)] = stacked[..., turned.entries(kernel)] @ self._axes[kernel][1].T
        return [replace(solution, coefs=own) for solution, own in zip(solutions, coefs, strict=True)]


def _extrapolated(history: list[tuple[float, Weighting]], epsilon: float, layout: Layout) -> Weighting:
    """Continue t/ε along its straight line. Between changes of the active set, that is exact for linear kernels."""
    (before, earlier), (last, latest) = history[0], history[-1]
    norms = latest.sizes / last
    if before > last:
        reach = min((last - epsilon) / (before - last), 2.0)
        norms = fewest_kernels(layout, norms + reach * (norms - earlier.sizes / before))
    odds = latest.mix / (1 - latest.mix) * last / epsilon  # ε‖f‖_n against ε²‖f‖_H
    return Weighting(norms * epsilon, np.minimum(odds / (1 + odds), 1 - 1e-12))
