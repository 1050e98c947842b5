"""A promise around a model that exists already, from the columns that hold its output. Nothing of it is refitted."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.base import RegressorMixin

from mkl_core.arrays import Array
from mkl_core.conformal.base import ConformalClassifier
from mkl_core.conformal.calibration_set import interval_calibration_rows, one_of_each_group
from mkl_core.conformal.calibrator import Calibrator, label_counts
from mkl_core.conformal.guarantee import calibration_groups, group_size, guarantee_with, warn_of_weak_intervals
from mkl_core.conformal.mondrian import MondrianCategories
from mkl_core.conformal.pvalues import check_level, margin_scores
from mkl_core.conformal.recalibrated.base import Recalibrated
from mkl_core.conformal.reference import Reference
from mkl_core.conformal.weighting import WeightedRanks, sampling_weights
from mkl_core.data.schema import Schema
from mkl_core.data.scores import RISK_UNITS, by_class
from mkl_core.ensemble.risk import PlattScaling, link_weights
from mkl_core.models import inputs
from mkl_core.models.splits import random_part
from mkl_core.stats.coverage import TOLERANCE
from mkl_core.stats.moments import median
from mkl_core.stats.weights import of_rows

UNSEEN_ROWS = "The promise holds only if none of these rows trained the model that gave the scores."
_LEAST_RISK = 1e-15
_BOUNDARY_SHARE = 0.2
_ROUNDING = 1e-6


def _reference(frame: pd.DataFrame, weights: Array | None, groups: Array | None) -> Reference:
    schema = Schema(dict.fromkeys(frame, "number"), {})
    return Reference.of(schema, schema.read(frame), weights, groups)


def _boundary(margins: Array, codes: Array, weights: Array | None) -> float:
    """The margin at which two classes are equally likely, kept within those that occur."""
    if not np.ptp(codes):
        return 0.0
    link = PlattScaling.fit(margins, codes, 2, link_weights(weights, codes))
    even = (link.intercepts[0] - link.intercepts[1]) / max(2 * link.slope, TOLERANCE)
    return float(np.clip(even, margins.min(), margins.max()))


class ScoreClassifier(ConformalClassifier):
    """Split conformal prediction in which every row is a calibration row.

    Each column speaks for one of ``labels``. With a ``scale`` of "risk" or "percent" the values are given out as the
    risks, and with "score" a logistic link turns them into risks.
    """

    smooth = find_groups = False
    within_: MondrianCategories | None = None
    _link: PlattScaling | None = None

    def __init__(
        self, labels: tuple[str, ...] = (), scale: str = "risk", *, per_class: bool = True, random_state: int = 0
    ) -> None:
        self.labels = labels
        self.scale = scale
        self.per_class = per_class
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None, subgroups: Any = None, sample_weight: Any = None) -> Self:
        frame, codes, units = self._labelled(X, y, groups)
        weights = sampling_weights(sample_weight, len(frame))
        self.reference_, self._centre, self._spread, self._boundary = _reference(frame, weights, units), 0.0, 1.0, 0.0
        self.notes_, self._link, ranked = [UNSEEN_ROWS], None, np.ones(len(frame), dtype=bool)
        self._shares = (sizes := np.bincount(codes, weights)) / sizes.sum()
        if self.scale not in RISK_UNITS:
            values = self._values(frame)
            self._centre, self._spread = float(values.mean()), float(values.std()) or 1.0
            self._link = PlattScaling.fit(
                self._support(frame).T, codes, len(self.classes_), link_weights(weights, codes)
            )
            self.notes_.append("The scores are not risks, so the risks come from a logistic link to these rows.")
        if len(self.classes_) == 2 and not self.per_class:  # ranked together, the classes need a boundary
            ranked = ~random_part(len(frame), _BOUNDARY_SHARE, self._seed, codes, units)
            self._boundary = _boundary(self._margins(frame[~ranked]), codes[~ranked], of_rows(weights, ~ranked))
        ranked = one_of_each_group(ranked, codes, units, self.per_class, self._seed)
        self._codes = codes[ranked]
        self._scores = self._strangeness(frame[ranked])[np.arange(ranked.sum()), self._codes]
        self.n_ranked_, self.guarantee_ = self._calibration_sizes(self._codes), guarantee_with(units)
        self.n_groups_ = calibration_groups(units, ranked)
        self.within_ = MondrianCategories.of(subgroups, ranked, classes := codes if self.per_class else None)
        self._rank_weights = self._weigh(weights, ranked, classes)
        return self

    @property
    def _n_scores(self) -> int:
        return len(self._scores)

    def _values(self, frame: pd.DataFrame) -> Array:
        """A risk that cannot be one, such as a per cent among shares, counts as a gap."""
        values = self.reference_.schema.read(frame).numbers
        if self.scale not in RISK_UNITS:
            return values
        return np.where(np.abs(values / RISK_UNITS[self.scale] - 0.5) <= 0.5 + _ROUNDING, values, np.nan)

    def _risks(self, frame: pd.DataFrame) -> Array:
        return by_class(np.clip(self._values(frame) / RISK_UNITS[self.scale], 0, 1), self.labels, self.classes_, 1)

    def _support(self, frame: pd.DataFrame) -> Array:
        if self.scale in RISK_UNITS:
            return logit(np.clip(self._risks(frame), _LEAST_RISK, 1 - _LEAST_RISK))
        return by_class((self._values(frame) - self._centre) / self._spread, self.labels, self.classes_, 0)

    def _margins(self, frame: pd.DataFrame) -> Array:
        """Of two classes, the second's lead."""
        return np.diff(self._support(frame)).T / 2

    def _strangeness(self, frame: pd.DataFrame) -> Array:
        """A case without its score fits every label."""
        if len(self.classes_) == 2:
            scores = margin_scores(self._margins(frame) - self._boundary).T
        else:
            scores = -self._support(frame) if self.scale in RISK_UNITS else margin_scores(self._support(frame).T).T
        return np.where(np.isnan(self._values(frame)).any(axis=1, keepdims=True), -np.inf, scores)

    def _rank_counts(self, frame: pd.DataFrame) -> Array:
        subgroups = self.within_.categories(frame) if self.within_ else None
        new = self._strangeness(frame)
        return label_counts(self._scores, self._codes, new, self.per_class, subgroups, self._rank_weights)

    def predict_proba(self, X: Any) -> Array:
        """The model's own risks. A case without its score gets the classes' shares."""
        frame = self.matched(X)
        risks = self._link(self._support(frame).T) if self._link else self._risks(frame)
        return np.where(np.isnan(risks).any(axis=1, keepdims=True), self._shares, risks)


