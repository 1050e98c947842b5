"""A whole dictionary as one matrix, in which linear kernels share their columns."""

from dataclasses import dataclass, replace

import numpy as np

from mkl_core.arrays import Array
from mkl_core.data.schema import Rows
from mkl_core.kernels.blocks import KernelSpec
from mkl_core.kernels.encoding import Encoder
from mkl_core.kernels.factors import FeatureMap, factorise
from mkl_core.kernels.lacking import boost, known, only, present
from mkl_core.kernels.normalisation import centre_features, unit_gain
from mkl_core.lazy import cached_property
from mkl_core.limits import EXACT_ROWS
from mkl_core.progress import track
from mkl_core.resources import memory_budget, require_memory
from mkl_core.stats.weights import of_rows

_BIG_TABLE_FEATURES = 3_000
_BIG_TABLE_RANKS = (20, 500)
_LEAST_RANK = 5


@dataclass(frozen=True)
class Layout:
    """Which features make up each kernel.

    An *entry* is one column of one Φ_j: entry e belongs to kernel ``owner[e]`` and equals ``scale[e]`` times feature
    ``feature[e]``. A kernel's entries are adjacent.
    """

    owner: Array
    feature: Array
    scale: Array
    n_kernels: int
    n_features: int

    @cached_property
    def starts(self) -> Array:
        return np.searchsorted(self.owner, np.arange(self.n_kernels + 1))

    @cached_property
    def scale2(self) -> Array:
        return self.scale**2

    @cached_property
    def sharing(self) -> Array:
        """Which kernels have a feature in common with another."""
        return self.by_kernel(np.bincount(self.feature, minlength=self.n_features)[self.feature] > 1) > 0

    def entries(self, kernel: int) -> slice:
        return slice(self.starts[kernel], self.starts[kernel + 1])

    def by_kernel(self, values: Array) -> Array:
        return np.bincount(self.owner, values, self.n_kernels)

    def by_feature(self, values: Array) -> Array:
        return np.bincount(self.feature, values, self.n_features)

    def norms(self, coefs: Array) -> Array:
        """‖β_j‖ for coefficients of shape (outputs, entries)."""
        return np.sqrt(self.by_kernel((coefs * coefs).sum(axis=0)))

    def slopes(self, coefs: Array) -> Array:
        """Coefficients on the entries, gathered onto the features: (outputs, features)."""
        return np.array([self.by_feature(self.scale * output) for output in coefs])


@dataclass(frozen=True)
class Design:
    """Centred features, of shape (features, rows), and the kernels that they make. Rows may have ``weights``."""

    basis: Array
    layout: Layout
    weights: Array | None = None

    @property
    def n_cases(self) -> float:
        """The n of the formulas: a row counts as many cases as its weight."""
        return self.basis.shape[1] if self.weights is None else float(self.weights.sum())

    def scaled(self, values: Array) -> Array:
        """``values`` (..., rows), in a form whose plain mean products are their weighted ones."""
        return values if self.weights is None else values * np.sqrt(self.weights / self.weights.mean())

    def factor(self, kernel: int) -> Array:
        """Φ_jᵀ, of shape (rank, rows)."""
        entries = self.layout.entries(kernel)
        return self.basis[self.layout.feature[entries]] * self.layout.scale[entries, None]

    def subset(self, kernels: Array) -> tuple["Design", Array]:
        """The design of the kernels in a Boolean mask, and the mask of their entries."""
        layout = self.layout
        entries = kernels[layout.owner]
        features, feature = np.unique(layout.feature[entries], return_inverse=True)
        owner = (np.cumsum(kernels) - 1)[layout.owner[entries]]
        part = Layout(owner, feature, layout.scale[entries], int(kernels.sum()), len(features))
        basis = self.basis if len(features) == len(self.basis) else self.basis[features]
        return Design(basis, part, self.weights), entries


@dataclass(frozen=True)
class FactoredDictionary:
    """What it takes to give new rows the features of a `Design`."""

    specs: list[KernelSpec]
    encoder: Encoder
    layout: Layout
    linear_positions: Array
    linear_centre: Array
    maps: dict[int, FeatureMap]

    def basis(self, rows: Rows) -> Array:
        points, having = self.encoder(rows), self.encoder.schema.having(rows)
        basis = np.zeros((self.layout.n_features, len(rows)))
        basis[: len(self.linear_positions)] = (points[:, self.linear_positions] - self.linear_centre).T
        if having:
            basis[: len(self.linear_positions)][self.encoder.absent(rows)[:, self.linear_positions].T] = 0
        for kernel, feature_map in self.maps.items():
            spec = self.specs[kernel]
            view = only(points[:, self.encoder.positions(spec.columns)], having.get(spec.source))
            basis[self.layout.feature[self.layout.entries(kernel)]] = feature_map(view).T
        return basis

    def keeping(self, kernels: Array) -> "FactoredDictionary":
        """Forget the maps outside a Boolean mask. Their features then read as 0."""
        return replace(self, maps={kernel: kept for kernel, kept in self.maps.items() if kernels[kernel]})

    @property
    def notes(self) -> list[str]:
        notes = []
        if capped := [m for m in self.maps.values() if m.unexplained > 1e-4]:
            notes.append(
                f"To fit this table, {len(capped):,} of the kernels are low-rank approximations (rank at most "
                f"{max(m.rank for m in capped)}), leaving out up to {max(m.unexplained for m in capped):.2%} of a "
                "kernel's variation."
            )
        if negative := [m.negative_share for m in self.maps.values() if m.negative_share > 1e-4]:
            notes.append(
                f"{len(negative):,} of the kernels are not true similarities (they are indefinite). "
                "The part that is not, up to "
                f"{max(negative):.0%} of a kernel's spectrum, was dropped."
            )
        return notes


