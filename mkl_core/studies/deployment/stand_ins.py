"""The columns of a model's own rows that tell the same thing."""

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.kernels.alignment import STAND_IN_CORRELATION, alike_groups

_ROWS_PER_LEVEL = 5


def stand_in_groups(values: Array) -> list[Array]:
    """The places of each group among the columns of ``values``, in which a category has its codes and a gap is NaN."""
    ranks = pd.DataFrame(values).rank()
    centred = (ranks - ranks.mean()).fillna(0).to_numpy()
    points = centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-300)
    likeness = np.abs(points.T @ points)
    # A category and its code number part the rows alike, in whatever order the codes run.
    parts = [pd.factorize(column)[0] for column in values.T]
    few = np.array([0 < codes.max() < len(codes) / _ROWS_PER_LEVEL for codes in parts], dtype=bool)
    kinds = pd.factorize(np.array([codes.tobytes() for codes in parts], dtype=object))[0]
    likeness[(kinds[:, None] == kinds) & few] = 1
    groups = alike_groups(likeness, STAND_IN_CORRELATION)
    return [np.flatnonzero(groups == group) for group in pd.unique(groups)]
