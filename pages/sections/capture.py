"""Calibration: what a team catches if it can look at only so many cases."""

import streamlit as st

from mkl_core.phrases import level
from mkl_core.presentation import findings
from mkl_core.presentation.plots.capture import gains_chart
from mkl_core.studies.calibration.capture import capture_study
from pages.common import choices, show
from pages.common.workspace import Workspace

_CAPACITIES = (0.005, *(step / 100 for step in (*range(1, 30), *range(30, 95, 5))))


def highest_risks(ws: Workspace) -> None:
    answer, classes = st.container(), ws.dataset.classes
    picked = choices.get("event")
    study, words = ws.run(capture_study, picked if picked in classes else None), findings.capture
    with answer:
        show.lead(study.finding)
    share, event = st.columns([3, 2], gap="medium")
    with share:
        stops = sorted({*_CAPACITIES, study.capacity})
        choices.kept(st.select_slider, "Share of cases that can be looked at", "capacity", stops, format_func=level)
    with event:
        choices.kept(st.selectbox, "Class to catch", "event", classes, showing=study.event)
    chart, numbers = st.columns([3, 2], gap="medium")
    with chart:
        show.chart(gains_chart(study), "caught")
    with numbers:
        show.text_table(words.readable_table(study), "caught-figures", 420)
    show.aside(*words.how_counted(study))
