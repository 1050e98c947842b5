"""The registry of predictors, for each task."""

from dataclasses import replace
from operator import attrgetter
from typing import Any

import pandas as pd

from mkl_core.data.dataset import Dataset
from mkl_core.errors import InputError
from mkl_core.registry import Registry
from mkl_core.studies.dataset import dataset_of
from mkl_core.studies.dependencies import Varying
from mkl_core.studies.estimators import values_of
from mkl_core.studies.methods import classifiers, regressors
from mkl_core.studies.methods.method import PANEL_SEARCH, Method
from mkl_core.studies.named_sources import NAMED_SOURCES
from mkl_core.studies.settings import Settings

METHODS: dict[str, Registry[Method]] = {
    "classification": Registry(
        "method",
        attrgetter("key"),
        classifiers.BLEND,
        classifiers.SVM,
        classifiers.SPARSE_SETS,
        classifiers.OWN_BLEND,
        classifiers.KNN,
        classifiers.MARGIN_KNN,
        classifiers.GAUSSIAN_KNN,
        classifiers.POLYNOMIAL_KNN,
        classifiers.GAUSSIAN_MIXTURE,
        classifiers.POLYNOMIAL_MIXTURE,
        classifiers.LOGISTIC,
        classifiers.FOREST,
        classifiers.SCORE,
    ),
    "regression": Registry(
        "method",
        attrgetter("key"),
        regressors.BLEND_INTERVALS,
        regressors.CURVED,
        regressors.SPARSE_INTERVALS,
        regressors.LINE,
        regressors.SCORE,
    ),
}
STANDARD = {
    "classification": (classifiers.BLEND, classifiers.SVM, classifiers.KNN),
    "regression": (regressors.BLEND_INTERVALS, regressors.SPARSE_INTERVALS, regressors.LINE),
}
"""What a calibration study compares by default: the recommended method first, and the plain one last."""
SPARSE_METHOD = {"classification": classifiers.SPARSE_SETS, "regression": regressors.SPARSE_INTERVALS}
NEIGHBOUR_METHODS = (classifiers.KNN, classifiers.MARGIN_KNN)
"""Those whose answer for one case can be drawn among its neighbours."""
ONLINE_METHODS = (classifiers.KNN, classifiers.BLEND, classifiers.MARGIN_KNN)
"""Those quick enough to be refitted after every case."""


def method_of(key: str | None, task: str) -> Method:
    if key is not None and key not in METHODS[task]:
        raise InputError(f"There is no method “{key}” for {task}. Use one of: {', '.join(METHODS[task])}.")
    return STANDARD[task][0] if key is None else METHODS[task][key]


def methods_for(dataset: Dataset) -> dict[str, Method]:
    return {key: method for key, method in METHODS[dataset.task].items() if method.suits(dataset)}


def on_measurements(settings: Settings) -> Settings:
    """For a study that varies the measurements, which a given score does not read."""
    return replace(settings, method=classifiers.BLEND.key) if settings.method == classifiers.SCORE.key else settings


def colour_of(method: Method, task: str) -> int:
    return list(METHODS[task]).index(method.key) if method.colour is None else method.colour


def _of_any_method() -> list[str]:
    return [name for methods in METHODS.values() for method in methods.values() for name in method.settings]


def _for_fitting(settings: Settings, *names: str) -> dict[str, Any]:
    """Subgroups that are only looked at change no fit, and nor does the search for a panel while none is in use."""
    idle = ("by", "sources") * (not settings.per_subgroup) + PANEL_SEARCH * (not settings.panel)
    return values_of(settings, *(name for name in names if name not in idle))


def _of_the_chosen_method(frame: pd.DataFrame, settings: Settings) -> dict[str, Any]:
    method = method_of(settings.method, dataset_of(frame, settings).task)
    searched = NAMED_SOURCES.pick(frame, settings) if settings.panel else {}
    beside = classifiers.BLEND.settings + regressors.BLEND_INTERVALS.settings if method.reads_scores else []
    return _for_fitting(settings, *method.settings, *beside, "seed") | searched | {"method": method.key}


CHOSEN_METHOD = Varying(_of_the_chosen_method, lambda: ["method", "seed", *_of_any_method()])
EVERY_METHOD = Varying(lambda _, settings: _for_fitting(settings, *_of_any_method()), _of_any_method)
