"""The columns as the tests see them: their bases, their groups, and what the other columns leave of a direction."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.linalg import cho_factor, cho_solve

from mkl_core.arrays import Array
from mkl_core.lazy import cached_property
from mkl_core.studies.relevance.evidence.additive_fit import PRIOR_SPREAD, AdditiveFit, Term
from mkl_core.studies.relevance.evidence.bases import GAP, LEVEL, TREND, Basis, basis_of, merged
from mkl_core.studies.relevance.evidence.response import Response
from mkl_core.studies.relevance.evidence.steps import with_steps

_MODELLED_DIRECTIONS = 24
_LINKED_COLUMNS = 40
_STEPPED_COLUMNS, _STEPPED_LINKS = 6, 2
_TREND_COLUMNS = 200
_PAIR_LEVELS = 4
_CLOSE_LINK = 0.02
_FREE_LEVELS = 4  # a category with more levels shares the prior of this many among them
_LINK_PRIOR = 0.005  # a firm ridge: many linked columns, fitted freely, would use up the rows


@dataclass(frozen=True)
class Measurements:
    """``groups`` numbers each column's stand-in group, from 0."""

    X: pd.DataFrame
    bases: list[Basis]
    groups: Array
    _features: dict[Term, Array] = field(default_factory=dict, init=False)

    @cached_property
    def members(self) -> list[Array]:
        order = np.argsort(self.groups, kind="stable")
        return np.split(order, np.flatnonzero(np.diff(self.groups[order])) + 1)

    @cached_property
    def tested(self) -> list[Basis]:
        """A basis for each group."""
        return [merged([self.bases[column] for column in columns]) for columns in self.members]

    @cached_property
    def most_levels(self) -> int:
        return max(basis.kinds.count(LEVEL) for basis in self.bases) + 1

    def basis(self, groups: Sequence[int]) -> Basis:
        """One basis for a cluster of groups."""
        if len(groups) == 1:
            return self.tested[groups[0]]
        return merged([self.bases[column] for group in groups for column in self.members[group]])

    def numbers(self, group: int) -> list[Array]:
        """The values of the group's first few columns of numbers."""
        return [self._numbers[column] for column in self.members[group][:_STEPPED_COLUMNS] if column in self._numbers]

    @cached_property
    def _numbers(self) -> dict[int, Array]:
        trends = (column for column, basis in enumerate(self.bases) if TREND in basis.kinds)
        return {column: self.X.iloc[:, column].to_numpy(dtype=float) for column in trends}

    @cached_property
    def stacked(self) -> tuple[Array, Array, Array]:
        """Every column's directions side by side, with the weight and the column of each."""
        owners = np.repeat(np.arange(len(self.bases)), [len(basis.weights) for basis in self.bases])
        return np.hstack([b.values for b in self.bases]), np.concatenate([b.weights for b in self.bases]), owners

    def features(self, term: Term) -> Array:
        """What the outcome's model is given for a term, scaled by the prior."""
        if len(term) == 2:
            return PRIOR_SPREAD * self.products(*term).weighted
        if term not in self._features:
            fine = [basis_of(self.X.iloc[:, column], fine=True) for column in self.members[term[0]][:_LINKED_COLUMNS]]
            priors = [min(1, _FREE_LEVELS / len(b.kinds)) if LEVEL in b.kinds else 1 for b in fine]
            scaled = [replace(b, weights=prior * b.weights**2) for b, prior in zip(fine, priors, strict=True)]
            self._features[term] = PRIOR_SPREAD * merged(scaled, _MODELLED_DIRECTIONS).weighted
        return self._features[term]

    def smooth_features(self, group: int) -> Array | None:
        """Little more than the trends. None for a group that has none."""
        bases = [self.bases[column] for column in self.members[group][:_LINKED_COLUMNS]]
        if any(TREND not in basis.kinds for basis in bases):
            return None
        powers = [np.where(np.array(basis.kinds) == GAP, 1, 5) for basis in bases]
        smooth = [replace(basis, weights=basis.weights**power) for basis, power in zip(bases, powers, strict=True)]
        return PRIOR_SPREAD * merged(smooth, _MODELLED_DIRECTIONS).weighted

    def factor(self, group: int) -> Basis:
        """The few directions through which a group may act together with another."""
        basis = self.tested[group]
        return basis.leading(_PAIR_LEVELS if basis.kinds[:1] == (LEVEL,) else 2)

    def products(self, first: int, second: int) -> Basis:
        one, other = self.factor(first), self.factor(second)
        values = (one.values[:, :, None] * other.values[:, None, :]).reshape(len(self.X), -1)
        return Basis(values - values.mean(axis=0), np.outer(one.weights, other.weights).ravel(), ())

    def links(self, basis: Basis, groups: Sequence[int]) -> Array:
        """For each column, the share of a cluster's basis that it explains beyond chance. 0 for the cluster's own."""
        values, _, owners = self.stacked
        count = len(self.X)
        squares = (values.T @ basis.values / count) ** 2 @ basis.weights / basis.weights.sum()
        links = np.bincount(owners, squares - 1 / count, len(self.bases))
        noise = (
            np.sqrt(2 * np.bincount(owners, minlength=len(self.bases)) * (basis.weights**2).sum()) / basis.weights.sum()
        )
        return np.where((links > 2 * noise / count) & ~np.isin(self.groups, groups), links, 0.0)

    def linked_features(self, basis: Basis, links: Array) -> Array:
        """The columns that could pass for a cluster: the trends of all that are linked, and the closest ones whole."""
        room = len(self.X)
        order = np.argsort(-links, kind="stable")[: np.count_nonzero(links)]
        whole = order[: int(min(_LINKED_COLUMNS, room / 15))]
        trends = order[len(whole) : len(whole) + int(min(_TREND_COLUMNS, room / 4))]
        priors = _LINK_PRIOR * links / max(links.sum(), 1e-9)
        # What a ridge left of many levels would add up to a false link, so a close category is fitted freely.
        free = [c for c in whole if LEVEL in self.bases[c].kinds and links[c] > _CLOSE_LINK]
        priors[np.array(free, dtype=int)[np.cumsum([len(self.bases[c].kinds) for c in free]) < room / 2]] = 1
        parts = [self.bases[c].values * np.sqrt(priors[c]) for c in whole]
        parts += [self.bases[c].values[:, :1] * np.sqrt(priors[c]) for c in trends]
        parts += [self._steps(basis.values[:, :1], c) for c in whole[:_STEPPED_LINKS] if c in self._numbers]
        return np.hstack([np.zeros((len(self.X), 0)), *parts])

    def _steps(self, direction: Array, column: int) -> Array:
        """Where a direction jumps along a column. The outcome may jump there too, though too faintly to be placed."""
        fit = AdditiveFit.constant(Response(direction, None)).with_terms({(0,): self.bases[column].values})
        return with_steps(fit, (0,), self._numbers[column]).features[0,][:, len(self.bases[column].kinds) :]


def unexplained(basis: Basis, regressors: Array, row_weights: Array) -> Basis:
    """What ridge regression on ``regressors`` leaves of each direction, made uncorrelated.

    The rows are weighted as in the outcome's likelihood. An error in its additive fit then cancels to first order.
    """
    weighted = regressors.T * row_weights
    system = cho_factor(weighted @ regressors + np.eye(regressors.shape[1]), check_finite=False)
    rest = basis.values - regressors @ cho_solve(system, weighted @ basis.values, check_finite=False)
    kept: list[int] = []
    for direction in range(rest.shape[1]):
        earlier = rest[:, kept]
        rest[:, direction] -= earlier @ (earlier.T @ (row_weights * rest[:, direction]))
        size = row_weights @ rest[:, direction] ** 2
        if size > 1e-3 * (row_weights @ basis.values[:, direction] ** 2) + 1e-12:
            rest[:, direction] /= np.sqrt(size)
            kept.append(direction)
    return Basis(rest[:, kept], basis.weights[kept], ())
