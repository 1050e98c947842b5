"""What studies may ask of a fitted model, and the one place that asks which kind it is.

The tests go by a single method each, so that a predictor from outside need only have what it is used for.
"""

from typing import Any, Protocol, Self, TypeGuard

import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.reference import Reference
from mkl_core.data.origin import Origin
from mkl_core.models.inputs import HasSchema


class Predictor(HasSchema, Protocol):
    """Any fitted estimator of ours."""

    origin_: Origin | None
    notes_: list[str]

    @property
    def columns_(self) -> list[str]: ...
    @property
    def used_columns_(self) -> list[str]: ...
    def matched(self, X: Any) -> pd.DataFrame: ...
    def predict(self, X: Any) -> Array: ...
    def with_origin(self, origin: Origin) -> Self: ...


class Classifier(Predictor, Protocol):
    classes_: Array


class Calibrated(Predictor, Protocol):
    """A conformal predictor. ``n_ranked_`` is the size of its calibration set, for each class if it has classes."""

    n_ranked_: Any
    n_groups_: int | None
    guarantee_: str
    reference_: Reference


class SetPredictor(Classifier, Calibrated, Protocol):
    per_class: bool

    def predict_p(self, X: Any) -> Array: ...


class SelectivePredictor(SetPredictor, Protocol):
    """Its promise is about its clear answers. ``estimator`` does the scoring."""

    estimator: Any

    @property
    def least_errors_(self) -> Array: ...


class IntervalPredictor(Calibrated, Protocol):
    def predict_interval(self, X: Any, confidence_level: float = ...) -> Array: ...


class RiskModel(Classifier, Protocol):
    def predict_proba(self, X: Any) -> Array: ...


class RangedRiskModel(RiskModel, Protocol):
    def predict_proba_range(self, X: Any) -> Array: ...


def is_classifier(model: Predictor) -> TypeGuard[Classifier]:
    return hasattr(model, "classes_")


def is_calibrated(model: Predictor) -> TypeGuard[Calibrated]:
    return hasattr(model, "reference_")


def gives_sets(model: Predictor) -> TypeGuard[SetPredictor]:
    return hasattr(model, "predict_p")


def is_selective(model: Predictor) -> TypeGuard[SelectivePredictor]:
    return hasattr(model, "least_errors_")


def gives_intervals(model: Predictor) -> TypeGuard[IntervalPredictor]:
    return hasattr(model, "predict_interval")


def gives_risks(model: Predictor) -> TypeGuard[RiskModel]:
    return hasattr(model, "predict_proba")


def gives_risk_ranges(model: Predictor) -> TypeGuard[RangedRiskModel]:
    return hasattr(model, "predict_proba_range")
