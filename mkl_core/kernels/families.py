"""The kernel families: small frozen objects that compare rows of an array."""

from dataclasses import dataclass, field, replace
from numbers import Real
from typing import ClassVar, Self

import numpy as np
from scipy.spatial.distance import cdist, pdist

from mkl_core.arrays import Array
from mkl_core.errors import InputError

_WIDTH_ROWS = 1_000
_MAX_DEGREE = 20


@dataclass(frozen=True)
class Kernel:
    """A similarity between rows. ``kernel(A, B)`` has shape (len(A), len(B))."""

    linear: ClassVar[bool] = False
    reads: ClassVar[str] = "number"

    @property
    def family(self) -> str:
        return type(self).__name__

    @property
    def label(self) -> str:
        return self.family

    @property
    def definite(self) -> bool:
        """Whether every matrix it makes is positive semidefinite."""
        return True

    def resolved(self, points: Array) -> Self:
        """The same kernel with any width that was left out taken from ``points``."""
        return self

    def __call__(self, left: Array, right: Array) -> Array:
        raise NotImplementedError

    def diagonal(self, points: Array) -> Array:
        raise NotImplementedError

    def squared_distances(self, left: Array, right: Array) -> Array:
        """K(x,x) + K(x′,x′) − 2K(x,x′), exactly 0 between equal rows."""
        squared = self.diagonal(left)[:, None] + self.diagonal(right) - 2 * self(left, right)
        squared[cdist(left, right, "chebyshev") == 0] = 0
        return np.maximum(squared, 0)


@dataclass(frozen=True)
class _DotProductKernel(Kernel):
    def _shape(self, products: Array) -> Array:
        return products

    def __call__(self, left: Array, right: Array) -> Array:
        return self._shape(left @ right.T)

    def diagonal(self, points: Array) -> Array:
        return self._shape(np.einsum("ij,ij->i", points, points))


@dataclass(frozen=True)
class Linear(_DotProductKernel):
    """⟨x, x′⟩: straight-line effects."""

    linear: ClassVar[bool] = True


@dataclass(frozen=True)
class Text(Linear):
    """The linear kernel on a free-text column's TF-IDF vectors. The vocabulary is learned inside each fit."""

    reads: ClassVar[str] = "text"


@dataclass(frozen=True)
class Polynomial(_DotProductKernel):
    """(⟨x, x′⟩ + offset)^degree."""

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


@dataclass(frozen=True)
class Sigmoid(_DotProductKernel):
    """tanh(r⟨x, x′⟩). It is indefinite, so its negative eigen-directions are dropped."""

    r: float = 1.0

    def __post_init__(self) -> None:
        _check_positive("The sigmoid's r", self.r)

    @property
    def label(self) -> str:
        return f"Sigmoid(r={self.r:g})"

    @property
    def definite(self) -> bool:
        return False

    def _shape(self, products: Array) -> Array:
        return np.tanh(self.r * products)


@dataclass(frozen=True)
class _DecayKernel(Kernel):
    """exp(−distance / width). A width left out is ``stretch`` times the median distance between distinct rows."""

    _metric: ClassVar[str]
    _width_field: ClassVar[str]
    _symbol: ClassVar[str]

    stretch: float = field(default=1.0, kw_only=True, repr=False)

    def __post_init__(self) -> None:
        _check_positive(f"The {self.family} stretch", self.stretch)
        if self._width is not None:
            _check_positive(f"The {self.family} width {self._symbol}", self._width)

    @property
    def _width(self) -> float:
        return getattr(self, self._width_field)

    @property
    def label(self) -> str:
        if self._width is not None:
            return f"{self.family}({self._symbol}={self._width:g})"
        return self.family if self.stretch == 1 else f"{self.family}({self._symbol}={self.stretch:.3g}×median)"

    def resolved(self, points: Array) -> Self:
        if self._width is not None:
            return self
        return replace(self, stretch=1.0, **{self._width_field: self.stretch * _median_distance(points, self._metric)})

    def __call__(self, left: Array, right: Array) -> Array:
        exponent = self._distances(left, right)
        exponent *= -1 / self._width
        return np.exp(exponent, out=exponent)

    def _distances(self, left: Array, right: Array) -> Array:
        return cdist(left, right, self._metric)

    def diagonal(self, points: Array) -> Array:
        return np.ones(len(points))

    def squared_distances(self, left: Array, right: Array) -> Array:
        return -2 * np.expm1(-cdist(left, right, self._metric) / self._width)


@dataclass(frozen=True)
class Gaussian(_DecayKernel):
    """exp(−‖x − x′‖² / sigma2): smooth curves and interactions."""

    _metric = "sqeuclidean"
    _width_field = "sigma2"
    _symbol = "σ²"

    sigma2: float | None = None

    def _distances(self, left: Array, right: Array) -> Array:
        if left.shape[1] < 8:
            return super()._distances(left, right)
        # On many columns a matrix product is far quicker. Shifting first keeps its rounding small.
        centre = right.mean(axis=0)
        left, right = left - centre, right - centre
        squared = left @ (-2 * right.T)
        squared += np.einsum("ij,ij->i", left, left)[:, None]
        squared += np.einsum("ij,ij->i", right, right)
        return np.maximum(squared, 0, out=squared)


@dataclass(frozen=True)
class Laplace(_DecayKernel):
    """exp(−‖x − x′‖₁ / scale): rougher curves than the Gaussian's."""

    _metric = "cityblock"
    _width_field = "scale"
    _symbol = "s"

    scale: float | None = None


@dataclass(frozen=True)
class Additive(Kernel):
    """Σ (1 − |x_k − x′_k|) on columns within [0, 1]: a free-form curve for each column, and no interaction."""

    def __call__(self, left: Array, right: Array) -> Array:
        return left.shape[1] - cdist(left, right, "cityblock")

    def diagonal(self, points: Array) -> Array:
        return np.full(len(points), float(points.shape[1]))


def _check_positive(what: str, value: float) -> None:
    if not isinstance(value, Real) or not 0 < value < np.inf:
        raise InputError(f"{what} is {value}. Use a number above 0.")


def _median_distance(points: Array, metric: str) -> float:
    # Sorting the rows as bytes finds the distinct ones, in an order that the caller's order cannot affect.
    rows = np.ascontiguousarray(points + 0.0)
    _, first = np.unique(rows.view(f"V{rows.shape[1] * rows.itemsize}"), return_index=True)
    if len(first) < 2:
        return 1.0
    if len(first) > _WIDTH_ROWS:
        first = first[np.linspace(0, len(first) - 1, _WIDTH_ROWS).astype(int)]
    return float(np.median(pdist(rows[first], metric), overwrite_input=True)) or 1.0
