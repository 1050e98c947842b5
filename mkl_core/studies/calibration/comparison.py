"""Methods side by side, and one method as a setting varies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mkl_core.models.sparse_path import PathFitter
from mkl_core.progress import track
from mkl_core.resources import one_thread
from mkl_core.stats.paired import mean_and_margin
from mkl_core.studies.calibration.held_out import method_study
from mkl_core.studies.calibration.results import At, MethodResult
from mkl_core.studies.dataset import dataset_of
from mkl_core.studies.dependencies import study
from mkl_core.studies.estimators import sparse_estimator
from mkl_core.studies.methods import EVERY_METHOD, METHODS, SPARSE_METHOD
from mkl_core.studies.methods.classifiers import MARGIN_KNN
from mkl_core.studies.relevance.tightening import LAMBDAS
from mkl_core.studies.settings import CHOICES, Settings

NEIGHBOUR_COUNTS = (1, 2, 3, 5, 7, 10, 15, 25)
_SWEPT_EPSILONS = 8


def difference(first: MethodResult, second: MethodResult, confidence_level: At) -> tuple[float, float]:
    """How much vaguer the first is than the second on the same test rows, and the margin that noise explains."""
    pairs = zip(first.inefficiency(confidence_level), second.inefficiency(confidence_level), strict=True)
    with np.errstate(invalid="ignore"):
        return mean_and_margin([one - other for one, other in pairs], len(first.splits[0].train))


def fewest(results: Sequence[MethodResult], confidence_level: At) -> MethodResult:
    """The least vague of the methods that carry a guarantee."""
    return min(results, key=lambda result: (result.guarantee == "none", result.cost(confidence_level)))


@study(EVERY_METHOD, "repeats", "seed")
def comparison_study(
    frame: pd.DataFrame, settings: Settings, ks: Sequence[int]
) -> list[tuple[int | None, MethodResult]]:
    """The conformal paper's Table 1, widened to every method. Each result comes with its k, if it has one."""
    methods = METHODS[dataset_of(frame, settings).task].values()
    plan = [(k, method.key) for method in methods for k in (ks if "k" in method.settings else [None])]
    return [(k, method_study(frame, replace(settings, method=key, k=k or settings.k))) for k, key in track(plan)]


@dataclass(frozen=True)
class Sweep:
    """One method's held-out results at several values of ``parameter``. For ε, ``kept`` counts the kernels kept."""

    parameter: str
    values: list[float]
    results: list[MethodResult]
    kept: list[int]

    def table(self, confidence_level: At) -> pd.DataFrame:
        best = fewest(self.results, confidence_level)
        table = pd.DataFrame({self.parameter: self.values, **({"kernels kept": self.kept} if self.kept else {})})
        table["cost"] = [result.cost(confidence_level) for result in self.results]
        table["error"] = [result.error(confidence_level) for result in self.results]
        gaps = [difference(result, best, confidence_level) for result in self.results]
        table["within noise of the best"] = [abs(gap) <= margin for gap, margin in gaps]
        return table


def sweeping(parameter: str, task: str) -> dict[str, Any]:
    """The changes to the settings for a sweep of "epsilon", or of "lam" or "k" for k-NN in margin MKL's metric."""
    method = SPARSE_METHOD[task] if parameter == "epsilon" else MARGIN_KNN
    return {"method": method.key, parameter: CHOICES[parameter].default}


@study(method_study)
@one_thread()
def sweep_study(frame: pd.DataFrame, settings: Settings, parameter: str) -> Sweep:
    """Vary one setting of ``settings.method``."""
    dataset, kept = dataset_of(frame, settings), []
    values: list = list(LAMBDAS if parameter == "lam" else NEIGHBOUR_COUNTS)
    if parameter == "epsilon":
        fitter = PathFitter(sparse_estimator(settings, dataset.task).task(dataset.X, dataset.y))
        grid = fitter.grid()
        path = fitter.path(grid[np.linspace(len(grid) // 12, len(grid) - 1, _SWEPT_EPSILONS).astype(int)])
        values, kept = path.epsilons.tolist(), (path.weights > 0).sum(axis=1).tolist()
    results = [method_study(frame, replace(settings, **{parameter: value})) for value in track(values)]
    return Sweep(parameter, values, results, kept)
