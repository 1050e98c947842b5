"""What luck alone explains."""

from functools import lru_cache

import numpy as np
from scipy import stats

from mkl_core.arrays import Array
from mkl_core.conformal.pvalues import TOLERANCE
from mkl_core.data.moments import mean_and_spread

TAIL = 0.025
_RUNS = 2_000


def failing_ranks(n_ranked: int, confidence_level: float) -> int:
    """How many of the n + 1 equally likely ranks put the true label outside the set."""
    return int((1 - confidence_level + TOLERANCE) * (n_ranked + 1))


@lru_cache(maxsize=4_096)
def error_band(n_ranked: int, n_test: int, confidence_level: float, tail: float = TAIL) -> tuple[float, float]:
    """The central 95% range of one split's error rate. It is beta-binomial, since the ranked rows are random too."""
    failing = failing_ranks(n_ranked, confidence_level)
    if failing == 0 or n_test == 0:
        return 0.0, 0.0
    cumulative = stats.betabinom.pmf(np.arange(n_test + 1), n_test, failing, n_ranked + 1 - failing).cumsum()
    low, high = np.searchsorted(cumulative, [tail, 1 - tail])
    return float(low / n_test), float(high / n_test)


@lru_cache(maxsize=64)
def running_band(n_ranked: int | None, n_test: int, confidence_level: float) -> tuple[Array, Array]:
    """Bounds on the count of errors so far that hold along the whole run, in 95% of simulated runs.

    ``n_ranked`` is None for an online run, whose errors are independent.
    """
    generator = np.random.default_rng(0)
    rates: Array | float = 1 - confidence_level
    if n_ranked is not None:
        failing = failing_ranks(n_ranked, confidence_level)
        rates = generator.beta(failing, n_ranked + 1 - failing, (_RUNS, 1)) if failing else 0.0
    runs = (generator.random((_RUNS, n_test), dtype=np.float32) < rates).cumsum(axis=1, dtype=np.int16)
    ordered = np.sort(runs, axis=0)
    for depth in range(int(TAIL * _RUNS), -1, -2):
        low, high = ordered[depth].copy(), ordered[-1 - depth].copy()
        if ((runs >= low) & (runs <= high)).all(axis=1).mean() >= 1 - 2 * TAIL:
            break
    return low, high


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
