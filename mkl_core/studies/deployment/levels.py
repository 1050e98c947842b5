"""A promise is one confidence level, or one for each class. Here either becomes sets."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mkl_core.arrays import Array
from mkl_core.conformal.pvalues import prediction_sets
from mkl_core.data.dataset import Dataset
from mkl_core.errors import InputError
from mkl_core.phrases import choices_for, quote
from mkl_core.studies.deployment.remembered import origin_of
from mkl_core.studies.settings import Settings


def model_sets(model: Any, p: Array, confidence_level: float | None = None) -> Array:
    """The sets for a model's p-values (rows, classes): at its own promise, unless one level is asked for."""
    return sets_at(p, list(model_levels(model, confidence_level).values()))


def model_levels(model: Any, confidence_level: float | None = None) -> dict[str, float]:
    """The level of each class, in the order of ``classes_``."""
    origin = origin_of(model)
    own = dict(origin.class_levels) if confidence_level is None else {}
    usual = origin.confidence_level if confidence_level is None else confidence_level
    return {str(label): own.get(str(label), usual) for label in model.classes_}


def has_class_levels(model: Any, confidence_level: float | None = None) -> bool:
    return confidence_level is None and bool(origin_of(model).class_levels) and hasattr(model, "predict_p")


def sets_at(p: Array, levels: Sequence[float] | Array) -> Array:
    return np.stack([prediction_sets(p[..., code], level) for code, level in enumerate(levels)], axis=-1)


def levels_for(classes: Sequence[str], settings: Settings) -> dict[str, float]:
    """The level of each class under these settings."""
    if unknown := [name for name in settings.class_levels if name not in classes]:
        raise InputError(
            f"class_levels names {quote(unknown[0])}, which is no class. {choices_for(unknown[0], classes)}"
        )
    return {name: settings.class_levels.get(name, settings.confidence_level) for name in classes}


def levels_to_save(dataset: Dataset, settings: Settings) -> tuple[tuple[str, float], ...]:
    if not settings.class_levels:
        return ()
    if dataset.task == "regression":
        raise InputError(f"{quote(dataset.target)} is a quantity, so it has no class_levels. Use confidence_level.")
    return tuple(levels_for(dataset.classes, settings).items())
