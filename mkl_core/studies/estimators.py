"""The two MKL estimators, as the settings describe them."""

from typing import Any

from mkl_core.kernels.dictionary import Dictionary
from mkl_core.models.margin import MarginMKLClassifier
from mkl_core.models.sparse import SparseMKLClassifier, SparseMKLRegressor
from mkl_core.studies.choice import KERNELS, MARGIN, SPARSE
from mkl_core.studies.settings import Settings, names_in


def values_of(settings: Settings, *wanted: str) -> dict[str, Any]:
    return {name: getattr(settings, name) for name in names_in(*wanted)}


def sparse_estimator(settings: Settings, task: str) -> SparseMKLClassifier | SparseMKLRegressor:
    kind = SparseMKLClassifier if task == "classification" else SparseMKLRegressor
    return kind(**values_of(settings, KERNELS, SPARSE, "epsilon"), random_state=settings.seed)


def margin_estimator(settings: Settings, kernels: Dictionary | None) -> MarginMKLClassifier:
    return MarginMKLClassifier(kernels, **values_of(settings, MARGIN, "standardize"), random_state=settings.seed)
