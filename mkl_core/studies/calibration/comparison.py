"""Methods side by side, and one method as a setting varies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mkl_core.models.sparse_path import PathFitter
from mkl_core.phrases import level
from mkl_core.progress import track
from mkl_core.resources import one_thread
from mkl_core.studies.calibration.chance import mean_and_margin
from mkl_core.studies.calibration.held_out import held_out
from mkl_core.studies.calibration.results import LEVELS, MethodResult
from mkl_core.studies.methods import METHODS, sparse_estimator
from mkl_core.studies.relevance.tightening import LAMBDAS
from mkl_core.studies.settings import Settings
from mkl_core.studies.splits import dataset_of

NEIGHBOUR_COUNTS = (1, 2, 3, 5, 7, 10, 15, 25)
WINNER_CAVEAT = "Picking the winner on the test rows flatters it: on new rows, expect a smaller lead."
_SWEPT_EPSILONS = 8


def difference(first: MethodResult, second: MethodResult, confidence_level: float) -> tuple[float, float]:
    """How much vaguer the first is than the second on the same test rows, and the margin that noise explains."""
    pairs = zip(first.vagueness(confidence_level), second.vagueness(confidence_level), strict=True)
    with np.errstate(invalid="ignore"):
        return mean_and_margin([own - other for own, other in pairs], len(first.splits[0].train))


def fewest(results: Sequence[MethodResult], confidence_level: float) -> MethodResult:
    """The least vague of the methods that carry a guarantee."""
    return min(results, key=lambda result: (result.guarantee == "none", result.cost(confidence_level)))


@dataclass(frozen=True)
class Comparison:
    """The conformal paper's Table 1, widened. Each result comes with its k, if it has one."""

    entries: list[tuple[int | None, MethodResult]]

    def table(self, confidence_level: float) -> pd.DataFrame:
        """Multiple predictions in a split (mean ± spread) with the real error, and each one's standing."""
        best, records = fewest([result for _, result in self.entries], confidence_level), []
        for k, result in self.entries:
            record = {"Method": result.label, "k": str(k or "")}
            for own in LEVELS:
                counts = [vague.sum() for vague in result.vagueness(own)]
                spread = f" ± {np.std(counts, ddof=1):.0f}" if len(counts) > 1 else ""
                record[level(own)] = f"{np.mean(counts):.0f}{spread} ({result.error(own):.1%})"
            gap, margin = difference(result, best, confidence_level)
            standing = "fewest" if result is best else "within noise" if abs(gap) <= margin else "clearly more"
            record[f"At {level(confidence_level)}"] = "no guarantee" if result.guarantee == "none" else standing
            record["Guarantee"] = {"full": "yes", "cross": "weaker", "none": "none"}[result.guarantee]
            records.append(record)
        return pd.DataFrame(records)


def comparison_study(frame: pd.DataFrame, settings: Settings, ks: Sequence[int] = (3, 5, 10)) -> Comparison:
    dataset = dataset_of(frame, settings)
    methods = METHODS[dataset.task].values()
    plan = [(k, method.key) for method in methods for k in (ks if "k" in method.fields else [None])]
    return Comparison([(k, held_out(dataset, replace(settings, k=k or settings.k), key)) for k, key in track(plan)])


@dataclass(frozen=True)
class Sweep:
    """One method's held-out results at several values of ``parameter``. For ε, ``kept`` counts the kernels kept."""

    parameter: str
    values: list[float]
    results: list[MethodResult]
    kept: list[int]

    def table(self, confidence_level: float) -> pd.DataFrame:
        best = fewest(self.results, confidence_level)
        table = pd.DataFrame({self.parameter: self.values, **({"kernels kept": self.kept} if self.kept else {})})
        table["cost"] = [result.cost(confidence_level) for result in self.results]
        table["error"] = [result.error(confidence_level) for result in self.results]
        gaps = [difference(result, best, confidence_level) for result in self.results]
        table["within noise of the best"] = [abs(gap) <= margin for gap, margin in gaps]
        return table


@one_thread()
def sweep_study(frame: pd.DataFrame, settings: Settings, parameter: str) -> Sweep:
    """Vary "epsilon" for sparse MKL, or "lam" or "k" for k-NN in margin MKL's metric."""
    dataset, kept = dataset_of(frame, settings), []
    values: list = list(LAMBDAS if parameter == "lam" else NEIGHBOUR_COUNTS)
    if parameter == "epsilon":
        fitter = PathFitter(sparse_estimator(settings, dataset.task).task(dataset.X, dataset.y))
        grid = fitter.grid()
        path = fitter.path(grid[np.linspace(len(grid) // 12, len(grid) - 1, _SWEPT_EPSILONS).astype(int)])
        values, kept = path.epsilons.tolist(), (path.weights > 0).sum(axis=1).tolist()
    key = "sparse" if parameter == "epsilon" else "margin"
    results = [held_out(dataset, replace(settings, **{parameter: value}), key) for value in track(values)]
    return Sweep(parameter, values, results, kept)
