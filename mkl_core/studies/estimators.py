"""The two MKL estimators, as the settings describe them."""

from typing import Any

from mkl_core.kernels.dictionary import Dictionary
from mkl_core.models.margin import MarginMKLClassifier
from mkl_core.models.sparse import SparseMKLClassifier, SparseMKLRegressor
from mkl_core.models.sparse_base import penalty_from
from mkl_core.solvers.sparse.losses import LOSSES, Loss
from mkl_core.solvers.sparse.penalties import Penalty
from mkl_core.studies.choice import KERNELS, MARGIN, SPARSE
from mkl_core.studies.settings import Settings, names_in


def values_of(settings: Settings, *wanted: str) -> dict[str, Any]:
    return {name: getattr(settings, name) for name in names_in(*wanted)}


def loss_for(settings: Settings, task: str) -> str | Loss:
    """The chosen loss, or the default where that is only for classes and the target is a quantity."""
    suits = task == "classification" or LOSSES.resolve(settings.loss).for_quantities
    return settings.loss if suits else Settings.loss


def terms_of(settings: Settings) -> tuple[Loss, Penalty]:
    return LOSSES.resolve(settings.loss), penalty_from(settings.penalty, settings.l1_ratio)


def sparse_estimator(settings: Settings, task: str) -> SparseMKLClassifier | SparseMKLRegressor:
    kind = SparseMKLClassifier if task == "classification" else SparseMKLRegressor
    return kind(**values_of(settings, KERNELS, SPARSE, "epsilon"), random_state=settings.seed)


def margin_estimator(settings: Settings, kernels: Dictionary | None) -> MarginMKLClassifier:
    return MarginMKLClassifier(kernels, **values_of(settings, MARGIN, "standardize"), random_state=settings.seed)
