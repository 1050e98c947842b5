"""From a classifier's outputs to risks, and how far those could move, were it fitted again on other rows."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, logit, softmax

from mkl_core.arrays import Array
from mkl_core.stats.weights import mean_case_weights

_Z = 1.96
# Platt's intercept, and about three free choices among the members, which overlap a good deal.
_FREE_CHOICES = 4
_LEAST_RISK = 1e-12


@dataclass(frozen=True)
class PlattScaling:
    """P(class k) ∝ exp(slope·f_k + intercept_k). One output f stands for two classes, as (−f, f)."""

    slope: float
    intercepts: Array

    @classmethod
    def fit(cls, outputs: Array, codes: Array, n_classes: int, weights: Array | None = None) -> "PlattScaling":
        """``outputs`` (outputs, rows) must come from fits that did not see their row."""
        slopes, intercepts = logistic_weights(outputs[None], codes, n_classes, weights)
        return cls(float(slopes[0]), intercepts)

    def __call__(self, outputs: Array) -> Array:
        return softmax(self.slope * _by_class(outputs) + self.intercepts, axis=1)


def logistic_weights(outputs: Array, codes: Array, n_classes: int, weights: Array | None = None) -> tuple[Array, Array]:
    """Platt scaling of several machines' ``outputs`` (machines, outputs, rows): slopes of 0 or more, and intercepts."""
    values, count = np.array([_by_class(own) for own in outputs]), len(outputs)
    worth = np.ones(len(codes)) if weights is None else weights
    sizes = np.bincount(codes, worth, n_classes)[codes, None]
    # Platt's targets: a perfect split of n rows is taken to err once in n + 2, which keeps the slope finite.
    wanted = np.where(codes[:, None] == np.arange(n_classes), sizes + 1, 1 / (n_classes - 1)) / (sizes + 2)

    def loss(parameters: Array) -> tuple[float, Array]:
        logs = log_softmax(np.tensordot(parameters[:count], values, axes=1) + parameters[count:], axis=1)
        excess = worth[:, None] * (np.exp(logs) - wanted)
        gradient = np.append(np.tensordot(values, excess), excess.sum(axis=0))
        return -float(np.vdot(worth[:, None] * wanted, logs)), gradient

    start = np.append(np.full(count, 1 / count), np.zeros(n_classes))
    bounds = [*[(0, None)] * count, *[(None, None)] * n_classes]
    found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return found[:count], found[count:]


def link_weights(sampling: Array | None, codes: Array, weights: Array | None = None) -> Array | None:
    """The rows' own ``weights`` times their ``sampling`` weights, for a fit of risks to the population.

    No class counts as fewer rows than it is worth, or Platt's targets would flatten the risks of one made rare.
    """
    if sampling is None:
        return weights
    unit = mean_case_weights(sampling, codes)[codes].min()
    return sampling / unit * (1 if weights is None else weights)


def precision_weights(sampling: Array | None, codes: Array, risks: Array, weights: Array | None) -> Array | None:
    """As `link_weights`, for the variance of that fit: they allow for the design effect, by the sandwich formula."""
    if sampling is None:
        return weights
    worth = sampling * (1 if weights is None else weights)
    squares = worth * ((risks - (codes[:, None] == np.arange(risks.shape[1]))) ** 2).sum(axis=1)
    return worth * squares.sum() / (squares @ sampling)


@dataclass(frozen=True)
class Spread:
    """The variance of each class's log-odds z, as ``floors`` + ``gains``·(z − ``centres``)²."""

    floors: Array
    centres: Array
    gains: Array

    @classmethod
    def of_platt(cls, risks: Array, weights: Array | None) -> "Spread":
        """That of Platt scaling, which gave these ``risks`` (rows, classes) to the rows that it was fitted to."""
        information, z = _information(risks, weights), _log_odds(risks)
        centres, total = np.average(z, axis=0, weights=information), information.sum(axis=0)
        # A scaling that came out flat has an unknown slope all the same, so its range is not taken to be under a unit.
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


def _by_class(outputs: Array) -> Array:
    return (np.vstack([-outputs, outputs]) if len(outputs) == 1 else outputs).T
