"""Means and standard deviations at any scale."""

import numpy as np
from scipy.linalg import orth

from mkl_core.arrays import Array


def mean(values: Array, weights: Array | None = None) -> Array:
    """Down each column. Unlike `np.average`, it takes a table of no columns."""
    return values.mean(axis=0) if weights is None else np.tensordot(weights / weights.sum(), values, axes=1)


def mean_and_spread(values: Array, weights: Array | None = None) -> tuple[Array, Array]:
    """Down each column. Squares would overflow or vanish, so a power of two, which rounds nothing, is taken out."""
    exponent = np.frexp(np.abs(values).max(axis=0))[1]
    scaled = np.ldexp(values, -exponent)
    centre = mean(scaled, weights)
    return np.ldexp(centre, exponent), np.ldexp(np.sqrt(mean((scaled - centre) ** 2, weights)), exponent)


def median(values: Array, weights: Array | None = None) -> Array:
    """Down each column. With whole weights it is that of the repeated rows."""
    if weights is None:
        return np.median(values, axis=0)
    order = np.argsort(values, axis=0)
    shares = np.cumsum(weights[order], axis=0) / weights.sum()
    middle = np.array([(shares < 0.5 + side).sum(axis=0) for side in (-1e-12, 1e-12)])
    return np.take_along_axis(values, np.take_along_axis(order, middle, axis=0), axis=0).mean(axis=0)


def partialled_out(values: Array, covariates: Array, weights: Array | None = None) -> Array:
    """What least squares on ``covariates`` (rows, terms) leaves of ``values`` (..., rows). Mere rounding becomes 0."""
    if weights is not None:
        roots = np.sqrt(weights)
        return partialled_out(values * roots, covariates * roots[:, None]) / roots
    basis = orth(covariates, 1e-8)
    left = values - values @ basis @ basis.T
    return left * (np.abs(left).max(axis=-1, keepdims=True) > 1e-9 * np.abs(values).max(axis=-1, keepdims=True))
