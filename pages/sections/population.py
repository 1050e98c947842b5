"""Data: follow-up time, sampling weights and prevalence, which make the rows stand for a population."""

from typing import Any

import streamlit as st

from mkl_core.presentation import findings
from mkl_core.presentation.plots.survival import kaplan_meier
from pages.common import choices, show
from pages.common.loading import Loaded
from pages.common.workspace import Workspace, data_settings

TAB = "Follow-up and weights"


def prevalence_box(label: str, name: str) -> float | None:
    """In percent on the screen, and kept as a share."""
    share = choices.get(name)
    look: dict[str, Any] = {"min_value": 0.001, "max_value": 99.99, "step": 1.0, "format": "%.6g", "value": None}
    look |= {"showing": share and min(max(100 * share, 0.001), 99.99)}
    look |= {"on_pick": lambda typed: choices.put(name, typed and round(typed / 100, 12))}
    choices.kept(st.number_input, label, name, placeholder="As in this table", **look)
    return share


def controls(data: Loaded, ws: Workspace | None) -> None:
    settings = data_settings(data)
    names = [name for name in data.table.frame.columns if name != settings.target]
    time, weights, prevalence = st.columns(3, gap="medium")
    with time:
        look: dict[str, Any] = {"placeholder": "None", "max_selections": 2}
        choices.kept(st.multiselect, "Follow-up time", "time", names, **look)
        st.caption("How long each case was followed, or its dates of entry and exit. Predict the status at its end.")
    with weights:
        look = {"format_func": lambda name: name or "None", "placeholder": "None"}
        choices.kept(st.selectbox, "Sampling weights", "weights", [None, *names], **look)
        st.caption("How many cases each row stands for, as in a survey.")
    if ws is None or ws.dataset.positive is not None or settings.prevalence:
        with prevalence:
            prevalence_box("Prevalence, %", "prevalence")
            st.caption("How common the positive class is where the model will be used, as for a case-control sample.")


def in_use(ws: Workspace | None) -> None:
    """What the rows stand for, each with its way back. Without a workspace, one of these may be the trouble."""
    said = ws.dataset.population_notes if ws else {}
    backs = {
        "time": "Ignore the follow-up",
        "weights": "Count every row once",
        "prevalence": "Use the table's own share",
    }
    for name, label in backs.items():
        if choices.get(name):
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                show.aside(said.get(name, ""))
                back: dict[str, Any] = {"on_click": choices.put, "args": (name, None)}
                if ws is None and name == "time" and choices.get("horizon"):
                    st.button("Use the usual horizon", on_click=choices.put, args=("horizon", None))
                st.button(label, type="tertiary", icon=":material/undo:", **back)


def follow_up(ws: Workspace) -> None:
    assert ws.dataset.follow_up
    asked, (chart, slider) = ws.dataset.follow_up, st.columns([2, 1], gap="medium", vertical_alignment="center")
    with chart:
        show.chart(kaplan_meier(ws.dataset), "survival")
    with slider:
        if len(horizons := ws.dataset.horizons) > 1:
            choices.kept(
                st.select_slider, "Horizon", "horizon", horizons, showing=asked.horizon, format_func=asked.span
            )
        show.aside(findings.data.HORIZON)
