"""Kernels that are a function of ⟨x, x′⟩."""

from dataclasses import dataclass

import numpy as np

from mkl_core.arrays import Array
from mkl_core.kernels.families.base import Kernel


@dataclass(frozen=True)
class DotProductKernel(Kernel):
    def _shape(self, products: Array) -> Array:
        return products

    def __call__(self, left: Array, right: Array) -> Array:
        return self._shape(left @ right.T)

    def diagonal(self, points: Array) -> Array:
        return self._shape(np.einsum("ij,ij->i", points, points))
