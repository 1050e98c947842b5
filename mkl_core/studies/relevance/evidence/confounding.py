"""Whether many findings may only reflect one category, such as the site or the batch."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import chi2

from mkl_core.arrays import Array
from mkl_core.data.dataset import Dataset
from mkl_core.progress import checkpoint
from mkl_core.studies.relevance.evidence.bases import Basis
from mkl_core.studies.relevance.evidence.pvalues import summed
from mkl_core.studies.relevance.evidence.scopes import Scope, related_in, with_marks
from mkl_core.studies.relevance.evidence.shapes import strength_of

_MANY, _LEAST_SHARE = 5, 0.25
_MOST_LEVELS, _MOST_CODES, _ROWS_A_LEVEL = 50, 8, 8
_CANDIDATES = 8
_CLOSER = 2.0
_GONE, _MOSTLY = 0.05, 0.75


@dataclass(frozen=True)
class Confounder:
    """The findings in ``explained`` go with the category ``column``, and show no link within its levels."""

    column: str
    explained: tuple[str, ...]
    n_findings: int


def confounder_of(
    dataset: Dataset, rows: Array, findings: dict[str, tuple[Scope, Basis]], allowed_for: Collection[str], seed: int
) -> Confounder | None:
    """The category that accounts for most findings, if it accounts for many.

    A column that only reflects a category is closer to it than to the outcome. That tells a site from a category that
    follows from the outcome, within whose levels true causes would fade too.
    """
    if len(findings) < _MANY:
        return None
    outcome, found = next(iter(findings.values()))[0].whole, list[Confounder]()
    everyone = Scope(outcome, np.ones(len(rows), dtype=bool))
    links = {
        name: (_link(codes, everyone.scores, outcome.roots), codes)
        for name, codes in _categories(dataset, rows, allowed_for)
    }
    own = {name: scope.own(basis) for name, (scope, basis) in findings.items()}
    strengths = {
        name: strength_of(own[name], scope.scores, scope.outcome.effective_rows)
        for name, (scope, _) in findings.items()
    }
    for column in sorted((name for name in links if links[name][0] < 0.01), key=lambda n: links[n][0])[:_CANDIDATES]:
        checkpoint()
        codes, others = links[column][1], [name for name in findings if name != column]
        ties = {name: _tie(codes, own[name], findings[name][0]) for name in others}
        tied = [name for name in others if ties[name] > _CLOSER * strengths[name]]
        if len(tied) < (least := max(_MANY, _LEAST_SHARE * len(others))):
            continue
        adjusted = with_marks(outcome, [codes == code for code in range(codes.max() + 1)])
        within = {scope: Scope(adjusted, scope.having) for scope in {findings[name][0] for name in tied}}
        scopes = [within[findings[name][0]] for name in tied]
        bases = [scope.basis(dataset.X[name].iloc[rows]) for name, scope in zip(tied, scopes, strict=True)]
        gone = [name for name, p in zip(tied, related_in(scopes, bases, seed), strict=True) if p > _GONE]
        if len(gone) >= max(least, _MOSTLY * len(tied)):
            found.append(Confounder(column, tuple(gone), len(others)))
    return max(found, key=lambda each: len(each.explained), default=None)


def _categories(dataset: Dataset, rows: Array, allowed_for: Collection[str]) -> Iterator[tuple[str, Array]]:
    """Also those that were left out, and numbers so few that they may be codes."""
    for name, column in (*dataset.X.items(), *dataset.aside.items()):
        if name not in (*allowed_for, dataset.target, dataset.group_column):
            codes, levels = pd.factorize(column.to_numpy()[rows], use_na_sentinel=False)
            most = _MOST_CODES if pd.api.types.is_numeric_dtype(column) else _MOST_LEVELS
            if 1 < len(levels) <= min(most, len(rows) / _ROWS_A_LEVEL):
                yield name, codes


def _between(codes: Array, values: Array, roots: Array) -> Array:
    """For each column of ``values``, its sum of squares between the levels. They are times ``roots``."""
    return (summed(roots * values, codes) ** 2 / np.maximum(summed(roots**2, codes), 1e-12)).sum(axis=0)


def _link(codes: Array, scores: Array, roots: Array) -> float:
    return float(chi2.sf(_between(codes, scores, roots).sum() / np.mean(roots**4), codes.max() * scores.shape[1]))


def _tie(codes: Array, basis: Basis, scope: Scope) -> float:
    """The share of a column's closest direction that the category explains, beyond chance."""
    codes, roots = codes[scope.having], scope.outcome.roots
    return float((_between(codes, basis.values, roots).max(initial=0) - codes.max() * np.mean(roots**4)) / len(codes))
