"""The polynomial kernel."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from mkl_core.arrays import Array
from mkl_core.errors import InputError
from mkl_core.kernels.families.dot_product import DotProductKernel
from mkl_core.parameters import Control

_MAX_DEGREE = 20


@dataclass(frozen=True)
class Polynomial(DotProductKernel):
    """(⟨x, x′⟩ + offset)^degree: powers and products of the columns.

    Parameters
    ----------
    degree : int, default 2
        From 1 to 20.
    offset : float, default 0
        Above 0, the lower powers count too. Below 0, the kernel is indefinite.

    Examples
    --------
    >>> import numpy as np
    >>> import mkl_core as mkl
    >>> mkl.Polynomial(2, offset=1)(np.array([[1.0, 2.0]]), np.array([[3.0, 0.0]]))
    array([[16.]])
    """

    controls = (Control("degree", "degree", "2"), Control("offset", "offset", "0"))

    degree: int = 2
    offset: float = 0

    def __post_init__(self) -> None:
        if self.degree not in range(1, _MAX_DEGREE + 1):
            raise InputError(f"The polynomial degree is {self.degree}. Use a whole number from 1 to {_MAX_DEGREE}.")
        if not isinstance(self.offset, Real) or not np.isfinite(self.offset):
            raise InputError(f"The polynomial offset is {self.offset}. Use a finite number.")

    @property
    def label(self) -> str:
        return f"Polynomial(d={self.degree:g}{f', offset={self.offset:g}' if self.offset else ''})"

    @property
    def definite(self) -> bool:
        return self.offset >= 0

    def _shape(self, products: Array) -> Array:
        base = products + self.offset
        power = base.copy()
        with np.errstate(over="ignore"):
            for _ in range(int(self.degree) - 1):  # many times quicker than pow
                power *= base
        if not np.abs(power).max(initial=0) < 1e150:
            raise InputError(f"{self.label} overflows on these values. Lower the degree, or standardise the columns.")
        return power
