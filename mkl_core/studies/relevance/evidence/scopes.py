"""The rows on which a column is judged, which are those that have its source, and what is allowed for there."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.linalg import orth

from mkl_core.arrays import Array
from mkl_core.lazy import cached_property
from mkl_core.studies.relevance.evidence.additive_fit import Residuals
from mkl_core.studies.relevance.evidence.bases import Basis, basis_of, orthonormal
from mkl_core.studies.relevance.evidence.related import outcome_scores, related_p, scaled_scores, standardised
from mkl_core.studies.relevance.evidence.response import Response

_SPARE_ROWS = 5


@dataclass(frozen=True, eq=False)
class Scope:
    """``having`` marks some of the rows of the ``whole`` outcome."""

    whole: Response
    having: Array

    @cached_property
    def outcome(self) -> Response:
        return self.whole if self.having.all() else self.whole.on(self.having)

    @cached_property
    def testable(self) -> bool:
        count = self.having.sum()
        return bool(self.having.all() or (count > _SPARE_ROWS and count > _SPARE_ROWS + self.outcome.n_covariates))

    @cached_property
    def scores(self) -> Array:
        return outcome_scores(self.outcome)

    def basis(self, column: pd.Series) -> Basis:
        """What the covariates leave of the column's directions. It is 0 in the rows that lack the source."""
        if not self.testable:
            return Basis(np.zeros((len(column), 0)), np.zeros(0), ())
        if self.having.all():
            return self.beyond(basis_of(column))
        own = self.beyond(basis_of(column[self.having]))
        values = np.zeros((len(column), len(own.kinds)))
        values[self.having] = own.values / np.sqrt(self.having.mean())
        return replace(own, values=values)

    def beyond(self, basis: Basis) -> Basis:
        if self.outcome.covariates is None or not basis.kinds:
            return basis
        directions = list(zip(basis.kinds, basis.weights, basis.values.T, strict=True))
        return orthonormal(directions, self.outcome.covariates)

    def own(self, basis: Basis) -> Basis:
        """One of `basis`, on these rows alone. With weights, it is made afresh for the population, as `scores` is."""
        if not self.having.all():
            basis = replace(basis, values=basis.values[self.having] * np.sqrt(self.having.mean()))
        if self.whole.sampling is None or not basis.kinds:
            return basis
        directions = list(zip(basis.kinds, basis.weights, basis.values.T, strict=True))
        return orthonormal(directions, self.outcome.scaled_given, self.outcome.roots[:, 0])

    def left_of(self, residuals: Residuals) -> Array:
        """A fit's residuals on these rows, scaled as `scores`."""
        if self.whole.sampling is None:
            return standardised(residuals.values)[self.having]
        return scaled_scores((residuals.values / residuals.counts)[self.having], self.outcome)


def scopes_of(
    outcome: Response, columns: list[str], sources: dict[str, list[str]], having: dict[str, Array]
) -> list[Scope]:
    """One for each column. Those that are judged on the same rows share it."""
    everyone, masks = np.ones(len(outcome.targets), dtype=bool), dict[str, Array]()
    for name, mask in having.items():
        masks |= {column: masks.get(column, everyone) & mask for column in sources[name]}
    shared: dict[bytes, Scope] = {}
    return [shared.setdefault((own := masks.get(name, everyone)).tobytes(), Scope(outcome, own)) for name in columns]


def related_in(scopes: list[Scope], bases: list[Basis], seed: int) -> Array:
    """`related_p` for each column, in its own scope."""
    p = np.ones(len(bases))
    for scope in dict.fromkeys(scopes):
        if scope.testable:
            columns = [column for column, own in enumerate(scopes) if own is scope]
            p[columns] = related_p([scope.own(bases[column]) for column in columns], scope.outcome, seed)
    return p


def with_marks(outcome: Response, marks: list[Array]) -> Response:
    """With these masks, such as who has each source, among the covariates."""
    if not (varied := [mark for mark in marks if mark.any() and not mark.all()]):
        return outcome
    return replace(outcome, covariates=orth(np.column_stack([outcome.given, *varied]), 1e-8))
