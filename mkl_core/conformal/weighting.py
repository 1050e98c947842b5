"""Ranking among rows that each stand for another number of cases (Tibshirani and others, 2019).

The proof needs the new row's own weight, which is unknown: with censoring it depends on the outcome. It is taken to be
the mean weight of a case from its Mondrian category's population, Σw² / Σw. In that unit, the category's weights add up
to its effective size.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from mkl_core.arrays import Array
from mkl_core.conformal.mondrian import mondrian_of
from mkl_core.models.inputs import row_weights_of
from mkl_core.stats.weights import at_effective_size

_LEAST_WEIGHT = 1e-9  # as good as 0, and no part of a split is left with no weight at all


class WeightedRanks:
    """A conformal predictor whose calibration rows count as their ``_rank_weights``, or else once each."""

    n_ranked_: Any
    guarantee_: str
    _rank_weights: Array | None = None

    @property
    def _n_scores(self) -> int:
        """The calibration rows, whatever their weights."""
        raise NotImplementedError

    def _weigh(self, weights: Array | None, ranked: Array, classes: Array | None = None) -> Array | None:
        """The last step of a fit: the ``_rank_weights`` of the ``ranked`` rows, if they differ within a category.

        Its sizes then become effective ones, and its guarantee approximate. ``classes`` are ranked apart.
        """
        if weights is None:
            return None
        weights, within = weights[ranked], mondrian_of(self)
        labels = np.zeros(len(weights), dtype=int) if classes is None else classes[ranked]
        cells = np.ravel_multi_index((within.codes, labels), within.sizes.shape) if within else labels
        if np.allclose(weights := at_effective_size(weights, cells), 1, rtol=1e-9):
            return None
        if within:
            sizes = whole_rows(np.bincount(cells, weights, within.sizes.size)).reshape(within.sizes.shape)
            vars(self)["within_"] = replace(within, sizes=sizes)
        totals = weights.sum() if classes is None else np.bincount(labels, weights, len(self.n_ranked_))
        sizes = whole_rows(np.full(np.shape(self.n_ranked_), totals))
        self.n_ranked_ = sizes if sizes.ndim else int(sizes)
        if self.guarantee_ in ("full", "cross"):
            self.guarantee_ = "weighted"
        return weights


def sampling_weights(sample_weight: Any, n_rows: int) -> Array | None:
    """A fit's ``sample_weight``, checked. Only their ratios matter, so the largest is 1, and equal weights are none."""
    weights = row_weights_of(sample_weight, n_rows)
    return np.maximum(weights / weights.max(), _LEAST_WEIGHT) if weights is not None and np.ptp(weights) else None


def learning_weights(weights: Array | None, rows: Array) -> Array | None:
    """For a sparse fit to these ``rows``, whose ε is meant for the weighted loss. Their mean is 1."""
    return None if weights is None else weights[rows] / weights[rows].mean()


def whole_rows(sizes: Array) -> Array:
    """Effective sizes, rounded down, so that a level which they allow can be reached."""
    return np.floor(sizes + 1e-7).astype(int)


def on_all_rows(weights: Array | None, ranked: Array) -> Array | None:
    """The weights of the rows that ``ranked`` masks, with 0 for the others."""
    if weights is None:
        return None
    spread = np.zeros(len(ranked))
    spread[ranked] = weights
    return spread
