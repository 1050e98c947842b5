"""Bring a column of any type to one of two forms: numbers or text labels."""

import numpy as np
import pandas as pd

NUMBER_OBJECTS = ("integer", "floating", "mixed-integer-float", "decimal")


def holds_numbers(column: pd.Series) -> bool:
    """Whether the column's type is a real number type."""
    return column.dtype.kind in "iuf"


def as_labels(column: pd.Series) -> pd.Series:
    """Write a column of any type as text labels.

    Parameters
    ----------
    column : Series

    Returns
    -------
    Series
        Text with the same index. 3.0 becomes "3"; gaps and blank text become NaN.
    """
    try:
        codes, values = pd.factorize(column)
    except TypeError:  # lists and dicts cannot be hashed
        codes, values = pd.factorize(column.map(str, na_action="ignore"))
    labels = np.array([*map(_label, values.tolist()), None], dtype=object)
    return pd.Series(labels[codes], index=column.index, name=column.name, dtype="str")


def _label(value: object) -> str | None:
    if isinstance(value, float | np.floating):
        return str(value + 0.0).removesuffix(".0") if np.isfinite(value) else None
    return str(value) if str(value).strip() else None


def numbers_or_labels(column: pd.Series) -> pd.Series:
    """The column as int64, finite float64 or text, with NaN for gaps."""
    if column.dtype == object and pd.api.types.infer_dtype(column) in NUMBER_OBJECTS:
        column = pd.to_numeric(column)
    if not holds_numbers(column):
        return as_labels(column)
    if column.dtype.kind in "iu" and not column.hasnans:
        return column.astype(np.int64) if column.dtype not in (np.int64, np.uint64) else column
    if column.dtype != np.float64:
        column = pd.Series(column.to_numpy(dtype=float, na_value=np.nan), index=column.index, name=column.name)
    infinite = np.isinf(column.to_numpy())
    return column.mask(infinite) if infinite.any() else column
