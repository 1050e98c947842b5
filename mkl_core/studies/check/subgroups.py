"""Misses and referrals on later rows, in each subgroup."""

from typing import Any

import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.within import subgroup_column
from mkl_core.data.subgroups import Subgroups, read_column
from mkl_core.studies.calibration.subgroups import SubgroupErrors, subgroup_errors
from mkl_core.studies.check.truth import Truth
from mkl_core.studies.deployment.levels import has_class_levels, model_levels
from mkl_core.studies.deployment.prediction import Answers
from mkl_core.studies.deployment.remembered import origin_of


def promises_each(model: Any, by: str | None) -> bool:
    return by in subgroup_column(model)


def later_subgroups(
    answers: Answers, column: pd.Series, truth: Truth, missed: Array, cost: Array, asked: float | None, budget: float
) -> SubgroupErrors:
    """A model with subgroups of its own keeps their bands. One with a level for each class is held to the lowest."""
    model = answers.model
    if promises_each(model, str(column.name)):
        subgroups, codes, n_ranked = model.within_.subgroups, model.within_.codes_of(answers.X), model.within_.sizes
    else:
        values, form = read_column(column)
        subgroups, n_ranked = Subgroups.of(values.iloc[truth.rows], form), model.n_ranked_
        codes = subgroups.codes(values)
    level = asked or origin_of(model).confidence_level
    if has_class_levels(model, asked):
        level = min(model_levels(model).values())
    classes = [str(label) for label in getattr(model, "classes_", ())]
    labels = truth.values if classes else None
    return subgroup_errors(
        subgroups, codes[truth.rows], missed, cost, level, n_ranked, truth=labels, classes=classes, budget=budget
    )
