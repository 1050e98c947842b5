"""The sigmoid kernel."""

from dataclasses import dataclass

import numpy as np

from mkl_core.arrays import Array
from mkl_core.kernels.families.base import check_positive
from mkl_core.kernels.families.dot_product import DotProductKernel
from mkl_core.parameters import Control


@dataclass(frozen=True)
class Sigmoid(DotProductKernel):
    """tanh(r⟨x, x′⟩). It is indefinite, so its negative eigen-directions are dropped.

    Parameters
    ----------
    r : float, default 1
        The slope at 0. Above 0.

    Examples
    --------
    >>> import numpy as np
    >>> import mkl_core as mkl
    >>> mkl.Sigmoid(0.5)(np.array([[1.0]]), np.array([[0.0], [2.0]])).round(3)
    array([[0.   , 0.762]])
    """

    controls = (Control("r", "r", "1"),)

    r: float = 1.0

    def __post_init__(self) -> None:
        check_positive("The sigmoid's r", self.r)

    @property
    def label(self) -> str:
        return f"Sigmoid(r={self.r:g})"

    @property
    def definite(self) -> bool:
        return False

    def _shape(self, products: Array) -> Array:
        return np.tanh(self.r * products)
