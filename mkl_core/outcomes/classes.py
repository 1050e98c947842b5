"""An outcome that is one of several classes."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression

from mkl_core.arrays import Array
from mkl_core.outcomes.base import Outcome

# With fewer rows outside the largest class, a perfect split comes about by chance.
LEAST_EVIDENCE = 8


class Classes(Outcome):
    """``y`` holds text labels."""

    task, inefficiency, accuracy = "classification", "multiple", "accuracy"

    @property
    def strata(self) -> Array:
        return pd.Index(self.classes).get_indexer(self.y)

    @property
    def targets(self) -> Array:
        return np.eye(len(self.classes))[self.strata]

    def as_numbers(self, name: str) -> dict[str, Array]:
        return {}

    def linear_baseline(self) -> tuple[str, BaseEstimator]:
        return "logistic regression", LogisticRegression(max_iter=2_000)

    def forest(self, **options: Any) -> BaseEstimator:
        from sklearn.ensemble import RandomForestClassifier

        return RandomForestClassifier(**options)

    def contrast(self, towards: str | None) -> tuple[str, int, float]:
        towards = towards or self.positive or self.classes[0]
        if len(self.classes) > 2:
            return towards, self.classes.index(towards), 1.0
        return towards, 0, -1.0 if towards == self.classes[0] else 1.0

    def unexplained(self, levels: Array | None, numbers: Array | None) -> float:
        classes = self.strata
        sizes = np.bincount(classes)
        outside_largest = len(classes) - sizes.max()
        if outside_largest < LEAST_EVIDENCE:
            return 1.0
        if levels is not None:
            table = np.zeros((levels.max() + 1, len(sizes)))
            np.add.at(table, (levels, classes), 1)
            return float((len(classes) - table.max(axis=1).sum()) / outside_largest)
        if numbers is None:
            return 1.0
        # Sorted by a giveaway, the class changes hardly more often than it must.
        changes = np.count_nonzero(np.diff(classes[np.argsort(numbers, kind="stable")]))
        unavoidable = np.count_nonzero(sizes) - 1
        by_chance = len(classes) - (sizes**2).sum() / len(classes)
        return float((changes - unavoidable) / max(by_chance - unavoidable, 1))
