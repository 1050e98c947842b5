"""Misses and referrals on later rows, in each subgroup."""

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.mondrian import mondrian_of, subgroup_column
from mkl_core.conformal.protocols import Predictor, gives_sets, is_selective
from mkl_core.conformal.pvalues import clear_answers
from mkl_core.data.subgroups import Subgroups, read_column
from mkl_core.studies.calibration.subgroups import SubgroupErrors, subgroup_errors
from mkl_core.studies.check.truth import Truth
from mkl_core.studies.deployment.levels import model_levels
from mkl_core.studies.deployment.prediction import Answers
from mkl_core.studies.deployment.remembered import origin_of


def promises_each(model: Predictor, by: str | None) -> bool:
    """Without ``by``, for each pattern of sources."""
    return mondrian_of(model) is not None and subgroup_column(model) == ([] if by is None else [by])


def later_patterns(answers: Answers) -> Subgroups | None:
    """The subgroups by the sources that the later rows have, if they differ in that or each has its own promise."""
    if (mondrian := mondrian_of(answers.model)) and mondrian.subgroups.sources:
        return mondrian.subgroups
    return Subgroups.of_patterns(answers.X, answers.calibrated.reference_.schema.sources)


def later_subgroups(
    answers: Answers,
    by: pd.Series | Subgroups,
    truth: Truth,
    missed: Array,
    sets: Array | None,
    cost: Array,
    units: Array,
    asked: float | None,
    budget: float,
) -> SubgroupErrors:
    """A model with subgroups of its own keeps their bands. Each class has its own level."""
    model = answers.calibrated
    if promises_each(model, None if isinstance(by, Subgroups) else str(by.name)) and (mondrian := mondrian_of(model)):
        subgroups, codes, n_calibration = mondrian.subgroups, mondrian.codes_of(answers.X), mondrian.sizes
    elif isinstance(by, Subgroups):
        subgroups, codes, n_calibration = by, by.codes(by.column_in(answers.X)), model.n_ranked_
    else:
        values, form = read_column(by)
        subgroups, n_calibration = Subgroups.of(values.iloc[truth.rows], form), model.n_ranked_
        codes = subgroups.codes(values)
    level = model_levels(model, asked) if gives_sets(model) else asked or origin_of(model).confidence_level
    n_calibration = np.minimum(n_calibration, model.n_groups_ or n_calibration)
    classes = [str(label) for label in getattr(model, "classes_", ())]
    labels = None if sets is None else clear_answers(sets) if is_selective(model) else truth.values
    wrong = None if sets is None else missed & sets.any(axis=1)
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
        weights=truth.weights,
        budget=budget,
        selective=is_selective(model),
    )
