"""The predictors that the studies compare, by name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from mkl_core.conformal.blend.classifier import ConformalMKLClassifier
from mkl_core.conformal.cross import CrossConformalClassifier
from mkl_core.conformal.knn import ConformalKNNClassifier
from mkl_core.conformal.regression import ConformalMKLRegressor
from mkl_core.data.dataset import Dataset
from mkl_core.errors import InputError
from mkl_core.kernels.dictionary import Dictionary, on_all, sparse_default
from mkl_core.kernels.families import Gaussian, Linear, Polynomial
from mkl_core.models.margin import MarginMKLClassifier
from mkl_core.models.sparse import SparseMKLClassifier, SparseMKLRegressor
from mkl_core.studies.settings import SPARSE_FIELDS, Settings
from mkl_core.studies.splits import Split, groups_of, plain_columns

_MARGIN_FIELDS = ("lam", "C", "k", "protocol")
_GAUSSIANS = on_all(*(Gaussian(stretch=2.0**power) for power in range(-4, 5)))
_POLYNOMIALS = on_all(*(Polynomial(degree, 1) for degree in range(1, 6)))


@dataclass(frozen=True)
class Method:
    """``fields`` are the settings that it depends on."""

    key: str
    label: str
    summary: str
    fields: tuple[str, ...]
    build: Callable[[Settings], Any]

    def columns(self, dataset: Dataset, settings: Settings) -> list[str]:
        if "kernels" in self.fields and settings.kernels:
            return list(dataset.X)
        if not (plain := plain_columns(dataset, settings)):
            raise InputError(
                f"“{self.label}” needs a column of numbers or categories. Use a method on your own kernels."
            )
        return plain

    def fit(self, dataset: Dataset, settings: Settings, split: Split) -> tuple[Any, pd.DataFrame]:
        """The predictor fitted on a split's training rows, and its test rows."""
        shared = {"standardize": settings.standardize, "random_state": split.seed, "per_class": settings.per_class}
        estimator = self.build(settings)
        known = estimator.get_params()
        estimator.set_params(**{name: shared[own] for name in known if (own := name.split("__")[-1]) in shared})
        X = dataset.X[self.columns(dataset, settings)]
        estimator.fit(X.iloc[split.train], dataset.y[split.train], groups_of(dataset, split.train))
        return estimator, X.iloc[split.test]


def sparse_estimator(settings: Settings, task: str) -> SparseMKLClassifier | SparseMKLRegressor:
    kind = SparseMKLClassifier if task == "classification" else SparseMKLRegressor
    options = {name: getattr(settings, name) for name in (*SPARSE_FIELDS, "epsilon", "standardize")}
    return kind(**options, random_state=settings.seed)


def margin_estimator(settings: Settings, kernels: Dictionary | None) -> MarginMKLClassifier:
    return MarginMKLClassifier(
        kernels, lam=settings.lam, C=settings.C, standardize=settings.standardize, random_state=settings.seed
    )


def _margin_knn(settings: Settings, kernels: Dictionary | None) -> ConformalKNNClassifier:
    return ConformalKNNClassifier(settings.k, metric=margin_estimator(settings, kernels), protocol=settings.protocol)


def _forest(_: Settings) -> CrossConformalClassifier:
    from sklearn.ensemble import RandomForestClassifier

    return CrossConformalClassifier(RandomForestClassifier())


_CLASSIFIERS = (
    Method(
        "blend",
        "Recommended blend",
        "Blends its own eight kernels on all columns.",
        (),
        lambda s: ConformalMKLClassifier(),
    ),
    Method(
        "margin",
        "Your kernels, class tightening (λ)",
        "Nearest neighbours, in a distance that margin MKL learns from your kernels.",
        ("kernels", *_MARGIN_FIELDS),
        lambda s: _margin_knn(s, s.kernels),
    ),
    Method(
        "sparse",
        "Your kernels, sparse (ε)",
        "Sparse MKL at the ε chosen on Relevance, cross-conformal.",
        (*SPARSE_FIELDS, "epsilon"),
        lambda s: CrossConformalClassifier(sparse_estimator(s, "classification")),
    ),
    Method(
        "own_blend",
        "Your kernels, blended",
        "The blend, with your kernels and sources as its members.",
        ("kernels",),
        lambda s: ConformalMKLClassifier(s.kernels or sparse_default()),
    ),
    Method("knn", "Plain k-NN", "Nearest neighbours, nothing learned.", ("k",), lambda s: ConformalKNNClassifier(s.k)),
    Method(
        "gaussian_knn",
        "k-NN, one Gaussian kernel",
        "Nearest neighbours in a Gaussian kernel of median width.",
        ("k",),
        lambda s: ConformalKNNClassifier(s.k, metric=Gaussian()),
    ),
    Method(
        "polynomial_knn",
        "k-NN, one cubic kernel",
        "Nearest neighbours in a polynomial kernel of degree 3.",
        ("k",),
        lambda s: ConformalKNNClassifier(s.k, metric=Polynomial(3, 1)),
    ),
    Method(
        "gaussian_mixture",
        "Margin MKL, Gaussian mixture",
        "Nearest neighbours in a learned mixture of nine Gaussian widths.",
        _MARGIN_FIELDS,
        lambda s: _margin_knn(s, _GAUSSIANS),
    ),
    Method(
        "polynomial_mixture",
        "Margin MKL, polynomial mixture",
        "Nearest neighbours in a learned mixture of degrees 1 to 5.",
        _MARGIN_FIELDS,
        lambda s: _margin_knn(s, _POLYNOMIALS),
    ),
    Method("logistic", "Logistic regression", "Cross-conformal.", (), lambda s: CrossConformalClassifier()),
    Method("forest", "Random forest", "Cross-conformal, 100 trees.", (), _forest),
)
_REGRESSORS = (
    Method(
        "curved",
        "Recommended kernels",
        "Sparse MKL on a line and a curve for each column, and one smooth kernel on them all.",
        (),
        lambda s: ConformalMKLRegressor(sparse_default() + on_all(Gaussian())),
    ),
    Method(
        "sparse",
        "Your kernels, sparse (ε)",
        "Sparse MKL at the ε chosen on Relevance.",
        (*SPARSE_FIELDS, "epsilon"),
        lambda s: ConformalMKLRegressor(s.kernels, epsilon=s.epsilon, penalty=s.penalty, solver=s.solver),
    ),
    Method(
        "line",
        "Straight-line fit",
        "Ridge regression on all columns.",
        (),
        lambda s: ConformalMKLRegressor(on_all(Linear()), epsilon=0),
    ),
)
METHODS = {
    "classification": {method.key: method for method in _CLASSIFIERS},
    "regression": {method.key: method for method in _REGRESSORS},
}
STANDARD = {"classification": ("blend", "margin", "knn"), "regression": ("curved", "sparse", "line")}
"""What a calibration study compares by default: the recommended method first, and the plain one last."""


def method_of(key: str | None, task: str) -> Method:
    if key is not None and key not in METHODS[task]:
        raise InputError(f"There is no method “{key}” for {task}. Use one of: {', '.join(METHODS[task])}.")
    return METHODS[task][key or STANDARD[task][0]]
