"""A blend's members for one table, and what they take from its rows before any label is seen."""

from dataclasses import dataclass, replace

import pandas as pd

from mkl_core.arrays import Array
from mkl_core.data.schema import Rows, Schema
from mkl_core.ensemble.member_choice import chosen_members, place_of
from mkl_core.ensemble.members import BoostedTrees, Coded, Member, Term, big_table_members
from mkl_core.ensemble.screening import Focus
from mkl_core.kernels.dictionary import Dictionary
from mkl_core.kernels.encoding import Encoder, RankCoder
from mkl_core.kernels.lacking import known
from mkl_core.kernels.preparation_limits import PreparationLimits
from mkl_core.kernels.scope_mean import ScopeMean

RIDGES = (0.2, 10.0)
SHRINKAGE = 3.0
QUANTITY_RIDGES = (0.02, 0.3, 10.0)
QUANTITY_SHRINKAGE = 1.0


@dataclass(frozen=True)
class FittedMembers:
    """The members, with the coding, the ranks and the widths that the preparing rows set for them."""

    encoder: Encoder
    ranker: RankCoder | None
    members: list[Term]

    def coded(self, rows: Rows) -> Coded:
        points = self.encoder(rows)
        return points, self.ranker(points) if self.ranker else points

    def by_column(self, scales: Array) -> pd.Series:
        """From a scale for each encoded position, those of the table's columns that have any, the largest first."""
        found = pd.Series({name: scales[self.encoder.positions([name])].max() for name in self.encoder.slots})
        return found[found > 0].sort_values(ascending=False, kind="stable").rename_axis("column").rename("scale")


@dataclass(frozen=True)
class BlendSpec:
    """One kernel ridge machine for each member and ridge. ``shrinkage`` draws their weights towards equality.

    ``ridges`` serve the members that name none. A ``focus`` adds members on the columns that matter, and flags gaps.
    If ``balanced``, the classes count alike when the machines are weighed.
    """

    schema: Schema
    members: list[Member]
    standardize: bool
    ridges: tuple[float, ...]
    shrinkage: float
    limits: PreparationLimits
    focus: Focus | None = None
    balanced: bool = False

    @classmethod
    def of(
        cls,
        kernels: Dictionary | None,
        extra: Dictionary | None,
        frame: pd.DataFrame,
        standardize: bool,
        balanced: bool = False,
    ) -> tuple["BlendSpec", list[str]]:
        """The default members, or else those of ``kernels``, joined by those of ``extra``; and any notes."""
        members, schema, by_default, notes = chosen_members(kernels, extra, frame)
        focus = Focus.current() if by_default else None
        return cls(schema, members, standardize, RIDGES, SHRINKAGE, PreparationLimits.current(), focus, balanced), notes

    @property
    def labels(self) -> list[str]:
        """Each machine's member. The focused ones come last."""
        members = self.members + (self.focus.members if self.focus else [])
        return [member.label for member in members for _ in self.ridges_of(member)]

    @property
    def n_machines(self) -> int:
        return len(self.labels)

    def ridges_of(self, member: Member) -> tuple[float, ...]:
        return member.ridges or self.ridges

    def fit_members(self, rows: Rows) -> FittedMembers:
        """Set the coding, the ranks and the widths from ``rows``. No label is used."""
        encoder = self.fit_encoder(rows)
        points = encoder(rows)
        ranker = RankCoder.fit(points) if any(member.on_ranks for member in self.members) else None
        coded = points, ranker(points) if ranker else points
        return FittedMembers(encoder, ranker, [self._fit_member(member, encoder, coded) for member in self.members])

    def for_big_table(self, encoder: Encoder, coded: Coded) -> list[Term | Member | BoostedTrees]:
        """The members that the user added, and then the default ones. One that is both comes once."""
        added, members, whole = [own for own in self.members if own.name], big_table_members(), self.members[0]
        for place, member in enumerate(members):
            if not isinstance(member, Member) or member.focused:
                continue
            if (twin := place_of(replace(member, column_sets=whole.column_sets), added)) is not None:
                members[place] = replace(member, name=added.pop(twin).name)
        return [*(replace(self._fit_member(own, encoder, coded), label=own.name) for own in added), *members]

    def terms_for(self, fitted: FittedMembers, coded: Coded, targets: Array) -> list[Term]:
        """The ``fitted`` members, labelled, and then those focused on a quantity."""
        plain = [replace(term, label=member.label) for member, term in zip(self.members, fitted.members, strict=True)]
        return plain + (self.focus.terms_for(coded, targets, fitted.encoder.measured) if self.focus else [])

    def fit_encoder(self, rows: Rows) -> Encoder:
        encoder = self.limits.encoder(self.schema, rows, self.standardize).flagging_sources(rows)
        return encoder.flagging_gaps(rows, self.focus.least_gaps) if self.focus else encoder

    def _fit_member(self, member: Member, encoder: Encoder, coded: Coded) -> Term:
        parts = [encoder.positions(columns) for columns in member.column_sets]
        if self.focus and member.column_sets == self.members[0].column_sets and not member.source:
            parts[0] += encoder.source_flags.values()  # only the default members see which sources a row has
        positions = sorted({position for part in parts for position in part})
        term = Term(member.kernel, positions, member.on_ranks, source_flag=encoder.source_flags.get(member.source))
        if len(parts) == 1:
            return term.resolved(coded, self.limits.width_rows)
        local = {position: index for index, position in enumerate(positions)}
        scopes = [[local[position] for position in part] for part in parts]
        return replace(term, kernel=ScopeMean.fit(member.kernel, scopes, known(term.view(coded)), self.limits))
