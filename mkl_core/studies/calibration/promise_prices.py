"""The three things that can be promised of classes, and what each refers at the same level."""

from dataclasses import replace
from typing import Any

import pandas as pd

from mkl_core.data.dataset import Dataset
from mkl_core.progress import track
from mkl_core.studies.calibration.held_out import method_study
from mkl_core.studies.calibration.results import MethodResult
from mkl_core.studies.dependencies import study
from mkl_core.studies.settings import MOST_ERROR, Settings

EACH_CLASS, CLEAR_ANSWERS, ALL_CASES = "each class", "clear answers", "all cases"
_ANY_LEVEL = 0.95
_QUICK_CELLS = 30_000


def kind_of(settings: Settings) -> str:
    return CLEAR_ANSWERS if settings.max_error else EACH_CLASS if settings.per_class else ALL_CASES


def changes_for(kind: str, confidence_level: float) -> dict[str, Any]:
    """The settings that make that kind of promise."""
    if kind == CLEAR_ANSWERS:
        error = min(round(1 - confidence_level, 12), MOST_ERROR)
        return {"class_levels": {}, "per_class": True, "per_subgroup": False, "max_error": error}
    return {"max_error": None, "per_class": kind == EACH_CLASS} | ({} if kind == EACH_CLASS else {"class_levels": {}})


def quick_to_price(dataset: Dataset) -> bool:
    return dataset.X.size <= _QUICK_CELLS or dataset.only_scores


@study(method_study)
def other_promises(frame: pd.DataFrame, settings: Settings) -> dict[str, MethodResult]:
    """The chosen method under the two promises that are not the default."""
    return {
        kind: method_study(frame, replace(settings, **changes_for(kind, _ANY_LEVEL)))
        for kind in track((CLEAR_ANSWERS, ALL_CASES))
    }
