"""Numbers such as -99 and 999, which files use to say "not known"."""

import re
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.data.roles import plain_name

_NINES = [10**digits - 1 for digits in range(2, 9)]
_LONG = [*_NINES, *(nines - less for nines in _NINES[:3] for less in (1, 2)), 77, 88, 777, 888, 7777, 8888]
_WITH_TENTHS = [-99.9, -999.9, -9999.9, 999.9, 9999.9]
CODES = frozenset([9, -1, -7, -8, -9, *_WITH_TENTHS, *_LONG, *(-code for code in _LONG)])
_PRICE = re.compile(r"\b(price|cost|fee|fare|charge)s? ?\d*\b")


def gap_codes(values: Array) -> list[float]:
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
            return [float(levels[end]) for end in ends]
    return []


def evident_codes(columns: Mapping[str, Array]) -> dict[str, tuple[float, ...]]:
    """Each column's codes that can hardly be values. One that is evident vouches for the same code elsewhere."""
    # Prices end in nines.
    columns = {name: held for name, held in columns.items() if (held < 0).any() or not _PRICE.search(plain_name(name))}
    found = {name: codes for name, values in columns.items() if (codes := gap_codes(values))}
    sure = {name: codes for name, codes in found.items() if any(_is_evident(c, columns[name], codes) for c in codes)}
    vouched = sorted({code for codes in sure.values() for code in codes if code != -1})
    read = {}
    for name, values in columns.items() if vouched else ():
        coded = np.isin(values, vouched)
        if coded.any() and (others := values[np.isfinite(values) & ~coded]).size:
            held = np.unique(values[coded]).tolist()
            codes = [code for code in held if code in found.get(name, ()) or _is_far(code, others.min(), others.max())]
            read[name] = tuple(map(float, codes))
    return {name: codes for name, codes in read.items() if codes}


def without_codes(frame: pd.DataFrame, codes: Iterable[tuple[str, tuple[float, ...]]]) -> pd.DataFrame:
    """New rows, with gaps in place of each named column's codes."""
    for name, held in codes:
        if name in frame and (coded := pd.to_numeric(frame[name], errors="coerce").isin(held)).any():
            frame = frame.copy(deep=False)
            frame[name] = frame[name].mask(coded.to_numpy())
    return frame


def _is_far(code: float, low: float, high: float) -> bool:
    return code < 0 <= low or max(low - code, code - high) > 3 * (high - low)


def _is_evident(code: float, values: Array, codes: list[float]) -> bool:
    """Not so -1 or 9, which are steps of many a scale, or a top value such as 99 years or the end of a long tail."""
    others, count = values[np.isfinite(values) & ~np.isin(values, codes)], int((values == code).sum())
    low, high = others.min(), others.max()
    apart = max(low - code, code - high) / (high - low)
    if code < 0:
        return code < -1 and (count >= 3 or code <= -99) and (low >= 0 or apart >= 3 or (code <= -99 and apart >= 1))
    if code < 997:
        return code > 9 and count >= 2 and apart >= 3
    return apart >= 3 or (apart >= 0.5 and np.median(others) - low >= (high - low) / 10)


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
