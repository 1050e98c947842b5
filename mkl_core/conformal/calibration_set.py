"""Which rows form the calibration set, and how much each counts.

Under a promise for each class, the choice may look at the labels: it treats the rows of one class alike, and a new row
is ranked only among those.
"""

from collections.abc import Callable

import numpy as np

from mkl_core.arrays import Array
from mkl_core.conformal.preparation import PREPARING_SHARE
from mkl_core.models.splits import random_part
from mkl_core.stats.coverage import rows_needed

_CALIBRATION_SHARE = 0.25
_MAX_CALIBRATION_ROWS = 10_000
_USABLE = rows_needed(0.95)
_AMPLE = 60


def calibration_rows(codes: Array, groups: Array | None, per_class: bool, seed: int) -> Array:
    """A quarter of the rows or groups. A small class gives half, or up to two thirds if a 95% level needs them."""
    share = min(_CALIBRATION_SHARE, _MAX_CALIBRATION_ROWS / len(codes))

    def wanted(sizes: Array) -> Array:
        return np.max([share * sizes, np.minimum(sizes // 2, _AMPLE), np.minimum(2 * sizes // 3, _USABLE)], axis=0)

    return _part(codes, groups, seed, wanted if per_class else None, share)


def preparing_rows(codes: Array, groups: Array | None, per_class: bool, seed: int) -> Array:
    """A quarter of the rows or groups. A rare class gives none that a 95% level needs."""

    def wanted(sizes: Array) -> Array:
        spare = np.where(2 * sizes < sizes.max(), np.maximum(sizes - _USABLE, 0), sizes)
        return np.minimum(PREPARING_SHARE * sizes, spare)

    return _part(codes, groups, seed, wanted if per_class else None, PREPARING_SHARE)


def one_of_each_group(among: Array, codes: Array, groups: Array | None, per_class: bool, seed: int) -> Array:
    """The mask ``among``, thinned to one random row of each group, or with ``per_class`` of each class in each group.

    Groups are what is independent, and a new row stands for its group as each of these does.
    """
    if groups is None:
        return among
    order = np.random.default_rng(seed).permutation(np.flatnonzero(among))
    cells = groups * (codes.max() + 1) + codes if per_class else groups
    return np.isin(np.arange(len(among)), order[np.unique(cells[order], return_index=True)[1]])


def interval_calibration_rows(held_out: Array, groups: Array | None, seed: int) -> Array:
    """One held-out row of each group. A few sites would then give only infinite intervals, so all their rows count."""
    thinned = one_of_each_group(held_out, np.zeros(len(held_out), dtype=int), groups, False, seed)
    return thinned if thinned.sum() >= _USABLE else held_out


def row_weights(codes: Array, groups: Array | None) -> Array | None:
    """What each row is worth: 1 / (1 + (m − 1)ρ) in a group of m, where ρ is how far groups share their labels.

    So a set of copies counts once, and a site whose patients differ as much as any counts in full.
    """
    if groups is None or (sizes := np.bincount(groups)).max() == 1:
        return None
    cells = np.unique(np.column_stack([groups, codes]), axis=0, return_counts=True)
    within = (len(codes) - np.sum(cells[1] ** 2 / sizes[cells[0][:, 0]])) / np.sum(sizes[sizes > 0] - 1)
    shared = np.clip(1 - within / (1 - np.sum((np.bincount(codes) / len(codes)) ** 2)), 0, 1)
    return 1 / (1 + (sizes[groups] - 1) * shared)


def _part(
    codes: Array, groups: Array | None, seed: int, wanted: Callable[[Array], Array] | None, share: float
) -> Array:
    """``wanted`` gives the number to take of each class, from their sizes. A group goes with its rarest class."""
    if wanted:
        units = np.arange(len(codes)) if groups is None else np.unique(groups, return_inverse=True)[1]
        n_units, generator = units.max() + 1, np.random.default_rng(seed)
        holding = np.bincount(np.unique(codes * n_units + units) // n_units)
        strata = np.full(n_units, len(holding))
        np.minimum.at(strata, units, np.argsort(np.argsort(holding, kind="stable"))[codes])
        order = generator.permutation(n_units)
        counts = np.round(wanted(np.bincount(strata))).astype(int)
        part = np.isin(units, np.concatenate([order[strata[order] == k][:count] for k, count in enumerate(counts)]))
        if part.any():
            return part
    return random_part(len(codes), share, seed, groups=groups)
