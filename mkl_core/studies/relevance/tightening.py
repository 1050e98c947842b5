"""Margin MKL's weights at one strength of class tightening."""

from dataclasses import dataclass

import pandas as pd

from mkl_core.arrays import Array
from mkl_core.data.schema import Schema
from mkl_core.errors import InputError
from mkl_core.kernels.blocks import KernelSpec
from mkl_core.studies.choice import KERNELS, MARGIN
from mkl_core.studies.covariates import covariates_of
from mkl_core.studies.dataset import dataset_of
from mkl_core.studies.dependencies import study
from mkl_core.studies.estimators import margin_estimator
from mkl_core.studies.settings import Settings
from mkl_core.studies.wording import Worded

LAMBDAS = (0.0, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0)


@dataclass(frozen=True)
class TighteningStudy(Worded):
    """``bounds`` holds the level method's lower and upper bound after each step.

    ``n_single`` counts the kernels on one column, which λ cannot move. ``open_gap`` is 0 if the bounds met.
    """

    lam: float
    specs: list[KernelSpec]
    weights: pd.Series
    bounds: Array
    notes: list[str]
    n_single: int
    open_gap: float
    adjusted_for: tuple[str, ...] = ()

    @property
    def stops(self) -> tuple[float, ...]:
        """The usual values of λ, with this one among them."""
        return tuple(sorted({*LAMBDAS, self.lam}))


def untightened(specs: list[KernelSpec], schema: Schema) -> int:
    """How many of the kernels λ cannot move."""
    return sum(len(spec.columns) == 1 and schema.kinds[spec.columns[0]] in ("number", "id") for spec in specs)


@study(KERNELS, MARGIN, "adjust_for", "seed", keep=16)
def tightening_study(frame: pd.DataFrame, settings: Settings) -> TighteningStudy:
    dataset = dataset_of(frame, settings)
    if dataset.task == "regression":
        raise InputError(f"Class tightening needs classes, and “{dataset.target}” is a quantity. Use sparsity (ε).")
    model = margin_estimator(settings, settings.kernels)._weigh_beyond(
        dataset.X, dataset.y, covariates_of(dataset, settings), dataset.weights
    )
    specs, schema = model.resolve(dataset.X)
    n_single = untightened(specs, schema)
    open_gap = model.dual_gap_ if model.dual_gap_ > model.tol else 0.0
    return TighteningStudy(
        settings.lam, specs, model.weights_, model.bounds_, model.notes_, n_single, open_gap, settings.adjust_for
    )
