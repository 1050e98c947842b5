"""Each column as a few uncorrelated functions of it, and the groups of columns that stand in for each other."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri
from scipy.stats import rankdata

from mkl_core.arrays import Array
from mkl_core.data.column_types import holds_numbers
from mkl_core.limits import MAX_CATEGORIES

TREND, BEND, WAVE, GAP, LEVEL = "trend", "bend", "wave", "gap", "level"
_TESTED_WAVES = (2, 3, 4, 1)  # the first cosine is nearly the trend again, so what is left of it comes last
_FINE_WAVES = range(5, 11)
MOST_LEVELS = MAX_CATEGORIES + 1  # a blank is one more
_WEAK = 0.005
_GROUP_DIRECTIONS = 6


@dataclass(frozen=True)
class Basis:
    """``values`` is (rows, directions), each with mean 0 and variance 1. A smoother direction has more ``weight``."""

    values: Array
    weights: Array
    kinds: tuple[str, ...]

    @property
    def weighted(self) -> Array:
        return self.values * np.sqrt(self.weights)

    def leading(self, count: int) -> "Basis":
        return Basis(self.values[:, :count], self.weights[:count], self.kinds[:count])


def normal_scores(values: Array) -> Array:
    return ndtri((rankdata(values) - 0.5) / len(values))


def basis_of(column: pd.Series, fine: bool = False) -> Basis:
    """A number's normal score and cos(πk·rank), or a category's levels. Being blank is a direction too.

    A ``fine`` basis has more directions, for modelling a column closely rather than testing it.
    """
    if not holds_numbers(column):
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        common = np.argsort(-np.bincount(codes), kind="stable")[:MOST_LEVELS]
        return orthonormal([(LEVEL, 1.0, codes == code) for code in common])
    numbers = column.to_numpy(dtype=float)
    known = ~np.isnan(numbers)
    if not known.any():
        return Basis(np.zeros((len(column), 0)), np.zeros(0), ())
    ranks = (rankdata(numbers[known]) - 0.5) / known.sum()
    shapes = [(TREND, 1.0, ndtri(ranks))]
    shapes += [(BEND if k == 2 else WAVE, 1 / i, np.cos(np.pi * k * ranks)) for i, k in enumerate(_TESTED_WAVES, 2)]
    if fine:
        raw = np.clip(numbers[known], *np.quantile(numbers[known], [0.002, 0.998], method="nearest"))
        raw = raw / (np.abs(raw).max() or 1)
        raw = (raw - raw.mean()) / (raw.std() or 1)
        shapes += [
            (WAVE, 0.3, raw),
            (WAVE, 0.3, raw**2),
            *((WAVE, 0.5 / k, np.cos(np.pi * k * ranks)) for k in _FINE_WAVES),
        ]
    filled = np.zeros((len(shapes), len(numbers)))
    filled[:, known] = [values - values.mean() for _, _, values in shapes]
    directions = [(kind, weight, values) for (kind, weight, _), values in zip(shapes, filled, strict=True)]
    return orthonormal([directions[0], (GAP, min(1.0, 10 * (~known).mean()), ~known), *directions[1:]])


def orthonormal(
    directions: list[tuple[str, float, Array]], covariates: Array | None = None, roots: Array | None = None
) -> Basis:
    """Gram–Schmidt in the order given, without the directions that ``covariates`` and earlier ones all but span.

    With the ``roots`` of weights, they are centred by those weights, and then multiplied by the roots.
    """
    count = len(directions[0][2])
    kept, weights, kinds = np.empty((len(directions), count)), list[float](), list[str]()
    for kind, weight, values in directions:
        centred = values - values.mean() if roots is None else roots * (values - np.average(values, weights=roots**2))
        earlier = kept[: len(kinds)]
        rest = centred - (earlier @ centred / count) @ earlier
        if covariates is not None:
            rest -= covariates @ (centred @ covariates)
        if (size := rest @ rest) > max(_WEAK * (centred @ centred), 1e-12):
            kept[len(kinds)] = rest * np.sqrt(count / size)
            weights.append(weight)
            kinds.append(kind)
    return Basis(kept[: len(kinds)].T.copy(), np.array(weights), tuple(kinds))


def merged(bases: list[Basis], most: int = _GROUP_DIRECTIONS) -> Basis:
    """One basis for a group: the leading directions of its members'."""
    if len(bases) == 1:
        return bases[0]
    stacked = np.hstack([basis.weighted for basis in bases])
    if stacked.shape[1] > len(stacked):
        stacked = stacked[:, np.argsort(-np.concatenate([b.weights for b in bases]), kind="stable")[: len(stacked)]]
    sizes, axes = np.linalg.eigh(stacked.T @ stacked / len(stacked))
    order = np.flatnonzero(sizes > 1e-4 * sizes[-1])[::-1][: max(most, min(b.values.shape[1] for b in bases))]
    return Basis(stacked @ axes[:, order] / np.sqrt(sizes[order]), sizes[order] / sizes[-1], (WAVE,) * len(order))


def likeness_of(X: pd.DataFrame, bases: list[Basis]) -> Array:
    """The size of the rank correlation between every two columns.

    For categories it is the root mean square of their canonical correlations, which is Cramér's V between like ones.
    """
    cores = [_core(column, basis) for (_, column), basis in zip(X.items(), bases, strict=True)]
    widths = np.array([core.shape[1] for core in cores])
    stacked, starts = np.hstack(cores), np.cumsum(widths) - widths
    squares = np.add.reduceat(np.add.reduceat((stacked.T @ stacked / len(X)) ** 2, starts), starts, axis=1)
    return np.sqrt(squares / np.maximum.outer(widths, widths))


def _core(column: pd.Series, basis: Basis) -> Array:
    if not basis.kinds:
        return np.zeros((len(column), 1))
    if basis.kinds[0] != TREND:
        return basis.values
    ranks = column.rank()
    return orthonormal([(TREND, 1.0, ranks.fillna(ranks.mean()).to_numpy())]).values
