"""Two-sample tests on plain arrays. Each allows for both samples being finite, and errs towards no alarm with ties.

``together`` is how many rows count as one, where rows come in groups.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, ndtr
from scipy.stats import trim_mean

from mkl_core.arrays import Array

_CUTS = (0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99)
_LEAST_VARIANCE = 0.05  # so that a share which goes from none to 1% is a small shift
_LEAST_RATIO, GROSS_RATIO = 1.8, 5
_LEAST_DISTINCT = 5
_APART, _ALIKE = 0.4, 0.2


@dataclass(frozen=True)
class Difference:
    """``p_value`` tells how certain it is, and ``size`` how large: a change of share in its standard deviations."""

    p_value: float
    size: float


def in_shares(old: Array, n_old: int, new: Array, n_new: int, together: float = 1) -> Difference:
    """Fisher's test on each pair of counts, allowing for their number."""
    if not (n_old and n_new and len(old)):
        return Difference(1.0, 0.0)
    before, after = old / n_old, new / n_new
    n, m = _counting_as(n_old, together), _counting_as(n_new, together)
    tails = np.minimum(_tail(before * n, n, after * m, m), _tail(after * m, m, before * n, n))
    return Difference(min(1.0, 2 * len(old) * float(tails.min())), float(share_sizes(before, after).max()))


def share_sizes(before: Array, after: Array) -> Array:
    middle = (before + after) / 2
    return np.abs(after - before) / np.sqrt(np.maximum(middle * (1 - middle), _LEAST_VARIANCE))


def in_numbers(old: Array, new: Array, together: float = 1) -> Difference:
    """For sorted values: the rank-sum test, the shares under pooled quantiles, and the run beyond either end."""
    if not (len(old) and len(new)):
        return Difference(1.0, 0.0)
    n, m = _counting_as(len(old), together), _counting_as(len(new), together)
    above = 1 - (new.searchsorted(old, "left") + new.searchsorted(old, "right")).mean() / (2 * len(new))
    ranks = 2 * ndtr(-abs(above - 0.5) / np.sqrt((n + m + 1) / (12 * n * m)))
    pooled = np.sort(np.concatenate([old, new]), kind="stable")
    cuts = np.unique(pooled[(np.array(_CUTS) * len(pooled)).astype(int)])
    under_old, under_new = old.searchsorted(cuts, "right"), new.searchsorted(cuts, "right")
    shares = in_shares(under_old, len(old), under_new, len(new), together)
    beyond = max(new.searchsorted(old[0], "left"), len(new) - new.searchsorted(old[-1], "right"))
    run = 2 * run_chance(n, m, beyond * m / len(new))
    return Difference(min(1.0, float(ranks) / 0.5, shares.p_value / 0.3, run / 0.2), shares.size)


def run_chance(n_old: float, n_new: float, run: float) -> float:
    """The chance that the ``run`` most extreme of all the rows are all new ones."""
    return float(np.exp(_log_choose(n_new, run) - _log_choose(n_old + n_new, run)))


def change_of_scale(old: Array, new: Array) -> float | None:
    """The factor between sorted values, if it parts them clearly and explains both their level and their spread."""
    old, new = old[old != 0], new[new != 0]
    if min(len(np.unique(old)), len(new)) < _LEAST_DISTINCT:
        return None
    log_ratio = trim_mean(np.log(np.abs(new)), 0.1) - trim_mean(np.log(np.abs(old)), 0.1)
    spreads = [np.ptp(np.quantile(values, [0.1, 0.9])) for values in (old, new)]
    # Values on both sides of zero change in size when they merely move.
    least = GROSS_RATIO if np.prod(np.quantile(old, [0.05, 0.95])) < 0 else _LEAST_RATIO
    if abs(log_ratio) < np.log(least) or min(spreads) == 0:
        return None
    log_spread, ratio = np.log(spreads[1]) - np.log(spreads[0]), float(np.exp(log_ratio))
    sampling_error = np.sqrt(1 / len(old) + 1 / len(new))
    in_step = abs(log_spread - log_ratio) < min(abs(log_spread), np.log(1.5) + 3 * sampling_error)
    parted = _distance(np.sort(np.abs(old)), np.sort(np.abs(new))) >= _APART + sampling_error / 2
    # Tied values never coincide again after an estimated factor, which the commonest value's share allows for.
    tied = np.unique(old, return_counts=True)[1].max() / len(old)
    return ratio if in_step and parted and _distance(old, new / ratio) <= _ALIKE + sampling_error + tied else None


def change_of_degrees(old: Array, new: Array) -> str | None:
    """For sorted values that lie apart, the scale of temperature that the new ones would be in to match the old."""
    sampling_error = np.sqrt(1 / len(old) + 1 / len(new))
    if min(len(np.unique(old)), len(new)) < _LEAST_DISTINCT or _distance(old, new) < _APART + sampling_error:
        return None
    for name, factor, zero in (("°F", 1.8, 32), ("°C", 1 / 1.8, -32 / 1.8)):
        if _distance(old, (new - zero) / factor) <= _ALIKE + sampling_error / 2:
            return name
    return None


def _distance(old: Array, new: Array) -> float:
    """Kolmogorov's, for sorted values."""
    return max(
        float(np.abs(old.searchsorted(old, side) / len(old) - new.searchsorted(old, side) / len(new)).max())
        for side in ("left", "right")
    )


def _counting_as(rows: int, together: float) -> float:
    return max(1.0, rows / together)


def _tail(old: Array, n_old: float, new: Array, n_new: float) -> Array:
    """A bound on the hypergeometric chance of ``new`` or more, tight where it is small. Counts need not be whole.

    The terms fall ever faster, so a geometric series from the first two lies above their sum.
    """
    first = np.exp(_log_choose(n_old, old) + _log_choose(n_new, new) - _log_choose(n_old + n_new, old + new))
    fall = old * (n_new - new) / ((new + 1) * (n_old - old + 1))
    return np.where(new / n_new > old / n_old, np.minimum(1, first / np.maximum(1 - fall, 1e-300)), 1.0)


def _log_choose(total: float, chosen: Array | float) -> Array:
    return gammaln(total + 1) - gammaln(chosen + 1) - gammaln(total - chosen + 1)
