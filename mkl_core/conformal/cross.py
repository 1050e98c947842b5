"""Cross-conformal prediction around any classifier (Vovk, 2015)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import BaseCrossValidator
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if

from mkl_core.arrays import Array
from mkl_core.checks import check_number
from mkl_core.conformal.base import ConformalClassifier
from mkl_core.conformal.calibration_set import one_of_each_group
from mkl_core.conformal.calibrator import label_counts
from mkl_core.conformal.guarantee import calibration_groups, guarantee_with
from mkl_core.conformal.pvalues import margin_scores
from mkl_core.conformal.reference import Reference
from mkl_core.conformal.weighting import learning_weights, sampling_weights
from mkl_core.data.column_types import column_kinds
from mkl_core.data.schema import Schema
from mkl_core.ensemble.risk import PlattScaling, link_weights
from mkl_core.errors import InputError
from mkl_core.kernels.encoding import Encoder
from mkl_core.models import inputs
from mkl_core.models.grouping import without_search
from mkl_core.models.margin import MarginMKLClassifier
from mkl_core.models.sparse import SparseMKLClassifier
from mkl_core.models.splits import fold_numbers, folds_of_splitter
from mkl_core.parallel import run_each
from mkl_core.resources import one_thread

_LEAST_RISK = 1e-3  # a forest gives risks of 0, whose logarithms would flatten a link


@dataclass(frozen=True)
class FoldModel:
    """A classifier fitted without one fold. ``estimator`` is None if the other folds held a single class."""

    estimator: Any
    encoder: Encoder | None
    seen: Array
    n_classes: int

    def scores(self, frame: pd.DataFrame) -> Array:
        """Each label's strangeness, of shape (classes, rows). A label that was never seen is strangest of all."""
        scores = np.full((self.n_classes, len(frame)), np.inf)
        X = self.encoder(self.encoder.schema.read(frame)) if self.encoder else frame
        if self.estimator is None:
            scores[self.seen] = 0
        elif hasattr(self.estimator, "predict_proba"):
            scores[self.seen] = 1 - self.estimator.predict_proba(X).T
        else:
            scores[self.seen] = margin_scores(np.atleast_2d(self.estimator.decision_function(X).T))
        return scores

    def risks(self, frame: pd.DataFrame) -> Array:
        """For a classifier with probabilities."""
        return np.maximum(1 - self.scores(frame), 0)

    def margins(self, frame: pd.DataFrame) -> Array:
        """For a classifier with no probabilities, the scores turned round. A label never seen trails all the others."""
        margins = -self.scores(frame)
        return np.maximum(margins, margins[self.seen].min(axis=0) - 1)


@dataclass(frozen=True)
class Fold:
    model: FoldModel
    scores: Array
    codes: Array


def _has_probabilities(model: "CrossConformalClassifier") -> bool:
    return model.estimator is None or hasattr(model.estimator, "predict_proba")


def _gives_risks(model: "CrossConformalClassifier") -> bool:
    """Only an older model file may have neither probabilities nor a link."""
    return _has_probabilities(model) or vars(model).get("_platt", True) is not None


