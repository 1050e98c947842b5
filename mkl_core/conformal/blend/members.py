"""The members of the blend: which kernels, on which view of the columns."""

from dataclasses import dataclass, replace
from itertools import groupby
from typing import Self

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.data.schema import Rows, Schema
from mkl_core.kernels.dictionary import Dictionary, as_dictionary
from mkl_core.kernels.encoding import Encoder, RankCoder
from mkl_core.kernels.families import Additive, Gaussian, Kernel, Laplace, Linear
from mkl_core.progress import checkpoint

PLAIN_KERNELS = (Linear(), Gaussian(), Gaussian(stretch=1 / 4), Laplace())
RANK_KERNELS = (Gaussian(stretch=1 / 4), Laplace(), Laplace(stretch=1 / 3), Additive())
RIDGES = (0.2, 10.0)
PULL = 3.0
_GAIN_ROWS = 300


@dataclass(frozen=True)
class ScopeMean(Kernel):
    """The sum of kernels on different columns, each scaled to a centred mean diagonal of 1."""

    parts: list[Kernel]
    positions: list[list[int]]
    gains: tuple[float, ...] = ()

    @property
    def definite(self) -> bool:
        return self.parts[0].definite

    def resolved(self, points: Array) -> Self:
        if self.gains:
            return self
        few, parts, gains = points[:: -(-len(points) // _GAIN_ROWS)], [], []
        for part, own in zip(self.parts, self.positions, strict=True):
            parts.append(part.resolved(few[:, own]))
            gram = parts[-1](few[:, own], few[:, own])
            size = gram.diagonal().mean() - gram.mean()
            gains.append(float(1 / size) if size > 1e-12 * abs(gram.diagonal().mean()) else 0.0)
        return replace(self, parts=parts, gains=tuple(gains))

    def __call__(self, left: Array, right: Array) -> Array:
        total = np.zeros((len(left), len(right)))
        for part, own, gain in zip(self.parts, self.positions, self.gains, strict=True):
            checkpoint()
            total += gain * part(left[:, own], right[:, own])
        return total

    def diagonal(self, points: Array) -> Array:
        terms = zip(self.parts, self.positions, self.gains, strict=True)
        return np.sum([gain * part.diagonal(points[:, own]) for part, own, gain in terms], axis=0)


@dataclass(frozen=True)
class Member:
    """A kernel, averaged over one or more sets of columns, on their values or on their ranks."""

    kernel: Kernel
    column_sets: list[tuple[str, ...]]
    on_ranks: bool = False


@dataclass(frozen=True)
class BoundMember:
    """A member with its widths set, on positions in the encoded array."""

    kernel: Kernel
    positions: list[int]
    on_ranks: bool


@dataclass(frozen=True)
class Panel:
    """The members, with everything that the teaching rows set for them."""

    encoder: Encoder
    ranker: RankCoder | None
    members: list[BoundMember]

    def views(self, rows: Rows) -> list[Array]:
        """What each member looks at. Members on all columns share one array."""
        points = self.encoder(rows)
        ranks = self.ranker(points) if self.ranker else points
        sources = [(ranks if member.on_ranks else points, member.positions) for member in self.members]
        return [source if len(own) == source.shape[1] else source[:, own] for source, own in sources]


@dataclass(frozen=True)
class Recipe:
    """One kernel ridge machine for each member and ridge. ``pull`` draws their weights towards equality."""

    schema: Schema
    members: list[Member]
    standardize: bool
    ridges: tuple[float, ...] = RIDGES
    pull: float = PULL

    @classmethod
    def of(cls, kernels: Dictionary | None, frame: pd.DataFrame, standardize: bool) -> "Recipe":
        specs, schema = as_dictionary(kernels or Linear()).resolve(frame)
        if kernels is None:
            views = ((PLAIN_KERNELS, False), (RANK_KERNELS, True))
            return cls(schema, [Member(k, [specs[0].columns], ranks) for own, ranks in views for k in own], standardize)
        members = []
        for _, run in groupby(specs, lambda spec: spec.block):
            block = list(run)
            column_sets = [spec.columns for spec in block]
            if block[0].kernel.linear:  # their mean is one linear kernel on all their columns
                column_sets = [tuple(dict.fromkeys(name for own in column_sets for name in own))]
            members.append(Member(block[0].kernel, column_sets))
        return cls(schema, members, standardize)

    @property
    def n_machines(self) -> int:
        return len(self.members) * len(self.ridges)

    def taught_by(self, teachers: Rows) -> Panel:
        encoder = Encoder.fit(self.schema, teachers, self.standardize)
        ranker = RankCoder.fit(encoder(teachers)) if any(member.on_ranks for member in self.members) else None
        unset = Panel(encoder, ranker, [_placed(member, encoder) for member in self.members])
        views = zip(unset.members, unset.views(teachers), strict=True)
        return replace(unset, members=[replace(member, kernel=member.kernel.resolved(view)) for member, view in views])


def _placed(member: Member, encoder: Encoder) -> BoundMember:
    parts = [encoder.positions(columns) for columns in member.column_sets]
    positions = sorted({position for part in parts for position in part})
    if len(parts) == 1:
        return BoundMember(member.kernel, positions, member.on_ranks)
    local = {position: index for index, position in enumerate(positions)}
    mean = ScopeMean([member.kernel] * len(parts), [[local[position] for position in part] for part in parts])
    return BoundMember(mean, positions, member.on_ranks)
