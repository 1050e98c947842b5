"""A follow-up time and the status at its end. Neither is known beforehand, so neither may predict the other."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from mkl_core.arrays import Array
from mkl_core.data.column_types import holds_numbers, numbers_or_labels
from mkl_core.data.roles import Role, plain_name
from mkl_core.outcomes import Outcome

_UNIT = r"(time|days?|weeks?|months?|years?|yrs)"
_FOLLOW_UP = re.compile(
    rf"({_UNIT} (of |to )?(last )?)?follow ?up( (in )?({_UNIT}|duration|period|length))*"
    rf"|(overall )?(fu|surv|survival|os|pfs|dfs|rfs|censor(ing)?) ?{_UNIT}( .*)?"
    rf"|{_UNIT} (to|until) (event|death|relapse|recurrence|failure|churn)|{_UNIT} (survived|at risk|observed|followed)"
)
_PERHAPS_FOLLOW_UP = re.compile(rf".*\bfollow ?up\b.*|event ?{_UNIT}( .*)?")
_TIME = re.compile(rf"((event )?time|(overall )?survival)( (in )?{_UNIT})?|days")
_DURATION = re.compile(rf"duration( (in )?{_UNIT})?|weeks|months")
_TENURE = re.compile(rf"tenure( (in )?{_UNIT})?")
_EVENT = re.compile(r".*\b(f?u?stat|event|dead|death|died|deceased|cens(or\w*)?|relapse\w*|recur\w*)\b.*")
_STATUS = re.compile(r"((os|pfs|dfs|rfs|vital|survival|patient) )?status")
_PERHAPS_STATUS = re.compile(r".*\b(status|churn\w*|fail\w*)\b.*")
_ENTRY = re.compile(r"\b(entry|entered|start\w*|enrol\w*|baseline|index|diagnos\w*|surgery|randomi\w*|joined|signup)\b")
_EXIT = re.compile(r"\b(exit\w*|end\w*|last|stop\w*|left|follow ?up|censor\w*|event)\b")
_MOST_STATUSES = 4


def follow_up_columns(features: Mapping[str, pd.Series], outcome: str, target: Outcome) -> dict[str, bool]:
    """The times beside a status to predict, or the statuses beside a time, each with whether that is evident."""
    found = {}
    for name, column in features.items():
        if target.task == "regression":
            evident = _pairing(plain_name(outcome), [plain_name(name)])
            if evident is not None and _is_status(plain_name(name)) and column.nunique() == 2 and _are_times(target.y):
                found[name] = evident and not _is_only_like_a_status(plain_name(name))
        elif holds_numbers(column) and _is_time(plain_name(name)) and _are_times(column.to_numpy(dtype=float)):
            evident = _pairing(plain_name(name), [plain_name(word) for word in (outcome, *target.classes)])
            if evident is not None or _differs_by_class(column.to_numpy(dtype=float), target):
                found[name] = bool(evident)
    return found


def follow_up_time(rows: pd.DataFrame, roles: Mapping[str, Role], outcome: str, target: Outcome) -> tuple[str, ...]:
    """The column of durations, or the dates of entry and exit, that seem to go with a status. Else none."""
    if not 2 <= len(target.classes) <= _MOST_STATUSES:
        return ()
    numbers = {
        name: numbers_or_labels(rows[name])
        for name, own in roles.items()
        if own.kind in ("number", "follow-up") and _is_time(plain_name(name))
    }
    if found := follow_up_columns(numbers, outcome, target):
        return (max(found, key=lambda name: (found[name], plain_name(name).split()[0] in plain_name(outcome).split())),)
    dates = [name for name, role in roles.items() if role.kind == "date"]
    entry, leaving = ([name for name in dates if form.search(plain_name(name))] for form in (_ENTRY, _EXIT))
    status = any(_is_status(plain_name(word)) for word in (outcome, *target.classes))
    return (entry[0], leaving[0]) if status and entry and leaving and entry[0] != leaving[0] else ()


def _pairing(time: str, statuses: list[str]) -> bool | None:
    """True if the names are evidently a time and its status, False if they may be, and else None."""
    if not _is_time(time):
        return None
    event = any(_EVENT.fullmatch(status) for status in statuses)
    # A loan's duration beside its status, or a customer's tenure, is known beforehand.
    if _FOLLOW_UP.fullmatch(time) or (event and (_TIME.fullmatch(time) or _DURATION.fullmatch(time))):
        return True
    if _TIME.fullmatch(time) and _STATUS.fullmatch(statuses[0]):
        return True
    return False if _PERHAPS_FOLLOW_UP.fullmatch(time) or _is_status(statuses[0]) else None


def _is_time(name: str) -> bool:
    return any(form.fullmatch(name) for form in (_FOLLOW_UP, _PERHAPS_FOLLOW_UP, _TIME, _DURATION, _TENURE))


def _is_status(name: str) -> bool:
    return bool(_EVENT.fullmatch(name) or _PERHAPS_STATUS.fullmatch(name))


def _is_only_like_a_status(name: str) -> bool:
    """Such as "marital status", or "prior relapse"."""
    words = [word for word in name.split() if word not in ("os", "pfs", "dfs", "rfs", "vital", "survival", "is")]
    return not all(_EVENT.fullmatch(word) or word == "status" for word in words)


def _are_times(values: Array) -> bool:
    return len(pd.unique(values)) > 5 and bool(np.nanmin(values) >= 0)


def _differs_by_class(values: Array, target: Outcome) -> bool:
    first = target.y == target.classes[0]
    return len(target.classes) == 2 and mannwhitneyu(values[first], values[~first], nan_policy="omit").pvalue < 0.001
