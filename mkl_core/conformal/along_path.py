"""The conformal predictors around sparse MKL, at many values of ε for the price of one path in each fold.

They part the rows as `CrossConformalClassifier` and `ConformalMKLRegressor` do, and so give the same answers.
"""

from collections.abc import Sequence
from functools import reduce
from typing import Any, Self

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.base import ConformalClassifier
from mkl_core.conformal.calibration_set import one_of_each_group
from mkl_core.conformal.calibrator import Calibrator, label_counts
from mkl_core.conformal.cross import by_fold, fold_by_fold
from mkl_core.conformal.guarantee import calibration_groups, guarantee_with
from mkl_core.conformal.pvalues import margin_scores
from mkl_core.conformal.reference import Reference
from mkl_core.conformal.regression import held_out_part
from mkl_core.conformal.weighting import WeightedRanks, learning_weights, sampling_weights
from mkl_core.data.schema import Schema
from mkl_core.models import inputs
from mkl_core.models.sparse import SparseMKLClassifier, SparseMKLRegressor, class_probabilities
from mkl_core.models.sparse_base import SparseEstimator
from mkl_core.models.sparse_path import PathFitter
from mkl_core.models.splits import fold_numbers
from mkl_core.progress import track


class _Fits:
    """One estimator at every ε."""

    def __init__(
        self,
        estimator: SparseEstimator,
        frame: pd.DataFrame,
        y: Array,
        epsilons: Sequence[float],
        weights: Array | None,
    ) -> None:
        task = estimator.task(frame, y, weights)
        self.path = PathFitter(task).path(np.array(epsilons, dtype=float), describe=False)
        self.schema, self.loss = task.schema, task.loss

    def outputs(self, frame: pd.DataFrame) -> Array:
        """Of shape (points, outputs, rows)."""
        return self.path.decisions(self.schema.read(frame))


class SetsAlongPath(ConformalClassifier):
    """Cross-conformal sets. `predict_p` has the shape (rows, classes, points)."""

    smooth = False

    def __init__(
        self,
        estimator: SparseMKLClassifier,
        epsilons: Sequence[float],
        cv: int,
        per_class: bool = True,
        find_groups: bool = False,
        random_state: int | None = 0,
    ) -> None:
        self.estimator = estimator
        self.epsilons = epsilons
        self.cv = cv
        self.per_class = per_class
        self.find_groups = find_groups
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        frame, codes, units = self._labelled(X, y, groups)
        folds = fold_numbers(len(frame), self.cv, self._seed, codes, units)
        in_calibration = one_of_each_group(np.ones(len(frame), dtype=bool), codes, units, self.per_class, self._seed)
        weights = sampling_weights(sample_weight, len(frame))
        schema, self._folds = self.estimator.resolve(frame)[1], []
        self.reference_ = Reference.of(schema, schema.read(frame))
        for fold in track(np.unique(folds)):
            training, ranked = folds != fold, (folds == fold) & in_calibration
            seen, labels = np.unique(codes[training]), codes[ranked]
            own = learning_weights(weights, training)
            fits = (
                _Fits(self.estimator, frame[training], codes[training], self.epsilons, own) if len(seen) > 1 else None
            )
            scores = self._scores(fits, seen, frame[ranked])[:, labels, np.arange(len(labels))]
            self._folds.append((fits, seen, scores, labels))
        self.n_ranked_, self.guarantee_ = self._calibration_sizes(codes[in_calibration]), guarantee_with(units, "cross")
        self.n_groups_ = calibration_groups(units)
        self._rank_weights = self._weigh(
            weights, fold_by_fold(folds, in_calibration), codes if self.per_class else None
        )
        return self

    def _scores(self, fits: _Fits | None, seen: Array, frame: pd.DataFrame) -> Array:
        """Of shape (points, classes, rows). A label that was never seen is strangest of all."""
        scores = np.full((len(self.epsilons), len(self.classes_), len(frame)), np.inf)
        if fits is None:
            scores[:, seen] = 0
        elif fits.loss.gives_probabilities:
            scores[:, seen] = [1 - class_probabilities(fits.loss, outputs).T for outputs in fits.outputs(frame)]
        else:
            scores[:, seen] = margin_scores(fits.outputs(frame))
        return scores

    def _rank_counts(self, frame: pd.DataFrame) -> Array:
        def counts(fits: _Fits | None, seen: Array, known: Array, labels: Array, weights: Array | None) -> Array:
            points = zip(known, self._scores(fits, seen, frame), strict=True)
            return np.stack(
                [label_counts(own, labels, new.T, self.per_class, None, weights) for own, new in points], axis=2
            )

        weighed = zip(self._folds, by_fold(self._rank_weights, [fold[-1] for fold in self._folds]), strict=True)
        return reduce(np.add, (counts(*fold, weights) for fold, weights in weighed))


class IntervalsAlongPath(WeightedRanks, inputs.TableEstimator):
    """Split conformal intervals. `predict` has the shape (points, rows), and each point has one of ``calibrators_``."""

    def __init__(self, estimator: SparseMKLRegressor, epsilons: Sequence[float], random_state: int | None = 0) -> None:
        self.estimator = estimator
        self.epsilons = epsilons
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        frame = self._training_frame(X)
        values, units = inputs.numeric_target(y, len(frame)), inputs.group_codes(groups, len(frame))
        held_out, in_calibration = held_out_part(len(frame), units, inputs.seed_of(self.random_state))
        weights = sampling_weights(sample_weight, len(frame))
        own = learning_weights(weights, ~held_out)
        self._fits = _Fits(self.estimator, frame[~held_out], values[~held_out], self.epsilons, own)
        self._unit = self.estimator._encode_target(values[~held_out], int((~held_out).sum()), own)[2]
        misses = np.abs(values[in_calibration] - self.predict(frame[in_calibration]))
        self.n_ranked_, self.guarantee_ = int(in_calibration.sum()), guarantee_with(units)
        self.n_groups_, self.notes_ = calibration_groups(units, in_calibration), list[str]()
        weights = self._weigh(weights, in_calibration)
        self.calibrators_ = [Calibrator(own, weights=weights) for own in misses]
        return self

    def _fitted_schema(self) -> Schema:
        return self._fits.schema

    def predict(self, X: pd.DataFrame) -> Array:
        return self._fits.outputs(X)[:, 0] * self._unit["target_scale_"] + self._unit["target_mean_"]
