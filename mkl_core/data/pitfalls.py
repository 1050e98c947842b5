"""What is easy to miss in a table. Nothing is changed: each gets a warning, and the choices that would settle it."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from mkl_core.arrays import Array
from mkl_core.data.column_types import holds_numbers
from mkl_core.data.dates import as_date
from mkl_core.data.gap_codes import gap_codes
from mkl_core.data.leaks import LEAST_EVIDENCE, LEFT_OVER
from mkl_core.data.roles import FEW_VALUES, plain_name
from mkl_core.data.target import Target
from mkl_core.phrases import counted, quote, quoted

_MOST_OF_A_KIND = 3
_UNIT = r"(time|days?|weeks?|months?|years?|yrs)"
_FOLLOW_UP = re.compile(
    rf".*\bfollow ?up\b.*|(fu|surv|survival|os|pfs|dfs|rfs|event|censor(ing)?) ?{_UNIT}( .*)?"
    rf"|{_UNIT} (to|until) (event|death|relapse|recurrence|failure|churn)|{_UNIT} (survived|at risk|observed)"
)
_DURATION = re.compile(rf"(time|duration|tenure|survival)( (in )?{_UNIT})?|days|weeks|months")
_STATUS = re.compile(r".*\b(f?u?stat|status|event|dead|death|died|cens\w*|relapse\w*|recur\w*|churn\w*|fail\w*)\b.*")
_DATE_NAME = re.compile(r".*(\b(date|dob|day|visit|born|birth|admitted|admission|discharged?|start|end)\b|datum).*")
_AMOUNT_NAME = re.compile(
    r".*\b(income|salary|wages?|pay|price|cost|amount|revenue|sales|balance|value|population|count|total|area|volume"
    r"|weight|mass|size|distance|mileage|platelets?)\b.*"
)


@dataclass(frozen=True)
class Pitfall:
    """A warning, with the ways to settle it.

    Each of the ``remedies`` is "missing" with a marker, or else "exclude" or a type with the name of a column.
    """

    warning: str
    remedies: tuple[tuple[str, str], ...] = ()


def pitfalls(features: Mapping[str, pd.Series], settled: Collection[str], name: str, target: Target) -> list[Pitfall]:
    """Among the ``features`` for the target called ``name``. The user has set the type of those in ``settled``."""
    numbers = {key: column.to_numpy(dtype=float) for key, column in features.items() if holds_numbers(column)}
    guessed = {key: values for key, values in numbers.items() if key not in settled}
    first = next(iter(features), "")
    kinds = (
        _codes(({name: target.y} if target.task == "regression" else {}) | numbers),
        _follow_up(numbers, name, target) if len(target.classes) == 2 else _cut_short(features, name, target),
        filter(None, (_day_number(key, values) or _id(key, values, key == first) for key, values in guessed.items())),
        _telling_gaps(features, name, target),
    )
    return [pitfall for kind in kinds for pitfall in _first_few(list(kind))]


def _first_few(found: list[Pitfall]) -> list[Pitfall]:
    if len(found) <= _MOST_OF_A_KIND + 1:
        return found
    rest = [pitfall.remedies[0][1] for pitfall in found[_MOST_OF_A_KIND:]]
    return [*found[:_MOST_OF_A_KIND], Pitfall(f"Check {len(rest):,} more in the same way: {quoted(rest)}.")]


def _codes(numbers: Mapping[str, Array]) -> Iterator[Pitfall]:
    holders: dict[int, list[str]] = {}
    for name, values in numbers.items():
        for code in gap_codes(values):
            holders.setdefault(code, []).append(name)
    for code, names in holders.items():
        counts = {name: int((values == code).sum()) for name, values in numbers.items()}
        cells = counted(sum(counts.pop(name) for name in names), "cell")
        elsewhere = [name for name, count in counts.items() if count]
        yield Pitfall(
            f"{code} looks like a code for a gap: it fills {cells} of {quoted(names)}, well apart from the other "
            f"values. It is being used as a number. If it means “not known”, list {code} as a marker for a missing "
            f"value.{f' That would also blank it in {quoted(elsewhere)}.' if elsewhere else ''}",
            (("missing", str(code)),),
        )


def _follow_up(numbers: Mapping[str, Array], outcome: str, target: Target) -> Iterator[Pitfall]:
    for name, values in numbers.items():
        sure, plain = _FOLLOW_UP.fullmatch(plain_name(name)), _DURATION.fullmatch(plain_name(name))
        if not (sure or plain) or not _could_be_durations(values):
            continue
        if sure or _STATUS.fullmatch(plain_name(outcome)) or _differs_by_class(values, target):
            yield Pitfall(
                f"{quote(name)} looks like follow-up time: how long each case was watched until {quote(outcome)} was "
                f"recorded. That is not known beforehand, so it must not predict {quote(outcome)}. "
                "If so, leave it out.",
                (("exclude", name),),
            )


def _could_be_durations(values: Array) -> bool:
    return bool(np.nanmin(values) >= 0) and len(pd.unique(values)) > 5


def _differs_by_class(values: Array, target: Target) -> bool:
    first = target.y == target.classes[0]
    return bool(mannwhitneyu(values[first], values[~first], nan_policy="omit").pvalue < 0.001)


def _cut_short(features: Mapping[str, pd.Series], outcome: str, target: Target) -> Iterator[Pitfall]:
    timed = _FOLLOW_UP.fullmatch(plain_name(outcome)) or _DURATION.fullmatch(plain_name(outcome))
    if target.task == "regression" and timed and _could_be_durations(target.y):
        for name, column in features.items():
            if _STATUS.fullmatch(plain_name(name)) and column.nunique() == 2:
                yield Pitfall(
                    f"{quote(outcome)} looks like follow-up time, and {quote(name)} like the status at its end. If so, "
                    "the time is cut short wherever the event had not yet come, and a prediction of it is too low. "
                    f"{quote(name)} is not known beforehand either: leave it out.",
                    (("exclude", name),),
                )


def _day_number(name: str, values: Array) -> Pitfall | None:
    low, high = np.nanmin(values), np.nanmax(values)
    if low < 5_000 or high > 55_000 or _AMOUNT_NAME.fullmatch(plain_name(name)):  # 1913 to 2050
        return None
    values = values[~np.isnan(values)]
    recent = low >= 36_526 and high <= 49_310 and (values % 1 == 0).all() and len(pd.unique(values)) >= 10  # 2000-2034
    if not (recent or _DATE_NAME.fullmatch(plain_name(name))) or (values % 10 == 0).all():
        return None
    first, last = (as_date(int(day), "day number") for day in (low, high))
    return Pitfall(
        f"{quote(name)} looks like dates saved as a spreadsheet's day numbers: {low:.0f} to {high:.0f} would be "
        f"{first} to {last}. It is being used as a measurement. "
        "Leave it out, or set its type to date or number to keep it.",
        (("exclude", name), ("date", name), ("number", name)),
    )


def _id(name: str, values: Array, is_first: bool) -> Pitfall | None:
    if len(values) < FEW_VALUES or not values.min() > 0 or (values % 1).any() or (values % 10 == 0).all():
        return None
    digits = len(f"{values.min():.0f}")
    alike = digits == len(f"{values.max():.0f}") and digits >= (5 if is_first else 7)
    if not alike or len(pd.unique(values)) < len(values) or _AMOUNT_NAME.fullmatch(plain_name(name)):
        return None
    return Pitfall(
        f"{quote(name)} looks like an id: every row has a {digits}-digit whole number of its own. "
        "It is being used as a measurement. Set its type to id, or to number if it is one.",
        (("id", name), ("number", name)),
    )


def _telling_gaps(features: Mapping[str, pd.Series], outcome: str, target: Target) -> Iterator[Pitfall]:
    members = {label: target.y == label for label in target.classes}
    for name, column in features.items():
        blank = column.isna().to_numpy()
        if (fewer := min(blank.sum(), (~blank).sum())) < LEAST_EVIDENCE:
            continue
        matches = (
            (int((rows != inside).sum()), state, label)
            for state, rows in (("blank", blank), ("filled in", ~blank))
            for label, inside in members.items()
        )
        exceptions, state, label = min(matches, default=(len(blank), "", ""))
        if exceptions <= LEFT_OVER * fewer:
            how, but = ("", f", apart from {counted(exceptions, 'row')}") if exceptions else ("exactly ", "")
            yield Pitfall(
                f"{quote(name)} is {state} {how}when {quote(outcome)} is {quote(label)}{but}, so its gaps give the "
                "outcome away. If it is filled in only once the outcome is known, leave it out.",
                (("exclude", name),),
            )
