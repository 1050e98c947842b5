"""The transductive k-NN score: mean distance to the k nearest of the same label, over the same for other labels."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mkl_core.arrays import Array
from mkl_core.conformal.pvalues import rank_counts
from mkl_core.progress import track
from mkl_core.resources import chunks


@dataclass(frozen=True)
class Nearest:
    """For each row, the sum and count of its k − 1 least distances, and its k-th (infinite if there is none)."""

    head: Array
    count: Array
    last: Array

    @classmethod
    def among(cls, distances: Array, allowed: Array, k: int) -> "Nearest":
        k = min(k, distances.shape[1] + 1)
        padded = np.full((len(distances), distances.shape[1] + 1), np.inf)
        np.copyto(padded[:, :-1], distances, where=allowed)
        padded.partition(k - 1, axis=1)
        present = np.isfinite(padded[:, : k - 1])
        return cls(padded[:, : k - 1].sum(axis=1, where=present), present.sum(axis=1), padded[:, k - 1].copy())

    @classmethod
    def joined(cls, parts: list["Nearest"]) -> "Nearest":
        return cls(*map(np.concatenate, zip(*((part.head, part.count, part.last) for part in parts), strict=True)))

    def mean(self) -> Array:
        """The mean over the neighbours available, infinite where there is none."""
        full = np.isfinite(self.last)
        total, count = self.head + np.where(full, self.last, 0), self.count + full
        return np.divide(total, count, out=np.full(len(total), np.inf), where=count > 0)

    def mean_with(self, distances: Array) -> Array:
        """The mean once a new row at these distances (new rows, rows) may enter the list."""
        return (self.head + np.minimum(self.last, distances)) / (self.count + 1)


def ratio(same: Array, other: Array) -> Array:
    """same / other, where 0/0 and ∞/∞ are 1."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(same == other, 1.0, same / other)


@dataclass(frozen=True)
class Neighbourhood:
    """The training rows' neighbour lists, which a new row can only shorten or join."""

    codes: Array
    k: int
    same: Nearest
    other: Nearest

    @classmethod
    def of(
        cls, distances_from: Callable[[slice], Array], codes: Array, k: int, groups: Array | None
    ) -> "Neighbourhood":
        """Rows of one group are never neighbours, since a new row has no group-mate among the training rows."""
        units = np.arange(len(codes)) if groups is None else groups
        same, other = [], []
        for part in track(chunks(len(codes), 4 * len(codes)), "Finding neighbours"):
            distances, apart, alike = distances_from(part), units[part, None] != units, codes[part, None] == codes
            same.append(Nearest.among(distances, apart & alike, k))
            other.append(Nearest.among(distances, apart & ~alike, k))
        return cls(codes, k, Nearest.joined(same), Nearest.joined(other))

    def scores(self, distances: Array, code: int) -> tuple[Array, Array]:
        """Scores of the training rows (new rows, rows) and of the new rows, if those have label ``code``."""
        alike = self.codes == code
        same = np.where(alike, self.same.mean_with(distances), self.same.mean())
        other = np.where(alike, self.other.mean(), self.other.mean_with(distances))
        new = ratio(Nearest.among(distances, alike, self.k).mean(), Nearest.among(distances, ~alike, self.k).mean())
        return ratio(same, other), new

    def rank_counts(
        self, distances: Array, n_classes: int, in_calibration: Array, per_class: bool, weights: Array | None = None
    ) -> Array:
        masks = [in_calibration & ((self.codes == code) | (not per_class)) for code in range(n_classes)]
        counts = [rank_counts(*self.scores(distances, code), mask, weights) for code, mask in enumerate(masks)]
        return np.stack(counts, axis=1)
