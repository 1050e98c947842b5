"""Sparse MKL at many values of ε, and the choice among them by cross-validation."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.data.schema import Rows, Schema
from mkl_core.display import Displayed
from mkl_core.kernels.blocks import KernelSpec
from mkl_core.kernels.design import Design, FactoredDictionary, build_design
from mkl_core.kernels.encoding import Encoder
from mkl_core.kernels.lacking import boost
from mkl_core.models.splits import fold_numbers
from mkl_core.models.validation import CrossValidation
from mkl_core.parallel import run_each
from mkl_core.resources import chunks, one_thread
from mkl_core.solvers.sparse.losses import Loss
from mkl_core.solvers.sparse.losses.weighted import weighted
from mkl_core.solvers.sparse.path import PathSolver
from mkl_core.solvers.sparse.penalties import Penalty
from mkl_core.solvers.sparse.ties import TieBreaker
from mkl_core.stats.moments import partialled_out
from mkl_core.stats.weights import of_rows

N_FOLDS = 5
_DEPTH = 100
_REACH = 0.25  # of the training range: how far beyond it a held-out value counts
_LARGE_WORK = 2e10  # kernels × outputs × (rows or features)², about a Newton step with every kernel kept
_LARGE_DEPTH = 20


@dataclass(frozen=True)
class SparsePath(Displayed):
    """Fits along ε, as returned by the ``path`` method of the sparse estimators.

    Attributes
    ----------
    epsilons : ndarray of shape (points,)
        The values of ε, in the order asked for.
    weights : DataFrame of shape (points, kernels)
        A row for each ε, summing to 1 unless every kernel is dropped.
    shares : DataFrame of shape (points, kernels)
        Each kernel's share of the prediction, from ‖f_j‖_n. Under the double penalty these are the weights.
    objectives : ndarray of shape (points,)
        The loss plus the penalty.
    gaps : ndarray of shape (points,)
        Duality gaps: each objective is at most this far above its optimum.
    tied : Boolean ndarray of shape (points,)
        Where other weightings of overlapping linear kernels fit exactly as well.
    epsilon_max : float
        The least ε that drops every kernel.
    factored : FactoredDictionary
        What gives new rows their features Φ_j.
    coefs : ndarray of shape (points, outputs, entries)
        The β_j, side by side. There is one output for a quantity or two classes, and otherwise one for each class.
    intercepts : ndarray of shape (points, outputs)
        The constant b. For a quantity, it and the β_j are in standard deviations of the target.

    Examples
    --------
    >>> import mkl_core as mkl
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> path = mkl.SparseMKLRegressor(mkl.on_each(mkl.Linear())).path(X, y, [0.6, 0.5, 0.1])
    >>> round(path.epsilon_max, 2)
    0.59
    >>> (path.weights > 0).sum(axis=1).tolist()
    [0, 2, 4]
    """

    epsilons: Array
    weights: pd.DataFrame
    shares: pd.DataFrame
    objectives: Array
    gaps: Array
    tied: Array
    epsilon_max: float
    factored: FactoredDictionary
    coefs: Array
    intercepts: Array

    def decisions(self, rows: Rows) -> Array:
        """f(x) at every point.

        Parameters
        ----------
        rows : Rows
            From ``path.factored.encoder.schema.read(frame)``.

        Returns
        -------
        ndarray of shape (points, outputs, rows)
        """
        layout = self.factored.layout
        slopes = np.array([layout.slopes(coefs) for coefs in self.coefs])
        parts = [slopes @ self.factored.basis(rows[part]) for part in chunks(len(rows), layout.n_features)]
        return np.concatenate(parts, axis=2) + self.intercepts[:, :, None]

    def component(self, point: int, kernel: int, rows: Rows) -> Array:
        """One kernel's part of the fit, f_j(x).

        Parameters
        ----------
        point, kernel : int
            The positions of a row and of a column of ``weights``.
        rows : Rows
            As for `decisions`.

        Returns
        -------
        ndarray of shape (outputs, rows)
        """
        layout = self.factored.layout
        basis = self.factored.keeping(np.arange(layout.n_kernels) == kernel).basis(rows)
        return self.coefs[point][:, layout.entries(kernel)] @ Design(basis, layout).factor(kernel)


@dataclass(frozen=True)
class SparseTask:
    """Rows, targets (outputs, rows) and options: all that a fit needs, before anything is learned.

    With ``covariates`` (rows, terms), every feature loses the part of it that they explain, so a kernel is weighed by
    what it adds to them. Under the squared loss, that is the same as fitting them with no penalty. The rows'
    ``weights`` are above 0.
    """

    specs: list[KernelSpec]
    schema: Schema
    rows: Rows
    targets: Array
    codes: Array | None
    loss: Loss
    penalty: Penalty
    solver: str
    tol: float
    standardize: bool
    seed: int
    covariates: Array | None = None
    weights: Array | None = None

    @property
    def conic(self) -> bool:
        """Whether each fit is a conic programme, and so is slow."""
        return not self.loss.smooth or self.solver == "cvxpy"

    def on(self, rows: Array) -> "SparseTask":
        codes, covariates, weights = (of_rows(held, rows) for held in (self.codes, self.covariates, self.weights))
        return replace(
            self,
            rows=self.rows[rows],
            targets=self.targets[:, rows],
            codes=codes,
            covariates=covariates,
            weights=weights,
        )

    def design(self) -> tuple[FactoredDictionary, Design]:
        encoder = Encoder.fit(self.schema, self.rows, self.standardize, tame=True, weights=self.weights)
        factored, design = build_design(self.specs, encoder, self.rows, self.seed, self.weights)
        if self.covariates is not None:
            design.basis[:] = partialled_out(design.basis, self.covariates, self.weights)
        return factored, design

    def cross_validate(self, epsilons: Array, groups: Array | None) -> CrossValidation:
        """Refit everything, the preparation included, inside each fold."""
        folds = fold_numbers(len(self.rows), N_FOLDS, self.seed, self.codes, groups)
        held_out = [folds == fold for fold in np.unique(folds)]
        losses = run_each(_held_out_losses, [(self, fold, epsilons) for fold in held_out], "Choosing ε")
        units = np.arange(len(folds)) if groups is None else groups
        order = np.argsort(folds, kind="stable")
        return CrossValidation.of(epsilons, losses, units[order], of_rows(self.weights, order))


class PathFitter:
    """A task's prepared kernels, ready to be solved at any ε."""

    def __init__(self, task: SparseTask) -> None:
        self._task = task
        self._factored, self._design = task.design()
        self._solver = PathSolver(self._design, task.targets, task.loss, task.penalty, task.solver, task.tol)

    def grid(self) -> Array:
        """From ε_max down to a hundredth of it in 50 points. Conic programmes and large problems get 12."""
        count = 12 if self._task.conic or self.large else 50
        depth = (_LARGE_DEPTH if self.large else _DEPTH) * self._solver.penalty.reach
        return (self._solver.epsilon_max or 1.0) * np.geomspace(1, 1 / depth, count)

    @property
    def large(self) -> bool:
        """Whether the dense end of the path, where hundreds of kernels are kept, would take many minutes."""
        return len(self._task.specs) * len(self._task.targets) * min(self._design.basis.shape) ** 2 > _LARGE_WORK

    def path(self, epsilons: Array, describe: bool = True) -> SparsePath:
        """Solve at each ε. Without ``describe``, only the predictions are wanted, so the weights are left rough."""
        solutions, layout = self._solver.solve(list(epsilons)), self._design.layout
        coefs, tied = np.array([solution.coefs for solution in solutions]), np.zeros(len(epsilons), dtype=bool)
        penalty = self._solver.penalty
        if penalty.has_ties and describe:
            breaker = TieBreaker(layout)
            for point in np.flatnonzero(epsilons > 0):
                coefs[point], tied[point] = breaker.even_out(coefs[point])
        norms = np.array([layout.norms(at_point) for at_point in coefs])
        used = norms.max(axis=0) > 0
        sizes = self._empirical_norms(coefs, used) if describe else norms
        having = self._task.schema.having(self._task.rows)
        for kernel, spec in enumerate(self._task.specs):
            if describe and (have := having.get(spec.source)) is not None and have.any():
                norms[:, kernel] *= boost(have, self._task.weights)  # both as on the rows that have the source
                sizes[:, kernel] /= np.sqrt(np.average(have, weights=self._task.weights))
        names = pd.Index([spec.name for spec in self._task.specs], name="kernel")
        weights, shares = (
            pd.DataFrame(_as_shares(values), index=pd.Index(epsilons, name="epsilon"), columns=names)
            for values in (sizes if penalty.weights_are_shares else norms, sizes)
        )
        objectives, gaps = np.array([(solution.objective, solution.gap) for solution in solutions]).T
        intercepts = np.array([solution.intercepts for solution in solutions])
        factored, epsilon_max = self._factored.keeping(used), self._solver.epsilon_max
        return SparsePath(epsilons, weights, shares, objectives, gaps, tied, epsilon_max, factored, coefs, intercepts)

    @property
    def notes(self) -> list[str]:
        shortened = (
            f"With so many kernels, the search for ε stops at 1/{_LARGE_DEPTH} of the value that drops them all, not "
            f"1/{_DEPTH}. A smaller ε may predict better: set one yourself, or use fewer kernels, such as sources."
        )
        return self._factored.notes + [shortened] * self.large

    def _empirical_norms(self, coefs: Array, used: Array) -> Array:
        """n‖f_j‖_n² = β_jᵀΦ_jᵀΦ_jβ_j, summed over outputs. Kernels of one rank are taken together."""
        layout, basis = self._design.layout, self._design.basis
        squares, ranks = np.zeros((len(coefs), layout.n_kernels)), np.diff(layout.starts)
        for rank in np.unique(ranks[used]).tolist():
            alike = np.flatnonzero(used & (ranks == rank))
            for part in chunks(len(alike), rank * max(basis.shape[1], coefs[..., 0].size)):
                entries = layout.starts[alike[part], None] + np.arange(rank)
                features = self._design.scaled(basis[layout.feature[entries]])
                beta = (coefs[..., entries] * layout.scale[entries]).reshape(-1, *entries.shape).swapaxes(0, 1)
                by_output = np.einsum("kpr,kpr->pk", beta @ (features @ features.swapaxes(1, 2)), beta)
                squares[:, alike[part]] = by_output.reshape(len(coefs), -1, len(entries)).sum(axis=1)
        return np.sqrt(np.maximum(squares, 0))


