"""Paired differences over splits that overlap."""

import numpy as np
from scipy import stats

from mkl_core.arrays import Array
from mkl_core.stats.coverage import TAIL
from mkl_core.stats.moments import mean_and_spread


def mean_and_margin(differences: list[Array], n_train: int, weights: Array | None = None) -> tuple[float, float]:
    """The mean of paired row-by-row differences over the splits, and the half-width of its 95% interval.

    Overlapping splits are not independent, so their variance is corrected as Nadeau and Bengio propose. The margin is
    never less than what the distinct rows alone would give. ``weights`` has the splits end to end.
    """
    means, pooled = np.array([split.mean() for split in differences]), np.concatenate(differences)
    if not np.isfinite(pooled).all():
        return 0.0, float("inf")
    n_test, mean = len(pooled) / len(means), means.mean()
    if weights is not None:  # each row's influence on a weighted mean stands in for its difference
        mean = np.average(pooled, weights=weights)
        pooled = (pooled - mean) * weights / weights.mean()
        means = np.array([own.mean() for own in np.split(pooled, np.cumsum(list(map(len, differences)))[:-1])])
    margin = 1.96 * mean_and_spread(pooled)[1] / np.sqrt(min(len(pooled), n_train + n_test))
    if len(means) > 1:
        spread = mean_and_spread(means)[1] * np.sqrt(len(means) / (len(means) - 1))
        error = spread * np.sqrt(1 / len(means) + n_test / n_train)
        margin = max(margin, stats.t.ppf(1 - TAIL, len(means) - 1) * error)
    return float(mean), float(margin)
