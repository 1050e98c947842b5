"""Split conformal intervals for a big table: low-rank machines, and calibration rows that they never saw."""

from dataclasses import dataclass, replace

import numpy as np

from mkl_core.arrays import Array
from mkl_core.conformal.pvalues import at_places
from mkl_core.data.schema import Rows
from mkl_core.ensemble.difficulty import DifficultyEstimator, in_column_order
from mkl_core.ensemble.low_rank_stack import LowRankStack
from mkl_core.ensemble.members import Term, part_of
from mkl_core.ensemble.nearby import LocalCorrection, Nearby
from mkl_core.ensemble.spec import QUANTITY_RIDGES, QUANTITY_SHRINKAGE, FittedMembers

_RANK = 400


@dataclass(frozen=True)
class SplitIntervals:
    """``scores`` holds each calibration row's miss, divided by its size. ``shift`` is as in `FullIntervals`."""

    fitted: FittedMembers
    stack: LowRankStack
    nearby: Nearby | None
    correction: LocalCorrection | None
    difficulty: DifficultyEstimator
    scores: Array
    shift: float = 0.0

    @classmethod
    def fit(
        cls,
        fitted: FittedMembers,
        terms: list[Term],
        rows: Rows,
        targets: Array,
        groups: Array | None,
        tuning: Array,
        in_calibration: Array,
        sample_weight: Array | None = None,
    ) -> "SplitIntervals":
        """``tuning`` lists the rows to learn from, in random order. ``in_calibration`` is a mask of others."""
        coded, wanted = fitted.coded(rows[tuning]), targets[tuning]
        stack, left_out = LowRankStack.fit(
            terms, in_column_order(coded), wanted, QUANTITY_RIDGES, QUANTITY_SHRINKAGE, _RANK
        )
        (nearby, found), correction = Nearby.fit(coded[1], groups), None
        if found:
            count = len(found[0])
            # Among so many, a row barely sways its own fit.
            later = stack(in_column_order(part_of(coded, slice(len(left_out), count))))
            predictions = np.concatenate([left_out[:count], later])
            correction = LocalCorrection.fit(found, wanted[:count] - predictions)
            left_out[:count] += correction(found)[: len(left_out)]
        misses = wanted[: len(left_out)] - left_out
        difficulty = DifficultyEstimator.fit(coded[1][: len(left_out)], left_out, misses, found)
        shift = 0.0 if sample_weight is None else np.average(misses, weights=sample_weight[tuning[: len(misses)]])
        uncalibrated = cls(fitted, stack, nearby, correction, difficulty, np.zeros(0), shift)
        centres, scales = uncalibrated._centres_and_sizes(rows[in_calibration])
        return replace(uncalibrated, scores=np.abs(targets[in_calibration] - centres) / scales)

    @property
    def terms(self) -> list[Term]:
        return self.stack.terms

    @property
    def weights(self) -> Array:
        return self.stack.weights

    def predict(self, new: Rows) -> Array:
        return self._centres_and_sizes(new)[0]

    def ends(self, new: Rows, places: Array, strangest: Array, weights: Array | None = None) -> Array:
        """As `FullIntervals.ends`."""
        centres, sizes = self._centres_and_sizes(new)
        reaches = at_places(np.where(strangest, np.inf, self.scores), places, weights)[:, None] * sizes
        return np.stack([centres - reaches, centres + reaches], axis=-1)

    def _centres_and_sizes(self, rows: Rows) -> tuple[Array, Array]:
        coded = self.fitted.coded(rows)
        centres, found = self.stack(coded), self.nearby(coded[1]) if self.nearby else None
        if found and self.correction:
            centres += self.correction(found)
        return centres + self.shift, self.difficulty(coded[1], centres, found)
