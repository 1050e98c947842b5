"""Conformal intervals around sparse MKL, through MAPIE."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin

from mkl_core.arrays import Array
from mkl_core.conformal.pvalues import check_level, rows_needed
from mkl_core.conformal.reference import Reference
from mkl_core.kernels.dictionary import Dictionary
from mkl_core.models import inputs
from mkl_core.models.sparse import SparseMKLRegressor
from mkl_core.models.splits import random_part

_CALIBRATION_SHARE = 1 / 3
_MAX_CALIBRATION_ROWS = 5_000


class ConformalMKLRegressor(RegressorMixin, inputs.TableEstimator):
    """Split conformal intervals: sparse MKL is fitted on two thirds of the rows, and its misses ranked on the rest.

    The parameters are those of `SparseMKLRegressor`. The preparation and the choice of ε see only the fitted part.

    Attributes
    ----------
    estimator_ : SparseMKLRegressor
    n_ranked_ : int
        The calibration rows. Level a needs at least 1/a − 1; with fewer, the interval is infinite.
    """

    def __init__(
        self,
        kernels: Dictionary | None = None,
        *,
        epsilon: float | str = "cv",
        penalty: str = "lasso",
        solver: str = "auto",
        standardize: bool = True,
        random_state: int | None = 0,
    ) -> None:
        self.kernels = kernels
        self.epsilon = epsilon
        self.penalty = penalty
        self.solver = solver
        self.standardize = standardize
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit to X of shape (rows, columns). ``groups`` keeps each group on one side of every split."""
        frame = self._training_frame(X)
        values, units = inputs.numeric_target(y, len(frame)), inputs.group_codes(groups, len(frame))
        share = min(_CALIBRATION_SHARE, _MAX_CALIBRATION_ROWS / len(frame))
        held_out = random_part(len(frame), share, inputs.seed_of(self.random_state), groups=units)
        self.estimator_ = SparseMKLRegressor(**self.get_params(deep=False))
        self.estimator_.fit(frame[~held_out], values[~held_out], None if units is None else units[~held_out])
        self._misses = values[held_out] - self.estimator_.predict(frame[held_out])
        schema = self.estimator_.resolve(frame)[1]
        self.reference_ = Reference.of(schema, schema.read(frame))
        self.n_ranked_, self.guarantee_, self.notes_ = len(self._misses), "full", self.estimator_.notes_
        return self

    def predict(self, X: Any) -> Array:
        frame = self.matched(X)
        return self.estimator_.predict(frame)

    def predict_interval(self, X: Any, confidence_level: float = 0.95) -> Array:
        """Lower and upper ends, of shape (rows, 2)."""
        return self.predict(X)[:, None] + self.half_widths([confidence_level]) * [-1, 1]

    def half_widths(self, confidence_levels: Sequence[float]) -> Array:
        """How far the interval reaches on each side of the prediction, at each level."""
        from mapie.regression import SplitConformalRegressor

        widths = np.full(len(confidence_levels), np.inf)
        for position, level in enumerate(confidence_levels):
            check_level(level)
            if self.n_ranked_ >= rows_needed(level):
                mapie = SplitConformalRegressor(_NoChange(), confidence_level=level, prefit=True)
                mapie.conformalize(np.zeros((self.n_ranked_, 1)), self._misses)
                widths[position] = mapie.predict_interval(np.zeros((1, 1)), allow_infinite_bounds=True)[1][0, 1, 0]
        return widths


class _NoChange(RegressorMixin, BaseEstimator):
    """Stands in for the fitted model, whose misses are already known. A model file then needs nothing of MAPIE's."""

    def __init__(self) -> None:
        self.n_features_in_ = 1

    def fit(self, X: Array, y: Array) -> Self:
        return self

    def predict(self, X: Array) -> Array:
        return np.zeros(len(X))
