"""Choosing ε from held-out losses, and testing whether any ε beats a constant."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from mkl_core.arrays import Array

TEST_LEVEL = 0.05


@dataclass(frozen=True)
class CrossValidation:
    """Held-out loss at each ε, largest ε first, with its standard error.

    ``gain`` is how far the least loss is below a constant's, and ``p_value`` is from a one-sided paired t-test of it.
    """

    epsilons: Array
    losses: Array
    errors: Array
    gain: float
    p_value: float

    @classmethod
    def of(cls, epsilons: Array, by_fold: list[Array], units: Array, weights: Array | None = None) -> "CrossValidation":
        """From each fold's losses, of shape (1 + points, rows) with the constant's first, and those rows' groups.

        ``weights`` make the means a population's. They add no rows, so the errors are sandwich estimates.
        """
        weights = np.ones(len(units)) if weights is None else weights / weights.mean()
        parts = np.split(weights, np.cumsum([fold.shape[1] for fold in by_fold])[:-1])
        means = np.array([np.average(fold[1:], axis=1, weights=own) for fold, own in zip(by_fold, parts, strict=True)])
        pooled = np.hstack(by_fold)
        constant, by_row = pooled[0], pooled[1:]
        losses = (weights * by_row).mean(axis=1)
        spreads = np.sqrt(((weights * (by_row - losses[:, None])) ** 2).mean(axis=1))
        # Five stratified folds understate the error, and rows in groups do too, so the larger estimate is taken.
        errors = np.maximum(means.std(axis=0, ddof=1) / len(means) ** 0.5, spreads / len(units) ** 0.5)
        gains = weights * (constant - by_row[losses.argmin()])
        return cls(epsilons, losses, errors, float(gains.mean()), _paired_p_value(gains, units, weights))

    @property
    def best(self) -> int:
        return int(self.losses.argmin())

    @property
    def beats_constant(self) -> bool:
        return self.p_value <= TEST_LEVEL

    @property
    def chosen(self) -> int:
        """The empty model, unless the best beats a constant. Then the sparsest within one standard error of the best.

        A rare class makes that error larger than all there is to gain, so no more than half of the gain is given up.
        """
        if not self.beats_constant:
            return 0
        allowance = min(self.errors[self.best], self.gain / 2)
        return max(int(np.argmax(self.losses <= self.losses[self.best] + allowance)), 1)


def _paired_p_value(gains: Array, units: Array, weights: Array) -> float:
    """Rows of one group are not independent, so the error comes from the groups' totals."""
    totals = np.bincount(np.unique(units, return_inverse=True)[1], gains - weights * gains.mean())
    if gains.mean() <= 1e-12:
        return 1.0
    error = np.sqrt(totals @ totals * len(totals) / (len(totals) - 1))
    return float(stdtr(len(totals) - 1, -gains.sum() / max(error, 1e-300)))
