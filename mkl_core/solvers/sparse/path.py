"""The warm-started path over ε, for any loss and penalty."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import brentq
from sklearn.exceptions import ConvergenceWarning

from mkl_core.arrays import Array
from mkl_core.errors import InputError
from mkl_core.kernels.design import Design
from mkl_core.lazy import cached_property
from mkl_core.progress import track
from mkl_core.resources import require_memory
from mkl_core.solvers.sparse.certificate import Problem, Solution
from mkl_core.solvers.sparse.conic import solve_on_working_set, solve_whole
from mkl_core.solvers.sparse.losses import Loss
from mkl_core.solvers.sparse.losses.weighted import weighted
from mkl_core.solvers.sparse.mean_kernel import solve_mean_kernel
from mkl_core.solvers.sparse.newton import Weighting, minimise
from mkl_core.solvers.sparse.penalties import Penalty
from mkl_core.solvers.sparse.reweighting import minimise_reweighted
from mkl_core.solvers.sparse.ridge import RidgeSystem
from mkl_core.solvers.sparse.ties import fewest_kernels

SOLVERS = ("auto", "newton", "cvxpy")
_LONGEST_STRIDE = 0.5
_ROUNDING_BITES = 1e-6  # of ε_max: below it, a missed gap is rounding's doing, and a smaller ε will fare no better
_LEAST_EPSILON = 1e-16  # of ε_max: the precision of the arithmetic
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

    def __init__(self, design: Design, targets: Array, loss: Loss, penalty: Penalty, solver: str, tol: float) -> None:
        self._whole, loss = solver == "cvxpy", weighted(loss, design.weights)
        if self._whole or not loss.smooth:
            features = len(design.basis) if self._whole else min(len(design.basis), 500)
            what = f"{'The cvxpy solver' if loss.smooth else f'{loss.label} loss'} on {targets.shape[1]:,} rows"
            remedy = "Use squared or logistic loss with the Newton solver."
            require_memory(_CONIC_BYTES_A_CELL * targets.size * features, what, remedy)
        self.penalty, prepared = penalty.prepare(design)
        self._plain, self._problem = Problem(design, targets, loss), Problem(prepared, targets, loss)
        intercepts = loss.best_constant(targets)
        constant = np.broadcast_to(intercepts[:, None], targets.shape)
        coefs = np.zeros((len(targets), len(self._problem.design.layout.owner)))
        self._empty = Solution(coefs, intercepts, loss.mean(targets, constant), 0.0)
        self._empty_alpha = loss.feasible(targets, loss.dual_point(targets, constant))
        self.tolerance = tol * self._empty.objective

    @cached_property
    def epsilon_max(self) -> float:
        """The least ε that drops every kernel."""
        bound = self.penalty.least_empty_epsilon(self._problem.squared_correlations(self._empty_alpha))
        if bound < 1e-12:
            return 0.0
        return bound if self._problem.loss.smooth else self._cornered_epsilon_max(bound)

    def solve(self, epsilons: Sequence[float]) -> list[Solution]:
        """One solution for each ε, in the order given. ε = 0 stands for the machine on the mean kernel."""
        inside = sorted({e for e in epsilons if 0 < e < self.epsilon_max * (1 - 1e-9)}, reverse=True)
        if inside and inside[-1] < _LEAST_EPSILON * self.epsilon_max:
            raise InputError(
                f"ε = {inside[-1]:.3g} is too small to work with, beside the {self.epsilon_max:.3g} that drops every "
                f"kernel. Use an ε of {_ROUNDING_BITES * self.epsilon_max:.1g} or more, or 0 for no sparsity."
            )
        walk = self._walk(inside)
        solved = {epsilon: next(walk) for epsilon in track(inside, "Following the path")}
        solved = dict(zip(solved, self._restored(list(solved.values())), strict=True))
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
        if self._whole:
            yield from (solve_whole(problem, self.penalty.at(epsilon), self.tolerance) for epsilon in epsilons)
        elif not problem.loss.smooth:
            for epsilon in epsilons:
                penalty = self.penalty.at(epsilon)
                solution, alpha = solve_on_working_set(problem, penalty, solution, alpha, self.tolerance)
                yield solution
        else:
            yield from self._newton_walk(epsilons)

    def _newton_walk(self, epsilons: list[float]) -> Iterator[Solution]:
        """Stride down to each ε. Once rounding halts the descent, the best of the last fits stands for the rest."""
        problem, solution, halted = self._problem, self._empty, False
        if problem.loss.quadratic:
            basis, centred = map(
                self._plain.design.scaled, (problem.design.basis, problem.targets - solution.intercepts[:, None])
            )
            systems = [RidgeSystem(basis, centred, centred.shape[1], self._uniform_blocks())]
        history = [(self.epsilon_max, Weighting.empty(problem.design.layout.n_kernels))]
        for goal in epsilons:
            while history[-1][0] > goal and not halted:
                epsilon, previous = max(goal, _LONGEST_STRIDE * history[-1][0]), solution
                penalty, start = self.penalty.at(epsilon), _extrapolated(history, epsilon, self.penalty)
                tolerance = self.tolerance if epsilon == goal else 1e3 * self.tolerance
                try:
                    if problem.loss.quadratic:
                        found = minimise(systems, penalty, start, tolerance)
                        weighting = found.weighting
                        solution = Solution(found.coefs, solution.intercepts, found.objective, found.gap)
                    else:
                        solution, weighting = minimise_reweighted(problem, penalty, solution, start, tolerance)
                except np.linalg.LinAlgError:  # the variances grow as 1/ε, until the ridge n is lost beside them
                    halted = True
                else:
                    if epsilon < _ROUNDING_BITES * self.epsilon_max:
                        # Newton's objective takes the residuals to be nα, which rounding can now make untrue.
                        solution = problem.rechecked(penalty, solution)
                        halted = solution.gap > tolerance
                    history = [*history[-1:], (epsilon, weighting)]
            yield problem.best_of(self.penalty.at(goal), [solution, previous]) if halted else solution

    def _uniform_blocks(self) -> list[slice]:
        """Under an isotropic penalty, the features of each kernel that has many, and has them to itself."""
        layout = self._problem.design.layout
        large = (np.diff(layout.starts) >= _LARGE_RANK) & ~layout.sharing & self.penalty.isotropic
        runs = (layout.feature[layout.entries(kernel)] for kernel in np.flatnonzero(large).tolist())
        return [slice(run[0], run[-1] + 1) for run in runs if (np.diff(run) == 1).all()]

    def _cornered_epsilon_max(self, bound: float) -> float:
        """A loss with corners has many subgradients at the empty model, so ``bound`` may be loose.

        Any fit that beats the empty model stops doing so at some ε, which is at most ε_max. Refitting there closes in
        on it from below (Dinkelbach's method).
        """
        problem, solution, alpha = self._problem, self._empty, self._empty_alpha
        epsilon, certain = bound / 2, False
        while epsilon > 1e-6 * bound:
            penalty = self.penalty.near_zero().at(epsilon)
            solution, alpha = solve_on_working_set(problem, penalty, solution, alpha, self.tolerance)
            if solution.objective - solution.gap >= self._empty.objective - self.tolerance:
                if certain:
                    break
                epsilon /= 2
                continue
            fit = (solution.coefs, problem.fitted(solution.coefs, solution.intercepts))
            if self._excess(epsilon, *fit) >= 0:
                break
            last, epsilon, certain = epsilon, brentq(self._excess, epsilon, 2 * bound, args=fit), True
            if epsilon <= last * (1 + 1e-7):  # a gap that rounding keeps open would have it go round for ever
                break
        return epsilon

    def _excess(self, epsilon: float, coefs: Array, fitted: Array) -> float:
        return self._problem.objective(self.penalty.near_zero().at(epsilon), coefs, fitted) - self._empty.objective

    def _restored(self, solutions: list[Solution]) -> list[Solution]:
        if self._problem.design is self._plain.design or not solutions:
            return solutions
        stacked = self.penalty.restored(np.array([solution.coefs for solution in solutions]), self._plain.design.layout)
        return [replace(solution, coefs=coefs) for solution, coefs in zip(solutions, stacked, strict=True)]


def _extrapolated(history: list[tuple[float, Weighting]], epsilon: float, penalty: Penalty) -> Weighting:
    """Continue t/ε along its straight line. Between changes of the active set, that is exact for a linear lasso."""
    (before, earlier), (last, latest) = history[0], history[-1]
    norms = latest.sizes / last
    if before > last:
        reach = min((last - epsilon) / (before - last), 2.0)
        norms = norms + reach * (norms - earlier.sizes / before)
        norms = fewest_kernels(penalty.layout, norms) if penalty.has_ties else np.maximum(norms, 0)
    odds = latest.mix / (1 - latest.mix) * last / epsilon  # ε‖f‖_n against ε²‖f‖_H
    return Weighting(norms * epsilon, np.minimum(odds / (1 + odds), 1 - 1e-12))
