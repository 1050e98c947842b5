"""The bootstrap.

A row may have been predicted in several splits, and rows may belong to one patient. So the predictions of one ``unit``
are reweighted together, in a Bayesian bootstrap, which unlike the plain one never loses a rare class. Equal ``units``
get equal weights, so that the figures of two predictors can be compared draw by draw.
"""

from dataclasses import dataclass

import numpy as np

from mkl_core.arrays import Array

DRAWS = 400
# Over several splits a row also trains the fits that the others test. That adds variance which reweighting cannot see:
# little for a stable fit, and up to as much again on noise.
_REFIT_VARIANCE = 1.5


@dataclass(frozen=True)
class Resampling:
    """``weights`` is (1 + draws, units), and its first row is all ones. ``units`` has each prediction's code."""

    units: Array
    weights: Array
    refitted: bool

    @classmethod
    def of(cls, units: Array, refitted: bool = False) -> "Resampling":
        """``units`` names each prediction's row, or its group. For one batch of unrelated rows, pass a range."""
        names, codes = np.unique(units, return_inverse=True)
        drawn = np.random.default_rng(0).gamma(1 / _REFIT_VARIANCE if refitted else 1, size=(DRAWS, len(names)))
        return cls(codes, np.vstack([np.ones(len(names)), drawn]), refitted)

    @property
    def by_prediction(self) -> Array:
        """(1 + draws, predictions), where each draw's units weigh 1 on average."""
        return (self.weights / self.weights.mean(axis=1, keepdims=True))[:, self.units]

    def count(self, among: Array | slice = slice(None)) -> int:
        return len(np.unique(self.units[among]))

    def mean(self, values: Array, among: Array | None = None) -> Array:
        counted = np.ones(len(values)) if among is None else among.astype(float)
        return ratio(*(self.weights @ np.bincount(self.units, part) for part in (values * counted, counted)))


def ratio(above: Array, below: Array) -> Array:
    return np.divide(above, below, out=np.full(above.shape, np.nan), where=below > 0)
