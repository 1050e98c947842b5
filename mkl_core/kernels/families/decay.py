"""Kernels that fall away with distance."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy.spatial.distance import cdist, pdist

from mkl_core.arrays import Array
from mkl_core.errors import InputError
from mkl_core.kernels.families.base import Kernel, check_positive

WIDTH_ROWS = 1_000


@dataclass(frozen=True)
class DecayKernel(Kernel):
    """exp(−distance / width). A width left out is ``stretch`` times the median distance between distinct rows."""

    _metric: ClassVar[str]
    _width_field: ClassVar[str]
    _symbol: ClassVar[str]

    stretch: float = field(default=1.0, kw_only=True)

    def __post_init__(self) -> None:
        check_positive(f"The {self.family} stretch", self.stretch)
        if self._width is not None:
            check_positive(f"The {self.family} width {self._symbol}", self._width)

    @property
    def _width(self) -> float:
        return getattr(self, self._width_field)

    @property
    def label(self) -> str:
        if self._width is not None:
            return f"{self.family}({self._symbol}={self._width:g})"
        return self.family if self.stretch == 1 else f"{self.family}({self._symbol}={self.stretch:.3g}×median)"

    def described(self) -> dict[str, Any]:
        return {name: value for name, value in super().described().items() if (name, value) != ("stretch", 1)}

    def resolved(self, points: Array) -> Self:
        return self._with_width(points, WIDTH_ROWS)

    def resolved_on_sample(self, points: Array, max_rows: int) -> Self:
        if type(self).resolved is not DecayKernel.resolved:  # a subclass with another rule for its width
            return self.resolved(points)
        return self._with_width(points, max_rows)

    def _with_width(self, points: Array, max_rows: int) -> Self:
        if self._width is not None:
            return self
        width = self.stretch * _median_distance(points, self._metric, max_rows)
        return replace(self, stretch=1.0, **{self._width_field: width})

    def __call__(self, left: Array, right: Array) -> Array:
        if self._width is None:
            raise InputError(f"{self!r} takes its width from the rows of a fit. To call it, give {self._width_field}.")
        exponent = self._distances(left, right)
        exponent *= -1 / self._width
        return np.exp(exponent, out=exponent)

    def _distances(self, left: Array, right: Array) -> Array:
        return cdist(left, right, self._metric)

    def diagonal(self, points: Array) -> Array:
        return np.ones(len(points))

    def squared_distances(self, left: Array, right: Array) -> Array:
        return -2 * np.expm1(-cdist(left, right, self._metric) / self._width)


def _median_distance(points: Array, metric: str, max_rows: int) -> float:
    # Sorting the rows as bytes finds the distinct ones, in an order that the caller's order cannot affect.
    rows = np.ascontiguousarray(points + 0.0)
    _, first = np.unique(rows.view(f"V{rows.shape[1] * rows.itemsize}"), return_index=True)
    if len(first) < 2:
        return 1.0
    if len(first) > max_rows:
        first = first[np.linspace(0, len(first) - 1, max_rows).astype(int)]
    return float(np.median(pdist(rows[first], metric), overwrite_input=True)) or 1.0
