"""Shares as whole cases in a hundred."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from mkl_core.arrays import Array


def in_100(share: float) -> int:
    """Nothing that happened is rounded down to none, nor anything short of all up to all."""
    return min(max(round(100 * share), int(share > 0)), 100 - (share < 1))


def of_a_hundred(counts: Array, totals: Sequence[Sequence[int]] = ()) -> Array:
    """Whole numbers that add up to 100, in which nothing that happened is rounded down to none.

    ``totals`` are the sets of places whose sums will be quoted. If possible, those match their own rounding.
    """
    exact, largest = 100 * counts / counts.sum(), counts.argmax()
    up = np.array(list(product((False, True), repeat=len(counts))))
    ways = np.maximum(np.where(up, np.ceil(exact), np.floor(exact)), counts > 0).astype(int)
    ways[:, largest] += 100 - ways.sum(axis=1)
    errors = np.abs(ways - exact).sum(axis=1)
    for places in map(list, totals):
        errors += 100 * np.abs(ways[:, places].sum(axis=1) - in_100(counts[places].sum() / counts.sum()))
    return ways[errors.argmin()]
