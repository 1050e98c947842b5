"""Synthetic outcomes planted on the real columns of public tables, so that the truth is known."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit

from mkl_core.arrays import Array

SHAPES: tuple[Callable[[Array], Array], ...] = (
    lambda z: z,
    lambda z: -z,
    lambda z: z**2,
    lambda z: 1.0 * (z > np.median(z)) if (z > np.median(z)).any() else z,
    lambda z: np.sin(2 * z),
)
KINDS = ("two classes", "quantity", "three classes", "4% events", "not additive", "shuffled")


def planted(table: pd.DataFrame, kind: str, seed: int, rows: int = 500) -> tuple[pd.DataFrame, list[str]]:
    """A sample of the rows with a new ``target``, and the five columns that made it."""
    generator = np.random.default_rng(seed)
    rows *= 3 if kind == "4% events" else 1
    X = table.drop(columns="target").iloc[generator.permutation(len(table))[:rows]].reset_index(drop=True)
    X = X.loc[:, X.nunique() > 1]
    true = [str(name) for name in generator.choice(X.columns, 5, replace=False)]
    z = [_standard(X[name].to_numpy(dtype=float)) for name in true]
    parts = [_standard(shape(column)) for shape, column in zip(SHAPES, z, strict=True)]
    if kind == "not additive":
        parts = [parts[0], 1.5 * _standard(np.tanh(z[1]) * np.tanh(z[2])), 1.5 * _standard(np.maximum(z[3], z[4]))]
    score = np.sum(parts, axis=0)
    y: Array = generator.random(len(X)) < expit(score)
    if kind == "quantity":
        y = score + 1.5 * generator.normal(size=len(X))
    elif kind == "three classes":
        y = pd.qcut(score + generator.logistic(size=len(X)), 3, labels=False)
    elif kind == "4% events":
        latent = score + generator.logistic(size=len(X))
        y = latent > np.quantile(latent, 0.96)
    elif kind == "shuffled":
        y, true = generator.permutation(y), []
    return X.assign(target=y if kind == "quantity" else y.astype(int)), true


def _standard(values: Array) -> Array:
    return (values - values.mean()) / (values.std() or 1)
