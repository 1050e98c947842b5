"""The decision curve (Vickers and Elkin, 2006): is acting on a risk better than treating everyone, or no one?"""

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.stats.calibration_line import reach, sandwich
from mkl_core.stats.proportions import share_interval

_FINE_UNDER = 0.1


def decision_curve(actual: Array, risks: Array, units: Array, weights: Array) -> pd.DataFrame:
    """For each ``threshold``, the ``net_benefit`` of treating the cases with at least that risk, with its 95% interval
    from ``low`` to ``high``, and that of ``treat_all``. Treating none has 0. ``units`` are coded from 0.

    The model is ``better`` than both where the treated have the event more often than the threshold, and the others
    less often, each beyond sampling error.
    """
    shares, records, errors = weights / weights.sum(), [], reach(units)
    prevalence = float(shares @ actual)
    for threshold in _thresholds(risks, prevalence):
        treated, odds = risks >= threshold, threshold / (1 - threshold)
        gains = np.where(actual, 1, -odds) * treated
        benefit = float(shares @ gains)
        margin = errors * np.sqrt(sandwich(shares * (gains - benefit), units))
        among, spared = (_event_share(actual, side, shares, units) for side in (treated, ~treated))
        # A few treated cases that all fared alike have no spread of their own, but their share has an exact interval.
        least, most = shares @ treated * (np.array(among) - threshold) / (1 - threshold)
        ends = np.fmin(benefit - margin, least), np.fmax(benefit + margin, most)
        everyone = prevalence - (1 - prevalence) * odds
        records.append((threshold, benefit, *ends, everyone, bool(spared[1] < threshold < among[0])))
    return pd.DataFrame(records, columns=["threshold", "net_benefit", "low", "high", "treat_all", "better"])


def _thresholds(risks: Array, prevalence: float) -> Array:
    """As far as the risks go, in finer steps for a rare event."""
    top = float(np.clip(max(np.quantile(risks, 0.99), 2 * prevalence), 0.01, 0.95))
    steps = 1_000 if top < _FINE_UNDER else 100
    return np.arange(1, int(top * steps) + 1) / steps


def _event_share(actual: Array, side: Array, weights: Array, units: Array) -> tuple[float, float]:
    """Its interval on one ``side`` of a threshold.

    That side's own weights say nothing of a heavier class that is absent by luck, as controls may be. So each class
    is also given the most of itself that could lie there.
    """
    low, high = _share(actual, weights * side, units)
    if not np.ptp(weights) or not side.any():
        return low, high
    events, others = (weights @ (own & side) for own in (actual, ~actual))
    most_events, most_others = (weights @ own * _share(side, weights * own, units)[1] for own in (actual, ~actual))
    return min(low, events / (events + most_others)), max(high, most_events / (most_events + others))


def _share(hits: Array, weights: Array, units: Array) -> tuple[float, float]:
    """Its interval, with a unit's rows taken at their worst, as sharing one outcome."""
    if not (total := weights.sum()):
        return 0.0, 1.0
    return share_interval(min(weights @ hits / total, 1), total**2 / np.sum(np.bincount(units, weights) ** 2))
