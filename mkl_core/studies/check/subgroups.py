"""Misses and referrals on later rows, in each subgroup."""

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.mondrian import mondrian_of, subgroup_column
from mkl_core.conformal.protocols import Predictor, gives_sets
from mkl_core.data.subgroups import Subgroups, read_column
from mkl_core.studies.calibration.subgroups import SubgroupErrors, subgroup_errors
from mkl_core.studies.check.truth import Truth
from mkl_core.studies.deployment.levels import model_levels
from mkl_core.studies.deployment.prediction import Answers
from mkl_core.studies.deployment.remembered import origin_of


def promises_each(model: Predictor, by: str | None) -> bool:
    return by in subgroup_column(model)


def later_subgroups(
    answers: Answers,
    column: pd.Series,
    truth: Truth,
    missed: Array,
    sizes: Array | None,
    cost: Array,
    units: Array,
    asked: float | None,
    budget: float,
) -> SubgroupErrors:
    """A model with subgroups of its own keeps their bands. Each class has its own level. ``sizes`` are the sets'."""
    model = answers.calibrated
    if promises_each(model, str(column.name)) and (mondrian := mondrian_of(model)):
        subgroups, codes, n_calibration = mondrian.subgroups, mondrian.codes_of(answers.X), mondrian.sizes
    else:
        values, form = read_column(column)
        subgroups, n_calibration = Subgroups.of(values.iloc[truth.rows], form), model.n_ranked_
        codes = subgroups.codes(values)
    level = model_levels(model, asked) if gives_sets(model) else asked or origin_of(model).confidence_level
    n_calibration = np.minimum(n_calibration, model.n_groups_ or n_calibration)
    classes = [str(label) for label in getattr(model, "classes_", ())]
    labels = truth.values if classes else None
    wrong = None if sizes is None else missed & (sizes > 0)
    return subgroup_errors(
        subgroups,
        codes[truth.rows],
        missed,
        cost,
        level,
        n_calibration,
        truth=labels,
        classes=classes,
        wrong=wrong,
        units=units,
        budget=budget,
    )
