"""How far a risk could move, were the model fitted again on other rows like these."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from mkl_core.arrays import Array

_Z = 1.96
# The link's intercept, and about three free choices among the members, which overlap a good deal.
_FREE_CHOICES = 4
_LEAST_RISK = 1e-12


@dataclass(frozen=True)
class Spread:
    """The variance of each class's log-odds z, as ``floors`` + ``gains``·(z − ``centres``)²."""

    floors: Array
    centres: Array
    gains: Array

    @classmethod
    def of_link(cls, risks: Array, weights: Array | None) -> "Spread":
        """That of a logistic link, which gave these ``risks`` (rows, classes) to the rows that it was fitted to."""
        information, z = _information(risks, weights), _log_odds(risks)
        centres, total = np.average(z, axis=0, weights=information), information.sum(axis=0)
        # A link that came out flat has an unknown slope all the same, so its range is not taken to be under a unit.
        return cls(_FREE_CHOICES / total, centres, 1 / np.maximum(np.sum(information * (z - centres) ** 2, axis=0), 1))

    def with_moves(self, risks: Array, moves: Array) -> "Spread":
        """With the mean square of ``moves`` (rows, classes) in log-odds, over the rows whose risk is in doubt."""
        added = np.average(moves**2, axis=0, weights=_information(risks, None))
        return Spread(self.floors + added, self.centres, self.gains)

    def ranges(self, risks: Array, variances: Array | float = 0.0) -> Array:
        """Of shape (rows, classes, 2). ``variances`` are each row's own, besides."""
        z = _log_odds(risks)
        reach = _Z * np.sqrt(self.floors + self.gains * (z - self.centres) ** 2 + variances)
        return np.stack([expit(z - reach), expit(z + reach)], axis=-1)


def log_odds_moves(risks: Array, moves: Array) -> Array:
    """What small ``moves`` (rows, outputs, ...) of the softmax's inputs do to each class's log-odds."""
    if moves.shape[1] == 1:
        return np.concatenate([-2 * moves, 2 * moves], axis=1)
    others = np.maximum(risks, _LEAST_RISK)[:, None, :] * (1 - np.eye(risks.shape[1]))
    return moves - np.einsum("rkj,rj...->rk...", others / others.sum(axis=2, keepdims=True), moves, optimize=True)


def _log_odds(risks: Array) -> Array:
    return logit(np.clip(risks, _LEAST_RISK, 1 - _LEAST_RISK))


def _information(risks: Array, weights: Array | None) -> Array:
    return np.maximum(risks * (1 - risks), _LEAST_RISK) * (1 if weights is None else weights[:, None])
