"""What the nearest tuning rows say of a row: how near they are, and what the blend missed there."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls
from sklearn.neighbors import NearestNeighbors

from mkl_core.arrays import Array
from mkl_core.lazy import cached_property

_MOST_ROWS = 20_000
_MOST_CELLS = 1_000_000
_COUNT = 12
_WIDTHS = (0.1, 0.3, 1.0)
_TOWARDS_ZERO = 0.1

Found = tuple[Array, Array]


@dataclass(frozen=True)
class Nearby:
    """Rows by their ranks. Distances are multiples of ``unit``, the mean one to the nearest row."""

    ranks: Array
    unit: float
    count: int

    @classmethod
    def fit(cls, ranks: Array, groups: Array | None) -> tuple["Nearby", Found] | tuple[None, None]:
        """It keeps the first rows. Also returns the distances and places of each one's nearest others.

        There is none with groups, since a row's nearest is then a group-mate, which a new row lacks.
        """
        ranks = ranks[: min(_MOST_ROWS, _MOST_CELLS // max(ranks.shape[1], 1))]
        if groups is not None or len(ranks) <= _COUNT or not ranks.size:
            return None, None
        distances, places = NearestNeighbors(n_neighbors=_COUNT).fit(ranks).kneighbors()
        unit = max(float(distances[:, 0].mean()), 1e-3)
        return cls(ranks, unit, _COUNT), (distances / unit, places)

    def __call__(self, ranks: Array) -> Found:
        distances, places = self._index.kneighbors(ranks)
        return distances / self.unit, places

    @cached_property
    def _index(self) -> NearestNeighbors:
        return NearestNeighbors(n_neighbors=self.count).fit(self.ranks)


@dataclass(frozen=True)
class LocalCorrection:
    """Means of the nearest rows' misses, at several widths. They restore the detail that a low rank loses."""

    misses: Array
    widths: Array
    weights: Array
    towards_zero: float

    @classmethod
    def fit(cls, found: Found, misses: Array) -> "LocalCorrection":
        means = _local_means(found, misses, np.array(_WIDTHS), _TOWARDS_ZERO)
        ridged = np.vstack([means.T, misses.std() * np.eye(len(means))])
        return cls(misses, np.array(_WIDTHS), nnls(ridged, np.pad(misses, (0, len(means))))[0], _TOWARDS_ZERO)

    def __call__(self, found: Found) -> Array:
        return self.weights @ _local_means(found, self.misses, self.widths, self.towards_zero)


def _local_means(found: Found, misses: Array, widths: Array, towards_zero: float) -> Array:
    distances, places = found
    closeness = np.exp(-distances / widths[:, None, None])
    return (closeness * misses[places]).sum(axis=2) / (closeness.sum(axis=2) + towards_zero)