class CrossConformalClassifier(ConformalClassifier):
    """Refit a classifier without each fold, rank the new row among that fold's rows, and pool the counts.

    The proven bound on the error is about 2a. In practice it is about a.

    Parameters
    ----------
    estimator : scikit-learn classifier, default=None
        It needs ``predict_proba`` or ``decision_function``. By default, logistic regression. Kernelscope's estimators
        and pipelines get the table as it is. For others, gaps are filled, categories coded and columns scaled inside
        each fold.
    cv : int or scikit-learn splitter, default=5
        The number of folds, or a splitter that tests each row once and keeps groups whole, such as `StratifiedKFold`.
    per_class : bool, default=True
        Rank only among rows with the candidate label, so that the promise holds within each class.
    smooth : bool, default=False
        Break ties at random, from ``random_state``.
    standardize : bool, default=True
        Scale each column to unit variance, inside each fold, unless the estimator gets the table as it is.
    find_groups : bool, default=True
        Keep rows that repeat beyond chance together, as groups of copies. ``notes_`` says if there were any.
    random_state : int, RandomState or None, default=0
        Seeds the folds and the ties.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The labels, sorted.
    n_ranked_ : ndarray of shape (classes,)
        The rows that each candidate label is ranked among, one from each group. Error level a needs 1/a − 1 or more.
        With weights, it is their effective number.
    n_groups_ : int or None
        The groups in the calibration set, if rows share any.
    group_size_ : float or None
        The mean number of training rows in a group, if rows share any.
    n_copies_ : int
        The training rows that were found to copy another, and were grouped with it.
    guarantee_ : {"cross", "groups", "weighted"}
        At confidence level 1 − a, the chance of an error is at most about 2a. Nothing is proven with groups, or
        with weights that differ among rows ranked together.
    notes_ : list of str
        How the rows were used, where that is not the plain way.
    reference_ : Reference
        Up to 2,500 training rows, by which a new row is found to be unlike them all.
    columns_ : list of str
        The training columns, in order. An array's are x0, x1 and so on.
    used_columns_ : list of str
        Those that predictions depend on. A DataFrame of new rows needs no others.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names. It is set only if X was a DataFrame with text among its column names.
    origin_ : Origin or None
        How the training file was read, if the model came from a study or from ``kernelscope fit``.

    Examples
    --------
    Two synthetic classes, which differ in the first of three columns:

    >>> import numpy as np
    >>> import mkl_core as mkl
    >>> X, y = np.random.default_rng(0).normal(size=(60, 3)), np.repeat(["ill", "well"], 30)
    >>> X[:30, 0] += 5
    >>> model = mkl.CrossConformalClassifier(cv=3).fit(X, y)
    >>> model.predict_set([[5, 0, 0], [0, 0, 0]], confidence_level=0.9)
    array([[ True, False],
           [False,  True]])
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        cv: int | BaseCrossValidator = 5,
        per_class: bool = True,
        smooth: bool = False,
        standardize: bool = True,
        find_groups: bool = True,
        random_state: int | None = 0,
    ) -> None:
        self.estimator = estimator
        self.cv = cv
        self.per_class = per_class
        self.smooth = smooth
        self.standardize = standardize
        self.find_groups = find_groups
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Fit to labelled rows.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)
            It may have gaps, and a DataFrame may have categories.
        y : array of shape (rows,)
            The labels, of at least two classes.
        groups : array of shape (rows,), optional
            Rows that belong together, such as one patient's. Each group stays within one fold.
        sample_weight : array of shape (rows,), optional
            How many cases each row stands for. The promise and the risks are then for that population.

        Returns
        -------
        self
            The fitted estimator.
        """
        estimator = LogisticRegression(max_iter=2_000) if self.estimator is None else self.estimator
        if not (hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")):
            raise InputError(f"{type(estimator).__name__} has no predict_proba or decision_function to rank rows by.")
        frame, codes, units = self._labelled(X, y, groups)
        folds, weights = self._fold_numbers(frame, codes, units), sampling_weights(sample_weight, len(frame))
        reads_tables = isinstance(estimator, inputs.TableEstimator | Pipeline)
        schema = Schema(dict(column_kinds(frame)), {})
        if isinstance(estimator, SparseMKLClassifier | MarginMKLClassifier):
            schema = estimator.resolve(frame)[1]
        self.reference_ = Reference.of(schema, schema.read(frame), weights, units)
        shared = (estimator, None if reads_tables else schema, self.standardize, frame, self.classes_, codes, units)
        in_calibration = one_of_each_group(np.ones(len(frame), dtype=bool), codes, units, self.per_class, self._seed)
        tasks = [(*shared, folds == fold, in_calibration, weights) for fold in np.unique(folds)]
        self._folds = run_each(_fit_fold, tasks, "Fitting the folds")
        self.n_ranked_, self.guarantee_ = self._calibration_sizes(codes[in_calibration]), guarantee_with(units, "cross")
        self.n_groups_ = calibration_groups(units)
        self._rank_weights = self._weigh(
            weights, fold_by_fold(folds, in_calibration), codes if self.per_class else None
        )
        as_they_are = _has_probabilities(self) and weights is None
        self._platt = None if as_they_are else self._fit_platt(frame, codes, folds, weights)
        self.notes_ += getattr(self._folds[0].model.estimator, "notes_", [])
        return self

    def _fold_numbers(self, frame: pd.DataFrame, codes: Array, groups: Array | None) -> Array:
        if hasattr(self.cv, "get_n_splits"):
            return folds_of_splitter(self.cv, frame, codes, groups)
        check_number("cv", self.cv, 2, whole=True)
        return fold_numbers(len(frame), self.cv, self._seed, codes, groups)

    @one_thread()
    def _fit_platt(self, frame: pd.DataFrame, codes: Array, folds: Array, weights: Array | None) -> PlattScaling:
        margins = np.empty((len(self.classes_), len(frame)))
        for number, fold in zip(np.unique(folds), self._folds, strict=True):
            margins[:, folds == number] = self._link_inputs(fold.model, frame[folds == number])
        return PlattScaling.fit(margins, codes, len(self.classes_), link_weights(weights, codes))

    def _link_inputs(self, model: FoldModel, frame: pd.DataFrame) -> Array:
        return np.log(model.risks(frame) + _LEAST_RISK) if _has_probabilities(self) else model.margins(frame)

    @property
    def _n_scores(self) -> int:
        return sum(len(fold.codes) for fold in self._folds)

    def _weighted_columns(self) -> list[str]:
        if not isinstance(self.estimator, SparseMKLClassifier | MarginMKLClassifier):
            return self._columns
        fitted = (fold.model.estimator for fold in self._folds if fold.model.estimator is not None)
        return [name for estimator in fitted for name in estimator.used_columns_]

    @available_if(_gives_risks)
    @one_thread()
    def predict_proba(self, X: Any) -> Array:
        """The risk of each class: the mean of the folds' probabilities.

        An estimator that has none gets them from a logistic link on its held-out margins. With weights, such a link
        carries any estimator's to the population. It is an estimate, with no guarantee, and is not a p-value.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)
            New rows. A DataFrame's columns are matched by name.

        Returns
        -------
        ndarray of shape (rows, classes)
            In the order of ``classes_``. Each row adds up to 1.
        """
        frame = self._for_folds(self.matched(X))
        if self._platt:
            return np.mean([self._platt(self._link_inputs(fold.model, frame)) for fold in self._folds], axis=0)
        return np.mean([fold.model.risks(frame) for fold in self._folds], axis=0).T

    def _for_folds(self, frame: pd.DataFrame) -> pd.DataFrame:
        return frame[self._columns] if isinstance(self.estimator, Pipeline) else frame

    def _rank_counts(self, frame: pd.DataFrame) -> Array:
        frame = self._for_folds(frame)
        weighed = zip(self._folds, by_fold(self._rank_weights, [fold.codes for fold in self._folds]), strict=True)
        counts = (label_counts(f.scores, f.codes, f.model.scores(frame).T, self.per_class, None, w) for f, w in weighed)
        return reduce(np.add, counts)


def fold_by_fold(folds: Array, in_calibration: Array) -> Array:
    """The calibration rows, in that order. Their counts are pooled, so their weights are scaled together."""
    return np.flatnonzero(in_calibration)[np.argsort(folds[in_calibration], kind="stable")]


def by_fold(weights: Array | None, codes: list[Array]) -> Sequence[Array | None]:
    """The weights of the rows of `fold_by_fold`, parted as each fold's ``codes`` are."""
    return [None] * len(codes) if weights is None else np.split(weights, np.cumsum(list(map(len, codes)))[:-1])


@one_thread()
def _fit_fold(
    template: Any,
    schema: Schema | None,
    standardize: bool,
    frame: pd.DataFrame,
    classes: Array,
    codes: Array,
    groups: Array | None,
    held_out: Array,
    in_calibration: Array,
    weights: Array | None,
) -> Fold:
    X, seen, encoder = frame[~held_out], np.unique(codes[~held_out]), None
    if schema:
        rows = schema.read(X)
        encoder = Encoder.fit(schema, rows, standardize)
        X = encoder(rows)
    ours = isinstance(template, inputs.TableEstimator)
    options: dict[str, Any] = {"groups": groups[~held_out]} if ours and groups is not None else {}
    if isinstance(template, SparseMKLClassifier):
        options["sample_weight"] = learning_weights(weights, ~held_out)
    # scikit-learn's classifiers refuse intervals as labels, and codes sort the same way.
    y = codes if isinstance(classes[0], pd.Interval) else classes[codes]
    estimator = without_search(clone(template)).fit(X, y[~held_out], **options) if len(seen) > 1 else None
    model, labels = FoldModel(estimator, encoder, seen, len(classes)), codes[held_out & in_calibration]
    return Fold(model, model.scores(frame[held_out & in_calibration])[labels, np.arange(len(labels))], labels)
