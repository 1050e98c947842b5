"""Which columns matter: by their links with the target, or on a big table by their gains in trees."""

from dataclasses import dataclass

import numpy as np

from mkl_core.arrays import Array
from mkl_core.ensemble.members import Coded, Member, Term, exact_members
from mkl_core.ensemble.trees import boosted, gains
from mkl_core.models.inputs import signs
from mkl_core.resources import chunks

SCREENING_ROWS = 6_000
_CANDIDATES = 150
_DECOYS = 24
_BAR = 1.5
_CLEAR_LINK = 3.5
_WAVES = np.array([1, 2, 3])
_WEAK = 0.005


@dataclass(frozen=True)
class Focus:
    """Members on weighted columns. The weights are rounded to powers of two, so that one more row seldom moves them.

    A column whose link with the labels is z gets 2^⌊log₂(z / bar)⌋, or 0 under the bar. The bar is doubled until at
    most ``most_columns`` pass it. ``width_rows`` set the kernels' widths. Gaps count from ``least_gaps`` a column.
    """

    members: list[Member]
    bar: float
    most_columns: int
    width_rows: int
    least_gaps: int

    @classmethod
    def current(cls) -> "Focus":
        return cls(exact_members(focused=True), 2.5, 60, 300, 3)

    def terms(self, scales: Array) -> list[Term]:
        """The members on the columns that have a scale, with no width set. There are none if no column has."""
        positions = np.flatnonzero(scales).tolist()
        return [Term(m.kernel, positions, m.on_ranks, scales[positions], m.label) for m in self.members if positions]

    def terms_for(self, coded: Coded, targets: Array, measured: Array | bool = True) -> list[Term]:
        """The members on the ``measured`` columns that are linked with a quantity, with their widths set."""
        scales = self.scales(LinkSums.of(coded[1], targets[None]).links() * measured)
        return [term.resolved(coded, self.width_rows) for term in self.terms(scales)]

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
        """With one more row: each of ``ranks`` (rows, columns) under each of the ``candidates`` (labels, outputs)."""
        waves = np.cos(np.pi * ranks[:, None, :, None] * _WAVES)
        return LinkSums(
            self.count + 1,
            self.of_waves + waves,
            self.of_squares + waves[..., None] * waves[..., None, :],
            self.of_products + waves[..., None] * candidates[:, None, None, :],
            self.of_targets + candidates,
            self.of_target_squares + candidates**2,
        )

    def links(self) -> Array:
        """√(χ² − degrees of freedom) for the regression of the targets on each column's φ, averaged over outputs."""
        means = self.of_targets / self.count
        variances = np.maximum(self.of_target_squares / self.count - means**2, 1e-12)
        gram = self.of_squares - self.of_waves[..., None] * self.of_waves[..., None, :] / self.count
        inverse = np.linalg.inv(gram + _WEAK * self.count * np.eye(len(_WAVES)))
        moments = self.of_products - self.of_waves[..., None] * means[..., None, None, :]
        chi2 = (((inverse @ moments) * moments).sum(axis=-2) / variances[..., None, :]).mean(axis=-1)
        return np.sqrt(np.maximum(chi2 - np.einsum("...kl,...lk->...", gram, inverse), 0))


def importances(points: Array, ranks: Array, codes: Array, n_classes: int, seed: int) -> Array:
    """Each column's gain in a few boosted trees, beyond that of shuffled columns. The greatest is 1, unless all are 0.

    Trees see a column that matters only with another. One that they pass over for a look-alike is kept by its link.
    """
    targets, generator = signs(codes, n_classes), np.random.default_rng(seed)
    parts = chunks(ranks.shape[1], 6 * len(ranks))
    links = np.concatenate([LinkSums.of(ranks[:, part], targets).links() for part in parts])
    candidates = np.sort(np.argsort(-links, kind="stable")[:_CANDIDATES])
    decoys = generator.permuted(points[:, generator.choice(candidates, _DECOYS)], axis=0)
    steps = int(np.clip(100 // len(targets), 4, 25))
    found = gains(boosted(np.hstack([points[:, candidates], decoys]), codes, steps, 0.3, 12, seed, bins=63))
    excess = np.zeros(points.shape[1])
    excess[candidates] = np.maximum(found[:-_DECOYS] - _BAR * found[-_DECOYS:].max(), 0)
    excess /= excess.max() or 1
    linked = np.where(links > _CLEAR_LINK, links / (links.max() or 1), 0)
    weights = np.zeros_like(excess)
    weights[candidates] = (np.sqrt(excess) + 0.5 * linked)[candidates]
    return weights / (weights.max() or 1)
