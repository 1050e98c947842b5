"""Data: the target, the group, and what each column is used for."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from mkl_core import InputError, Settings
from mkl_core.data.dataset import MOST_NOTED, Dataset, Decision
from mkl_core.limits import MAX_CATEGORIES, MAX_CLASSES
from mkl_core.presentation.findings.calibration import GROUP_NOTE
from mkl_core.studies.dataset import dataset_of
from pages.common import choices, show
from pages.common.loading import Loaded
from pages.common.workspace import Workspace, data_settings

_TASKS = {"classification": "Classes", "regression": "A quantity"}
_TASK_TIP = "The task: classification for classes, or regression for a quantity."
_NO_GROUP = "\0none"
_COPIES = "\0copies"
_GUESS = "\0guess"
_DECISIONS_IN_SIGHT = 3
_AS_IN_THE_TABLE: dict = {"time": (), "horizon": None, "prevalence": None, "score": ()}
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
    "score": "Test that model",
    "time": "Allow for follow-up",
    "weights": "Use the weights",
    "exclude": "Leave it out",
    "id": "It is an id",
    "date": "Use it as a date",
    "number": "It is a measurement",
}
_SWITCHES = {  # to undo, and to redo
    "ungroup": ("Treat as unrelated", "Keep them together"),
    "include": ("Use it", "Set it aside"),
    "number": ("Keep as numbers", "Read as gaps"),
    "category": ("Keep as a class", "Read as gaps"),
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
    plain = _as_in_the_table(data)
    if classes := plain.classes if plain else _commonest_labels(data):
        with positive:
            now = (ws.dataset.positive if ws else plain and plain.positive) or classes[0]
            tip = "The outcome that matters most, such as the disease. It is shown first."
            choices.kept(
                st.selectbox,
                "The event" if settings.time else "Positive class",
                "positive",
                classes,
                showing=now,
                help=tip,
            )
            if len(classes) > 2:
                merge: dict = {"showing": settings.against_rest, "on_pick": lambda on: _set_against_rest(on, now)}
                choices.kept(st.toggle, "This against the rest", "against_rest", **merge)
    with group:
        _group_control(names, settings, ws)
    if settings.group:
        show.notes([GROUP_NOTE])


def _group_control(names: list[str], settings: Settings, ws: Workspace | None) -> None:
    """It shows the groups in use, whether they were named or found."""
    found = ws is not None and ws.dataset.groups is not None
    now = settings.group or (ws and ws.dataset.group_column) or (_COPIES if found else _NO_GROUP)
    options = [_NO_GROUP, *[_COPIES] * (now == _COPIES), *(name for name in names if name != settings.target)]
    labels = {_NO_GROUP: "No groups", _COPIES: "Copies of a row"}

    def pick(name: str) -> None:
        choices.put("group", None if name in labels else name)
        choices.put("find_groups", name != _NO_GROUP)

    look: dict = {"format_func": lambda name: labels.get(name, name), "help": GROUP_NOTE}
    choices.kept(st.selectbox, "Keep rows together by", "group", options, showing=now, on_pick=pick, **look)


def role_controls(data: Loaded, ws: Workspace | None) -> None:
    settings, frame = data_settings(data), data.table.frame
    names = [name for name in frame.columns if name != settings.target]
    aside = [name for name in names if not ws or name not in ws.columns or name in settings.include]
    listing, overrides = st.columns([2, 1])
    with listing:
        _type_controls(names, settings, ws)
    with overrides:
        choices.kept(st.multiselect, "Leave out", "exclude", names, placeholder="Nothing")
        choices.kept(st.multiselect, "Use although set aside", "include", aside, placeholder="Nothing")
        tip = "Its risk, score or estimate, or a column for each class. The rows must not have trained it."
        given = list(dict.fromkeys([*settings.score, *names]))
        choices.kept(st.multiselect, "Your own model's output", "score", given, placeholder="None", help=tip)
        tip = "Such as age, or the site or batch. Relevance then says what adds beyond them. Predictions do not change."
        choices.kept(st.multiselect, "Adjust for", "adjust_for", names, placeholder="Nothing", help=tip)
    if ws:
        used, blanks = ws.dataset, frame.isna().sum()
        units = {name: f", in {form.unit}" for name, form in data.table.forms if form.unit}
        kinds = {name: role.kind + units.get(name, "") * (role.kind == "number") for name, role in used.roles.items()}
        records = [
            (
                name,
                name in used.X or role.kind in ("target", "score"),
                kinds[name],
                used.missing.get(name, blanks[name]),
                role.reason,
            )
            for name, role in used.roles.items()
        ]
        with listing:
            show.text_table(pd.DataFrame(records, columns=["Column", "Used", "Role", "Blanks", "Why"]), "roles", 330)


def warnings(dataset: Dataset) -> None:
    """The dataset's warnings, each with a button for every choice that would settle it, and what was acted on."""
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
    if dataset.scores:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            show.aside(dataset.scores.note)
            back: dict = {"on_click": choices.put, "args": ("score", ())}
            st.button("Treat as a measurement", type="tertiary", icon=":material/undo:", **back)
    # A kernel that reads a column uses it too, and no button here can change that.
    own = set(choices.get("include"))
    made = [d for d in dataset.decisions if not (d.undone and d.undo == "include" and own.isdisjoint(d.columns))]
    with st.container(gap=None):
        for decision in made[:_DECISIONS_IN_SIGHT]:
            _decision(decision)
        if rest := made[_DECISIONS_IN_SIGHT:MOST_NOTED]:
            with st.expander(f"{len(rest)} more", type="compact"), st.container(gap=None):
                for decision in rest:
                    _decision(decision)


