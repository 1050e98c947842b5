"""What the conformal classifiers share."""

import warnings
import zlib
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import PCG64, Generator
from sklearn.base import ClassifierMixin

from mkl_core.arrays import Array
from mkl_core.conformal.guarantee import group_size, too_few_groups
from mkl_core.conformal.mondrian import mondrian_of
from mkl_core.conformal.pvalues import best_labels, p_values, prediction_sets
from mkl_core.conformal.reference import Reference, unseen_patterns
from mkl_core.conformal.weighting import WeightedRanks
from mkl_core.data.schema import Schema
from mkl_core.models.grouping import groups_and_copies
from mkl_core.models.inputs import TableEstimator, class_codes, seed_of
from mkl_core.phrases import quoted
from mkl_core.resources import one_thread
from mkl_core.stats.coverage import rows_needed


class ConformalClassifier(ClassifierMixin, WeightedRanks, TableEstimator):
    """A classifier that ranks each candidate label among known rows.

    Attributes
    ----------
    classes_ : array of shape (classes,)
    n_ranked_ : array of shape (classes,)
        The rows that each candidate label is ranked among, one from each group. Level a needs at least 1/a − 1.
        With weights, it is their effective number.
    n_groups_ : int or None
        The groups in the calibration set, if rows share any.
    group_size_ : float or None
        The mean number of training rows in a group, if rows share any.
    n_copies_ : int
        The training rows that were found to copy another, and were grouped with it.
    guarantee_ : {"full", "cross", "groups", "weighted", "panel", "none"}
        Error at most a; at most about 2a, and near a in practice; approximate, with groups, with weights that differ
        among rows ranked together, or on a chosen panel; or no promise.
    notes_ : list of str
        How the rows were used, where that is not the plain way.
    """

    per_class: bool
    smooth: bool
    classes_: Array
    n_ranked_: Array
    n_groups_: int | None
    group_size_: float | None = None
    n_copies_: int = 0
    guarantee_: str
    notes_: list[str]
    reference_: Reference
    _predicts_by_risk = True  # an older model file goes by its p-values
    _seed: int

    def _rank_counts(self, frame: pd.DataFrame) -> Array:
        """`rank_counts` for each row and label, of shape (rows, classes, 3)."""
        raise NotImplementedError

    def _fitted_schema(self) -> Schema:
        return self.reference_.schema

    def _labelled(self, X: Any, y: Any, groups: Any) -> tuple[pd.DataFrame, Array, Array | None]:
        """The first step of a fit: the table, and the codes of its classes and groups."""
        frame = self._training_frame(X)
        self.classes_, codes = class_codes(y, len(frame))
        units, self.n_copies_, self.notes_ = groups_and_copies(frame, codes, groups, self.find_groups)
        self._seed, self.group_size_, self._predicts_by_risk = seed_of(self.random_state), group_size(units), True
        return frame, codes, units

    def _calibration_sizes(self, codes: Array) -> Array:
        sizes = np.bincount(codes, minlength=len(self.classes_))
        return sizes if self.per_class else np.full(len(sizes), len(codes))

    @one_thread()
    def predict_p(self, X: Any) -> Array:
        """How well each label would fit each row. A row's p-values do not depend on its batch.

        The exception is with ``smooth``, where each repeat of a row within a batch gets a draw of its own. So give
        identical rows together: one at a time they would all be right, or all be wrong.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)
            New rows. A DataFrame's columns are matched by name.

        Returns
        -------
        ndarray of shape (rows, classes)
            The p-values, in the order of ``classes_``.
        """
        frame = self.matched(X)
        return self._p_values(frame, self._rank_counts(frame))

    def _p_values(self, frame: pd.DataFrame, counts: Array) -> Array:
        p = p_values(counts, self._tie_shares(frame)) if self.smooth else p_values(counts)
        p[unseen_patterns(self, frame)] = 1.0
        return p

    def _tie_shares(self, frame: pd.DataFrame) -> Array:
        """Seeded by a row's content, and by how often that has come before in the batch."""
        rows = self.reference_.schema.read(frame)
        contents = map(repr, zip(rows.numbers.tolist(), rows.words.tolist(), strict=True))
        keys = pd.Series([zlib.crc32(text.encode()) for text in contents])
        repeats = zip(keys, keys.groupby(keys).cumcount(), strict=True)
        shares = [Generator(PCG64([self._seed, key]).advance(repeat)).random() for key, repeat in repeats]
        return np.array(shares)[:, None]

    def predict_set(self, X: Any, confidence_level: float = 0.95) -> Array:
        """The labels that cannot be ruled out.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)
            New rows. A DataFrame's columns are matched by name.
        confidence_level : float, default=0.95
            The share of sets that should hold the true label, between 0 and 1.

        Returns
        -------
        Boolean ndarray of shape (rows, classes)
            True where the p-value is above 1 − ``confidence_level``. A row may have no label, or several.

        Warns
        -----
        UserWarning
            If there are too few rows to rule a label out at this level, or too few groups.
        """
        sets = prediction_sets(self.predict_p(X), confidence_level)
        if (scarce := self.n_ranked_ < (needed := rows_needed(confidence_level))).any():
            unit = "groups" if self.group_size_ else "rows"
            warnings.warn(
                f"A confidence level of {confidence_level} needs at least {needed:,} {unit} to rank against, and this "
                f"model has as few as {self.n_ranked_.min():,}. So {quoted(map(str, self.classes_[scarce]))} can be "
                f"ruled out {'only by chance' if self.smooth else 'for no row'}. Add {unit} or lower the level.",
                stacklevel=2,
            )
        # Without a group size, every row of a group was ranked, so `n_ranked_` overstates what is known.
        if not self.group_size_ and (caution := too_few_groups(self.n_groups_, confidence_level)):
            warnings.warn(caution, stacklevel=2)
        if (mondrian := mondrian_of(self)) and (caution := mondrian.caution(confidence_level)):
            warnings.warn(caution, stacklevel=2)
        return sets

    def predict(self, X: Any) -> Array:
        """The likeliest label: that with the largest `predict_proba` or, for a model with none, the largest p-value.

        It carries no promise, and is seldom a rare class. `predict_set` has the promise.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)
            New rows. A DataFrame's columns are matched by name.

        Returns
        -------
        ndarray of shape (rows,)
            Labels from ``classes_``.
        """
        risks = self.predict_proba(X) if hasattr(self, "predict_proba") else None
        if risks is not None and self._predicts_by_risk:
            return self.classes_[np.argmax(risks, axis=1)]
        codes = best_labels(self.predict_p(X), risks)
        return self.classes_[codes]
