"""From a classifier's outputs to risks: a logistic link, and the isotonic share that Venn–Abers ranges take."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression, minimize
from scipy.special import log_softmax, softmax

from mkl_core.arrays import Array


@dataclass(frozen=True)
class Link:
    """P(class k) ∝ exp(slope·f_k + intercept_k). One output f stands for two classes, as (−f, f)."""

    slope: float
    intercepts: Array

    @classmethod
    def fit(cls, outputs: Array, codes: Array, n_classes: int, weights: Array | None = None) -> "Link":
        """``outputs`` (outputs, rows) must come from fits that did not see their row."""
        slopes, intercepts = logistic_weights(outputs[None], codes, n_classes, weights)
        return cls(float(slopes[0]), intercepts)

    def __call__(self, outputs: Array) -> Array:
        return softmax(self.slope * _by_class(outputs) + self.intercepts, axis=1)


def logistic_weights(outputs: Array, codes: Array, n_classes: int, weights: Array | None = None) -> tuple[Array, Array]:
    """`Link` for several machines' ``outputs`` (machines, outputs, rows): slopes of 0 or more, and the intercepts."""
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


def isotonic_share(scores: Array, hits: Array) -> float:
    """The last row's value in the rising fit of ``hits`` to ``scores``. Rows with equal scores share a value."""
    _, places, counts = np.unique(scores.round(9), return_inverse=True, return_counts=True)
    return float(isotonic_regression(np.bincount(places, hits) / counts, weights=counts).x[places[-1]])


def _by_class(outputs: Array) -> Array:
    return (np.vstack([-outputs, outputs]) if len(outputs) == 1 else outputs).T
