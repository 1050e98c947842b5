"""Means and standard deviations at any scale."""

import numpy as np

from mkl_core.arrays import Array


def mean_and_spread(values: Array) -> tuple[Array, Array]:
    """Down each column. Squares would overflow or vanish, so a power of two, which rounds nothing, is taken out."""
    exponent = np.frexp(np.abs(values).max(axis=0))[1]
    scaled = np.ldexp(values, -exponent)
    return np.ldexp(scaled.mean(axis=0), exponent), np.ldexp(scaled.std(axis=0), exponent)
