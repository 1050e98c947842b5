"""A fitted scikit-learn model, given what the studies ask of one of ours."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from mkl_core.arrays import Array
from mkl_core.data.column_types import column_kinds
from mkl_core.data.schema import Schema
from mkl_core.errors import InputError
from mkl_core.models.inputs import TableEstimator, as_frame
from mkl_core.phrases import quoted


def _has(method: str) -> Any:
    return available_if(lambda self: hasattr(self.estimator, method))


class Wrapped(TableEstimator):
    """``estimator`` gets its columns as they come, in its own order."""

    notes_: list[str]

    def __init__(self, estimator: Any, columns: pd.DataFrame) -> None:
        self.estimator, self.columns = estimator, None
        self._columns, self.n_features_in_, self.notes_ = list(columns), columns.shape[1], []
        self.feature_names_in_ = np.array(self._columns, dtype=object)
        self._schema = Schema(dict(column_kinds(columns)), {})
        if is_classifier(estimator):
            self.classes_ = np.asarray(estimator.classes_)

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, *_: Any) -> None:
        raise InputError("This model is only borrowed, and is never refitted.")

    def _fitted_schema(self) -> Schema:
        return self._schema

    def _answer(self, method: str, X: Any) -> Array:
        frame = _having(self.matched(X), self._columns)
        try:
            given = frame if hasattr(self.estimator, "feature_names_in_") else frame.to_numpy()
            return np.asarray(getattr(self.estimator, method)(given))
        except (ValueError, TypeError) as error:
            said = str(error).splitlines()[0]
            raise InputError(f"{type(self.estimator).__name__} cannot answer these rows: {said}") from error

    def predict(self, X: Any) -> Array:
        return self._answer("predict", X)

    @_has("predict_proba")
    def predict_proba(self, X: Any) -> Array:
        return self._answer("predict_proba", X)

    @_has("decision_function")
    def decision_function(self, X: Any) -> Array:
        return self._answer("decision_function", X)


def wrapped(model: Any, frame: Any, target: str | None) -> Any:
    """One of ours is left as it is. A model fitted on an array is given all the columns but ``target``, in order."""
    if hasattr(model, "matched"):
        return model
    name = type(model).__name__
    if not (hasattr(model, "__sklearn_tags__") and (is_classifier(model) or is_regressor(model))):
        raise InputError(f"The model is a {name}. Give a classifier or regressor of Kernelscope's or scikit-learn's.")
    try:
        check_is_fitted(model)
    except NotFittedError:
        raise InputError(f"This {name} is not fitted yet. Fit it first, on other rows than these.") from None
    frame = as_frame(frame)
    if hasattr(model, "feature_names_in_"):
        return Wrapped(model, _having(frame, list(model.feature_names_in_)))
    others = frame.drop(columns=[] if target is None else str(target), errors="ignore")
    if (needed := getattr(model, "n_features_in_", others.shape[1])) != others.shape[1]:
        raise InputError(
            f"This {name} was fitted on {needed:,} columns without names, and the table has {others.shape[1]:,} "
            "besides the outcome. Give just its columns, in their order."
        )
    return Wrapped(model, others)


def _having(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    if absent := [name for name in names if name not in frame]:
        raise InputError(f"The table lacks {quoted(absent)}, which the model needs.")
    return frame[names]
