"""The blend's kernel on ranks. It is not offered as a family, since it needs columns within [0, 1]."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from mkl_core.arrays import Array
from mkl_core.kernels.families.base import Kernel


@dataclass(frozen=True)
class Additive(Kernel):
    """Σ (1 − |x_k − x′_k|) on columns within [0, 1]: a free-form curve for each column, and no interaction."""

    def __call__(self, left: Array, right: Array) -> Array:
        return left.shape[1] - cdist(left, right, "cityblock")

    def diagonal(self, points: Array) -> Array:
        return np.full(len(points), float(points.shape[1]))
