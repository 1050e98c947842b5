"""How often each kernel is chosen when half the rows are left out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.models.sparse_path import PathFitter, SparseTask
from mkl_core.models.splits import random_part
from mkl_core.parallel import run_each
from mkl_core.resources import one_thread
from mkl_core.studies.dependencies import study
from mkl_core.studies.relevance.path import RelevanceStudy, path_study
from mkl_core.studies.settings import Settings


@dataclass(frozen=True)
class Stability:
    """``chosen`` has shape (half-samples, path points, kernels), so it follows ε with no refit."""

    chosen: Array

    def selections(self, study: RelevanceStudy) -> int:
        """How many different sets of kernels the half-samples chose."""
        return len({kept.tobytes() for kept in self.chosen[:, study.point]})

    def table(self, study: RelevanceStudy) -> pd.DataFrame:
        """In dictionary order: the weight, how often the kernel is chosen, and how often it or a stand-in's is."""
        chosen = self.chosen[:, study.point]
        either = pd.DataFrame(chosen.T).groupby(study.subjects).transform("any")
        table = study.weights.reset_index()
        table["chosen"], table["it or a stand-in"] = chosen.mean(axis=0), either.mean(axis=1)
        return table


@study(path_study, "half_samples")
def stability_study(frame: pd.DataFrame, settings: Settings, *extra: float) -> Stability:
    """Refit the whole path, with its ``extra`` points, on random halves of the rows or of the groups."""
    whole = path_study(frame, settings, *extra)
    seeds = np.random.default_rng(settings.seed).integers(2**31, size=settings.half_samples).tolist()
    calls = [(whole.task, whole.dataset.groups, seed, whole.path.epsilons) for seed in seeds]
    return Stability(np.array(run_each(_chosen, calls, "Refitting on half-samples")))


@one_thread()
def _chosen(task: SparseTask, groups: Array | None, seed: int, epsilons: Array) -> Array:
    half = random_part(len(task.rows), 0.5, seed, task.codes, groups)
    return PathFitter(task.on(half)).path(epsilons).weights.to_numpy() > 0