def _as_shares(values: Array) -> Array:
    return values / np.maximum(values.sum(axis=1, keepdims=True), 1e-300)


@one_thread()
def _held_out_losses(task: SparseTask, held_out: Array, epsilons: Array) -> Array:
    """Of shape (1 + points, rows): first a constant's losses, then those at each ε."""
    training, targets = task.on(~held_out), task.targets[:, held_out]
    path = PathFitter(training).path(epsilons, describe=False)
    intercepts = weighted(task.loss, training.weights).best_constant(training.targets)
    constant = np.broadcast_to(intercepts[:, None], (1, *targets.shape))
    decisions = path.decisions(_within_reach(task.rows[held_out], training.rows, path.factored.encoder))
    if task.covariates is not None:
        fitted = path.decisions(training.rows) - path.intercepts[:, :, None]
        roots = np.ones(len(training.rows)) if training.weights is None else np.sqrt(training.weights)
        inverse = np.linalg.pinv(task.covariates[~held_out] * roots[:, None], 1e-8) * roots
        decisions -= fitted @ inverse.T @ task.covariates[held_out].T
    return task.loss.by_row(targets, np.concatenate([constant, decisions]))


def _within_reach(rows: Rows, training: Rows, encoder: Encoder) -> Rows:
    """A fit has not seen a wild cell that is held out, and that one row's loss would outweigh all the others."""
    ends = np.array([np.fmin.reduce(training.numbers), np.fmax.reduce(training.numbers)])
    low, high = ends if encoder.bounds is None else np.clip(ends, encoder.bounds[0], encoder.bounds[1])
    reach = np.where([name in encoder.schema.ids for name in encoder.schema.number_columns], np.nan, high - low)
    low, high = low - _REACH * reach, high + _REACH * reach
    return replace(rows, numbers=np.where(rows.numbers < low, low, np.where(rows.numbers > high, high, rows.numbers)))
