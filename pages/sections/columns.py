"""Data: the target, the group, and what each column is used for."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from mkl_core import InputError
from mkl_core.presentation.findings.calibration import GROUP_NOTE
from mkl_core.studies.dataset import dataset_of
from pages.common import choices, show
from pages.common.loading import Loaded
from pages.common.workspace import Workspace, data_settings

_TASKS = {"classification": "Classes", "regression": "A quantity"}
_NO_GROUP = "\0none"


def target_controls(data: Loaded, ws: Workspace | None) -> None:
    settings, names = data_settings(data), list(data.table.frame.columns)
    target, task, positive, group = st.columns(4)
    with target:
        choices.kept(st.selectbox, "Column to predict", "target", names, showing=settings.target)
    with task:
        now = ws.dataset.task if ws else settings.task or "classification"
        choices.kept(st.selectbox, "It holds", "task", list(_TASKS), showing=now, format_func=_TASKS.get)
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
    with overrides:
        choices.kept(st.multiselect, "Leave out", "exclude", names, placeholder="Nothing")
        choices.kept(st.multiselect, "Numbers that are really categories", "categorical", names, placeholder="None")
        choices.kept(st.multiselect, "Use although set aside", "include", aside, placeholder="Nothing")
    if ws:
        used = ws.dataset
        records = [
            (name, name in used.X or name == used.target, role.kind, used.missing.get(name, 0), role.reason)
            for name, role in used.roles.items()
        ]
        with listing:
            show.text_table(pd.DataFrame(records, columns=["Column", "Used", "Role", "Blanks", "Why"]), "roles", 330)


def _classes(data: Loaded) -> tuple[str, ...]:
    """The target's own classes, before any are merged."""
    plain = replace(data_settings(data), positive=None, against_rest=False)
    try:
        with data.remembering():
            return dataset_of(data.table.frame, plain).classes
    except InputError:
        return ()


def _set_against_rest(merge: bool, positive: str) -> None:
    choices.put("against_rest", merge)
    choices.put("positive", positive)
