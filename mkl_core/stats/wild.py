"""Wild cells: a few values so far from the rest of their column that they would set its scale alone."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.phrases import counted, listing, quote

GAP = 3.0
"""Wild values lie beyond an empty stretch this many times as long as the range of the others."""

_FEW, _FEW_SHARE = 3, 0.01
_OTHERS_EACH = 8
_COLUMNS_NAMED = 5


def bounds(values: Array, counts: Array | None = None) -> tuple[float, float]:
    """The least and the most that a column's values count as. A side with no wild value has an infinite bound.

    ``counts`` says how many times each value was seen.
    """
    finite = np.isfinite(values)
    if not (ordered := np.sort(values[finite])).size:
        return -np.inf, np.inf
    counts = np.ones(len(ordered)) if counts is None else counts[finite][np.argsort(values[finite])]
    # In a column that is nearly all one value, the rest are the measurement and no mistake.
    varying = counts @ (ordered != ordered[np.searchsorted(counts.cumsum(), counts.sum() // 2, "right")])
    few = min(max(_FEW, int(_FEW_SHARE * counts.sum())), int(varying) // _OTHERS_EACH)
    return -_upper_bound(-ordered[::-1], counts[::-1], few), _upper_bound(ordered, counts, few)


def tamed(values: Array, counts: Array | None = None) -> Array:
    """A column with each wild value replaced by the nearest of the others."""
    return np.clip(values, *bounds(values, counts))


def _upper_bound(ordered: Array, counts: Array, few: int) -> float:
    low, high = np.searchsorted(counts.cumsum(), [few, counts.sum() - few - 1], "right")
    top = ordered[high:]
    with np.errstate(over="ignore"):
        ranges = top[:-1] - ordered[low]
        breaks = np.flatnonzero((np.diff(top) > GAP * ranges) & (ranges > 0))
    return float(top[breaks[0]]) if breaks.size else np.inf


def wild_warnings(columns: Mapping[str, pd.Series], row_numbers: Array) -> list[str]:
    """A warning for each column of numbers that has wild cells. Past the first few, the columns are only listed."""
    found = {}
    for name, column in columns.items():
        values = column.to_numpy(dtype=float, na_value=np.nan)
        low, high = bounds(values)
        if (wild := (values < low) | (values > high)).any():
            cells = listing(f"{values[row]:.10g} in row {row_numbers[row]}" for row in np.flatnonzero(wild))
            found[name] = (
                f"{quote(name)} is {cells}, far from its other values ({np.nanmin(values[~wild]):.6g} to "
                f"{np.nanmax(values[~wild]):.6g}). Check for a typing error or a code for “missing”. Until then, "
                "the evidence and the kernel weights count such a value as the nearest of the others."
            )
    warnings = list(found.values())[:_COLUMNS_NAMED]
    if rest := list(found)[_COLUMNS_NAMED:]:
        warnings.append(f"The same goes for {counted(len(rest), 'more column')}: {listing(map(quote, rest))}.")
    return warnings
