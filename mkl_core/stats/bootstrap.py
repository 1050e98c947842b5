"""The bootstrap.

A row may have been predicted in several splits, and rows may belong to one patient. So the predictions of one ``unit``
are reweighted together, in a Bayesian bootstrap, which unlike the plain one never loses a rare class. Equal ``units``
get equal weights, so that the figures of two predictors can be compared draw by draw.
"""

from dataclasses import dataclass, replace

import numpy as np

from mkl_core.arrays import Array
from mkl_core.stats.weights import effective_size

DRAWS = 400
# Over several splits a row also trains the fits that the others test. That adds variance which reweighting cannot see:
# little for a stable fit, and up to as much again on noise.
_REFIT_VARIANCE = 1.5


@dataclass(frozen=True)
class Resampling:
    """``weights`` is (1 + draws, units), and its first row is all ones. ``units`` has each prediction's code.

    ``sampling`` has each prediction's sampling weight, if the rows have any. Every draw is on top of those.
    """

    units: Array
    weights: Array
    refitted: bool
    sampling: Array | None = None

    @classmethod
    def of(cls, units: Array, refitted: bool = False, sampling: Array | None = None) -> "Resampling":
        """``units`` names each prediction's row, or its group. For one batch of unrelated rows, pass a range."""
        names, codes = np.unique(units, return_inverse=True)
        drawn = np.random.default_rng(0).gamma(1 / _REFIT_VARIANCE if refitted else 1, size=(DRAWS, len(names)))
        return cls(codes, np.vstack([np.ones(len(names)), drawn]), refitted, sampling)

    def on(self, rows: Array) -> "Resampling":
        """For some of the predictions."""
        return replace(self, units=self.units[rows], sampling=None if self.sampling is None else self.sampling[rows])

    def drawn(self, rows: Array | slice = slice(None)) -> Array:
        """The weights (1 + draws, rows) of some predictions."""
        return self.weights[:, self.units[rows]] * (1 if self.sampling is None else self.sampling[rows])

    @property
    def by_prediction(self) -> Array:
        """(1 + draws, predictions), where each draw's units weigh 1 on average."""
        return self.drawn() / self.weights.mean(axis=1, keepdims=True)

    def count(self, among: Array | slice = slice(None)) -> int:
        """The units among some predictions or, with sampling weights, the equal ones that they are worth."""
        if self.sampling is None:
            return len(np.unique(self.units[among]))
        return round(effective_size(self.sampling[among], self.units[among]))

    def totals(self, values: Array) -> Array:
        """Each unit's weighted sum of a value for each prediction."""
        return np.bincount(self.units, values * (1.0 if self.sampling is None else self.sampling))

    def mean(self, values: Array, among: Array | None = None) -> Array:
        counted = np.ones(len(values)) if among is None else among.astype(float)
        return ratio(*(self.weights @ self.totals(part) for part in (values * counted, counted)))


def ratio(above: Array, below: Array) -> Array:
    return np.divide(above, below, out=np.full(above.shape, np.nan), where=below > 0)
