"""A fire drill: one batch of held-out cases is checked as it is, and again with an everyday fault."""

from copy import copy
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.resources import one_thread
from mkl_core.studies.audience.reliance import reliance_study
from mkl_core.studies.calibration.held_out import for_every_class
from mkl_core.studies.calibration.intervals import intervals_at, outside
from mkl_core.studies.check.study import ModelCheck, check_model
from mkl_core.studies.dependencies import study
from mkl_core.studies.deployment.cases import FittedSplit, first_split_study
from mkl_core.studies.deployment.levels import levels_to_save, model_sets
from mkl_core.studies.deployment.remembered import origin_of
from mkl_core.studies.settings import Settings

SLIP = 10
_BATCH = 40
_CONTINUOUS_FROM = 10


@dataclass(frozen=True)
class Batch:
    values: Array
    missed: Array
    check: ModelCheck


@dataclass(frozen=True)
class Rehearsal:
    """``usual`` is the range of the middle 95% of the training values. Without one, the column went blank instead."""

    column: str
    usual: tuple[float, float] | None
    sound: Batch
    faulty: Batch


def promised_model(frame: pd.DataFrame, settings: Settings) -> FittedSplit:
    """The first split's model, answering at the promise in use."""
    fitted = first_split_study(frame, settings)
    model, levels = copy(fitted.model), levels_to_save(fitted.dataset, settings)
    model.origin_ = replace(origin_of(model), confidence_level=settings.confidence_level, class_levels=levels)
    return replace(fitted, model=model)


@study(reliance_study, "confidence_level", "class_levels")
@one_thread()
def rehearsal_study(frame: pd.DataFrame, settings: Settings) -> Rehearsal | None:
    """The number that sways the model most arrives `SLIP` times too small. Failing such, a column arrives blank.

    The fault is chosen before its effect is known.
    """
    fitted, swaying = promised_model(frame, settings), reliance_study(frame, settings).index
    kinds, cases = fitted.model.reference_.schema.kinds, fitted.X_test.iloc[:_BATCH]
    known = fitted.dataset.X.iloc[fitted.split.train]
    if not (plain := [name for name in swaying if kinds[name] in ("number", "category")]):
        return None
    numbers = [name for name in plain if kinds[name] == "number" and name not in fitted.dataset.dates]
    measured = [name for name in numbers if known[name].nunique() >= _CONTINUOUS_FROM]
    column = min(measured, key=lambda name: known[name].min() <= 0, default=None)  # a zero is the same in any unit
    usual = None if column is None else tuple(known[column].quantile([0.025, 0.975]))
    faulty = cases.copy()
    faulty[column or plain[0]] = np.nan if column is None else cases[column] / SLIP
    return Rehearsal(column or plain[0], usual, *(_checked(fitted, rows, column) for rows in (cases, faulty)))


def _checked(fitted: FittedSplit, cases: pd.DataFrame, column: str | None) -> Batch:
    model, dataset = fitted.model, fitted.dataset
    truth = dataset.y[fitted.split.test[: len(cases)]]
    if dataset.classes:
        sets = for_every_class(model_sets(model, model.predict_p(cases)), model.classes_, dataset.classes)
        missed = sets[np.arange(len(cases)), pd.Index(dataset.classes).get_indexer(truth)] == 0
    else:
        missed = outside(truth, intervals_at(model, cases, [model.origin_.confidence_level])[0])
    values = np.zeros(len(cases)) if column is None else cases[column].to_numpy(dtype=float, na_value=np.nan)
    return Batch(values, missed, check_model(model, cases))
