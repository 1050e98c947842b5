"""Misses on later rows against those that a promise, and luck, allow."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy import signal, stats

from mkl_core.arrays import Array
from mkl_core.conformal.pvalues import TOLERANCE

_LARGE_TIMES = 2
_LARGE_EXCESS = 0.1


@dataclass(frozen=True)
class Stratum:
    """Later rows that share their ranked rows and their level. ``rows`` is a mask."""

    rows: Array
    n_ranked: int
    confidence_level: float

    def chances(self, among: Array) -> Array:
        """Of each count of misses. It is beta-binomial, since the ranked rows were a random draw too."""
        count = int((self.rows & among).sum())
        failing = int((1 - self.confidence_level + TOLERANCE) * (self.n_ranked + 1))
        if not (count and 0 < failing <= self.n_ranked):
            return np.ones(1)
        return stats.betabinom.pmf(np.arange(count + 1), count, failing, self.n_ranked + 1 - failing)


@dataclass(frozen=True)
class Tally:
    """The misses of one class or, where ``name`` is None, of all rows.

    ``allowed`` is the share that the level allows, and ``most_by_luck`` the most misses that raise no suspicion.
    ``low`` and ``high`` are an exact 95% interval for the share. Without ``promised``, nothing was promised of these
    rows apart.
    """

    name: str | None
    n_rows: int
    misses: int
    allowed: float
    most_by_luck: int
    low: float
    high: float
    promised: bool

    @property
    def rate(self) -> float:
        return self.misses / self.n_rows

    @property
    def beyond_luck(self) -> bool:
        return self.misses > self.most_by_luck

    @property
    def large_from(self) -> float:
        return min(_LARGE_TIMES * self.allowed, self.allowed + _LARGE_EXCESS)

    @property
    def severity(self) -> int:
        """0 within luck, 1 for an excess that is certain, and 2 for one that is large as well."""
        return self.beyond_luck * (1 + (self.rate >= self.large_from))


def tally(
    name: str | None, missed: Array, among: Array, strata: Sequence[Stratum], tail: float, promised: bool = True
) -> Tally:
    """Like rows are beyond luck with a chance of at most ``tail``."""
    n_rows, misses = int(among.sum()), int(missed[among].sum())
    chances = reduce(signal.convolve, (stratum.chances(among) for stratum in strata))
    allowed = sum((1 - stratum.confidence_level) * (stratum.rows & among).sum() for stratum in strata) / n_rows
    most = int(np.argmax(chances.cumsum() >= 1 - tail))
    low, high = stats.binomtest(misses, n_rows).proportion_ci()
    return Tally(name, n_rows, misses, round(float(allowed), 12), most, float(low), float(high), promised)
