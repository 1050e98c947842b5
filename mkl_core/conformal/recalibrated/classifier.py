"""A classifier's sets and risks, recalibrated."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, log_expit, logit
from sklearn.utils.metaestimators import available_if

from mkl_core.arrays import Array
from mkl_core.conformal.base import ConformalClassifier
from mkl_core.conformal.calibrator import label_counts
from mkl_core.conformal.given_scores import unscored
from mkl_core.conformal.pvalues import margin_scores, p_values, rank_counts
from mkl_core.conformal.recalibrated.base import Recalibrated, offset_rows, one_of_each
from mkl_core.conformal.venn_abers import venn_abers, widened_to_hold
from mkl_core.conformal.weighting import sampling_weights
from mkl_core.ensemble.risk import PlattScaling, link_weights
from mkl_core.errors import InputError
from mkl_core.models.inputs import group_codes
from mkl_core.resources import one_thread
from mkl_core.stats.weights import at_effective_size, of_rows

_LEAST_RISK = 1e-15


class RecalibratedClassifier(Recalibrated, ConformalClassifier):
    """Made by `recalibrate`. A label's support is the log-odds that ``estimator`` gave it, or else its lead."""

    smooth = False
    _link: PlattScaling | None = None
    _sample_weight: Array | None = None

    def __init__(self, estimator: Any = None, *, per_class: bool = False) -> None:
        self.estimator = estimator
        self.per_class = per_class

    @one_thread()
    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Rank rows that ``estimator`` never saw. Some of its classes may be absent from ``y``."""
        frame, self.classes_, self._seed = self.estimator.matched(X), self.estimator.classes_, 0
        self._codes = pd.Index(self.classes_).get_indexer(y)
        if len(self._codes) != len(frame) or (self._codes < 0).any():
            raise InputError("Give each row one of the model's own labels.")
        self._support = self._support_of(frame, from_risks := hasattr(self.estimator, "predict_proba"))
        units, classes = group_codes(groups, len(frame)), self._codes if self.per_class else None
        self._sample_weight = weights = sampling_weights(sample_weight, len(frame))
        outputs, worth = log_expit(self._support).T, link_weights(weights, self._codes)
        self._link = PlattScaling.fit(outputs, self._codes, len(self.classes_), worth) if from_risks else None
        # Where each class is ranked apart, an offset would change no rank.
        aside, counted = (
            offset_rows(len(frame), units) & (from_risks and not self.per_class),
            one_of_each(len(frame), units, classes),
        )
        self.in_calibration_ = counted & ~aside
        apart, codes = self._support[counted & aside], self._codes[counted & aside]
        worth = of_rows(weights, counted & aside)
        self._offsets = np.array([_offset(own, codes == code, worth) for code, own in enumerate(apart.T)])
        self.n_ranked_ = self._calibration_sizes(self._codes[self.in_calibration_])
        self._adopt(frame, self.in_calibration_, units, weights, classes)
        self._rank_weights = self._weigh(weights, self.in_calibration_, classes)
        if self._offsets.any():
            self.notes_.append(f"The boundary between classes was moved, as learned from {len(apart):,} of the rows.")
        return self

    def _support_of(self, frame: pd.DataFrame, from_risks: bool) -> Array:
        """Of shape (rows, classes). The refitted risks have seen the calibration labels, so they are never used."""
        old = self.estimator
        if from_risks:
            return logit(np.clip(old.predict_proba(frame), _LEAST_RISK, 1 - _LEAST_RISK))
        outputs = old.predict_p(frame) if hasattr(old, "predict_p") else old.decision_function(frame)
        return -margin_scores(np.atleast_2d(outputs.T)).T

    @property
    def _scores(self) -> Array:
        return -(self._support + self._offsets)[self.in_calibration_, self._codes[self.in_calibration_]]

    @property
    def _n_scores(self) -> int:
        return int(self.in_calibration_.sum())

    def _rank_counts(self, frame: pd.DataFrame) -> Array:
        scores = -(self._support_of(frame, self._link is not None) + self._offsets)
        return self._counts(frame, np.where(unscored(self, frame)[:, None], -np.inf, scores))

    def _counts(self, frame: pd.DataFrame, scores: Array) -> Array:
        subgroups = self.within_.categories(frame) if self.within_ else None
        codes = self._codes[self.in_calibration_]
        return label_counts(self._scores, codes, scores, self.per_class, subgroups, self._rank_weights)

    def left_out_p(self, X: Any) -> Array:
        """The p-values of the calibration rows of the ``X`` that was given to `fit`, each among the others only."""
        scores, codes = -(self._support + self._offsets)[self.in_calibration_], self._codes[self.in_calibration_]
        counts = self._counts(self.matched(X)[self.in_calibration_], scores)
        worth = 1 if self._rank_weights is None else self._rank_weights
        for code in range(len(self.classes_)):
            itself = rank_counts(self._scores[:, None], scores[:, code], np.ones(1, dtype=bool))
            counts[:, code] -= itself * (worth * ((codes == code) | (not self.per_class)))[:, None]
        return p_values(counts)

    @available_if(lambda self: self._link is not None)
    @one_thread()
    def predict_proba(self, X: Any) -> Array:
        """The risks (rows, classes), from a logistic link that was fitted to the new rows."""
        return self._risks(self._support_of(self.matched(X), True))

    @available_if(lambda self: self._link is not None)
    @one_thread()
    def predict_proba_range(self, X: Any) -> Array:
        """Venn–Abers ranges (rows, classes, 2) from the new rows, widened where need be to hold `predict_proba`."""
        support = self._support_of(self.matched(X), True)
        rows = self.in_calibration_ | (not self.group_size_)
        known, codes, weights = self._support[rows], self._codes[rows], of_rows(self._sample_weight, rows)
        each = [venn_abers(known[:, k], codes == k, support[:, k], weights) for k in range(support.shape[1])]
        return widened_to_hold(np.stack(each, axis=1), self._risks(support))

    def _risks(self, support: Array) -> Array:
        assert self._link
        return self._link(log_expit(support).T)


def _offset(log_odds: Array, hits: Array, weights: Array | None) -> float:
    """What makes the risks add up to the cases, if they are two standard errors apart."""
    risks, worth = expit(log_odds), np.ones(len(hits)) if weights is None else at_effective_size(weights, 0 * hits)
    if abs(np.sum(worth * hits) - np.sum(worth * risks)) <= 2 * np.sqrt(np.sum(worth * risks * (1 - risks))) + 0.5:
        return 0.0
    cases, reach = np.clip(np.sum(worth * hits), 0.5, worth.sum() - 0.5), -2 * logit(_LEAST_RISK)
    return float(brentq(lambda offset: np.sum(worth * expit(log_odds + offset)) - cases, -reach, reach))
