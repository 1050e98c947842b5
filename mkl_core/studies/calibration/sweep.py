"""One predictor's held-out results at every stop of a slider: `sparse` along ε, or `svm` along λ."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.along_path import IntervalsAlongPath, SetsAlongPath
from mkl_core.conformal.calibrator import Calibrator
from mkl_core.progress import track
from mkl_core.studies.calibration.held_out import held_out
from mkl_core.studies.calibration.intervals import IntervalResult
from mkl_core.studies.calibration.results import MethodResult, SetResult
from mkl_core.studies.choice import KERNELS, SPARSE
from mkl_core.studies.dataset import dataset_of
from mkl_core.studies.dependencies import study
from mkl_core.studies.estimators import loss_for, margin_estimator, sparse_estimator
from mkl_core.studies.methods import SPARSE_METHOD
from mkl_core.studies.methods.classifiers import SVM
from mkl_core.studies.promise import Promise
from mkl_core.studies.relevance.tightening import untightened
from mkl_core.studies.settings import Settings

_TESTING = ("per_class", "max_error", "repeats", "seed")


@dataclass(frozen=True)
class Sweep:
    """``values`` rise from 0, which the others are compared with."""

    parameter: str
    values: tuple[float, ...]
    results: list[MethodResult]
    _tables: dict[tuple[object, ...], pd.DataFrame] = field(default_factory=dict, repr=False)

    def table(self, promise: Promise) -> pd.DataFrame:
        """A row for each value. Sets are counted in a split, as on Calibration, and intervals have a mean width.

        ``change`` is in referrals or in width, from the first row, and ``margin`` the half-width of its 95% interval.
        """
        if (key := (promise.level, *promise.own.items())) not in self._tables:
            self._tables[key] = self._read(promise)
        return self._tables[key]

    def _read(self, asked: Promise) -> pd.DataFrame:
        first, records = self.results[0], []
        base = first.prices(promise := first.promise(asked))
        for value, result in zip(self.values, self.results, strict=True):
            prices = result.prices(promise)
            with np.errstate(invalid="ignore"):
                change, margin = first.mean_and_margin(prices - base)
            if isinstance(result, SetResult):
                empty, _, multiple = result.set_counts(promise)
                # Rows that all agree have no spread, yet leave room for three in as many again (the rule of three).
                margin, size = max(margin, 3 / result.effective_size()), len(prices) / len(first.splits)
                figures = {"multiple": multiple, "empty": empty, "change": size * change, "margin": size * margin}
            else:
                figures = {"width": result.mean(prices), "change": change, "margin": margin}
            records.append({self.parameter: value, **figures, "error": result.error(promise)})
        return pd.DataFrame(records)


@dataclass(frozen=True)
class _OneWidth(IntervalResult):
    """Each of its ``models`` is only a `Calibrator` of the misses."""

    def ends(self, confidence_level: float) -> list[Array]:
        def around(predicted: Array, misses: Calibrator) -> Array:
            return predicted[:, None] + misses.quantiles([confidence_level])[0] * np.array([-1, 1])

        return list(map(around, self.predictions, self.models))


@study(KERNELS, SPARSE, *_TESTING)
def epsilon_sweep(frame: pd.DataFrame, settings: Settings, *epsilons: float) -> Sweep:
    dataset, settings = dataset_of(frame, settings), replace(settings, max_error=None)
    method = SPARSE_METHOD[dataset.task]

    def along_path(own: Settings) -> SetsAlongPath | IntervalsAlongPath:
        if dataset.task == "classification":
            real = method.build(own)
            return SetsAlongPath(real.estimator, epsilons, real.cv)
        suited = replace(own, loss=loss_for(own, dataset.task))
        return IntervalsAlongPath(sparse_estimator(suited, dataset.task), epsilons)

    together = held_out(frame, settings, replace(method, build=along_path))
    return Sweep("epsilon", epsilons, [_at(together, point) for point in range(len(epsilons))])


def _at(together: MethodResult, point: int) -> MethodResult:
    if isinstance(together, SetResult):
        return replace(together, p=[p[..., point] for p in together.p])
    assert isinstance(together, IntervalResult)
    own: dict[str, Any] = {
        "predictions": [predicted[point] for predicted in together.predictions],
        "models": [model.calibrators_[point] for model in together.models],
    }
    return _OneWidth(**{entry.name: getattr(together, entry.name) for entry in fields(together)} | own)


@study(KERNELS, "C", *_TESTING)
def lambda_sweep(frame: pd.DataFrame, settings: Settings, *lams: float) -> Sweep:
    dataset, settings = dataset_of(frame, settings), replace(settings, max_error=None)
    specs, schema = margin_estimator(settings, settings.kernels).resolve(dataset.X)
    if untightened(specs, schema) == len(specs):
        return Sweep("lam", lams, [held_out(frame, settings, SVM)] * len(lams))
    return Sweep("lam", lams, [held_out(frame, replace(settings, lam=lam), SVM) for lam in track(lams)])
