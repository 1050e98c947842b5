"""A stack of low-rank ridge machines for a quantity, folded into one fixed function of a row."""

from dataclasses import dataclass

import numpy as np

from mkl_core.arrays import Array
from mkl_core.ensemble.low_rank_ridge import Expansion, LowRankRidge, nystroem
from mkl_core.ensemble.members import Coded, Term
from mkl_core.ensemble.stacking import least_squares_weights, outputs_of
from mkl_core.progress import track

_STACKING_ROWS = 4_000


@dataclass(frozen=True)
class LowRankStack:
    """The terms that have weight."""

    parts: list[Expansion]
    weights: Array

    @classmethod
    def fit(
        cls, terms: list[Term], coded: Coded, targets: Array, ridges: tuple[float, ...], shrinkage: float, rank: int
    ) -> tuple["LowRankStack", Array]:
        """The stack, and its leave-one-out predictions for the first rows. The rows are in random order."""
        first, fits = slice(min(len(targets), _STACKING_ROWS)), []
        for term in track(terms, "Fitting the blend"):
            view = term.view(coded)
            sums = LowRankRidge.of(nystroem(term, view, rank), view, targets[None], [first])
            fits.append((sums.basis, *sums.leave_one_out(ridges, sums.blocks[0], targets[None, first])))
        left_out = np.concatenate([outputs[:, 0] for _, outputs, _ in fits])
        weights = least_squares_weights(left_out, targets[first], shrinkage)
        by_term = weights.reshape(len(terms), -1)
        parts = [
            Expansion(basis.term, basis.expansion(slopes[..., 0].T @ own[:, None]))
            for (basis, _, slopes), own in zip(fits, by_term, strict=True)
            if own.any()
        ]
        return cls(parts, by_term[by_term.any(axis=1)].sum(axis=1)), weights @ left_out

    @property
    def terms(self) -> list[Term]:
        return [part.term for part in self.parts]

    def __call__(self, coded: Coded) -> Array:
        return outputs_of(self.parts, coded)[0]
