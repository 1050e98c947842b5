"""A promise about the clear answers: selective classification with a bound on each answer's error."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.metaestimators import available_if

from mkl_core.arrays import Array
from mkl_core.conformal.base import ConformalClassifier
from mkl_core.conformal.learn_then_test import THRESHOLDS, error_bounds
from mkl_core.conformal.pvalues import leads
from mkl_core.conformal.recalibrated.base import Recalibrated, one_of_each
from mkl_core.conformal.weighting import sampling_weights
from mkl_core.ensemble.risk import PlattScaling, link_weights
from mkl_core.models.inputs import group_codes
from mkl_core.models.splits import random_part
from mkl_core.phrases import counted
from mkl_core.resources import one_thread
from mkl_core.stats.weights import of_rows

_MOST_UNSEEN = 10_000
_LEAST_RISK = 1e-15


class SelectiveClassifier(Recalibrated, ConformalClassifier):
    """Answers only where a fitted ``estimator``, which ranks each class apart, is shown to be right often enough.

    At confidence level 1 − a, at most a of the answers of each label are wrong, with the chance `ASSURANCE`. It names
    only the label that fits a case best, so a common class cannot keep its promise by taking in a rare one's cases.

    Attributes
    ----------
    error_bounds_ : ndarray of shape (classes, thresholds)
    """

    smooth = per_class = False
    _link: PlattScaling | None = None

    def __init__(self, estimator: Any = None) -> None:
        self.estimator = estimator

    @one_thread()
    def fit(self, X: Any, y: Any, groups: Any = None, unseen: Array | None = None, sample_weight: Any = None) -> Self:
        """``unseen`` masks the rows that ``estimator`` never saw. Without it all are new, and risks are refitted."""
        old = self.estimator
        frame, self.classes_, self._seed = old.matched(X), old.classes_, 0
        codes, units = pd.Index(self.classes_).get_indexer(y), group_codes(groups, len(frame))
        self.in_calibration_ = rows = one_of_each(len(frame), units) & (True if unseen is None else unseen)
        own, expected = leads(old.predict_p(frame[rows])).T, rows.sum() * old.n_ranked_ / old.n_ranked_.sum()
        weights = sampling_weights(sample_weight, len(frame))
        bounds = (error_bounds(own[k], codes[rows] == k, expected[k], of_rows(weights, rows)) for k in range(len(own)))
        self.error_bounds_ = np.array(list(bounds))
        self.n_ranked_, self._link = np.full(len(own), rows.sum()), None
        self._adopt(frame, rows, units, weights)
        self._weigh(weights, rows)
        if unseen is not None:
            held = f"{counted(int(unseen.sum()), 'row')} of {len(frame):,} were set apart"
            self.notes_ = [*old.notes_, f"{held}, to show how far each answer can be trusted."]
        elif hasattr(old, "predict_proba"):
            self._link = PlattScaling.fit(self._log_risks(frame), codes, len(own), link_weights(weights, codes))
        return self

    @property
    def least_errors_(self) -> Array:
        """For each label, the strictest promise under which it is ever given."""
        return self.error_bounds_[:, 0]

    def predict_p(self, X: Any) -> Array:
        """1 for the label that fits best, and for the others the least error at which that label is the answer.

        So, as with p-values, the labels above a make the set: here one label, or all.
        """
        own = leads(self.estimator.predict_p(self.matched(X)))
        best, passed = own.argmax(axis=1), (own.max(axis=1)[:, None] > THRESHOLDS).sum(axis=1)
        bounds = np.pad(self.error_bounds_, [(0, 0), (0, 1)], constant_values=1)[best, len(THRESHOLDS) - passed]
        return np.where(np.arange(own.shape[1]) == best[:, None], 1.0, bounds[:, None])

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Any) -> Array:
        frame = self.matched(X)
        return self._link(self._log_risks(frame)) if self._link else self.estimator.predict_proba(frame)

    @available_if(lambda self: self._link is None and hasattr(self.estimator, "predict_proba_range"))
    def predict_proba_range(self, X: Any) -> Array:
        return self.estimator.predict_proba_range(self.matched(X))

    def predict(self, X: Any) -> Array:
        return super().predict(X) if self._link else self.estimator.predict(self.matched(X))

    def _log_risks(self, frame: pd.DataFrame) -> Array:
        return np.log(np.maximum(self.estimator.predict_proba(frame), _LEAST_RISK)).T


def unseen_rows(codes: Array, groups: Array | None, share: float, seed: int) -> Array:
    """A mask of about ``share`` of the rows or groups. The proof needs them drawn without regard to their class.

    A class that would be left with no row to learn from keeps one.
    """
    unseen = random_part(len(codes), min(share, _MOST_UNSEEN / len(codes)), seed, groups=groups)
    units = np.arange(len(codes)) if groups is None else groups
    for code in np.setdiff1d(codes, codes[~unseen]):
        if (rest := unseen & (units != units[np.argmax(codes == code)])).any():
            unseen = rest
    return unseen
