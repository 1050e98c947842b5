"""What one kernel's fitted component looks like, over the rows that it was fitted to."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.kernels.blocks import KernelSpec
from mkl_core.models.splits import at_most
from mkl_core.resources import one_thread
from mkl_core.stats import wild
from mkl_core.stats.weights import of_rows
from mkl_core.studies.relevance.path import RelevanceStudy

_ROWS_DRAWN = 1_000
_LEVELS_DRAWN = 12
_MAP_COLUMNS = 30


@dataclass(frozen=True)
class Effect:
    """``values`` is the component on the sampled rows. For one or two columns, ``surface`` is its value over ``axes``.

    A positive value pushes towards the class ``towards``. In regression, values are in the target's unit.
    """

    spec: KernelSpec
    weight: float
    target: str
    towards: str | None
    classes: tuple[str, ...]
    rows: pd.DataFrame
    outcomes: Array
    values: Array
    axes: list[Array]
    surface: Array | None
    sample_weight: Array | None = None


@one_thread()
def effect_of(study: RelevanceStudy, kernel: int, towards: str | None = None) -> Effect:
    dataset, spec, schema = study.dataset, study.specs[kernel], study.task.schema
    sample = at_most(len(dataset.y), _ROWS_DRAWN, 0)
    towards, output, gain = dataset.outcome.contrast(towards)

    def component(frame: pd.DataFrame) -> Array:
        return gain * study.path.component(study.point, kernel, schema.read(frame))[output]

    X, axes, surface = dataset.X.iloc[sample], [], None
    if len(spec.columns) <= 2 and all(schema.kinds[name] in ("number", "category") for name in spec.columns):
        axes = [_axis(X[name], schema.kinds[name], 120 if len(spec.columns) == 1 else 30) for name in spec.columns]
        grid = pd.DataFrame(list(product(*axes)), columns=spec.columns)
        filled = X.iloc[np.zeros(len(grid), dtype=int)].reset_index(drop=True)
        filled[list(spec.columns)] = grid
        surface = component(filled).reshape([len(axis) for axis in axes])
    weight, shown = float(study.weights.iloc[kernel]), X[list(spec.columns)]
    drawn = shown, dataset.y[sample], component(X), axes, surface, of_rows(dataset.weights, sample)
    return Effect(spec, weight, dataset.target, towards, dataset.classes, *drawn)


def pair_grid(study: RelevanceStudy) -> tuple[list[str], Array, Array]:
    """Measurements, their pairs' weights, and the heaviest kernel of each cell (-1 if none).

    The diagonal holds single-column kernels. A wide table is cut to the 30 measurements that ever weigh most.
    """
    small = [(j, spec) for j, spec in enumerate(study.specs) if len(spec.columns) <= 2 and not spec.source]
    peaks, importance = study.path.weights.to_numpy().max(axis=0), dict[str, float]()
    for j, spec in small:
        for name in spec.columns:
            importance[name] = max(importance.get(name, 0.0), peaks[j])
    top = set(sorted(importance, key=lambda name: -importance[name])[:_MAP_COLUMNS])
    place = {name: position for position, name in enumerate(name for name in study.dataset.X if name in top)}
    grid, heaviest = np.zeros((len(place),) * 2), np.full((len(place),) * 2, -1)
    weights = study.weights.to_numpy()
    for j, spec in sorted(small, key=lambda entry: weights[entry[0]]):
        if top.issuperset(spec.columns):
            first, last = place[spec.columns[0]], place[spec.columns[-1]]
            grid[first, last] = grid[last, first] = grid[first, last] + weights[j]
            heaviest[first, last] = heaviest[last, first] = j
    return list(place), grid, heaviest


def _axis(column: pd.Series, kind: str, steps: int) -> Array:
    if kind == "category":
        return np.sort(column.value_counts().index[:_LEVELS_DRAWN].to_numpy(dtype=object))
    values = wild.tamed(column.to_numpy(dtype=float, na_value=np.nan))
    return np.linspace(np.fmin.reduce(values), np.fmax.reduce(values), steps)
