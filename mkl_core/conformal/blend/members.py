"""The members of the blend: which kernels, on which view of the columns."""

from dataclasses import dataclass
from itertools import groupby

import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.blend.focus import Focus, member_label
from mkl_core.data.schema import Rows, Schema
from mkl_core.kernels.dictionary import Dictionary, as_dictionary
from mkl_core.kernels.encoding import Encoder, RankCoder
from mkl_core.kernels.families import Additive, Gaussian, Kernel, Laplace, Linear
from mkl_core.kernels.preparation_limits import PreparationLimits
from mkl_core.kernels.scope_mean import ScopeMean

RIDGES = (0.2, 10.0)
PLAIN_KERNELS = ((Linear(), RIDGES), (Gaussian(), RIDGES), (Gaussian(stretch=1 / 4), (0.2,)), (Laplace(), (0.2,)))
RANK_KERNELS = (
    (Gaussian(stretch=1 / 4), (0.2,)),
    (Laplace(), RIDGES),
    (Laplace(stretch=1 / 3), (0.2,)),
    (Additive(), (10.0,)),
)
SHRINKAGE = 3.0


@dataclass(frozen=True)
class Member:
    """A kernel, averaged over one or more sets of columns, on their values or on their ranks."""

    kernel: Kernel
    column_sets: list[tuple[str, ...]]
    on_ranks: bool = False
    ridges: tuple[float, ...] = ()

    @property
    def label(self) -> str:
        return member_label(self.kernel, self.on_ranks)


@dataclass(frozen=True)
class FittedMember:
    """A member with its widths set, on positions in the encoded array."""

    kernel: Kernel
    positions: list[int]
    on_ranks: bool


@dataclass(frozen=True)
class FittedMembers:
    """The members, with the coding, the ranks and the widths that the preparing rows set for them."""

    encoder: Encoder
    ranker: RankCoder | None
    members: list[FittedMember]

    def coded(self, rows: Rows) -> tuple[Array, Array]:
        """The rows' values, and their ranks."""
        points = self.encoder(rows)
        return points, self.ranker(points) if self.ranker else points

    def views(self, rows: Rows) -> list[Array]:
        """What each member looks at."""
        return self.views_of(*self.coded(rows))

    def views_of(self, points: Array, ranks: Array) -> list[Array]:
        return [_view(ranks if member.on_ranks else points, member.positions) for member in self.members]


@dataclass(frozen=True)
class BlendSpec:
    """One kernel ridge machine for each member and ridge. ``shrinkage`` draws their weights towards equality.

    ``ridges`` serve the members that name none. A ``focus`` adds members on the columns that matter, and flags gaps.
    """

    schema: Schema
    members: list[Member]
    standardize: bool
    ridges: tuple[float, ...]
    shrinkage: float
    limits: PreparationLimits
    focus: Focus | None = None

    @classmethod
    def of(cls, kernels: Dictionary | None, frame: pd.DataFrame, standardize: bool) -> "BlendSpec":
        specs, schema = as_dictionary(kernels or Linear()).resolve(frame)
        members = []
        if kernels is None:
            members += [Member(kernel, [specs[0].columns], False, ridges) for kernel, ridges in PLAIN_KERNELS]
            members += [Member(kernel, [specs[0].columns], True, ridges) for kernel, ridges in RANK_KERNELS]
        else:
            for _, run in groupby(specs, lambda spec: spec.block):
                block = list(run)
                column_sets = [spec.columns for spec in block]
                if block[0].kernel.linear:  # their mean is one linear kernel on all their columns
                    column_sets = [tuple(dict.fromkeys(name for columns in column_sets for name in columns))]
                members.append(Member(block[0].kernel, column_sets))
        focus = Focus.current() if kernels is None else None
        return cls(schema, members, standardize, RIDGES, SHRINKAGE, PreparationLimits.current(), focus)

    @property
    def n_machines(self) -> int:
        focused = len(self.focus.members) if self.focus else 0
        return sum(len(self.ridges_of(member)) for member in self.members) + focused

    def ridges_of(self, member: Member) -> tuple[float, ...]:
        return member.ridges or self.ridges

    def fit_members(self, rows: Rows) -> FittedMembers:
        """Set the coding, the ranks and the widths from ``rows``. No label is used."""
        encoder = self.fit_encoder(rows)
        points = encoder(rows)
        ranker = RankCoder.fit(points) if any(member.on_ranks for member in self.members) else None
        ranks = ranker(points) if ranker else points
        fitted = [self._fit_member(member, encoder, ranks if member.on_ranks else points) for member in self.members]
        return FittedMembers(encoder, ranker, fitted)

    def fit_encoder(self, rows: Rows) -> Encoder:
        encoder = self.limits.encoder(self.schema, rows, self.standardize)
        return encoder.flagging_gaps(rows, self.focus.least_gaps) if self.focus else encoder

    def _fit_member(self, member: Member, encoder: Encoder, points: Array) -> FittedMember:
        parts = [encoder.positions(columns) for columns in member.column_sets]
        positions = sorted({position for part in parts for position in part})
        view = _view(points, positions)
        if len(parts) == 1:
            kernel = member.kernel.resolved_on_sample(view, self.limits.width_rows)
        else:
            local = {position: index for index, position in enumerate(positions)}
            kernel = ScopeMean.fit(member.kernel, [[local[p] for p in part] for part in parts], view, self.limits)
        return FittedMember(kernel, positions, member.on_ranks)


def _view(points: Array, positions: list[int]) -> Array:
    """Members on all columns share one array."""
    return points if len(positions) == points.shape[1] else points[:, positions]
