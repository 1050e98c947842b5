"""What may be amiss in a table, and may not. Each gets a warning, and the choices that would settle it."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.data.column_types import holds_numbers
from mkl_core.data.dates import as_date
from mkl_core.data.follow_up import follow_up_columns
from mkl_core.data.gap_codes import gap_codes
from mkl_core.data.identifiers import AMOUNT_NAME, FEW_VALUES, names_a_measurement
from mkl_core.data.leaks import LEFT_OVER
from mkl_core.data.roles import plain_name
from mkl_core.outcomes import Outcome
from mkl_core.outcomes.classes import LEAST_EVIDENCE
from mkl_core.phrases import counted, quote, quoted

_MOST_OF_A_KIND = 3
_DATE_NAME = re.compile(r".*(\b(date|dob|day|visit|born|birth|admitted|admission|discharged?|start|end)\b|datum).*")


@dataclass(frozen=True)
class Pitfall:
    """A warning, with the ways to settle it.

    Each of the ``remedies`` is "missing" with a marker, "score" or "time" with the names of columns on a line each,
    or else "weights", "exclude" or a type with the name of a column.
    """

    warning: str
    remedies: tuple[tuple[str, str], ...] = ()


def pitfalls(
    features: Mapping[str, pd.Series], settled: Collection[str], kept: Collection[str], name: str, target: Outcome
) -> list[Pitfall]:
    """Among the ``features`` for the target called ``name``.

    The user has set the type of those in ``settled``, and has asked for those in ``kept`` to be used as they are.
    """
    numbers = {key: column.to_numpy(dtype=float) for key, column in features.items() if holds_numbers(column)}
    guessed = {key: values for key, values in numbers.items() if key not in settled}
    first = next(iter(features), "")
    kinds = (
        _codes({key: values for key, values in (target.as_numbers(name) | numbers).items() if key not in kept}),
        _follow_up({key: column for key, column in features.items() if key not in kept}, name, target),
        filter(None, (_day_number(key, values) or _id(key, values, key == first) for key, values in guessed.items())),
        _telling_gaps(features, name, target),
    )
    return [pitfall for kind in kinds for pitfall in _first_few(list(kind))]


def model_output(names: tuple[str, ...]) -> Pitfall:
    it = "it" if len(names) == 1 else "them"
    return Pitfall(
        f"{quoted(names)} may be the output of an existing model. A new model is now fitted on {it}, so the figures "
        f"are not that model's own. To audit that model, name {it} as the score (--score).",
        (("score", "\n".join(names)), ("number", names[0])),
    )


def follow_up_offer(time: tuple[str, ...], outcome: str, is_used: bool) -> Pitfall:
    used = " That is not known beforehand, so it must not be a measurement." * is_used
    return Pitfall(
        f"{quoted(time)} may tell how long each case was followed until {quote(outcome)} was recorded.{used} A case "
        f"that left early now counts as free of the event. To allow for that, name {'them' if time[1:] else 'it'} as "
        "the time (--time).",
        (("time", "\n".join(time)), *[("exclude", time[0])] * is_used),
    )


def weights_offer(name: str) -> Pitfall:
    return Pitfall(
        f"Every row counts once, though {quote(name)} looks like sampling weights. To describe the population that was "
        "sampled, name it as the weights (--weights).",
        (("weights", name),),
    )


def _first_few(found: list[Pitfall]) -> list[Pitfall]:
    if len(found) <= _MOST_OF_A_KIND + 1:
        return found
    rest = [pitfall.remedies[0][1] for pitfall in found[_MOST_OF_A_KIND:]]
    return [*found[:_MOST_OF_A_KIND], Pitfall(f"Check {len(rest):,} more in the same way: {quoted(rest)}.")]


def _codes(numbers: Mapping[str, Array]) -> Iterator[Pitfall]:
    holders: dict[float, list[str]] = {}
    for name, values in numbers.items():
        for code in gap_codes(values):
            holders.setdefault(code, []).append(name)
    for code, names in holders.items():
        counts = {name: int((values == code).sum()) for name, values in numbers.items()}
        cells = counted(sum(counts.pop(name) for name in names), "cell")
        elsewhere = [name for name, count in counts.items() if count]
        marker = f"{code:.10g}"
        yield Pitfall(
            f"{marker} looks like a code for a gap: it fills {cells} of {quoted(names)}, well apart from the other "
            f"values. It is being used as a number. If it means “not known”, list {marker} as a marker for a missing "
            f"value.{f' That would also blank it in {quoted(elsewhere)}.' if elsewhere else ''}",
            (("missing", marker),),
        )


def _follow_up(features: Mapping[str, pd.Series], outcome: str, target: Outcome) -> Iterator[Pitfall]:
    for name in follow_up_columns(features, outcome, target):
        warning = (
            f"{quote(outcome)} looks like follow-up time, and {quote(name)} like the status at its end. If so, "
            "the time is cut short wherever the event had not yet come, and a prediction of it is too low. "
            f"{quote(name)} is not known beforehand either: leave it out."
            if target.task == "regression"
            else f"{quote(name)} looks like follow-up time: how long each case was watched until {quote(outcome)} was "
            f"recorded. That is not known beforehand, so it must not predict {quote(outcome)}. If so, leave it out."
        )
        yield Pitfall(warning, (("exclude", name),))


def _day_number(name: str, values: Array) -> Pitfall | None:
    low, high = np.nanmin(values), np.nanmax(values)
    if low < 5_000 or high > 55_000 or AMOUNT_NAME.fullmatch(plain_name(name)):  # 1913 to 2050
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
    digits, distinct = len(f"{values.min():.0f}"), len(pd.unique(values))
    alike = digits == len(f"{values.max():.0f}") and digits >= (5 if is_first else 7)
    if alike and distinct == len(values):
        sign = f"every row has a {digits}-digit whole number of its own"
    elif is_first and distinct > FEW_VALUES and (np.diff(values) >= 0).all():
        sign = "it comes first, and its whole numbers only go up"
    else:
        return None
    if names_a_measurement(plain_name(name)):
        return None
    return Pitfall(
        f"{quote(name)} looks like an id: {sign}. "
        "It is being used as a measurement. Set its type to id, or to number if it is one.",
        (("id", name), ("number", name)),
    )


def _telling_gaps(features: Mapping[str, pd.Series], outcome: str, target: Outcome) -> Iterator[Pitfall]:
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
