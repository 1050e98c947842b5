"""A fire drill: one batch of held-out cases is checked as it is, and again with an everyday fault."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.protocols import gives_sets
from mkl_core.resources import one_thread
from mkl_core.stats.weights import fair_sample
from mkl_core.studies.audience.reliance import reliance_study
from mkl_core.studies.calibration.held_out import for_every_class
from mkl_core.studies.calibration.intervals import intervals_at, outside
from mkl_core.studies.calibration.trial import trial_of
from mkl_core.studies.check.study import ModelCheck, check_model
from mkl_core.studies.dependencies import study
from mkl_core.studies.deployment.cases import FittedSplit, first_split_study
from mkl_core.studies.deployment.levels import model_sets
from mkl_core.studies.deployment.remembered import origin_of
from mkl_core.studies.settings import Settings

SLIP = 10
_BATCH = 40
_CONTINUOUS_FROM = 10


@dataclass(frozen=True)
class Batch:
    values: Array
    wrong: Array
    referred: int | None
    check: ModelCheck


@dataclass(frozen=True)
class Rehearsal:
    """``usual`` is the range of the middle 95% of the training values. Without one, the column went blank instead."""

    column: str
    usual: tuple[float, float] | None
    sound: Batch
    faulty: Batch


@study(first_split_study, trial_of, keep=0)
def promised_model(frame: pd.DataFrame, settings: Settings) -> FittedSplit:
    """The first split's model, answering at the very levels of the trial, and with its record."""
    fitted, trial = first_split_study(frame, settings), trial_of(frame, settings)
    levels = tuple(trial.promise.levels.items()) if trial.promise.per_class else ()
    origin = replace(origin_of(fitted.model), confidence_level=settings.confidence_level, class_levels=levels)
    origin = replace(origin, tested=trial.records() if trial.classifying else (), positive=fitted.dataset.positive)
    return replace(fitted, model=fitted.model.with_origin(origin))


@study(reliance_study, promised_model)
@one_thread()
def rehearsal_study(frame: pd.DataFrame, settings: Settings) -> Rehearsal | None:
    """The number that sways the model most arrives `SLIP` times too small. Failing such, a column arrives blank.

    The fault is chosen before its effect is known.
    """
    fitted, swaying = promised_model(frame, settings), reliance_study(frame, settings).index
    kinds, batch = fitted.model.reference_.schema.kinds, _like_the_population(fitted)[:_BATCH]
    cases, truth = fitted.X_test.iloc[batch], fitted.dataset.y[fitted.split.test[batch]]
    known = fitted.dataset.X.iloc[fitted.split.train]
    if not (plain := [name for name in swaying if kinds[name] in ("number", "category")]):
        return None
    numbers = [name for name in plain if kinds[name] == "number" and name not in fitted.dataset.dates]
    measured = [name for name in numbers if known[name].nunique() >= _CONTINUOUS_FROM]
    column = min(measured, key=lambda name: known[name].min() <= 0, default=None)  # a zero is the same in any unit
    usual = None if column is None else tuple(known[column].quantile([0.025, 0.975]))
    faulty = cases.copy()
    faulty[column or plain[0]] = np.nan if column is None else cases[column] / SLIP
    return Rehearsal(column or plain[0], usual, *(_checked(fitted, rows, truth, column) for rows in (cases, faulty)))


def _like_the_population(fitted: FittedSplit) -> Array:
    """Test rows, each kept with a chance that goes by its weight. The table's own mix would set off the alarm."""
    if fitted.dataset.weights is None:
        return np.arange(len(fitted.X_test))
    return np.flatnonzero(fair_sample(fitted.dataset.weights[fitted.split.test]))


def _checked(fitted: FittedSplit, cases: pd.DataFrame, truth: Array, column: str | None) -> Batch:
    model, dataset = fitted.model, fitted.dataset
    referred = None
    if gives_sets(model):
        sets = for_every_class(model_sets(model, model.predict_p(cases)), model.classes_, dataset.classes)
        wrong = (sets[np.arange(len(cases)), pd.Index(dataset.classes).get_indexer(truth)] == 0) & sets.any(axis=1)
        referred = int((sets.sum(axis=1) != 1).sum())
    else:
        wrong = outside(truth, intervals_at(model, cases, [origin_of(model).confidence_level])[0])
    values = np.zeros(len(cases)) if column is None else cases[column].to_numpy(dtype=float, na_value=np.nan)
    return Batch(values, wrong, referred, check_model(model, cases))