class ScoreRegressor(RegressorMixin, WeightedRanks, inputs.TableEstimator):
    """The given estimate, plus and minus the conformal quantile of its misses."""

    within_: MondrianCategories | None = None

    def __init__(self, *, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None, subgroups: Any = None, sample_weight: Any = None) -> Self:
        frame = self._training_frame(X)
        values, units = inputs.numeric_target(y, len(frame)), inputs.group_codes(groups, len(frame))
        ranked = interval_calibration_rows(np.ones(len(frame), dtype=bool), units, self.random_state)
        weights = sampling_weights(sample_weight, len(frame))
        self.reference_, self.notes_, self._usual = (
            _reference(frame, weights, units),
            [UNSEEN_ROWS],
            float(median(values, weights)),
        )
        self._scores = np.abs(values - self.predict(frame))[ranked]
        self.n_ranked_, self.guarantee_ = len(self._scores), guarantee_with(units)
        self.n_groups_, self.group_size_ = calibration_groups(units, ranked), group_size(units)
        self.within_ = MondrianCategories.of(subgroups, ranked)
        self._rank_weights = self._weigh(weights, ranked)
        return self

    @property
    def _n_scores(self) -> int:
        return len(self._scores)

    def _fitted_schema(self) -> Schema:
        return self.reference_.schema

    def _estimates(self, frame: pd.DataFrame) -> Array:
        return self.reference_.schema.read(frame).numbers[:, 0]

    def predict(self, X: Any) -> Array:
        """A case without its estimate gets the median outcome, and an interval with no end."""
        return np.nan_to_num(self._estimates(self.matched(X)), nan=self._usual)

    def predict_interval(self, X: Any, confidence_level: float = 0.95) -> Array:
        ends = self.predict_intervals(X, [confidence_level])[0]
        warn_of_weak_intervals(self.n_ranked_, self.n_groups_, confidence_level, self.within_)
        return ends

    def predict_intervals(self, X: Any, levels: Sequence[float]) -> Array:
        frame = self.matched(X)
        for level in levels:
            check_level(level)
        known, new = self.within_.categories(frame) if self.within_ else (0, np.zeros(len(frame), dtype=int))
        reach = Calibrator(self._scores, known, self._rank_weights).quantiles(levels, new) * (1 + TOLERANCE)
        reach[:, np.isnan(self._estimates(frame))] = np.inf
        return self.predict(frame)[:, None] + reach[..., None] * [-1, 1]


def unscored(model: Any, frame: pd.DataFrame) -> Array:
    """A mask of the matched rows that lack a usable score, if ``model`` rests on given ones."""
    if isinstance(model, ScoreClassifier):
        return np.isnan(model._values(frame).sum(axis=1))
    if isinstance(model, ScoreRegressor):
        return np.isnan(model._estimates(frame))
    return unscored(model.estimator, frame) if isinstance(model, Recalibrated) else np.zeros(len(frame), dtype=bool)
