"""Does a leading pair do better than its two measurements added separately, on rows that did not select it?"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import stats

from mkl_core.arrays import Array
from mkl_core.errors import InputError
from mkl_core.kernels.design import Design
from mkl_core.kernels.dictionary import Dictionary, on_each, on_pairs
from mkl_core.kernels.families import Gaussian, Linear
from mkl_core.models.sparse_path import PathFitter
from mkl_core.models.splits import at_most, fold_numbers, random_part
from mkl_core.progress import track
from mkl_core.resources import one_thread
from mkl_core.solvers.sparse.certificate import Problem
from mkl_core.solvers.sparse.losses import Logistic, Squared
from mkl_core.solvers.sparse.mean_kernel import solve_mean_kernel
from mkl_core.studies.dependencies import study
from mkl_core.studies.relevance.path import RelevanceStudy, relevance_study
from mkl_core.studies.settings import Settings
from mkl_core.studies.splits import groups_of
from mkl_core.studies.wording import Worded

_PAIRS_TESTED = 3
_LEAST_GAIN = 0.02
_MAX_ROWS = 3_000
_LEAST_ROWS = 40
_RIDGES = np.geomspace(30, 0.003, 7)


@dataclass(frozen=True)
class Interactions(Worded):
    """``table`` has a row for each pair, heaviest first, with held-out losses and whether the gain is real."""

    table: pd.DataFrame


@study(relevance_study)
@one_thread()
def interaction_study(frame: pd.DataFrame, settings: Settings) -> Interactions:
    """Select the leading pairs anew on half the rows, fit both models there, and compare them on the other half.

    Classes are compared by logistic loss: with squared loss, the mere bend of a probability would pass for an
    interaction. The additive side is the best of 21 fits on the test rows themselves, so that a pair cannot win merely
    by being better regularised.
    """
    study = relevance_study(frame, settings)
    task, groups = study.task, study.dataset.groups
    pairs = [j for j, spec in enumerate(task.specs) if len(spec.columns) == 2]
    if not pairs:
        raise InputError(
            "These kernels look at no pair of measurements. Choose a preset with pairs on the Kernels page."
        )
    if len(task.rows) < _LEAST_ROWS:
        raise InputError(f"Testing a pair needs at least {_LEAST_ROWS} rows, and there are {len(task.rows)}.")
    selecting = random_part(len(task.rows), 0.5, task.seed, task.codes, groups)
    fitter = PathFitter(task.on(selecting))
    grid = fitter.grid()
    strength = min(study.epsilon / study.grid[0], 0.5)
    weights = fitter.path(np.array([strength * grid[0]])).weights.to_numpy()[0]
    ranked = sorted((j for j in pairs if weights[j] > 0), key=lambda j: -weights[j])
    leading = list(dict.fromkeys(task.specs[j].columns for j in ranked))[:_PAIRS_TESTED]
    if not leading:
        raise InputError("On half of the rows no pair is kept at this sparsity. Lower ε and try again.")
    train, test = (np.flatnonzero(side)[at_most(side.sum(), _MAX_ROWS, task.seed)] for side in (selecting, ~selecting))
    records = []
    for columns in track(leading, "Testing the pairs"):
        lines, smooth, rough = (on_each(k, columns=columns) for k in (Linear(), Gaussian(), Gaussian(stretch=0.25)))
        rivals = [_row_losses(study, apart, train, test) for apart in (lines, lines + smooth, lines + smooth + rough)]
        added = min(np.vstack(rivals), key=np.mean)
        together = lines + smooth + on_pairs(Gaussian(), columns=columns)
        joint = _row_losses(study, together, train, test)[_best_ridge(study, together, train)]
        gains = pd.Series(added - joint).groupby(test if groups is None else groups[test]).mean()
        p = float(stats.t.sf(gains.mean() / max(gains.sem(), 1e-300), len(gains) - 1))
        gain = 1 - joint.mean() / max(added.mean(), 1e-300)
        real = gain >= _LEAST_GAIN and p < 0.025 / len(leading)
        records.append((" + ".join(columns), added.mean(), joint.mean(), gain, p, real))
    names = ["pair", "loss, added up", "loss, together", "gain", "p-value", "real interaction"]
    return Interactions(pd.DataFrame(records, columns=names))


def _best_ridge(study: RelevanceStudy, kernels: Dictionary, train: Array) -> int:
    folds = fold_numbers(len(train), 3, study.task.seed, groups=groups_of(study.dataset, train))
    losses = [_row_losses(study, kernels, train[folds != fold], train[folds == fold]) for fold in np.unique(folds)]
    return int(np.hstack(losses).mean(axis=1).argmin())


def _row_losses(study: RelevanceStudy, kernels: Dictionary, train: Array, test: Array) -> Array:
    """Held-out losses of the machine on the kernels' sum, of shape (ridges, test rows)."""
    specs, schema = kernels.resolve(study.dataset.X)
    task = replace(study.task, specs=specs, schema=schema, rows=schema.read(study.dataset.X), standardize=True)
    factored, design = task.on(train).design()
    loss, new, losses = Squared() if task.codes is None else Logistic(), factored.basis(task.rows[test]), []
    for ridge in _RIDGES:
        layout = replace(design.layout, scale=design.layout.scale * (len(specs) / ridge) ** 0.5)
        fit = solve_mean_kernel(Problem(Design(design.basis, layout), task.targets[:, train], loss), 1e-6)
        losses.append(loss.by_row(task.targets[:, test], layout.slopes(fit.coefs) @ new + fit.intercepts[:, None]))
    return np.array(losses)
