"""The dictionary by itself, without the labels: its cost, its spectra, and which kernels are look-alikes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.kernels.alignment import alignments, alike_groups
from mkl_core.kernels.blocks import KernelSpec
from mkl_core.kernels.design import rank_cap
from mkl_core.kernels.encoding import Encoder
from mkl_core.kernels.spectra import adaptive_epsilon, decay, principal_axes
from mkl_core.limits import EXACT_ROWS
from mkl_core.models.sparse_path import SparseTask
from mkl_core.resources import one_thread
from mkl_core.studies.choice import KERNELS, SPARSE
from mkl_core.studies.dataset import dataset_of
from mkl_core.studies.dependencies import study
from mkl_core.studies.estimators import sparse_estimator
from mkl_core.studies.settings import Settings

LOOK_ALIKE_ALIGNMENT = 0.95
MAX_COMPARED = 600
_USUAL_GAUSSIAN_RANKS = {1: 20, 2: 130}


@dataclass(frozen=True)
class Cost:
    """What a dictionary will take, estimated before anything is computed."""

    specs: list[KernelSpec]
    megabytes: float
    pace: str
    approximate: bool

    @property
    def quick(self) -> bool:
        return self.pace == "under a second"


@dataclass(frozen=True)
class Likeness:
    """Spectra for every kernel. The ``compared`` ones also have a look-alike group and a place on a plane."""

    specs: list[KernelSpec]
    spectra: list[Array]
    table: pd.DataFrame
    compared: Array
    groups: Array
    places: Array
    notes: list[str]

    @property
    def look_alikes(self) -> list[list[int]]:
        """The groups of two or more kernels, largest first."""
        groups = [self.compared[self.groups == group].tolist() for group in np.unique(self.groups)]
        return sorted((group for group in groups if len(group) > 1), key=lambda group: (-len(group), group[0]))


@study(KERNELS, SPARSE)
def cost_study(frame: pd.DataFrame, settings: Settings) -> Cost:
    task = _task(frame, settings)
    n_rows, encoder = len(task.rows), Encoder.fit(task.schema, task.rows[:EXACT_ROWS])
    cap, features = rank_cap(task.specs, encoder, n_rows), encoder.width
    for spec in task.specs:
        if not spec.kernel.linear:
            smooth = spec.kernel.smooth and spec.kernel.reads == "number" and spec.kernel.definite
            features += min(cap, _USUAL_GAUSSIAN_RANKS.get(len(spec.columns), cap) if smooth else cap)
    work: float = n_rows * features * min(n_rows, features) * (1 if task.loss.quadratic else 4 * len(task.targets))
    work += 2e5 * len(task.specs) + (1e4 * n_rows * features if task.conic else 0)
    pace = (
        "under a second" if work < 5e8 else "seconds" if work < 2e10 else "up to a minute" if work < 2e11 else "minutes"
    )
    curved = any(not spec.kernel.linear for spec in task.specs)
    return Cost(task.specs, 16e-6 * n_rows * features, pace, curved and cap < n_rows)


@study(KERNELS, "seed")
@one_thread()
def likeness_study(frame: pd.DataFrame, settings: Settings, *priority: int) -> Likeness:
    """At most 600 kernels are compared with each other: those in ``priority`` first, then a random sample."""
    task = _task(frame, settings)
    factored, design = task.design()
    count, notes = len(task.specs), factored.notes
    spectra = [values for values, _ in principal_axes(design)]
    table = pd.DataFrame(
        {
            "kernel": [spec.name for spec in task.specs],
            "rank": [len(values) for values in spectra],
            "decay β": [decay(values) for values in spectra],
            "ε̂": [adaptive_epsilon(values, design.n_cases, count) for values in spectra],
            "negative share": [factored.maps[j].negative_share if j in factored.maps else 0.0 for j in range(count)],
        }
    )
    order = dict.fromkeys([*priority, *np.random.default_rng(settings.seed).permutation(count).tolist()])
    compared = np.sort(list(order)[:MAX_COMPARED])
    if count > MAX_COMPARED:
        notes.append(f"Look-alikes were sought among {MAX_COMPARED} of the {count:,} kernels.")
    alignment = alignments(design, compared, settings.seed)
    groups = alike_groups(alignment, LOOK_ALIKE_ALIGNMENT)
    return Likeness(task.specs, spectra, table, compared, groups, _plane(alignment), notes)


def weightiest(weights: pd.DataFrame) -> tuple[int, ...]:
    """From a path's weights, the kernels to compare first. Empty if there is room for all."""
    order = np.argsort(-weights.to_numpy().max(axis=0), kind="stable")
    return tuple(order[:MAX_COMPARED].tolist()) if len(order) > MAX_COMPARED else ()


def _task(frame: pd.DataFrame, settings: Settings) -> SparseTask:
    dataset = dataset_of(frame, settings)
    return sparse_estimator(settings, dataset.task).task(dataset.X, dataset.y, dataset.weights)


def _plane(alignment: Array) -> Array:
    """Classical scaling: alignments are inner products of unit vectors, so their two main directions make the map."""
    means = alignment.mean(axis=0)
    values, vectors = np.linalg.eigh(alignment - means - means[:, None] + means.mean())
    places = (vectors * np.sqrt(np.maximum(values, 0)))[:, :-3:-1]
    return np.pad(places, ((0, 0), (0, 2 - places.shape[1])))