def _decision(decision: Decision) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        show.aside(decision.said)
        label, key = _SWITCHES[decision.undo][decision.undone], f"decision:{decision.undo}:{decision.columns[:1]}"
        st.button(label, key, type="tertiary", icon=":material/undo:", on_click=_switch, args=(decision,))


def _switch(decision: Decision) -> None:
    if decision.undo == "ungroup":
        choices.put("find_groups", decision.undone)
    elif decision.undo == "include":
        others = [name for name in choices.get("include") if name not in decision.columns]
        choices.put("include", others if decision.undone else [*others, *decision.columns])
    else:
        for name in decision.columns:
            _set_type(name, _GUESS if decision.undone else decision.undo)


def _settle(action: str, subject: str) -> None:
    if action == "missing":
        now = choices.get("reading")
        kept = [marker for marker in now.not_missing if marker != subject]
        choices.put("reading", replace(now, missing=(*now.missing, subject), not_missing=kept))
    elif action in ("score", "time"):
        choices.put(action, subject.split("\n"))
    elif action == "weights":
        choices.put(action, subject)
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
            st.button("Go back to the guessed types", type="tertiary", on_click=_guess_types)


def _set_type(name: str, kind: str) -> None:
    others = {other: chosen for other, chosen in choices.get("types").items() if other != name}
    choices.put("types", others if kind == _GUESS else others | {name: kind})
    # An earlier choice for this column would contradict the new one.
    for earlier in ("categorical", *("exclude", "include") * (kind != _GUESS)):
        if name in choices.get(earlier):
            choices.put(earlier, [other for other in choices.get(earlier) if other != name])


def _guess_types() -> None:
    choices.put("types", {})
    choices.put("categorical", ())


def _as_in_the_table(data: Loaded) -> Dataset | None:
    """With the target's own classes, before any are merged."""
    plain = replace(data_settings(data), positive=None, against_rest=False, **_AS_IN_THE_TABLE)
    with suppress(InputError), data.remembering():
        return dataset_of(data.table.frame, plain)
    return None


def _commonest_labels(data: Loaded) -> tuple[str, ...]:
    """Too many classes are refused, and one of them against the rest is a remedy."""
    settings = data_settings(data)
    labels = data.table.frame[settings.target].dropna().astype(str).value_counts().index
    return tuple(labels[:MAX_CATEGORIES]) if len(labels) > MAX_CLASSES and settings.task != "regression" else ()


def _set_against_rest(merge: bool, positive: str) -> None:
    choices.put("against_rest", merge)
    choices.put("positive", positive)
