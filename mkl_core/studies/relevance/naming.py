"""Whether a measurement has earned its name in a finding.

A pair's kernel keeps both its columns or neither, so a strong measurement always brings a partner along.
"""

import numpy as np
import pandas as pd
from scipy.linalg import orth
from scipy.stats import chi2, rankdata

from mkl_core.arrays import Array
from mkl_core.models.sparse_path import SparseTask

_LEVEL = 0.05
_LEVELS = 8


def adds(task: SparseTask, groups: Array | None, name: str, given: str | None = None) -> bool:
    """Whether a column goes with the outcome, or adds to the one ``given``, alone or through their product.

    It is a score test, corrected for the choice among all columns. Text and ids are not tested, and pass.
    """
    kinds = task.schema.kinds
    if any(kinds[column] not in ("number", "category") for column in (name, given or name)):
        return True
    added, known = _shapes(task, name), np.ones((len(task.rows), 1)) if task.covariates is None else task.covariates
    trials = [added[:, :1], added]
    if given is not None:
        known = np.hstack([known, shapes := _shapes(task, given)])
        trials.append((added[:, :2, None] * shapes[:, None, :2]).reshape(len(added), -1))
    roots = np.ones((len(known), 1)) if task.weights is None else np.sqrt(task.weights / task.weights.mean())[:, None]
    known, targets, trials = orth(roots * known), roots * task.targets.T, [roots * trial for trial in trials]
    residuals = targets - known @ (known.T @ targets)
    least = 1.0
    for trial in trials:
        for residual in residuals.T:
            scores = residual[:, None] * (trial - known @ (known.T @ trial))
            if groups is not None:
                scores = pd.DataFrame(scores).groupby(groups).sum().to_numpy()
            if np.abs(scores).max() > 1e-9:
                directions = orth(scores, 1e-8)
                least = min(least, chi2.sf((directions.sum(axis=0) ** 2).sum(), directions.shape[1]))
    return bool(least * len(trials) * len(task.targets) * len(kinds) <= _LEVEL)


def _shapes(task: SparseTask, name: str) -> Array:
    """Centred functions of a column, simplest first: a number's rank and waves in it, or the commonest categories."""
    if task.schema.kinds[name] == "category":
        words = task.rows.words[:, task.schema.word_columns.index(name)]
        shapes = words[:, None] == pd.Series(words).value_counts().index[:_LEVELS].to_numpy(dtype=object)
    else:
        values = task.rows.numbers[:, task.schema.number_columns.index(name)]
        ranks = np.nan_to_num((rankdata(values, nan_policy="omit") - 0.5) / max(np.isfinite(values).sum(), 1), nan=0.5)
        shapes = np.column_stack([ranks, *(np.cos(np.pi * k * ranks) for k in (2, 3, 4, 5))])
    return shapes - shapes.mean(axis=0)
