"""What every kernel is, and all that a new family inherits."""

from collections.abc import Callable
from functools import wraps
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy.spatial.distance import cdist

from mkl_core.arrays import Array
from mkl_core.errors import InputError
from mkl_core.parameters import Parameterised, is_number

_DIAGONAL_ROWS = 64


class Kernel(Parameterised):
    """A similarity between rows, and the base class of every kernel family.

    A subclass needs only ``__call__(left, right)``. Given two arrays of encoded rows, it returns their similarities, of
    shape (len(left), len(right)). Write it as a frozen dataclass, or with an ``__init__`` that stores each argument
    under its name. Equality, the hash, the repr and tuning all follow from those arguments. To let it into settings
    files, model files and the dashboard, pass the class to ``mkl_core.extending.FAMILIES.add``.

    Attributes
    ----------
    family : str
        The name of the class.
    label : str
        How the kernel is named in ``weights_`` and in charts.
    definite : bool, default True
        Whether every matrix it makes is positive semidefinite. If not, set it to False, and the negative
        eigen-directions are dropped.
    smooth : bool, default True
        Whether it has low rank on one or two columns. This chooses the quicker way to factor it.
    linear : bool, default False
        Whether it is ⟨x, x′⟩ itself, so that the columns serve as its features.
    reads : {"number", "text", "id"}, default "number"
        What its columns hold. Categories count as numbers, once encoded.
    controls : tuple of Control
        What the dashboard's form asks for: several values of the first, and one of each of the rest. By default, the
        numeric parameters.

    Examples
    --------
    >>> from dataclasses import dataclass
    >>> import numpy as np
    >>> from scipy.spatial.distance import cdist
    >>> import mkl_core as mkl
    >>> @dataclass(frozen=True)
    ... class Cauchy(mkl.Kernel):
    ...     width: float = 1.0
    ...
    ...     def __call__(self, left, right):
    ...         return 1 / (1 + cdist(left, right, "sqeuclidean") / self.width)
    >>> X = np.random.default_rng(0).normal(size=(60, 3))
    >>> model = mkl.SparseMKLRegressor(mkl.on_each(Cauchy(2.0)), epsilon=0.05).fit(X, np.cos(X[:, 1]))
    >>> model.weights_.idxmax()
    'Cauchy(width=2): x1'
    >>> model.set_params(kernels__cauchy__width=0.5).kernels
    on_each(Cauchy(width=0.5))
    """

    linear: ClassVar[bool] = False
    smooth: ClassVar[bool] = True
    reads: ClassVar[str] = "number"

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "__call__" in vars(cls) and not cls.__module__.startswith("mkl_core."):
            cls.__call__ = _checked(cls.__call__)  # type: ignore[method-assign]

    def __call__(self, left: Array, right: Array) -> Array:
        raise InputError(f"{self.family} has no formula. Write __call__(self, left, right) in a subclass of Kernel.")

    def diagonal(self, points: Array) -> Array:
        """K(x, x) for each row."""
        values = np.empty(len(points))
        for start in range(0, len(points), _DIAGONAL_ROWS):
            part = slice(start, start + _DIAGONAL_ROWS)
            values[part] = self(points[part], points[part]).diagonal()
        return values

    def squared_distances(self, left: Array, right: Array) -> Array:
        """K(x,x) + K(x′,x′) − 2K(x,x′), exactly 0 between equal rows."""
        squared = self.diagonal(left)[:, None] + self.diagonal(right) - 2 * self(left, right)
        squared[cdist(left, right, "chebyshev") == 0] = 0
        return np.maximum(squared, 0)

    def resolved(self, points: Array) -> Self:
        """The same kernel with any width that was left out taken from ``points``."""
        return self

    def resolved_on_sample(self, points: Array, max_rows: int) -> Self:
        """`resolved`, with the most rows that a median width is taken from, which a fitted model remembers."""
        return self.resolved(points)

    @property
    def family(self) -> str:
        return type(self).__name__

    @property
    def label(self) -> str:
        shown = [
            f"{name}={value:g}" if is_number(value) else f"{name}={value}"
            for name, value in self.get_params().items()
            if isinstance(value, Real | str)
        ]
        return f"{self.family}({', '.join(shown)})" if shown else self.family

    @property
    def definite(self) -> bool:
        """Whether every matrix it makes is positive semidefinite."""
        return True


def check_positive(what: str, value: float) -> None:
    if not isinstance(value, Real) or not 0 < value < np.inf:
        raise InputError(f"{what} is {value}. Use a number above 0.")


def _checked(formula: Callable[..., Any]) -> Callable[..., Array]:
    @wraps(formula)
    def checked(self: Kernel, left: Array, right: Array) -> Array:
        values, shape = np.asarray(formula(self, left, right)), (len(left), len(right))
        if values.shape != shape:
            raise InputError(
                f"{self.label} returned shape {values.shape} for {shape[0]:,} rows against {shape[1]:,}. "
                f"Its __call__ must return an array of shape {shape}."
            )
        if values.dtype.kind not in "biuf" or not np.isfinite(values).all():
            raise InputError(
                f"{self.label} returned values that are not finite real numbers. "
                "Check its __call__ for division by 0, overflow, and roots or logarithms of negative numbers."
            )
        return values.astype(float, order="C")  # a copy, since callers centre and scale it in place

    return checked
