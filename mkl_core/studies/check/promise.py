"""Misses on later rows against those that a promise, and sampling error, allow."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy import signal

from mkl_core.arrays import Array
from mkl_core.stats.coverage import error_chances, most_errors
from mkl_core.stats.proportions import share_interval
from mkl_core.stats.weights import effective_size
from mkl_core.studies.check.groups import shares_in_group

_LARGE_TIMES = 2
_LARGE_EXCESS = 0.1


@dataclass(frozen=True)
class Stratum:
    """Later rows that share their calibration rows and their level. ``rows`` is a mask.

    ``n_groups`` is the most of the calibration rows that can be unrelated.
    """

    rows: Array
    n_calibration: int
    confidence_level: float
    n_groups: int | None = None

    @property
    def n_independent(self) -> int:
        return min(self.n_calibration, self.n_groups or self.n_calibration)

    def chances(self, count: int) -> Array:
        return error_chances(self.n_calibration, count, self.confidence_level, self.n_independent)


@dataclass(frozen=True)
class Tally:
    """The misses of one class or, where ``name`` is None, of all rows.

    A miss leaves the truth out. ``right``, ``wrong`` and ``referred`` are as in a `Trial`. The rows are from
    ``n_units`` groups, each of which counts as one in ``rate``, in its exact 95% interval from ``low`` to ``high``, and
    in ``critical_misses``, the most misses that raise no suspicion. ``allowed`` is the share that the level allows.
    Without ``promised``, nothing was promised of these rows apart. Weighted rows are ``worth`` fewer than
    ``n_units``, and ``critical_misses`` is then out of that many.
    """

    name: str | None
    n_rows: int
    misses: int
    right: int
    wrong: int
    referred: int
    n_units: int
    rate: float
    allowed: float
    critical_misses: int
    low: float
    high: float
    promised: bool
    worth: int
    weighted: bool = False

    @property
    def beyond_sampling_error(self) -> bool:
        # A group can be missed in part. Rounding down keeps such parts from passing a limit made for whole misses.
        return int(self.rate * self.worth + 1e-6) > self.critical_misses

    @property
    def large_from(self) -> float:
        return min(_LARGE_TIMES * self.allowed, self.allowed + _LARGE_EXCESS)

    @property
    def severity(self) -> int:
        """0 within sampling error, 1 for an excess that is certain, and 2 for one that is large as well."""
        return self.beyond_sampling_error * (1 + (self.rate >= self.large_from))


def tally(
    name: str | None,
    missed: Array,
    among: Array,
    strata: Sequence[Stratum],
    tail: float,
    promised: bool = True,
    *,
    labels: Array | None = None,
    units: Array | None = None,
    sampling: Array | None = None,
) -> Tally:
    """Like rows are beyond chance with a chance of at most ``tail``. Without ``strata``, nothing is beyond chance.

    ``labels`` has the size of each row's set.
    """
    weights = np.zeros(len(missed))
    weights[among] = 1 if units is None else shares_in_group(units[among])
    n_units, weighted = round(weights.sum()), False
    if sampling is not None and (weighted := bool(among.any() and np.ptp(sampling[among]) > 1e-9)):
        weights = _at_their_worth(weights * sampling, missed, np.arange(len(missed)) if units is None else units)
    worth, sizes = round(weights.sum()), np.array([weights[stratum.rows].sum() for stratum in strata])
    rate, most, allowed = min(1.0, float(weights[missed].sum()) / max(worth, 1)), worth, 1.0
    if strata and worth:
        drawn = np.diff(np.rint(sizes.cumsum()), prepend=0).astype(int)
        chances = reduce(signal.convolve, (own.chances(count) for own, count in zip(strata, drawn, strict=True)))
        most = most_errors(chances, tail)
        allowed = round(float(sizes @ [1 - stratum.confidence_level for stratum in strata]) / worth, 12)
    elif strata:
        allowed = round(1 - min(stratum.confidence_level for stratum in strata), 12)
    labels = np.ones(len(missed)) if labels is None else labels
    results = (among, missed, ~missed & (labels == 1), missed & (labels > 0), labels != 1)
    n_rows, misses, right, wrong, referred = (int(own[among].sum()) for own in results)
    low, high = share_interval(round(rate, 12), worth)
    counts = n_rows, misses, right, wrong, referred, n_units
    return Tally(name, *counts, rate, allowed, most, low, high, promised, worth, weighted)


def _at_their_worth(weights: Array, missed: Array, units: Array) -> Array:
    """Scaled to add up to Kish's effective size, or to less where the heavy rows are the ones that are missed."""
    shares = weights / weights.sum()
    rate, worth = shares @ missed, effective_size(np.bincount(units, shares))
    if (variance := np.sum(np.bincount(units, shares * (missed - rate)) ** 2)) > 1e-18:
        worth = min(worth, rate * (1 - rate) / variance)
    return shares * max(round(worth), 1)
