"""The linear kernel."""

from dataclasses import dataclass
from typing import ClassVar

from mkl_core.kernels.families.dot_product import DotProductKernel


@dataclass(frozen=True)
class Linear(DotProductKernel):
    """⟨x, x′⟩: straight-line effects. It has no parameters.

    Examples
    --------
    >>> import numpy as np
    >>> import mkl_core as mkl
    >>> points = np.array([[1.0, 2.0], [3.0, 0.0]])
    >>> mkl.Linear()(points, points)
    array([[5., 3.],
           [3., 9.]])
    """

    linear: ClassVar[bool] = True
