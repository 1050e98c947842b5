"""The methods for a quantity."""

from mkl_core.conformal.given_scores import ScoreRegressor
from mkl_core.conformal.quantity.regressor import ConformalBlendRegressor
from mkl_core.conformal.regression import ConformalMKLRegressor
from mkl_core.kernels.dictionary import on_all, sparse_default
from mkl_core.kernels.families import Gaussian, Linear
from mkl_core.studies.choice import KERNELS, SPARSE
from mkl_core.studies.estimators import loss_for, values_of
from mkl_core.studies.methods.method import Method
from mkl_core.studies.settings import Settings


def _bounds(settings: Settings) -> tuple[float | None, float | None] | None:
    return None if settings.lowest is None and settings.highest is None else (settings.lowest, settings.highest)


def _on_the_users_kernels(settings: Settings) -> ConformalMKLRegressor:
    chosen = values_of(settings, KERNELS, SPARSE, "epsilon")
    chosen["loss"] = loss_for(settings, "regression")
    return ConformalMKLRegressor(**chosen)


BLEND_INTERVALS = Method(
    "blend",
    "Recommended blend",
    "Blends your kernels with its own, with intervals that widen where the outcome is less certain.",
    lambda s: ConformalBlendRegressor(extra_kernels=s.kernels, log_scale=s.log_scale, bounds=_bounds(s)),
    (KERNELS, "log_scale", "lowest", "highest"),
    colour=0,
)
CURVED = Method(
    "curved",
    "Sparse curves, one width",
    "Sparse MKL on a line and a curve for each column, and one smooth kernel on them all.",
    lambda s: ConformalMKLRegressor(sparse_default() + on_all(Gaussian())),
    colour=1,
)
SPARSE_INTERVALS = Method(
    "sparse",
    "Your kernels, sparse (ε)",
    "Sparse MKL with the loss, penalty and ε chosen on Relevance.",
    _on_the_users_kernels,
    (KERNELS, SPARSE, "epsilon"),
    colour=6,
)
LINE = Method(
    "line",
    "Straight-line fit",
    "Ridge regression on all columns.",
    lambda s: ConformalMKLRegressor(on_all(Linear()), epsilon=0),
    colour=8,
)
SCORE = Method(
    "score",
    "Your model",
    "Your model's own output, with the promise made on top. Nothing of it is refitted.",
    lambda _: ScoreRegressor(),
    colour=2,
    reads_scores=True,
)
