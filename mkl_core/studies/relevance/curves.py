"""One measurement's effect, summed over every kernel that reads it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.models.contributions import column_curve
from mkl_core.models.sparse_path import PathFitter, SparsePath, SparseTask
from mkl_core.models.splits import random_part
from mkl_core.parallel import run_each
from mkl_core.resources import one_thread
from mkl_core.stats import wild
from mkl_core.studies.dependencies import study
from mkl_core.studies.relevance.path import RelevanceStudy, path_study
from mkl_core.studies.settings import Settings

REFITS = 20
_STEPS = 40
_LEVELS = 12


@dataclass(frozen=True)
class Curve:
    """The change in the fit at each value of ``grid``, from its average over the rows, of which ``counts`` lie nearest.

    It is in the target's unit, or a push ``towards`` a class. ``margin`` is two standard errors, if there were refits.
    """

    name: str
    target: str
    towards: str | None
    grid: Array
    counts: Array
    values: Array
    margin: Array | None
    paired: bool
    has_stand_ins: bool = False

    @property
    def within_noise(self) -> bool:
        """Whether, over the rows, the curve is no larger than its margin. Point by point, some part is by chance."""
        return self.margin is not None and bool(self.counts @ self.values**2 <= self.counts @ self.margin**2)


def drawable(study: RelevanceStudy) -> list[str]:
    """The numbers and categories that contribute, largest share first."""
    shares = study.totals("feature")
    return [name for name in shares.index[shares > 0] if study.task.schema.kinds[name] in ("number", "category")]


@one_thread()
def curve_of(
    study: RelevanceStudy, name: str, towards: str | None = None, refits: list[SparsePath] | None = None
) -> Curve:
    task, X = study.task, study.dataset.X
    cases = pd.Series(1 if task.weights is None else task.weights, range(len(X)))
    if task.schema.kinds[name] == "category":
        words = pd.Series(task.rows.words[:, task.schema.word_columns.index(name)])
        levels = words[words != ""].value_counts().iloc[:_LEVELS].sort_index()
        grid, counts = levels.index.to_numpy(dtype=object), levels.to_numpy()
        shares = cases.groupby(words).sum()[levels.index].to_numpy()
    else:
        seen = pd.Series(wild.tamed(task.rows.numbers[:, task.schema.number_columns.index(name)])).dropna()
        # One wild cell would otherwise squeeze the rest of the curve into a corner.
        inner = seen[seen.between(*seen.quantile([0.005, 0.995], interpolation="nearest"))]
        seen = inner if inner.nunique() > _LEVELS else seen
        grid = np.unique(seen) if seen.nunique() <= _LEVELS else np.linspace(seen.min(), seen.max(), _STEPS)
        nearest = np.searchsorted((grid[1:] + grid[:-1]) / 2, seen)
        counts, shares = (np.bincount(nearest, each, len(grid)) for each in (None, cases[seen.index]))
    filled = X.iloc[np.zeros(len(grid), dtype=int)].reset_index(drop=True)
    filled[name] = grid
    probes = task.schema.read(filled)
    towards, output, gain = study.dataset.outcome.contrast(towards)

    def centred(path: SparsePath, point: int) -> Array:
        values = gain * column_curve(path, point, name, probes, task.rows, task.weights)[:, output]
        return values - np.average(values, weights=shares)

    # Halves of a sample vary about as much among themselves as whole samples would.
    margin = 2 * abs(gain) * np.std([centred(refit, 0) / gain for refit in refits], axis=0, ddof=1) if refits else None
    kept = (spec for spec, weight in zip(study.specs, study.weights, strict=True) if weight and name in spec.columns)
    paired = any(len(spec.columns) > 1 and not spec.kernel.linear for spec in kept)
    values = centred(study.path, study.point)
    return Curve(name, study.dataset.target, towards, grid, counts, values, margin, paired, name in study.stand_ins)


@study(path_study, keep=4)
def refit_study(frame: pd.DataFrame, settings: Settings, epsilon: float, *extra: float) -> list[SparsePath]:
    """The fit at one ε on random halves of the rows or of the groups."""
    whole = path_study(frame, settings, *extra)
    seeds = np.random.default_rng(settings.seed).integers(2**31, size=REFITS).tolist()
    return run_each(_refit, [(whole.task, whole.dataset.groups, seed, epsilon) for seed in seeds], "Drawing the band")


@one_thread()
def _refit(task: SparseTask, groups: Array | None, seed: int, epsilon: float) -> SparsePath:
    half = random_part(len(task.rows), 0.5, seed, task.codes, groups)
    return PathFitter(task.on(half)).path(np.array([epsilon]), describe=False)
