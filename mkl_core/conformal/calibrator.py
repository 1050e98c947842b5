"""Split conformal calibration. It takes nonconformity scores, and knows no model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mkl_core.arrays import Array
from mkl_core.conformal.pvalues import tie_range
from mkl_core.stats.coverage import TOLERANCE


@dataclass(frozen=True)
class Calibrator:
    """The ``scores`` of the calibration set.

    A new score is ranked only among those with its Mondrian category, and among none if no row has that. A row counts
    as its weight, where 1 is the weight of a new row (Tibshirani and others, 2019).
    """

    scores: Array
    categories: Array | int = 0
    weights: Array | None = None

    def counts(self, scores: Array, categories: Array | int = 0) -> Array:
        """`rank_counts` for new scores of any shape, along a last axis. Their ``categories`` broadcast to them."""
        counts = np.empty((*scores.shape, 3), dtype=int if self.weights is None else float)
        for asked, known, below in self._each(np.broadcast_to(categories, scores.shape)):
            low, high = tie_range(scores[asked])
            less, up_to = below[known.searchsorted(low, "left")], below[known.searchsorted(high, "right")]
            counts[asked] = np.column_stack([below[-1] - up_to, up_to - less, np.full(len(less), below[-1])])
        return counts

    def quantiles(self, levels: Sequence[float], categories: Array | int = 0) -> Array:
        """The largest score that each level accepts, of shape (levels, *categories). Too few rows give infinity."""
        bounds = np.empty((len(levels), *np.shape(categories)))
        for asked, known, below in self._each(np.asarray(categories)):
            places = below[1:].searchsorted((np.asarray(levels) - TOLERANCE) * (below[-1] + 1))
            bounds[:, asked] = np.append(known, np.inf)[places, None]
        return bounds

    def _each(self, categories: Array) -> Iterator[tuple[Array, Array, Array]]:
        """For each category asked for: a mask of those who ask, its sorted scores, and the weight below each place."""
        own = np.broadcast_to(self.categories, self.scores.shape)
        for category in np.unique(categories):
            rows = np.flatnonzero(own == category)
            rows = rows[np.argsort(self.scores[rows])]
            below = np.arange(len(rows) + 1) if self.weights is None else np.append(0, self.weights[rows].cumsum())
            yield categories == category, self.scores[rows], below


def label_counts(
    scores: Array,
    codes: Array,
    new_scores: Array,
    per_class: bool,
    subgroups: tuple[Array, Array] | None = None,
    weights: Array | None = None,
) -> Array:
    """`rank_counts` for ``new_scores`` (rows, classes), among calibration rows with these ``scores`` and ``codes``.

    ``subgroups`` has those of the calibration rows, and those of the new ones.
    """
    n_classes, (known, new) = new_scores.shape[1], subgroups or (np.zeros(1, dtype=int),) * 2
    calibrator = Calibrator(scores, known * n_classes + codes * per_class, weights)
    return calibrator.counts(new_scores, new[:, None] * n_classes + np.arange(n_classes) * per_class)
