"""What recalibrated classifiers and regressors share."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.guarantee import calibration_groups, guarantee_with
from mkl_core.conformal.mondrian import MondrianCategories, mondrian_of
from mkl_core.conformal.reference import Reference
from mkl_core.conformal.weighting import WeightedRanks
from mkl_core.data.schema import Schema
from mkl_core.data.subgroups import UNSEEN, Subgroups
from mkl_core.models import inputs
from mkl_core.models.splits import random_part
from mkl_core.phrases import counted, quote

_OFFSET_FROM_ROWS = 100
_OFFSET_SHARE = 0.2
_MOST_OFFSET_ROWS = 200


class Recalibrated(WeightedRanks, inputs.TableEstimator):
    """Split conformal prediction around ``estimator``, which is already fitted and is never changed."""

    estimator: Any
    reference_: Reference
    within_: MondrianCategories | None = None
    group_size_: float | None = None

    def _adopt(
        self,
        frame: pd.DataFrame,
        in_calibration: Array,
        units: Array | None,
        weights: Array | None,
        classes: Array | None = None,
    ) -> None:
        """Take the estimator's columns, origin and subgroups, and the new rows as the yardstick."""
        old, schema = self.estimator, inputs.schema_of(self.estimator)
        self._columns, self.n_features_in_, self.origin_ = list(old.columns_), old.n_features_in_, old.origin_
        if hasattr(old, "feature_names_in_"):
            self.feature_names_in_ = old.feature_names_in_
        self.reference_ = Reference.of(schema, schema.read(frame), weights, units)
        if hasattr(old, "reference_"):  # a category that the estimator knows is not new, though these rows lack it
            known = old.reference_.categories
            both = {name: sorted({*seen, *known.get(name, ())}) for name, seen in self.reference_.categories.items()}
            self.reference_ = replace(self.reference_, categories=both, limits=old.reference_.limits)
        self.guarantee_, self.n_groups_ = guarantee_with(units), calibration_groups(units, in_calibration)
        self.group_size_ = len(frame) / n_groups if (n_groups := calibration_groups(units)) else None
        self.notes_ = [f"Recalibrated on {counted(len(frame), 'row')}. The promise is for rows like those."]
        if mondrian := mondrian_of(old):
            subgroups, unseen = mondrian.subgroups, (mondrian.codes_of(frame) == UNSEEN).any()
            column = subgroups.column_in(frame)
            if unseen:
                subgroups = replace(Subgroups.of(column, subgroups.date_form), sources=subgroups.sources)
                self.notes_.append(f"{quote(subgroups.column)} has new values, so its subgroups were drawn afresh.")
            self.within_ = MondrianCategories.of((column, subgroups), in_calibration, classes)
            if self.within_ and classes is not None:
                absent = len(old.classes_) - self.within_.sizes.shape[1]
                self.within_ = replace(self.within_, sizes=np.pad(self.within_.sizes, [(0, 0), (0, absent)]))

    def _fitted_schema(self) -> Schema:
        return self.reference_.schema

    def _weighted_columns(self) -> list[str]:
        return self.estimator.used_columns_


def offset_rows(count: int, units: Array | None) -> Array:
    """A mask of the rows, if there are enough, that are set apart to learn the site's offset."""
    if (unrelated := count if units is None else len(np.unique(units))) < _OFFSET_FROM_ROWS:
        return np.zeros(count, dtype=bool)
    return random_part(count, min(_OFFSET_SHARE, _MOST_OFFSET_ROWS / unrelated), 0, groups=units)


def one_of_each(count: int, units: Array | None, classes: Array | None = None) -> Array:
    """A mask of one row at random from each group, or from each of its ``classes``, so that a group counts as one."""
    if units is None:
        return np.ones(count, dtype=bool)
    cells = pd.DataFrame({"unit": units, "class": 0 if classes is None else classes})
    return ~cells.sample(frac=1, random_state=0).duplicated().sort_index().to_numpy()
