"""Sampling weights: a column that says how many cases each row stands for."""

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.data.column_types import numbers_or_labels
from mkl_core.data.roles import require_column
from mkl_core.errors import InputError
from mkl_core.phrases import quote


def weights_in(frame: pd.DataFrame, name: str) -> Array:
    """With NaN for a row that stands for no one: its weight is 0 or blank."""
    require_column(frame, name, "to take the weights from")
    column = numbers_or_labels(frame[name])
    values = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    if (strays := np.flatnonzero(column.notna().to_numpy() & ~(values >= 0))).size:
        raise InputError(
            f"A weight is a number, 0 or more, and {quote(name)} has {quote(frame[name].iloc[strays[0]])} in row "
            f"{strays[0] + 1}. Correct it, or choose another column."
        )
    return np.where(values > 0, values, np.nan)
