"""The losses, each with its dual. Targets, fits and dual variables have shape (outputs, rows)."""

import numpy as np
from scipy.special import entr, expit

from mkl_core.arrays import Array

LOSSES = ("squared", "logistic", "hinge")


def row_losses(loss: str, targets: Array, fitted: Array) -> Array:
    """½(y − f)², log(1 + e^(−yf)) or max(0, 1 − yf), summed over outputs."""
    if loss == "squared":
        return 0.5 * ((targets - fitted) ** 2).sum(axis=-2)
    margins = targets * fitted
    return (np.logaddexp(0, -margins) if loss == "logistic" else np.maximum(0, 1 - margins)).sum(axis=-2)


def mean_loss(loss: str, targets: Array, fitted: Array) -> float:
    return float(row_losses(loss, targets, fitted).mean())


def best_constant(loss: str, targets: Array) -> Array:
    """The intercepts of the model with no kernel."""
    mean = targets.mean(axis=1)
    if loss == "logistic":
        return 2 * np.arctanh(np.clip(mean, -1 + 1e-12, 1 - 1e-12))
    return mean if loss == "squared" else np.sign(mean)


def dual_point(loss: str, targets: Array, fitted: Array) -> Array:
    """α = −∂L/∂f. For the hinge, a subgradient."""
    if loss == "squared":
        return (targets - fitted) / targets.shape[1]
    slopes = expit(-targets * fitted) if loss == "logistic" else targets * fitted <= 1
    return targets * slopes / targets.shape[1]


def feasible(loss: str, targets: Array, alpha: Array) -> Array:
    """A nearby α in the dual's domain that sums to 0, as the free intercept demands."""
    if loss == "squared":
        return alpha - alpha.mean(axis=1, keepdims=True)
    sizes = np.clip(targets * alpha, 0, 1 / targets.shape[1])
    positive = (sizes * (targets > 0)).sum(axis=1, keepdims=True)
    negative = (sizes * (targets < 0)).sum(axis=1, keepdims=True)
    own = np.maximum(np.where(targets > 0, positive, negative), 1e-300)
    return targets * sizes * np.minimum(positive, negative) / own


def dual_value(loss: str, targets: Array, alpha: Array) -> float:
    """A lower bound on the objective, for an α that is also feasible for the penalty."""
    count = targets.shape[1]
    if loss == "logistic":
        shares = np.clip(count * targets * alpha, 0, 1)
        return float((entr(shares) + entr(1 - shares)).sum() / count)
    linear = float(np.vdot(targets, alpha))
    return linear - count * float(np.vdot(alpha, alpha)) / 2 if loss == "squared" else linear
