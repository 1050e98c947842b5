"""A regressor's intervals, recalibrated."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin

from mkl_core.arrays import Array
from mkl_core.conformal.calibrator import Calibrator
from mkl_core.conformal.given_scores import unscored
from mkl_core.conformal.guarantee import warn_of_weak_intervals
from mkl_core.conformal.pvalues import check_level
from mkl_core.conformal.quantity.scale import known_limits
from mkl_core.conformal.recalibrated.base import Recalibrated, offset_rows, one_of_each
from mkl_core.conformal.reference import unseen_patterns
from mkl_core.conformal.weighting import sampling_weights
from mkl_core.models import inputs
from mkl_core.phrases import figure
from mkl_core.resources import one_thread
from mkl_core.stats.coverage import TOLERANCE
from mkl_core.stats.moments import median
from mkl_core.stats.weights import of_rows

_SHAPE_LEVEL = 0.8
_LEAST_SIDE = 0.1


class RecalibratedRegressor(RegressorMixin, Recalibrated):
    """Made by `recalibrate`. A miss is measured by the reach of ``estimator``'s own 80% interval on that side."""

    def __init__(self, estimator: Any = None) -> None:
        self.estimator = estimator

    @one_thread()
    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Rank rows that ``estimator`` never saw. Of 100 or more, some are set apart to learn the site's offset."""
        old = self.estimator
        frame = old.matched(X)
        values, units = inputs.numeric_target(y, len(frame)), inputs.group_codes(groups, len(frame))
        aside, counted = offset_rows(len(frame), units), one_of_each(len(frame), units)
        apart, in_calibration = counted & aside, counted & ~aside
        self._limits = known_limits(values, getattr(old, "bounds", None), getattr(old, "log_scale", False))
        centres, reaches, self._shift = old.predict(frame), self._reaches(frame), 0.0
        weights = sampling_weights(sample_weight, len(frame))
        if apart.any():
            self._shift = _offset((values - centres)[apart], of_rows(weights, apart))
        self._scores = ((values - centres - self._shift)[:, None] / reaches).max(axis=1)[in_calibration]
        self.n_ranked_ = len(self._scores)
        self._adopt(frame, in_calibration, units, weights)
        self._rank_weights = self._weigh(weights, in_calibration)
        if self._shift:
            self.notes_.append(
                f"Predictions were moved by {figure(self._shift, 3)}, as learned from {apart.sum():,} of the rows."
            )
        return self

    @property
    def _n_scores(self) -> int:
        return len(self._scores)

    def _reaches(self, frame: pd.DataFrame) -> Array:
        """Of shape (rows, 2): below 0, and above. Any will keep the promise, if it depends on the row alone."""
        old = self.estimator
        if not hasattr(old, "predict_intervals"):
            return np.tile([-1.0, 1.0], (len(frame), 1))
        sides = np.abs(old.predict_intervals(frame, [_SHAPE_LEVEL])[0] - old.predict(frame)[:, None])
        sides = np.maximum(sides, _LEAST_SIDE * sides.mean(axis=1, keepdims=True))
        return np.where(np.isfinite(sides) & (sides > 0), sides, 1.0) * [-1, 1]

    def predict(self, X: Any) -> Array:
        """The estimator's prediction, moved by the site's offset."""
        return np.clip(self.estimator.predict(self.matched(X)) + self._shift, *self._limits)

    def predict_interval(self, X: Any, confidence_level: float = 0.95) -> Array:
        """The lower and upper ends, of shape (rows, 2). It warns if the level needs more rows."""
        ends = self.predict_intervals(X, [confidence_level])[0]
        warn_of_weak_intervals(self.n_ranked_, self.n_groups_, confidence_level, self.within_)
        return ends

    @one_thread()
    def predict_intervals(self, X: Any, levels: Sequence[float]) -> Array:
        """The ends at several levels, of shape (levels, rows, 2). It gives no warning."""
        frame = self.matched(X)
        for level in levels:
            check_level(level)
        known, new = self.within_.categories(frame) if self.within_ else (0, np.zeros(len(frame), dtype=int))
        times = Calibrator(self._scores, known, self._rank_weights).quantiles(levels, new)[..., None] + TOLERANCE
        times[:, unseen_patterns(self, frame) | unscored(self, frame)] = np.inf
        centres = self.estimator.predict(frame) + self._shift
        return np.clip(centres[:, None] + times * self._reaches(frame), *self._limits)


def _offset(misses: Array, weights: Array | None) -> float:
    """The median miss, if a sign test puts it two standard errors from zero."""
    worth = np.ones(len(misses)) if weights is None else weights
    return float(median(misses, weights)) if abs(worth @ np.sign(misses)) > 2 * np.linalg.norm(worth) else 0.0
