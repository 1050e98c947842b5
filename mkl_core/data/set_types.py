"""A column under the type that the user has set for it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from mkl_core.arrays import Array
from mkl_core.data.column_types import column_type, holds_numbers, numbers_or_labels
from mkl_core.data.dates import PAST, as_days, date_form, lies_in_the_past, unread
from mkl_core.data.labels import as_labels
from mkl_core.data.roles import Role
from mkl_core.errors import InputError
from mkl_core.phrases import counted, quote
from mkl_core.reading.numerals import STYLES
from mkl_core.reading.quantities import read_quantities

TYPES = ("id", "number", "category", "date", "date-dmy", "date-mdy", "text")
_ORDERS = {"date-dmy": "day first", "date-mdy": "month first"}


@dataclass(frozen=True, eq=False)
class Typed:
    """``form`` is set for dates."""

    role: Role
    values: pd.Series
    form: str | None = None
    warnings: tuple[str, ...] = ()


def typed(column: pd.Series, kind: str, row_numbers: Array) -> Typed:
    """The named column as one of `TYPES`."""
    if kind == "id":
        return Typed(Role("id", "It is taken as an id on request."), column)
    if kind == "text":
        return Typed(Role("text", "It is taken as free text on request."), as_labels(column))
    if kind == "category":
        labels = as_labels(numbers_or_labels(column))
        return Typed(Role("category", "Its values are taken as categories on request."), labels)
    if kind == "number" and column.dtype.kind not in "mM":
        cells = column.astype("Float64") if column_type(column) == "convertible" else numbers_or_labels(column)
        numbers = numbers_or_labels(cells if holds_numbers(cells) else _written_numbers(cells))
        role = Role("number", "Its values are taken as numbers on request.")
        return Typed(role, numbers, None, _losses(column, numbers, "number", row_numbers))
    return _dated(column, _ORDERS.get(kind), row_numbers)


def _written_numbers(cells: pd.Series) -> pd.Series:
    """By the marks that read most of them, and in their commonest unit."""
    found = read_quantities(pa.array(cells.str.strip().tolist(), pa.string(), from_pandas=True), STYLES)
    return pd.Series(found.in_unit(found.unit), cells.index, name=cells.name)


def _dated(column: pd.Series, order: str | None, row_numbers: Array) -> Typed:
    if column.dtype.kind == "m":
        return Typed(Role("number", "Its durations are used as days."), column / pd.Timedelta(days=1))
    found = date_form(column)
    form = found if found == "day number" else order or found or "day first"
    read = f", read {form}," if form in _ORDERS.values() else ""
    form += PAST * lies_in_the_past(column, form)
    days = as_days(column, form)
    warnings = _losses(column, days, "date", row_numbers)
    if not (found or order):
        warnings += (
            f"In {quote(column.name)}, dates such as {quote(column.dropna().iloc[0])} could have the day or the month "
            "first. They were read day first. If that is wrong, set its type to date-mdy (month first).",
        )
    since = "" if form == "day number" else " since 1 January 1970"
    return Typed(Role("date", f"Its dates{read} are used as days{since}."), days, form, warnings)


def _losses(column: pd.Series, converted: pd.Series, noun: str, row_numbers: Array) -> tuple[str, ...]:
    if not (strays := unread(column, converted)).size:
        return ()
    example = f"{quote(column.iloc[strays[0]])} in row {row_numbers[strays[0]]}"
    if len(strays) > np.count_nonzero(converted.notna()):
        raise InputError(
            f"{quote(column.name)} cannot be read as {noun}s: most of its cells are not, such as {example}. "
            "Set another type for it, or leave it out."
        )
    return (
        f"{quote(column.name)} holds no {noun} in {counted(len(strays), 'row')}, such as {example}. "
        "Such a cell counts as missing. Correct the file, or set another type for the column.",
    )
