"""Does a column go with the outcome at all?"""

import numpy as np

from mkl_core.arrays import Array
from mkl_core.progress import track
from mkl_core.resources import chunks
from mkl_core.stats.moments import partialled_out
from mkl_core.studies.relevance.evidence.additive_fit import Residuals
from mkl_core.studies.relevance.evidence.bases import Basis
from mkl_core.studies.relevance.evidence.pvalues import permutation_p, score_p
from mkl_core.studies.relevance.evidence.response import Response

_SHUFFLES = (200, 2_000)
_PLAINLY_NULL = 0.15
_PLENTY = 3_000
_ROWS_A_CELL = 10


def related_p(bases: list[Basis], outcome: Response, seed: int) -> Array:
    """A score test on each basis: by permutation, unless rows come in groups or there are thousands to go on.

    With covariates, both sides are what those leave, and rows change places only with rows that have the same values.
    Where too few do, as with an age, the test is the one that allows each row its own variance. So it is with
    weighted rows, whose ``bases`` are from `Scope.own`.
    """
    scores, cells = outcome_scores(outcome), _cells(outcome)
    if outcome.clusters is not None or outcome.information > _PLENTY or cells is None or outcome.sampling is not None:
        pull = 0.0 if outcome.covariates is None else (outcome.scaled_given**2).sum(axis=1, keepdims=True)
        sizes = scores / np.sqrt(np.maximum(1 - pull, 0.05))
        residuals = Residuals(scores, sizes, np.ones_like(scores) * outcome.roots**2 / (1 - np.mean(pull)))
        tested = track(bases, "Testing each measurement")
        return np.array([score_p(basis, residuals, outcome.clusters) for basis in tested])
    generator, p = np.random.default_rng(seed), np.ones(len(bases))
    pending = np.flatnonzero([len(basis.weights) for basis in bases])
    for count in track(_SHUFFLES, "Testing each measurement"):
        if len(pending):
            orders = np.array([np.arange(len(scores)), *(_shuffled(cells, generator) for _ in range(count))])
            statistics = _statistics([bases[column] for column in pending], scores, orders)
            p[pending] = permutation_p(statistics[0], statistics[1:])
            pending = pending[p[pending] < _PLAINLY_NULL]
    return p


def outcome_scores(outcome: Response) -> Array:
    """What the covariates leave of the outcome, at mean 0 and variance 1. Weighted rows are times their roots."""
    if outcome.sampling is not None:
        return scaled_scores(outcome.scores, outcome)
    if outcome.covariates is None:
        return standardised(outcome.scores)
    return standardised(partialled_out(outcome.scores.T, outcome.covariates).T)


def scaled_scores(values: Array, outcome: Response) -> Array:
    """`outcome_scores` of any values (rows, outputs), for weighted rows."""
    left = partialled_out((outcome.roots * values).T, outcome.scaled_given).T
    return left / np.maximum(np.sqrt((left**2).mean(axis=0)), 1e-12)


def _cells(outcome: Response) -> Array | None:
    """A code that rows with the same covariates share. None if few do."""
    cells = np.unique(outcome.given.round(9) + 0.0, axis=0, return_inverse=True)[1]
    return cells if cells.max() < max(outcome.n_covariates, len(cells) / _ROWS_A_CELL) else None


def _shuffled(cells: Array, generator: np.random.Generator) -> Array:
    order = generator.permutation(len(cells))
    if cells.any():
        order[np.argsort(cells, kind="stable")] = order[np.argsort(cells[order], kind="stable")]
    return order


def standardised(values: Array) -> Array:
    return (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-12)


def _statistics(bases: list[Basis], scores: Array, orders: Array) -> Array:
    """Σ w·(direction · scores)², of shape (orders, columns)."""
    stacked = np.hstack([basis.weighted for basis in bases], dtype=np.float32)
    starts = np.cumsum([0, *(len(basis.weights) for basis in bases[:-1])])
    statistics = np.zeros((len(orders), len(bases)), dtype=np.float32)
    for output in track(scores.T.astype(np.float32)):
        for part in chunks(len(orders), max(stacked.shape)):
            statistics[part] += np.add.reduceat((output[orders[part]] @ stacked) ** 2, starts, axis=1)
    return statistics
