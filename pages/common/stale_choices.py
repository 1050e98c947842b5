"""Choices that the table no longer bears out, after a corrected copy, another reading or an old bookmark."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import streamlit as st

from mkl_core import InputError
from mkl_core.phrases import quote, quoted
from mkl_core.studies.choice import DATA
from pages.common import choices, kernel_choice, loading, notices, stopping, workspace
from pages.common.declared import DECLARED

# The choices that are lists of columns, or hold a value for each of some columns.
_OF_COLUMNS = {
    "adjust_for": "adjusting for {}",
    "exclude": "leaving out {}",
    "include": "using {} although set aside",
    "categorical": "taking {} for categories",
    "types": "the type of {}",
    "prices": "the price of {}",
    "columns": "looking at {}",
    "text_sources": "reading {} as free text",
}


@dataclass(frozen=True)
class Settled:
    """The choices as they were ``fitted`` to a table, and the earlier values of those that were ``dropped``."""

    digest: str
    fitted: dict[str, Any]
    dropped: dict[str, Any]

    @classmethod
    def of(cls, data: loading.Loaded, wanted: dict[str, Any], fitted: dict[str, Any]) -> "Settled":
        return cls(data.digest, dict(fitted), {name: was for name, was in wanted.items() if was != fitted[name]})


def wanted() -> dict[str, Any]:
    """The choices with those that the table could not bear put back, except where the visitor has chosen otherwise."""
    made = dict(choices.made())
    if settled := st.session_state.get("settled", {}).get(choices.source()):
        same_target = made.get("target") == settled.fitted.get("target")
        for name, was in settled.dropped.items():
            now, fitted = made[name], settled.fitted[name]
            if now == fitted and (same_target or not _goes_with_target(name)):
                made[name] = was
            elif name in _OF_COLUMNS:
                absent = [column for column in was if column not in fitted]
                whole = now | {column: was[column] for column in absent} if isinstance(was, dict) else [*now, *absent]
                made[name] = DECLARED[name].check(name, whole)
    return made


def settle() -> None:
    """Fit the choices to a table that has changed. What that drops comes back if the table changes back."""
    with suppress(InputError):  # the page says why the table cannot be read
        data, source = loading.loaded(), choices.source()
        earlier = st.session_state.setdefault("settled", {}).get(source)
        if earlier and earlier.digest == data.digest:
            return
        with choices.trying(dict(before := wanted()), source) as fitted:
            told = drop(data)
        choices.made().update(fitted)
        st.session_state["settled"][source] = Settled.of(data, before, fitted)
        if earlier:
            notices.clear()
        notices.tell(told, "warning")


def _goes_with_target(name: str) -> bool:
    return name == "target" or not {"target", DATA}.isdisjoint(DECLARED[name].follows)


def drop(data: loading.Loaded) -> list[str]:
    """Drop each choice that does not apply to this table, and say so."""
    told = []
    if gone := _drop_absent_columns(set(data.table.frame.columns), kernel_choice.source_names(data)):
        told.append(f"Dropped, since the table has no such column: {'; '.join(gone)}.")
    if (target := choices.get("target")) and target not in data.table.frame:
        choices.put("target", workspace.data_settings(data).target)
        told.append(
            f"The table has no column {quote(target)}, so {quote(choices.get('target'))} is predicted instead, "
            "and the choices that went with the old target were dropped."
        )
    if choices.get("text_sources") or choices.get("matrices"):  # they give way to a target that was only guessed, too
        choices.made()["target"] = workspace.data_settings(data).target
    return told + _drop_for_target(data) + _drop_class_names(data) + _drop_class_levels(data)


def _drop_absent_columns(present: Collection[str], sources: Collection[str]) -> list[str]:
    made, gone = choices.made(), []
    for name, doing in _OF_COLUMNS.items():
        value, known = choices.get(name), {*present, *sources} if name == "prices" else present
        if absent := [column for column in value if column not in known]:
            left = [column for column in value if column in known]
            made[name] = DECLARED[name].check(name, {c: value[c] for c in left} if isinstance(value, dict) else left)
            gone.append(doing.format(quoted(absent)))
    if (group := choices.get("group")) and group not in present:
        made["group"] = None
        gone.append(f"keeping rows together by {quote(group)}")
    if (by := choices.get("by")) and by not in present:
        made.update(by=None, per_subgroup=False)
        gone.append(f"the subgroups of {quote(by)}")
    if (order := choices.get("order")) and order not in present:
        made["order"] = None
        gone.append(f"ordering the rows by {quote(order)}")
    if (id_column := choices.get("id_column")) and id_column not in present:
        made["id_column"] = None
        gone.append(f"naming the rows by {quote(id_column)}")
    if absent := [own for own in choices.get("score") if own not in present and own.partition("=")[2] not in present]:
        made["score"] = ()
        gone.append(f"the scores in {quoted(absent)}")
    if absent := [column for column in choices.get("time") if column not in present]:
        made.update(time=(), horizon=None)
        gone.append(f"the follow-up time {quoted(absent)}")
    if (weights := choices.get("weights")) and weights not in present:
        made["weights"] = None
        gone.append(f"the weights {quote(weights)}")
    if absent := [column for column in choices.get("panel") if column not in present]:
        made["panel"] = ()
        gone.append(f"the panel with {quoted(absent)}")
    sources = choices.get("sources") or {}
    if absent := [column for members in sources.values() for column in members if column not in present]:
        cut = {name: [column for column in members if column in present] for name, members in sources.items()}
        made["sources"] = DECLARED["sources"].check("sources", {name: left for name, left in cut.items() if left})
        gone.append(f"{quoted(dict.fromkeys(absent))} in the sources")
    if absent := [name for name, (id_column, _) in choices.get("matrices").items() if id_column not in present]:
        made["matrices"] = {name: source for name, source in choices.get("matrices").items() if name not in absent}
        gone.append(f"the ids of the matrix {quoted(absent)}")
    return gone


def _drop_for_target(data: loading.Loaded) -> list[str]:
    """The fewest choices about the target without which the table can be analysed."""
    target, positive = quote(workspace.data_settings(data).target), choices.get("positive")
    no_class = {"positive": None, "against_rest": False}
    attempts: list[tuple[dict[str, Any], str]] = []
    if positive is not None:
        merged = ", and with it “This against the rest”" * choices.get("against_rest")
        attempts.append((no_class, f"{target} has no class {quote(positive)}, so that choice was dropped{merged}."))
    if task := choices.get("task"):
        held = "classes" if task == "classification" else "a quantity"
        attempts.append(
            (no_class | {"task": None}, f"{target} cannot be taken for {held}, so that choice was dropped.")
        )
    if attempts and not _works(data, {}):
        for changes, sentence in attempts:
            if _works(data, changes):
                choices.made().update(changes)
                return [sentence]
    return []


def _drop_class_names(data: loading.Loaded) -> list[str]:
    if (names := choices.get("class_names")) and _works(data, {}):
        classes = workspace.of(data).dataset.classes
        if absent := [label for label, name in names.items() if name and label not in classes]:
            choices.put("class_names", {label: name for label, name in names.items() if label in classes})
            return [f"Dropped, since there is no such class: your wording for {quoted(absent)}."]
    return []


def _drop_class_levels(data: loading.Loaded) -> list[str]:
    if (levels := choices.get("class_levels")) and _works(data, {}):
        classes = workspace.of(data).dataset.classes
        if absent := [label for label in levels if label not in classes]:
            choices.put("class_levels", {})
            return [f"The levels for each class were dropped, since there is no class {quoted(absent, 'or')}."]
    return []


def _works(data: loading.Loaded, changes: dict[str, Any]) -> bool:
    try:
        with choices.trying(choices.made() | changes, choices.source()):
            workspace.of(data)
    except stopping.Stopped:
        raise
    except InputError:
        return False
    return True
