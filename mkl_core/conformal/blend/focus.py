"""Which columns the focused members look at, and how hard."""

from dataclasses import dataclass

import numpy as np

from mkl_core.arrays import Array
from mkl_core.kernels.families import Gaussian, Kernel, Laplace, Linear

_WAVES = np.array([1, 2, 3])
_WEAK = 0.005


def member_label(kernel: Kernel, on_ranks: bool) -> str:
    name = "Additive" if kernel.family.lower().startswith("additive") else kernel.label
    return f"{name} on ranks" if on_ranks else name


@dataclass(frozen=True)
class FocusedMember:
    kernel: Kernel
    on_ranks: bool
    ridge: float

    @property
    def label(self) -> str:
        return f"{member_label(self.kernel, self.on_ranks)}, focused"

    def view(self, points: Array, ranks: Array, scales: Array) -> Array:
        return (ranks if self.on_ranks else points)[:, scales > 0] * scales[scales > 0]


@dataclass(frozen=True)
class Focus:
    """Members on weighted columns. The weights are rounded to powers of two, so that one more row seldom moves them.

    A column whose link with the labels is z gets 2^⌊log₂(z / bar)⌋, or 0 under the bar. The bar is doubled until at
    most ``most_columns`` pass it. ``width_rows`` set the kernels' widths. Gaps count from ``least_gaps`` a column.
    """

    members: list[FocusedMember]
    bar: float
    most_columns: int
    width_rows: int
    least_gaps: int

    @classmethod
    def current(cls) -> "Focus":
        members = [(Linear(), False, 10.0), (Gaussian(), False, 0.5), (Laplace(), True, 1.0)]
        return cls([FocusedMember(*member) for member in members], 2.5, 60, 300, 3)

    def scales(self, links: Array) -> Array:
        """From the links (..., columns), to scales of the same shape."""
        levels = np.floor(np.log2(np.maximum(links / self.bar, 0.5))).astype(int)
        if levels.shape[-1] > self.most_columns:
            first_left_out = np.sort(levels, axis=-1)[..., -self.most_columns - 1]
            levels -= first_left_out[..., None] + 1
        return np.where(levels >= 0, 2.0**levels, 0.0)


@dataclass(frozen=True)
class LinkSums:
    """Sums over rows of φ = cos(πk·rank) for k = 1…3 and of the targets y, from which each column's link follows."""

    count: float
    of_waves: Array
    of_squares: Array
    of_products: Array
    of_targets: Array
    of_target_squares: Array

    @classmethod
    def of(cls, ranks: Array, targets: Array, weights: Array | None = None) -> "LinkSums":
        """``ranks`` is (rows, columns) and ``targets`` (outputs, rows)."""
        waves = np.cos(np.pi * ranks.T[:, None, :] * _WAVES[:, None])
        weighted, weights = (waves, np.ones(len(ranks))) if weights is None else (waves * weights, weights)
        sums = (weighted.sum(axis=2), weighted @ waves.swapaxes(1, 2), weighted @ targets.T)
        return cls(weights.sum(), *sums, targets @ weights, targets**2 @ weights)

    def with_row(self, ranks: Array, candidates: Array) -> "LinkSums":
        """With one more row, under each of the ``candidates`` (labels, outputs)."""
        waves = np.cos(np.pi * ranks[:, None] * _WAVES)
        return LinkSums(
            self.count + 1,
            self.of_waves + waves,
            self.of_squares + waves[:, :, None] * waves[:, None, :],
            self.of_products + waves[:, :, None] * candidates[:, None, None, :],
            self.of_targets + candidates,
            self.of_target_squares + candidates**2,
        )

    def links(self) -> Array:
        """√(χ² − degrees of freedom) for the regression of the targets on each column's φ, averaged over outputs."""
        means = self.of_targets / self.count
        variances = np.maximum(self.of_target_squares / self.count - means**2, 1e-12)
        gram = self.of_squares - self.of_waves[:, :, None] * self.of_waves[:, None, :] / self.count
        inverse = np.linalg.inv(gram + _WEAK * self.count * np.eye(len(_WAVES)))
        moments = self.of_products - self.of_waves[:, :, None] * means[..., None, None, :]
        chi2 = (((inverse @ moments) * moments).sum(axis=-2) / variances[..., None, :]).mean(axis=-1)
        return np.sqrt(np.maximum(chi2 - np.einsum("ckl,clk->c", gram, inverse), 0))
