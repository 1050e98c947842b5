"""Dates as days, read in the same way in training and for new cases."""

import re
from collections.abc import Iterable
from datetime import date

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.data.column_types import holds_numbers
from mkl_core.data.labels import as_labels
from mkl_core.errors import InputError
from mkl_core.phrases import quote

PAST = ", in the past"
_ORDERS = ("day first", "month first", "year first")
DATE_FORMS = (*_ORDERS, *(order + PAST for order in _ORDERS), "day number")
"""How a column writes its dates. A spreadsheet's day numbers are kept, and all others count from 1 January 1970.

Years of two digits run from 1969 to 2068, or with `PAST` up to the present one.
"""

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)? ?([ap]m|z|utc|[-+]\d\d:?\d\d)?"
DATE = re.compile(
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){{1,2}}|(19|20)\d\d-(0\d|1[012])"
    rf"|(\d\d?[-. ]*)?{_MONTH}[- ]?(\d\d?,? )?(\d\d){{1,2}})([ T]{_TIME})?|{_TIME}",
    re.IGNORECASE,
)
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)(.*)")
_EIGHT_DIGITS = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)")
_MONTH_AND_YEAR = re.compile(rf"({_MONTH})[- ]?(?P<year>\d\d)", re.IGNORECASE)
_DAY_NUMBER_OF_1970 = 25_569
_BIRTH = re.compile(r"birth|born|(?<![a-z])d\W?o\W?b|geb|naiss|nacim", re.IGNORECASE)
_TO_COME = re.compile(r"due|expir|matur|until|retire|(?<![a-z])end", re.IGNORECASE)
_YEARS_AHEAD = 10


def date_form(column: pd.Series) -> str | None:
    """One of `DATE_FORMS`, or None where day and month could be either way round."""
    if holds_numbers(column):
        return "year first" if _is_eight_digits(column.dropna().to_numpy(dtype=float)).any() else "day number"
    parts = [found for cell in as_labels(column).dropna().unique() if (found := _YEAR_LAST.fullmatch(cell.strip()))]
    if not parts:
        return "year first"
    days_first, days_second = (sum(int(found[place]) > 12 for found in parts) for place in (1, 2))
    return None if days_first == days_second else "day first" if days_first > days_second else "month first"


def lies_in_the_past(column: pd.Series, form: str) -> bool:
    """Whether a year such as 45 is 1945: in a date of birth, or where 2045 is too far ahead for anything but a term."""
    if holds_numbers(column) or _TO_COME.search(str(column.name)):
        return False
    far_ahead = (date.today().year + _YEARS_AHEAD - 1970) * 365.25
    return _BIRTH.search(str(column.name)) is not None or bool(as_days(column, form).max() > far_ahead)


def as_days(column: pd.Series, form: str) -> pd.Series:
    """Floats, with NaN for a gap and for what is no date. Days that are given as numbers stay as they are."""
    if holds_numbers(column):
        days = column.to_numpy(dtype=float, na_value=np.nan, copy=True)
        packed = _is_eight_digits(days)
        days[packed] = _days_of(as_labels(pd.Series(days[packed])), form)
    elif isinstance(column.dtype, pd.PeriodDtype):
        days = _days_of(as_labels(column.dt.start_time), form)
    else:
        days = _days_of(as_labels(column), form)
    return pd.Series(days, index=column.index, name=column.name)


def as_date(days: float, form: str) -> str:
    """The inverse of `as_days`, to the second."""
    moment = pd.Timestamp(round((days - _DAY_NUMBER_OF_1970 * (form == "day number")) * 86_400), unit="s")
    return str(moment).removesuffix(" 00:00:00")


def unread(column: pd.Series, converted: pd.Series) -> Array:
    """The positions of the cells that held something, and are gaps once converted."""
    gaps = np.flatnonzero(converted.isna())
    return gaps[as_labels(column.iloc[gaps]).notna().to_numpy()]


def with_days(frame: pd.DataFrame, dates: Iterable[tuple[str, str]]) -> pd.DataFrame:
    """New rows, with each of the named columns that they have read in its form."""
    for name, form in dates:
        if name in frame:
            days = as_days(frame[name], form)
            if (strays := unread(frame[name], days)).size:
                order = "year first" if form == "day number" else form.removesuffix(PAST)
                raise InputError(
                    f"Column {quote(name)} held dates in training, but row {strays[0] + 1} has "
                    f"{quote(frame[name].iloc[strays[0]])}, which is no date with the {order}. "
                    "Write it like 2024-12-31, or leave it blank."
                )
            frame = frame.copy(deep=False)
            frame[name] = days
    return frame


def _is_eight_digits(numbers: Array) -> Array:
    return (numbers > 1900_00_00) & (numbers < 2100_00_00)


def _days_of(cells: pd.Series, form: str) -> Array:
    codes, different = pd.factorize(cells)
    spelled = pd.Series([_year_first(cell.strip(), form) for cell in different], dtype=object)
    moments = pd.to_datetime(spelled, format="mixed", utc=True, errors="coerce")
    days = ((moments - pd.Timestamp(0, unit="s", tz="UTC")) / pd.Timedelta(days=1)).to_numpy(dtype=float)
    days = days + _DAY_NUMBER_OF_1970 * (form == "day number")
    given = pd.to_numeric(different, errors="coerce").to_numpy(dtype=float)
    return np.append(np.where(np.abs(given) < 100_000, given, days), np.nan)[codes]


def _year_first(cell: str, form: str) -> str | None:
    """The cell in a spelling that leaves pandas nothing to guess, or None."""
    form, last_year = form.removesuffix(PAST), date.today().year if form.endswith(PAST) else 2068
    if found := _EIGHT_DIGITS.fullmatch(cell):
        cell = "-".join(found.groups())
    if not DATE.fullmatch(cell):
        return None
    if found := _YEAR_LAST.fullmatch(cell):
        first, second = int(found[1]), int(found[2])
        if form not in ("day first", "month first") and first != second and max(first, second) <= 12:
            return None
        day_first = form == "day first" or (form != "month first" and first > 12)
        day, month = (first, second) if day_first else (second, first)
        return f"{_full_year(found[3], last_year)}-{month:02}-{day:02}{found[4]}" if month <= 12 else None
    if found := _MONTH_AND_YEAR.fullmatch(cell):
        return f"{found[1]} {_full_year(found['year'], last_year)}"
    return f"1970-01-01 {cell}" if re.fullmatch(_TIME, cell, re.IGNORECASE) else cell


def _full_year(year: str, last: int) -> str:
    return year if len(year) == 4 else str(last - (last - int(year)) % 100)
