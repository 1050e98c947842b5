"""The scale on which a quantity is modelled, and the limits that it keeps to."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np

from mkl_core.arrays import Array
from mkl_core.errors import InputError


@dataclass(frozen=True)
class TargetScale:
    """(y − centre) / spread. With an ``offset``, log(y + offset) stands for y."""

    offset: float | None
    centre: float
    spread: float

    @classmethod
    def fit(cls, values: Array, log_scale: bool) -> Self:
        offset = None
        if log_scale:
            positive = values[values > 0] if values.any() else np.ones(1)
            # Under a small offset, zeros lie so far below the rest that they stretch every interval.
            # It is never 0, since another row may hold a zero.
            offset = float(np.median(positive) if (values == 0).any() else positive.min() / 100)
            values = np.log(values + offset)
        largest = float(np.abs(values).max()) or 1.0  # dividing by it keeps the squares finite
        return cls(offset, float(values.mean()), largest * (float((values / largest).std()) or 1.0))

    def __call__(self, values: Array) -> Array:
        return ((values if self.offset is None else np.log(values + self.offset)) - self.centre) / self.spread

    def undone(self, scaled: Array) -> Array:
        values = scaled * self.spread + self.centre
        with np.errstate(over="ignore"):
            return values if self.offset is None else np.exp(values) - self.offset


def known_limits(values: Array, bounds: Any, log_scale: bool) -> Array:
    """The least and greatest value that the user's choices allow, once the training values are seen to keep to them."""
    low, high = _ends(bounds)
    for outside, side in (
        (values < low, f"under the lower bound of {low:g}"),
        (values > high, f"over the upper bound of {high:g}"),
    ):
        if outside.any():
            raise InputError(
                f"The target has a value {side}: {values[outside][0]:.15g}. Widen the bounds, or correct the value."
            )
    if log_scale and (negative := values < 0).any():
        raise InputError(
            f"The target has {values[negative][0]:.15g}, and a log scale takes no negative value. Use the plain scale."
        )
    return np.array([max(low, 0.0) if log_scale else low, high])


def _ends(bounds: Any) -> tuple[float, float]:
    if bounds is None:
        return -np.inf, np.inf
    is_pair = isinstance(bounds, tuple | list | np.ndarray) and np.iterable(bounds) and len(bounds) == 2
    if is_pair and all(end is None or isinstance(end, Real) for end in bounds):
        low, high = (
            open_end if end is None else float(end) for end, open_end in zip(bounds, (-np.inf, np.inf), strict=True)
        )
        if low < high:
            return low, high
    raise InputError(f"bounds is {bounds!r}. Give (low, high) with low under high, and None for an open end.")
