"""Does a leading pair do better than its two measurements added separately, on rows that did not select it?"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, PredefinedSplit

from mkl_core.analysis.relevance import RelevanceStudy
from mkl_core.arrays import Array
from mkl_core.errors import InputError
from mkl_core.kernels.dictionary import Dictionary, on_each, on_pairs
from mkl_core.kernels.families import Gaussian, Linear
from mkl_core.models.sparse_path import PathFitter, SparseTask
from mkl_core.models.splits import at_most, fold_numbers, random_part
from mkl_core.progress import track
from mkl_core.resources import one_thread

_PAIRS_TESTED = 3
_LEAST_GAIN = 0.02
_MAX_ROWS = 3_000
_LEAST_ROWS = 40
_RIDGES = np.geomspace(30, 0.03, 4)


@dataclass(frozen=True)
class Interactions:
    """``table`` has a row for each pair, heaviest first, with held-out losses and whether the gain is real."""

    table: pd.DataFrame
    n_selecting: int
    n_testing: int

    @property
    def finding(self) -> str:
        real = self.table[self.table["real interaction"]]
        if real.empty:
            return f"No interaction shown: {self.table['pair'].iloc[0]} does no clearly better than its parts added up."
        return (
            f"A real interaction: {real['pair'].iloc[0]} loses {real['gain'].iloc[0]:.0%} less together than added up."
        )


@one_thread()
def interaction_study(study: RelevanceStudy) -> Interactions:
    """Select the leading pairs anew on half the rows, fit both models there, and compare them on the other half.

    Classes are compared by logistic loss: with squared loss, the mere bend of a probability would pass for an
    interaction. A gain is real if it is at least 2% and passes a one-sided test at 2.5%, shared among the pairs.
    """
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
        apart = on_each(Linear(), Gaussian(), Gaussian(stretch=0.25), columns=columns)
        together = apart + on_pairs(Gaussian(), columns=columns)
        added, joint = (_row_losses(study, kernels, train, test) for kernels in (apart, together))
        gains = pd.Series(added - joint).groupby(test if groups is None else groups[test]).mean()
        p = float(stats.t.sf(gains.mean() / max(gains.sem(), 1e-300), len(gains) - 1))
        gain = 1 - joint.mean() / max(added.mean(), 1e-300)
        real = gain >= _LEAST_GAIN and p < 0.025 / len(leading)
        records.append((" + ".join(columns), added.mean(), joint.mean(), gain, p, real))
    names = ["pair", "loss, added up", "loss, together", "gain", "p-value", "real interaction"]
    return Interactions(pd.DataFrame(records, columns=names), len(train), len(test))


def _row_losses(study: RelevanceStudy, kernels: Dictionary, train: Array, test: Array) -> Array:
    specs, schema = kernels.resolve(study.dataset.X)
    task: SparseTask = replace(
        study.task, specs=specs, schema=schema, rows=schema.read(study.dataset.X), standardize=True
    )
    factored, design = task.on(train).design()
    layout = design.layout
    known, new = (basis[layout.feature].T * layout.scale for basis in (design.basis, factored.basis(task.rows[test])))
    groups = None if study.dataset.groups is None else study.dataset.groups[train]
    folds = fold_numbers(len(train), 4, task.seed, None if task.codes is None else task.codes[train], groups)
    losses = np.zeros(len(test))
    for target in task.targets:
        if task.codes is None:
            search = GridSearchCV(
                Ridge(), {"alpha": _RIDGES}, cv=PredefinedSplit(folds), scoring="neg_mean_squared_error"
            )
            losses += (target[test] - search.fit(known, target[train]).predict(new)) ** 2 / 2
        elif all(np.ptp(target[train][folds != fold]) for fold in set(folds)):
            model = LogisticRegression(solver="newton-cholesky")
            search = GridSearchCV(model, {"C": 1 / _RIDGES}, cv=PredefinedSplit(folds), scoring=_logistic_score)
            losses += np.logaddexp(0, -target[test] * search.fit(known, target[train]).decision_function(new))
    return losses


def _logistic_score(model: LogisticRegression, X: Array, y: Array) -> float:
    """Unlike scikit-learn's, it accepts a fold that holds one class."""
    return -float(np.logaddexp(0, -y * model.decision_function(X)).mean())
