"""Data: the target, the group, and what each column is used for."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from mkl_core import InputError, Settings
from mkl_core.data.dataset import Dataset
from mkl_core.limits import MAX_CATEGORIES, MAX_CLASSES
from mkl_core.presentation.findings.calibration import GROUP_NOTE
from mkl_core.studies.dataset import dataset_of
from pages.common import choices, show
from pages.common.loading import Loaded
from pages.common.workspace import Workspace, data_settings

_TASKS = {"classification": "Classes", "regression": "A quantity"}
_TASK_TIP = "The task: classification for classes, or regression for a quantity."
_NO_GROUP = "\0none"
_GUESS = "\0guess"
_TYPES = {
    "number": "number",
    "category": "category",
    "date": "date, used as days",
    "date-dmy": "date-dmy (day first)",
    "date-mdy": "date-mdy (month first)",
    "id": "id, set aside",
    "text": "text, set aside",
}
_REMEDIES = {
    "missing": "Count {} as missing",
    "exclude": "Leave it out",
    "id": "It is an id",
    "date": "Use it as a date",
    "number": "It is a measurement",
}


def target_controls(data: Loaded, ws: Workspace | None) -> None:
    settings, names = data_settings(data), list(data.table.frame.columns)
    target, task, positive, group = st.columns(4)
    with target:
        choices.kept(st.selectbox, "Column to predict", "target", names, showing=settings.target)
    with task:
        now = ws.dataset.task if ws else settings.task or "classification"
        choices.kept(
            st.selectbox, "It holds", "task", list(_TASKS), showing=now, format_func=_TASKS.get, help=_TASK_TIP
        )
    if classes := _classes(data):
        with positive:
            now = (ws.dataset.positive if ws else None) or classes[0]
            tip = "The outcome that matters most, such as the disease. It is shown first."
            choices.kept(st.selectbox, "Positive class", "positive", classes, showing=now, help=tip)
            if len(classes) > 2:
                merge: dict = {"showing": settings.against_rest, "on_pick": lambda on: _set_against_rest(on, now)}
                choices.kept(st.toggle, "This against the rest", "against_rest", **merge)
    with group:
        options = [_NO_GROUP, *(name for name in names if name != settings.target)]
        label = {_NO_GROUP: "No groups"}
        choices.kept(
            st.selectbox,
            "Keep rows together by",
            "group",
            options,
            format_func=lambda n: label.get(n, n),
            help=GROUP_NOTE,
            showing=settings.group or _NO_GROUP,
            on_pick=lambda name: choices.put("group", None if name == _NO_GROUP else name),
        )
    if settings.group:
        show.notes([GROUP_NOTE])


def role_controls(data: Loaded, ws: Workspace | None) -> None:
    settings, frame = data_settings(data), data.table.frame
    names = [name for name in frame.columns if name != settings.target]
    aside = [name for name in names if not ws or name not in ws.columns or name in settings.include]
    listing, overrides = st.columns([2, 1])
    with listing:
        _type_controls(names, settings, ws)
    with overrides:
        choices.kept(st.multiselect, "Leave out", "exclude", names, placeholder="Nothing")
        choices.kept(st.multiselect, "Numbers that are really categories", "categorical", names, placeholder="None")
        choices.kept(st.multiselect, "Use although set aside", "include", aside, placeholder="Nothing")
    if ws:
        used, blanks = ws.dataset, frame.isna().sum()
        records = [
            (name, name in used.X or name == used.target, role.kind, used.missing.get(name, blanks[name]), role.reason)
            for name, role in used.roles.items()
        ]
        with listing:
            show.text_table(pd.DataFrame(records, columns=["Column", "Used", "Role", "Blanks", "Why"]), "roles", 330)


def warnings(dataset: Dataset) -> None:
    """The dataset's warnings, each with a button for every choice that would settle it."""
    remedies = {pitfall.warning: pitfall.remedies for pitfall in dataset.pitfalls}
    for place, warning in enumerate(dataset.warnings):
        if not remedies.get(warning):
            show.notes([warning], "warning")
            continue
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            show.notes([warning], "warning")
            for action, subject in remedies[warning]:
                label = _REMEDIES[action].format(subject)
                st.button(label, f"remedy:{place}:{action}", on_click=_settle, args=(action, subject))


def _settle(action: str, subject: str) -> None:
    if action == "missing":
        now = choices.get("reading")
        kept = [marker for marker in now.not_missing if marker != subject]
        choices.put("reading", replace(now, missing=(*now.missing, subject), not_missing=kept))
    elif action == "exclude":
        choices.put("exclude", (*choices.get("exclude"), subject))
    else:
        _set_type(subject, action)


def _type_controls(names: list[str], settings: Settings, ws: Workspace | None) -> None:
    if not names:
        return
    column, kind, naming = st.columns(3)
    with column:
        name = choices.kept(st.selectbox, "Column", "column_edited", names, showing=next(iter(settings.types), None))
    with kind:
        labels = {_GUESS: "Guess"} | _TYPES
        picked: dict = {"showing": settings.types.get(name, _GUESS), "on_pick": partial(_set_type, name)}
        choices.kept(st.selectbox, "Its type", "column_type", list(labels), format_func=labels.get, **picked)
    with naming:
        found = "Guess" if settings.id_column or not ws else f"Guess: {ws.dataset.id_column or 'row numbers'}"
        choices.kept(
            st.selectbox,
            "Name the rows by",
            "id_column",
            [_GUESS, *names],
            format_func=lambda option: found if option == _GUESS else option,
            showing=settings.id_column or _GUESS,
            on_pick=lambda option: choices.put("id_column", None if option == _GUESS else option),
        )
    if settings.types:
        with st.container(horizontal=True, vertical_alignment="center"):
            show.aside("Set by you: " + ", ".join(f"“{name}” as {kind}" for name, kind in settings.types.items()) + ".")
            st.button("Go back to the guessed types", type="tertiary", on_click=choices.put, args=("types", {}))


def _set_type(name: str, kind: str) -> None:
    others = {other: chosen for other, chosen in choices.get("types").items() if other != name}
    choices.put("types", others if kind == _GUESS else others | {name: kind})
    # An earlier choice for this column would contradict the new one.
    for earlier in ("exclude", "include", "categorical"):
        if kind != _GUESS and name in choices.get(earlier):
            choices.put(earlier, [other for other in choices.get(earlier) if other != name])


def _classes(data: Loaded) -> tuple[str, ...]:
    """The target's own classes, before any are merged."""
    plain = replace(data_settings(data), positive=None, against_rest=False)
    try:
        with data.remembering():
            return dataset_of(data.table.frame, plain).classes
    except InputError:
        # Too many classes are refused, and one of them against the rest is a remedy.
        labels = data.table.frame[plain.target].dropna().astype(str).value_counts().index
        too_many = len(labels) > MAX_CLASSES and plain.task != "regression"
        return tuple(labels[:MAX_CATEGORIES]) if too_many else ()


def _set_against_rest(merge: bool, positive: str) -> None:
    choices.put("against_rest", merge)
    choices.put("positive", positive)
