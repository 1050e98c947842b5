"""How large a row's miss is likely to be."""

from dataclasses import dataclass, replace

import numpy as np

from mkl_core.arrays import Array
from mkl_core.conformal.blend.focus import Focus
from mkl_core.conformal.quantity.low_rank import LowRankStack
from mkl_core.conformal.quantity.terms import Coded, Term, focused_terms
from mkl_core.kernels.families import Laplace, Linear

_RIDGES = (3.0, 30.0)
_SHRINKAGE = 1.0
_RANK = 200
_FLOOR = 0.25
_WILD = 0.99


@dataclass(frozen=True)
class Sizes:
    """A miss as a multiple of the mean one, from a row's prediction and its columns' ranks, and at least ``floor``."""

    stack: LowRankStack
    floor: float

    @classmethod
    def fit(cls, ranks: Array, predictions: Array, misses: Array) -> "Sizes":
        """``predictions`` and ``misses`` are those of rows that were left out."""
        sizes = np.minimum(np.abs(misses), np.quantile(np.abs(misses), _WILD))
        excess = sizes / sizes.mean() - 1 if sizes.any() else sizes
        coded, focus = _seen(ranks, predictions), Focus.current()
        plain = [
            Term("Line in the prediction", Linear(), [0], False),
            Term("Curve in the prediction", Laplace(), [0], False),
            Term("Laplace on ranks", Laplace(), list(range(ranks.shape[1])), True),
        ]
        terms = [term.resolved(coded, focus.width_rows) for term in plain]
        terms += focused_terms(replace(focus, members=[m for m in focus.members if m.on_ranks]), coded, excess)
        return cls(LowRankStack.fit(terms, coded, excess, _RIDGES, _SHRINKAGE, _RANK)[0], _FLOOR)

    def __call__(self, ranks: Array, predictions: Array) -> Array:
        return np.maximum(1 + self.stack(_seen(ranks, predictions)), self.floor)


def _seen(ranks: Array, predictions: Array) -> Coded:
    return predictions[:, None], ranks
