"""Means and standard deviations at any scale."""

import numpy as np
from scipy.linalg import orth

from mkl_core.arrays import Array


def mean_and_spread(values: Array) -> tuple[Array, Array]:
    """Down each column. Squares would overflow or vanish, so a power of two, which rounds nothing, is taken out."""
    exponent = np.frexp(np.abs(values).max(axis=0))[1]
    scaled = np.ldexp(values, -exponent)
    return np.ldexp(scaled.mean(axis=0), exponent), np.ldexp(scaled.std(axis=0), exponent)


def partialled_out(values: Array, covariates: Array) -> Array:
    """What least squares on ``covariates`` (rows, terms) leaves of ``values`` (..., rows). Mere rounding becomes 0."""
    basis = orth(covariates, 1e-8)
    left = values - values @ basis @ basis.T
    return left * (np.abs(left).max(axis=-1, keepdims=True) > 1e-9 * np.abs(values).max(axis=-1, keepdims=True))
