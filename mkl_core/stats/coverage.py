"""How many errors a conformal predictor makes by chance.

Given n calibration scores, its error rate is Beta(k, n + 1 − k), where k is `failing_ranks` (Vovk, 2012). So the number
of errors on new rows is beta-binomial.
"""

from functools import lru_cache
from math import ceil

import numpy as np
from scipy import stats

from mkl_core.arrays import Array

TOLERANCE = 1e-9
TAIL = 0.025
_RUNS = 2_000


def failing_ranks(n_calibration: int, confidence_level: float) -> int:
    """How many of the n + 1 equally likely ranks put the truth outside the set."""
    return int((1 - confidence_level + TOLERANCE) * (n_calibration + 1))


def quantile_place(n_calibration: int, confidence_level: float) -> int:
    """The conformal quantile's place among the sorted scores, from 0. At n, which is past the last, it is infinite."""
    return max(n_calibration - failing_ranks(n_calibration, confidence_level), 0)


def rows_needed(confidence_level: float) -> int:
    """The fewest calibration rows with which anything can be ruled out: 1/a − 1."""
    return ceil(1 / (1 - confidence_level) - 1 - 1e-6)


def error_quantile(n_calibration: Array | int, confidence_level: float, share: float) -> Array:
    """The error rate that this ``share`` of calibration sets stays under."""
    failing = np.vectorize(failing_ranks)(n_calibration, confidence_level)
    return np.nan_to_num(stats.beta.ppf(share, failing, n_calibration + 1 - failing))


def error_chances(n_calibration: int, n_test: int, confidence_level: float, n_independent: int | None = None) -> Array:
    """Of each number of errors, from 0. The calibration rows may be worth only ``n_independent``."""
    failing = failing_ranks(n_calibration, confidence_level)
    if not (n_test and 0 < failing <= n_calibration):
        return np.ones(1)
    worth = ((n_independent or n_calibration) + 1) / (n_calibration + 1)
    return stats.betabinom.pmf(np.arange(n_test + 1), n_test, worth * failing, worth * (n_calibration + 1 - failing))


def most_errors(chances: Array, tail: float) -> int:
    """The test of coverage: more errors than this have a chance of at most ``tail``."""
    return min(int(np.searchsorted(chances.cumsum(), 1 - tail)), len(chances) - 1)


@lru_cache(maxsize=4_096)
def error_band(n_calibration: int, n_test: int, confidence_level: float, tail: float = TAIL) -> tuple[float, float]:
    """The range of one split's error rate, less a ``tail`` at each end. With weights, pass effective sizes."""
    chances = error_chances(n_calibration, n_test, confidence_level)
    low, high = (most_errors(chances, own) / max(n_test, 1) for own in (1 - tail, tail))
    return low, high


@lru_cache(maxsize=64)
def running_band(
    n_calibration: int | None, n_test: int, confidence_level: float, unit: float = 1
) -> tuple[Array, Array]:
    """Bounds on the count of errors so far that hold along the whole run, in 95% of simulated runs.

    ``n_calibration`` is None for an online run, whose errors are independent. Errors come ``unit`` at a time.
    """
    generator = np.random.default_rng(0)
    rates: Array | float = 1 - confidence_level
    if n_calibration is not None:
        failing = failing_ranks(n_calibration, confidence_level)
        rates = generator.beta(failing, n_calibration + 1 - failing, (_RUNS, 1)) if failing else 0.0
    runs = (generator.random((_RUNS, n_test), dtype=np.float32) < rates / unit).cumsum(axis=1, dtype=np.int16)
    ordered = np.sort(runs, axis=0)
    for depth in range(int(TAIL * _RUNS), -1, -2):
        low, high = ordered[depth].copy(), ordered[-1 - depth].copy()
        if ((runs >= low) & (runs <= high)).all(axis=1).mean() >= 1 - 2 * TAIL:
            break
    return unit * low, unit * high


def running_errors(
    missed: Array, weights: Array | None, n_calibration: int | None, confidence_level: float
) -> tuple[Array, Array, Array]:
    """The errors so far, and their `running_band`. The rows weigh 1 on average."""
    if weights is None:
        return missed.cumsum(), *running_band(n_calibration, len(missed), confidence_level)
    weights = weights / weights.mean()
    # The errors may fall on the heavy rows, and then come in larger steps than the weights alone suggest.
    unit = max(float(own @ own / own.sum()) for own in (weights, weights[missed]) if len(own))
    low, high = running_band(n_calibration, len(missed), confidence_level, unit)
    return (missed * weights).cumsum(), low, high + unit / 2  # real steps are uneven, so they fall between the band's
