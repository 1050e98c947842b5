"""Labelled rows, with all that has to be subset along with them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.outcomes import Outcome


@dataclass(frozen=True, eq=False)
class Sample:
    """``groups`` holds whole-number codes. Without them each row stands alone, and without ``weights`` counts once."""

    X: pd.DataFrame
    outcome: Outcome
    groups: Array | None = None
    weights: Array | None = field(default=None, kw_only=True)

    def __len__(self) -> int:
        return len(self.y)

    @property
    def y(self) -> Array:
        return self.outcome.y

    @property
    def task(self) -> str:
        return self.outcome.task

    @property
    def classes(self) -> tuple[str, ...]:
        return self.outcome.classes

    @property
    def positive(self) -> str | None:
        return self.outcome.positive

    @property
    def units(self) -> Array:
        """A code from 0 for each row's group, or for the row itself: what is independent of the rest."""
        return np.arange(len(self)) if self.groups is None else pd.factorize(self.groups)[0]

    @property
    def class_shares(self) -> pd.Series:
        """In the population, the commonest first."""
        weights = pd.Series(np.ones(len(self)) if self.weights is None else self.weights)
        return (weights.groupby(self.y).sum() / weights.sum()).sort_values(ascending=False, kind="stable")

    def on(self, rows: Array, columns: list[str] | None = None) -> "Sample":
        """Some of the rows, by number or by mask, and perhaps only some of the columns."""
        groups, weights = (None if held is None else held[rows] for held in (self.groups, self.weights))
        X = self.X if columns is None else self.X[columns]
        return Sample(X.iloc[rows], self.outcome.on(rows), groups, weights=weights)

    def fit(self, estimator: Any, **options: Any) -> Any:
        """Weights are passed on whenever there are any, so an estimator that cannot use them refuses."""
        weighted = {} if self.weights is None else {"sample_weight": self.weights}
        return estimator.fit(self.X, self.y, self.groups, **weighted, **options)
