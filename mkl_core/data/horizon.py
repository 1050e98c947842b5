"""The question of an event by a horizon: the time that a row was followed, which status is the event, and how far."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.data.column_types import holds_numbers, numbers_or_labels
from mkl_core.data.dates import as_days, date_form, unread
from mkl_core.data.roles import plain_name, require_column, role_of
from mkl_core.errors import InputError
from mkl_core.phrases import counted, figure, quote, quoted, round_values

FEWEST_AT_HORIZON = 10
_HORIZONS = 40
_YEAR = {"day": 365.25, "week": 52.18, "month": 12}
_UNITS = re.compile(r"\b(hour|day|week|month|year)s?\b")
_AN_EVENT = re.compile(r"\b(dead|death|died|deceased|event|relapse|recur|progress|fail|churn|default)")
_NO_EVENT = re.compile(r"\b(no|non|not|none|free|alive|living|censor\w*|surviv\w*|active)\b")
_NAMES_THE_OPPOSITE = re.compile(r"(is )?(censored|alive|survived)")
_AFFIRMS = ("1", "yes", "y", "true", "t")


@dataclass(frozen=True)
class FollowUp:
    """``time`` is a column of durations, or those of entry and exit, with the ``forms`` of any that hold dates."""

    time: tuple[str, ...]
    horizon: float
    event: str
    forms: tuple[tuple[str, str], ...] = ()

    @property
    def unit(self) -> str:
        """Such as "month", if the table tells."""
        found = _UNITS.search(plain_name(self.time[-1]))
        return "day" if self.forms else found[1] if found else ""

    def span(self, time: float) -> str:
        """Such as "24 months"."""
        number = f"{time:,.10g}"
        return f"{number} {self.unit}{'s' * (number != '1')}" if self.unit else f"time {number}"

    @property
    def by(self) -> str:
        return f"by {self.span(self.horizon)}"

    @property
    def event_by(self) -> str:
        """Such as "“relapse” by 24 months"."""
        return f"{quote(self.event)} {self.by}"


def date_forms(frame: pd.DataFrame, time: Sequence[str], types: dict[str, str]) -> tuple[tuple[str, str], ...]:
    """Entry and exit share one order of day and month, so either may settle it."""
    if len(time) > 2:
        raise InputError("time takes one column of durations, or two: the dates of entry and of exit.")
    for name in time:
        require_column(frame, name, "to take the follow-up time from")
    kinds = {name: role_of(name, frame[name], numbers_or_labels(frame[name]), is_first=False).kind for name in time}
    if not (dated := [name for name in time if types.get(name, kinds[name]).startswith("date")]):
        return ()
    if len(time) == 1:
        raise InputError(f"{quote(time[0])} holds dates. Give two columns as the time: those of entry and of exit.")
    asked = {"date-dmy": "day first", "date-mdy": "month first"}
    own = {name: asked.get(types.get(name, "")) or date_form(frame[name]) for name in dated}
    if (
        not (shared := next((form for form in own.values() if form and form != "day number"), None))
        and None in own.values()
    ):
        raise InputError(
            f"In {quoted(dated)}, day and month could be either way round. Set a type: date-dmy or date-mdy."
        )
    return tuple((name, str(form or shared)) for name, form in own.items())


def times_in(frame: pd.DataFrame, time: Sequence[str], forms: tuple[tuple[str, str], ...]) -> Array:
    """How long each row was followed, with NaN where that is blank."""
    columns = []
    for name in time:
        require_column(frame, name, "to take the follow-up time from")
        column, form = numbers_or_labels(frame[name]), dict(forms).get(name)
        values = as_days(frame[name], form) if form else column if holds_numbers(column) else _numbers(column)
        if (strays := unread(frame[name], values)).size:
            raise InputError(
                f"{quote(name)} has {quote(frame[name].iloc[strays[0]])} in row {strays[0] + 1}, which is no "
                f"{'date' if form else 'number'}. Correct it, or leave it blank."
            )
        columns.append(values.to_numpy(dtype=float, na_value=np.nan))
    times = columns[0] if len(columns) == 1 else columns[1] - columns[0]
    if (negative := np.flatnonzero(times < 0)).size:
        what = f"{quote(time[0])} is negative" if len(time) == 1 else f"{quote(time[1])} comes before {quote(time[0])}"
        raise InputError(
            f"{what} in {counted(len(negative), 'row')}, first in row {negative[0] + 1}. A follow-up time cannot be. "
            "Correct it or leave it blank, or name the value as a marker for a gap."
        )
    return np.where(np.isfinite(times), times, np.nan)


def _numbers(column: pd.Series) -> pd.Series:
    return pd.to_numeric(column, errors="coerce")


def likely_event(status: str, classes: Sequence[str], positive: str | None) -> str | None:
    """Of two values, by their words. The rarer is a poor guess here, since in many cohorts most have the event."""
    words = [plain_name(label) or label for label in classes]
    if (
        len(free := [own for own, said in zip(classes, words, strict=True) if _NO_EVENT.search(said) or said == "n"])
        == 1
    ):
        found = classes[classes[0] == free[0]]
    elif len(named := [own for own, said in zip(classes, words, strict=True) if _AN_EVENT.search(said)]) == 1:
        return named[0]
    else:
        numbers = _numbers(pd.Series(classes))
        found = classes[int(numbers.argmax())] if numbers.notna().all() else positive or classes[1]
    opposite = _NAMES_THE_OPPOSITE.fullmatch(plain_name(status)) and found.lower() in _AFFIRMS
    return classes[classes[0] == found] if opposite else found


def rows_reaching(horizon: float, times: Array, events: Array) -> int:
    """How many are followed that long, and free of the event."""
    return int(np.sum((times > horizon) | ((times == horizon) & ~events)))


def furthest_horizon(times: Array, events: Array) -> float:
    """The last time by which enough rows are still followed, and free of the event."""
    return float(np.sort(np.where(events, np.nextafter(times, 0), times))[-min(FEWEST_AT_HORIZON, len(times))])


def usual_horizon(times: Array, unit: str) -> float:
    """The last round time within the median of follow-up."""
    middle = float(np.median(times[times > 0])) if (times > 0).any() else 1.0
    year = _YEAR.get(unit, np.inf)
    if middle >= year:
        return float(round(max(count for count in (1, 2, 3, 5, 10, 15, 20) if count * year <= middle) * year))
    return max(round_values(middle / 10, middle), default=middle)


def horizons(asked: FollowUp, times: Array, events: Array) -> list[float]:
    """Round ones that the rows can bear, with whole years and the one in use."""
    least, most = np.sort(times[events])[1], furthest_horizon(times, events)
    step, year = round_values(most / _HORIZONS, most)[0], _YEAR.get(asked.unit, np.inf)
    found = [*np.arange(1, _HORIZONS + 1) * step, *np.round(np.arange(1, 21) * year)]
    return sorted({asked.horizon, *(float(f"{own:.10g}") for own in found if least <= own <= most)})


def check_horizon(asked: FollowUp, times: Array, events: Array) -> None:
    furthest = furthest_horizon(times, events)
    if asked.horizon > furthest:
        reach = rows_reaching(asked.horizon, times, events)
        few = f"Only {reach} rows are" if reach > 1 else "Only 1 row is" if reach else "No row is"
        raise InputError(
            f"{few} followed for {asked.span(asked.horizon)} "
            f"without the event, and {FEWEST_AT_HORIZON} are needed. Choose a horizon under {figure(furthest)}."
        )
    if (events & (times <= asked.horizon)).sum() < 2:
        second = np.sort(times[events])[1:2]
        way = f"Choose a horizon of {figure(second[0])} or more." if second.size else "Add rows that had it."
        raise InputError(f"Fewer than two rows have {asked.event_by}. {way}")
