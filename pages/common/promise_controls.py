"""What is promised, at what level and by which method."""

from functools import partial
from typing import Any

import streamlit as st

from mkl_core.phrases import level
from mkl_core.presentation import findings
from mkl_core.studies.calibration.promise_prices import ALL_CASES, CLEAR_ANSWERS, EACH_CLASS, changes_for, kind_of
from mkl_core.studies.methods import method_of, methods_for
from pages.common import choices, controls, show
from pages.common.workspace import Workspace

_KINDS = {EACH_CLASS: "Each class", CLEAR_ANSWERS: "Clear answers", ALL_CASES: "All cases"}
_TIP = (
    "At 95%, **each class**: at most 5 in 100 cases of each class get a wrong answer. **Clear answers**: at most 5 in "
    "100 of each answer given are wrong. **All cases**, as in the papers: at most 5 in 100 cases do, whatever their "
    "class, so a rare one may be missed."
)


def row(ws: Workspace, room: int = 0) -> tuple[Any, Any]:
    """It returns a place under the kinds of promise, and a last cell that is as wide as ``room``."""
    widths = [9, 5, 5] if ws.classifying else [5, 5, 4]
    *cells, last = st.columns([*widths, room or 0.01], vertical_alignment="center")
    other, slider, method = cells if ws.classifying else (cells[2], *cells[:2])
    with slider:
        controls.dial(ws)
    with method:
        labels = {key: offered.label for key, offered in methods_for(ws.dataset).items()}
        tip = "Calibration, Present and Predict all use this method."
        choices.kept(
            st.selectbox, "Method", "method", list(labels), showing=ws.settings.method, format_func=labels.get, help=tip
        )
    with other, st.container(gap=None):
        if ws.classifying:
            look: dict[str, Any] = {"format_func": _KINDS.get, "horizontal": True, "help": _TIP}
            picked: dict[str, Any] = {
                "showing": kind_of(ws.settings),
                "on_pick": partial(promise, ws.settings.confidence_level),
            }
            choices.kept(st.radio, "What is promised?", "promised", list(_KINDS), **picked, **look)
        elif "log_scale" in method_of(ws.settings.method, ws.dataset.task).settings:
            with st.popover("Scale and bounds", icon=":material/straighten:", width="stretch"):
                _scale_and_bounds()
        below = st.container()
    controls.panel_in_use(ws)
    if ws.settings.per_subgroup:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            show.notes([findings.subgroups.in_use(ws.settings.by)])
            st.button("One promise for all", icon=":material/undo:", on_click=choices.put, args=("per_subgroup", False))
    return below, last


def promise(confidence_level: float, kind: str) -> None:
    """The level stays, so that the price that was shown is the one paid."""
    for name, value in {"confidence_level": confidence_level, **changes_for(kind, confidence_level)}.items():
        choices.put(name, value)


def question() -> str:
    if error := choices.get("max_error"):
        return f"Are {level(round(1 - error, 12))} of its clear answers right?"
    promised = level(choices.get("confidence_level"))
    return "Does each class get its promise?" if choices.get("class_levels") else f"Does {promised} mean {promised}?"


def _scale_and_bounds() -> None:
    tip = "For prices, counts and the like, whose errors grow with their size."
    choices.kept(st.toggle, "Log scale", "log_scale", help=tip)
    for label, name in (("The least it can be", "lowest"), ("The most it can be", "highest")):
        choices.kept(st.number_input, label, name, value=None, placeholder="No known bound", format="%g")