def rank_cap(specs: list[KernelSpec], encoder: Encoder, n_rows: int) -> int:
    """The highest rank that each curved kernel can be given. Refuses a dictionary that cannot fit at all."""
    curved = sum(not spec.kernel.linear for spec in specs)
    bytes_a_feature = 32.0 * n_rows  # the basis and the solver's working copies
    affordable = int((memory_budget() / bytes_a_feature - encoder.width) / max(curved, 1))
    require_memory(
        bytes_a_feature * (encoder.width + curved * _LEAST_RANK),
        f"{len(specs):,} kernels on {n_rows:,} rows",
        "Use fewer columns, linear pairs in place of curved ones, or fewer rows.",
    )
    if n_rows <= EXACT_ROWS:
        return min(n_rows, affordable)
    return min(affordable, int(np.clip(_BIG_TABLE_FEATURES // max(curved, 1), *_BIG_TABLE_RANKS)))


def build_design(
    specs: list[KernelSpec], encoder: Encoder, rows: Rows, random_state: int = 0, weights: Array | None = None
) -> tuple[FactoredDictionary, Design]:
    """Prepare and factor every kernel: centred in feature space, positive semidefinite, with mean diagonal 1.

    A source's kernel is prepared on the rows that have it, and is 0 for the others.
    """
    count, cap = len(rows), rank_cap(specs, encoder, len(rows))
    points, having = encoder(rows), encoder.schema.having(rows)
    sample: Array | slice = slice(None)
    if count > EXACT_ROWS:
        sample = np.random.default_rng(random_state).choice(count, EXACT_ROWS, replace=False)

    def view_of(spec: KernelSpec) -> Array:
        return only(points[:, encoder.positions(spec.columns)], having.get(spec.source))

    maps, features = {}, {}
    for kernel in track([j for j, spec in enumerate(specs) if not spec.kernel.linear], "Preparing the kernels"):
        seen = present(view := view_of(specs[kernel])[sample])
        view, counts = known(view), of_rows(of_rows(weights, sample), seen) if seen.any() else None
        maps[kernel], features[kernel] = factorise(specs[kernel].kernel.resolved(view), view, cap, counts)

    linear = encoder.positions({name: 0 for spec in specs if spec.kernel.linear for name in spec.columns})
    linear_positions = np.array(
        [p for p, span in zip(linear, np.ptp(points, axis=0)[linear], strict=True) if span], int
    )
    total = len(linear_positions) + sum(feature_map.rank for feature_map in maps.values())
    require_memory(16.0 * total * count, f"{len(specs):,} kernels on {count:,} rows", "Use fewer kernels or rows.")
    basis = np.empty((total, count))
    shared = basis[: len(linear_positions)]
    shared[:] = points[:, linear_positions].T
    if having:  # a row that lacks a source goes to the mean of those that have it, which centring makes 0
        had = ~encoder.absent(rows)[:, linear_positions].T
        counted = had if weights is None else had * weights
        shared[:] = np.where(had, shared, (shared * counted).sum(axis=1)[:, None] / counted.sum(axis=1)[:, None])
    linear_centre = centre_features(shared.T, weights)

    feature_of = {position: feature for feature, position in enumerate(linear_positions.tolist())}
    members: list[list[int] | range] = []
    start = len(shared)
    for kernel, spec in enumerate(specs):
        if kernel not in maps:
            members.append([feature_of[p] for p in encoder.positions(spec.columns) if p in feature_of])
            continue
        members.append(range(start, start + maps[kernel].rank))
        block = basis[start : start + maps[kernel].rank].T
        on_sample = features.pop(kernel)
        if (have := having.get(spec.source)) is None:
            block[:] = on_sample if count <= EXACT_ROWS else maps[kernel](view_of(spec))
            maps[kernel] = maps[kernel].normalised(block, weights)
        elif have.any():
            maps[kernel] = maps[kernel].normalised(own := maps[kernel](known(view_of(spec))), of_rows(weights, have))
            block[have], block[~have] = own, 0
        start += maps[kernel].rank

    owner = np.repeat(np.arange(len(specs)), [len(indices) for indices in members])
    feature = np.array([index for indices in members for index in indices], dtype=int)
    if weights is None:
        squares = np.einsum("ij,ij->i", basis, basis) / count
    else:
        squares = np.einsum("ij,ij,j->i", basis, basis, weights / weights.sum())
    sizes = np.bincount(owner, squares[feature], len(specs))
    scales = np.sqrt([unit_gain(size) for size in sizes.tolist()])
    for kernel, spec in enumerate(specs):
        if (have := having.get(spec.source)) is not None:
            scales[kernel] *= np.sqrt(np.average(have, weights=weights)) * boost(have, weights)
    layout = Layout(owner, feature, scales[owner], len(specs), total)
    return FactoredDictionary(specs, encoder, layout, linear_positions, linear_centre, maps), Design(
        basis, layout, weights
    )
