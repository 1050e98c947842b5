"""The state of version 2 of the model file, turned into that of version 3.

The state is not yet checked, so a part with the wrong type is left as it is, for the check to name. Nothing in this
file may follow a later change in the package.
"""

import re
from collections.abc import Iterator
from typing import Any

Fields = dict[str, Any]

_MIN_GAPS_FOR_LEVEL = 5
_MORE_GAPS_THAN_ROWS = 10**9  # without ``gap_level``, gaps always took the commonest level
_NUMBERED = re.compile(r"column ([1-9]\d{0,4})")


def from_version_2(state: Any) -> Any:
    """Changes ``state`` in place."""
    for estimator in _estimators(state):
        _move_gap_level_into_limits(estimator)
    for estimator in (state, _record_at(state, "estimator")):  # only a recalibrated model holds a second origin
        if origin := _record_at(estimator, "origin"):
            estimator["origin"] = _origin(dict(origin), estimator.get("columns"))
    return state


def _record_at(holder: Any, *keys: str) -> Fields:
    for key in keys:
        holder = holder.get(key) if isinstance(holder, dict) else None
    return holder if isinstance(holder, dict) else {}


def _estimators(state: Any) -> Iterator[Fields]:
    """Each of them once, since those that came from version 1 may be shared."""
    waiting, seen = [_record_at(state)], set()
    while waiting:
        if (estimator := waiting.pop()) and id(estimator) not in seen:
            seen.add(id(estimator))
            yield estimator
            waiting += [_record_at(estimator, "estimator"), _record_at(estimator, "margin")]
            if isinstance(folds := estimator.get("folds"), list):
                waiting += [_record_at(fold, "model", "estimator") for fold in folds]


def _move_gap_level_into_limits(estimator: Fields) -> None:
    schema = _record_at(estimator, "schema")
    gap_level = isinstance(schema.get("gap_level"), bool) and schema.pop("gap_level")
    added = {"min_gaps_for_level": _MIN_GAPS_FOR_LEVEL if gap_level else _MORE_GAPS_THAN_ROWS}
    for path in (("reference",), ("neighbours",), ("intervals",), ("blend", "spec")):
        holder = _record_at(estimator, *path)
        if isinstance(holder.get("limits"), dict):
            holder["limits"] = holder["limits"] | added


def _origin(origin: Fields, columns: Any) -> Fields:
    """The marks that the user set stood beside ``file``, and in its options again. Early origins had no ``file``."""
    marks = {name: mark for name in ("decimal", "thousands") if (mark := origin.pop(name, None)) is not None}
    if origin.get("file") is None:
        origin["file"] = _inferred_file(columns if isinstance(columns, list) else [], origin.get("target"))
    if isinstance(file := origin["file"], dict):
        origin["file"] = {"has_all_columns": True} | file | {"set_marks": list(marks)}
        if isinstance(file.get("used"), list):
            origin["file"]["used"] = [*map(list, marks.items()), *file["used"]]  # of two pairs, the later holds
    return origin


def _inferred_file(columns: list[Any], target: Any) -> Fields:
    """The order is known only if the columns were numbered, and then not past the last one that was used."""
    found = [_NUMBERED.fullmatch(str(name)) for name in (*columns, target)]
    last = max(int(match[1]) for match in found if match) if all(found) else 0
    return {
        "columns": [f"column {place}" for place in range(1, last + 1)],
        "has_all_columns": False,
        "worded": [name for name in columns if name != target],  # so that every category is kept as written
        "used": [],
        "not_missing": [],
        "text_columns": [],
    }
