"""Numbers such as -99 and 999, which files use to say "not known"."""

import numpy as np

from mkl_core.arrays import Array

_NINES = [10**digits - 1 for digits in range(2, 9)]
_LONG = [*_NINES, *(nines - less for nines in _NINES[:3] for less in (1, 2)), 77, 88, 777, 888, 7777, 8888]
CODES = frozenset([9, -1, -7, -8, -9, *_LONG, *(-code for code in _LONG)])


def gap_codes(values: Array) -> list[int]:
    """The usual codes that stand at one end of the column, well apart from its other values."""
    values = values[np.isfinite(values)]
    if not values.size or not (values.min() in CODES or values.max() in CODES):
        return []
    levels, counts = np.unique(values, return_counts=True)
    # A survey may have a few codes together, such as 97, 98 and 99.
    for below, above in sorted(np.ndindex(4, 4), key=sum, reverse=True)[:-1]:
        others = levels[below : max(len(levels) - above, 0)]
        ends = [*range(below), *range(len(levels) - above, len(levels))]
        if len(others) >= 2 and all(_is_code(levels[end], counts[end], others) for end in ends):
            return [int(levels[end]) for end in ends]
    return []


def _is_code(value: float, count: int, others: Array) -> bool:
    low, high = others[0], others[-1]
    if value not in CODES or (value < 0) != (value < low):
        return False
    apart = max(low - value, value - high) / (high - low)
    if value == -1:  # also a step of many a scale
        return count >= 3 and len(others) >= 10 and (low >= 3 or (low >= 0 and bool((others % 1).any())))
    if value < 0 <= low and count >= 2:
        return True
    if abs(value) < 10:
        return count >= 3 and apart >= 1 and not (others % 1).any()
    return apart >= (0.5 if count >= 3 else 3)
