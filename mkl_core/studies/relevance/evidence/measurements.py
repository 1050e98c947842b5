"""The columns as the tests see them: their bases, their groups, and what the other columns leave of a direction."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.linalg import cho_factor, cho_solve

from mkl_core.arrays import Array
from mkl_core.studies.relevance.evidence.additive_fit import PRIOR_SPREAD, Term
from mkl_core.studies.relevance.evidence.bases import LEVEL, Basis, basis_of, merged

_MODELLED_DIRECTIONS = 24
_LINKED_COLUMNS = 40
_TREND_COLUMNS = 200
_PAIR_LEVELS = 4
_LINK_PRIOR = 0.005  # a firm ridge: many linked columns, fitted freely, would use up the rows


@dataclass(frozen=True)
class Measurements:
    """``groups`` numbers each column's stand-in group, from 0."""

    X: pd.DataFrame
    bases: list[Basis]
    groups: Array

    @cached_property
    def members(self) -> list[Array]:
        order = np.argsort(self.groups, kind="stable")
        return np.split(order, np.flatnonzero(np.diff(self.groups[order])) + 1)

    @cached_property
    def tested(self) -> list[Basis]:
        """A basis for each group."""
        return [merged([self.bases[column] for column in columns]) for columns in self.members]

    @cached_property
    def stacked(self) -> tuple[Array, Array, Array]:
        """Every column's directions side by side, with the weight and the column of each."""
        owners = np.repeat(np.arange(len(self.bases)), [len(basis.weights) for basis in self.bases])
        return np.hstack([b.values for b in self.bases]), np.concatenate([b.weights for b in self.bases]), owners

    def features(self, term: Term) -> Array:
        """What the outcome's model is given for a term, scaled by the prior."""
        if len(term) == 2:
            return PRIOR_SPREAD * self.products(*term).weighted
        fine = [basis_of(self.X.iloc[:, column], fine=True) for column in self.members[term[0]][:_LINKED_COLUMNS]]
        return PRIOR_SPREAD * merged([replace(b, weights=b.weights**2) for b in fine], _MODELLED_DIRECTIONS).weighted

    def factor(self, group: int) -> Basis:
        """The few directions through which a group may act together with another."""
        basis = self.tested[group]
        return basis.leading(_PAIR_LEVELS if basis.kinds[:1] == (LEVEL,) else 2)

    def products(self, first: int, second: int) -> Basis:
        one, other = self.factor(first), self.factor(second)
        values = (one.values[:, :, None] * other.values[:, None, :]).reshape(len(self.X), -1)
        return Basis(values - values.mean(axis=0), np.outer(one.weights, other.weights).ravel(), ())

    def links(self, group: int) -> Array:
        """For each column, the share of the group's basis that it explains beyond chance. 0 for the group's own."""
        values, _, owners = self.stacked
        basis, count = self.tested[group], len(self.X)
        squares = (values.T @ basis.values / count) ** 2 @ basis.weights / basis.weights.sum()
        links = np.bincount(owners, squares - 1 / count, len(self.bases))
        noise = (
            np.sqrt(2 * np.bincount(owners, minlength=len(self.bases)) * (basis.weights**2).sum()) / basis.weights.sum()
        )
        return np.where((links > 2 * noise / count) & (self.groups != group), links, 0.0)

    def linked_features(self, links: Array, room: float) -> Array:
        """The columns that could pass for a group: the trends of all that are linked, and the closest ones whole."""
        order = np.argsort(-links, kind="stable")[: np.count_nonzero(links)]
        whole = order[: int(min(_LINKED_COLUMNS, room / 15))]
        trends = order[len(whole) : len(whole) + int(min(_TREND_COLUMNS, room / 4))]
        links = _LINK_PRIOR * links / max(links.sum(), 1e-9)
        parts = [self.bases[c].values * np.sqrt(links[c]) for c in whole]
        parts += [self.bases[c].values[:, :1] * np.sqrt(links[c]) for c in trends]
        return np.hstack([np.zeros((len(self.X), 0)), *parts])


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
