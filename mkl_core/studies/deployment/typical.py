"""A typical case, from the rows that a model keeps."""

from math import floor, log10
from typing import Any

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.reference import Reference
from mkl_core.data.dates import as_date
from mkl_core.data.schema import Rows

_LONGEST_TEXT = 40
_DAYS_AS_DATES = 500_000


def typical_row(reference: Reference) -> Rows:
    """Each column's median or commonest category. Free text is blank, and an id is the first that is known."""
    schema, rows = reference.schema, reference.rows
    numbers = np.where([name in schema.ids for name in schema.number_columns], 0, typical_numbers(rows.numbers))
    words = [
        commonest(pd.Series(column[column != ""]), "") if schema.kinds[name] == "category" else ""
        for name, column in zip(schema.word_columns, rows.words.T, strict=True)
    ]
    return Rows(numbers[None], np.array([words], dtype=object))


def typical_numbers(numbers: Array) -> Array:
    """Each column's median, rounded to a small part of the spread: no one row's value, and read back as shown."""
    last = np.maximum((~np.isnan(numbers)).sum(axis=0) - 1, 0) * np.array([[0.25], [0.5], [0.75]])
    ordered = np.sort(numbers, axis=0)  # by hand, since nanquantile takes a column at a time
    below, above = (np.take_along_axis(ordered, end(last).astype(int), axis=0) for end in (np.floor, np.ceil))
    return np.array([_rounded(*own) for own in (below + (above - below) * (last % 1)).T.tolist()])


def commonest(column: pd.Series, otherwise: Any = np.nan) -> Any:
    return next(iter(column.mode()), otherwise)


def shown(value: Any, date_form: str | None = None, digits: int = 5) -> str:
    """One cell of `Rows`, for a reader."""
    if pd.isna(value) or value == "":
        return "blank"
    if isinstance(value, str):
        return value if len(value) <= _LONGEST_TEXT else f"{value[: _LONGEST_TEXT - 1]}…"
    if date_form and abs(value) < _DAYS_AS_DATES:
        return as_date(value, date_form)
    return f"{value:.0f}" if 10**digits <= abs(value) < 1e15 else f"{value + 0:.{digits}g}"


def _rounded(low: float, median: float, high: float) -> float:
    rounded = round(median, 1 - floor(log10(high - low)) if high > low else 15)
    return rounded if np.isnan(rounded) else float(shown(rounded))
