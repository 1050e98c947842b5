"""Margin MKL's weights at one strength of class tightening."""

from dataclasses import dataclass

import pandas as pd

from mkl_core.arrays import Array
from mkl_core.errors import InputError
from mkl_core.kernels.dictionary import KernelSpec
from mkl_core.phrases import percent
from mkl_core.studies.methods import margin_estimator
from mkl_core.studies.settings import Settings
from mkl_core.studies.splits import dataset_of

LAMBDAS = (0.0, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0)


@dataclass(frozen=True)
class TighteningStudy:
    """``bounds`` holds the level method's lower and upper bound after each step."""

    lam: float
    specs: list[KernelSpec]
    weights: pd.Series
    bounds: Array
    notes: list[str]

    @property
    def finding(self) -> str:
        if not self.weights.any():
            return "Every kernel is constant on these rows, so none gets any weight."
        leader = self.specs[int(self.weights.to_numpy().argmax())].name
        return (
            f"For the widest margin between the classes, “{leader}” counts most, "
            f"with {percent(self.weights.max())} of the weight."
        )


def tightening_study(frame: pd.DataFrame, settings: Settings) -> TighteningStudy:
    dataset = dataset_of(frame, settings)
    if dataset.task == "regression":
        raise InputError(f"Class tightening needs classes, and “{dataset.target}” is a quantity. Use sparsity (ε).")
    model = margin_estimator(settings, settings.kernels).fit(dataset.X, dataset.y)
    specs, schema = model.resolve(dataset.X)
    notes = list(model.notes_)
    if alone := sum(len(spec.columns) == 1 and schema.kinds[spec.columns[0]] in ("number", "id") for spec in specs):
        share = "every kernel here is one" if alone == len(specs) else f"{alone:,} of these {len(specs):,} are such"
        notes.append(f"λ has no effect on a single-column kernel, and {share}. Pairs and sources do respond to it.")
    if model.dual_gap_ > model.tol:
        notes.append(f"The bounds are still {model.dual_gap_:.2%} apart, so these weights are rough. Lower C.")
    return TighteningStudy(settings.lam, specs, model.weights_, model.bounds_, notes)
