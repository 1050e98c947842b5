"""How large a row's miss is likely to be."""

from dataclasses import dataclass, replace

import numpy as np

from mkl_core.arrays import Array
from mkl_core.ensemble.low_rank_stack import LowRankStack
from mkl_core.ensemble.members import Coded, Term
from mkl_core.ensemble.nearby import Found
from mkl_core.ensemble.screening import Focus
from mkl_core.kernels.families import Laplace, Linear

_RIDGES = (3.0, 30.0)
_SHRINKAGE = 10.0
_RANK = 200
_FLOOR = 0.25
_WILD = 0.99
_DISTANCES = (0.0, 0.5, 1.0, 2.0)


@dataclass(frozen=True)
class DifficultyEstimator:
    """A miss as a multiple of the mean one: a function of a row's prediction and its columns' ranks, times a factor.

    The ``factors`` go with these ``distances`` to the nearest tuning row. Neither part is under ``floor``.
    """

    stack: LowRankStack
    floor: float
    distances: Array
    factors: Array

    @classmethod
    def fit(cls, ranks: Array, predictions: Array, misses: Array, found: Found | None) -> "DifficultyEstimator":
        """``predictions`` and ``misses`` are those of rows that were left out. ``found`` may cover only the first."""
        sizes = np.minimum(np.abs(misses), np.quantile(np.abs(misses), _WILD))
        coded, focus = _seen(ranks, predictions), Focus.current()
        plain = [
            Term(Linear(), [0], False, label="Line in the prediction"),
            Term(Laplace(), [0], False, label="Curve in the prediction"),
            Term(Laplace(), list(range(ranks.shape[1])), True, label="Laplace on ranks"),
        ]
        terms = [term.resolved(coded, focus.width_rows) for term in plain]
        terms += replace(focus, members=[m for m in focus.members if m.on_ranks]).terms_for(coded, _excess(sizes))
        stack, left_out = LowRankStack.fit(terms, coded, _excess(sizes), _RIDGES, _SHRINKAGE, _RANK)
        factors = np.ones(len(_DISTANCES))
        if found:
            nearest = found[0][: len(left_out), 0]
            unexplained = _excess((sizes[: len(left_out)] / np.maximum(1 + left_out, _FLOOR))[: len(nearest)])
            hats = np.array([np.interp(nearest, _DISTANCES, corner) for corner in np.eye(len(factors))])
            factors += np.linalg.solve(hats @ hats.T + _SHRINKAGE * np.eye(len(factors)), hats @ unexplained)
        return cls(stack, _FLOOR, np.array(_DISTANCES), factors)

    def __call__(self, ranks: Array, predictions: Array, found: Found | None) -> Array:
        factors = np.interp(found[0][:, 0], self.distances, self.factors) if found else 1.0
        return np.maximum(1 + self.stack(_seen(ranks, predictions)), self.floor) * np.maximum(factors, self.floor)


def in_column_order(coded: Coded) -> Coded:
    """The layout in which to make the predictions that the estimator is fitted to.

    It fixes their rounding. That matters, since a kernel's width comes from a sample that is chosen by its bytes.
    """
    return np.asfortranarray(coded[0]), np.asfortranarray(coded[1])


def _seen(ranks: Array, predictions: Array) -> Coded:
    return predictions[:, None], ranks


def _excess(sizes: Array) -> Array:
    return sizes / sizes.mean() - 1 if sizes.any() else sizes
