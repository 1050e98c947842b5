"""Paired differences over splits that overlap."""

import numpy as np
from scipy import stats

from mkl_core.arrays import Array
from mkl_core.stats.coverage import TAIL
from mkl_core.stats.moments import mean_and_spread


def mean_and_margin(differences: list[Array], n_train: int) -> tuple[float, float]:
    """The mean of paired row-by-row differences over the splits, and the half-width of its 95% interval.

    Overlapping splits are not independent, so their variance is corrected as Nadeau and Bengio propose. The margin is
    never less than what the distinct rows alone would give.
    """
    means, pooled = np.array([split.mean() for split in differences]), np.concatenate(differences)
    if not np.isfinite(pooled).all():
        return 0.0, float("inf")
    n_test = len(pooled) / len(means)
    margin = 1.96 * mean_and_spread(pooled)[1] / np.sqrt(min(len(pooled), n_train + n_test))
    if len(means) > 1:
        spread = mean_and_spread(means)[1] * np.sqrt(len(means) / (len(means) - 1))
        error = spread * np.sqrt(1 / len(means) + n_test / n_train)
        margin = max(margin, stats.t.ppf(1 - TAIL, len(means) - 1) * error)
    return float(means.mean()), float(margin)
