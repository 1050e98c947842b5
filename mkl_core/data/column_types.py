"""The one rule for a column's type, and what studies and estimators each make of it."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd

from mkl_core.data.labels import as_labels

ColumnType = Literal["number", "convertible", "label"]
_OBJECT_TYPES: dict[str, ColumnType] = {
    "integer": "number",
    "floating": "number",
    "mixed-integer-float": "number",
    "decimal": "number",
    "boolean": "convertible",
}


def column_type(column: pd.Series) -> ColumnType:
    """Told by the values, however they are stored.

    A convertible column, such as one of dates, durations or true and false, can be read either way. A study shows
    its values, so it takes them as labels. An estimator only computes with them, so it takes them as numbers.
    """
    return _declared_type(column.dtype) or _OBJECT_TYPES.get(pd.api.types.infer_dtype(column.dropna()), "label")


def _declared_type(dtype: Any) -> ColumnType | None:
    if pd.api.types.is_object_dtype(dtype):
        return None
    if dtype.kind in "iuf":
        return "number"
    return "convertible" if dtype.kind in "mM" or pd.api.types.is_numeric_dtype(dtype) else "label"


def holds_numbers(column: pd.Series) -> bool:
    return column_type(column) == "number"


def column_kinds(frame: pd.DataFrame) -> Mapping[str, str]:
    """How an estimator reads each column: as a number or as a category."""
    # Taking each column out of a wide frame is slow, and its dtype nearly always tells.
    types = {name: _declared_type(dtype) or column_type(frame[name]) for name, dtype in frame.dtypes.items()}
    return {name: "category" if found == "label" else "number" for name, found in types.items()}


def numbers_or_labels(column: pd.Series) -> pd.Series:
    """The column as a study holds it: int64, finite float64 or text, with NaN for gaps."""
    if column.dtype == object and holds_numbers(column):
        column = pd.to_numeric(column.where(column.notna()))
    if column.dtype == object or not holds_numbers(column):  # whole numbers too long for 64 bits stay objects
        return as_labels(column)
    if column.dtype.kind in "iu" and not column.hasnans:
        return column.astype(np.int64) if column.dtype not in (np.int64, np.uint64) else column
    if column.dtype != np.float64:
        column = pd.Series(column.to_numpy(dtype=float, na_value=np.nan), index=column.index, name=column.name)
    infinite = np.isinf(column.to_numpy())
    return column.mask(infinite) if infinite.any() else column
