"""An outcome that is a number."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.linear_model import Ridge

from mkl_core.arrays import Array
from mkl_core.outcomes.base import Outcome
from mkl_core.stats.moments import mean_and_spread
from mkl_core.stats.wild import tamed


class Quantity(Outcome):
    """``y`` holds floats."""

    task, inefficiency, accuracy = "regression", "width", "mean_error"

    @property
    def strata(self) -> None:
        return None

    @property
    def targets(self) -> Array:
        return self.y[:, None]

    def as_numbers(self, name: str) -> dict[str, Array]:
        return {name: self.y}

    def linear_baseline(self) -> tuple[str, BaseEstimator]:
        return "a straight-line fit", Ridge()

    def forest(self, **options: Any) -> BaseEstimator:
        from sklearn.ensemble import RandomForestRegressor

        return RandomForestRegressor(max_features=1 / 3, min_samples_leaf=3, **options)

    def contrast(self, towards: str | None) -> tuple[None, int, float]:
        return None, 0, float(mean_and_spread(tamed(self.y))[1])

    def unexplained(self, levels: Array | None, numbers: Array | None) -> float:
        ranks = pd.Series(self.y).rank().to_numpy()
        if not ranks.var():
            return 1.0
        if levels is not None:
            means = np.bincount(levels, ranks) / np.bincount(levels)
            return float((ranks - means[levels]).var() / ranks.var())
        if numbers is None or numbers.min() == numbers.max():
            return 1.0
        return float(1 - np.corrcoef(pd.Series(numbers).rank(), ranks)[0, 1] ** 2)
