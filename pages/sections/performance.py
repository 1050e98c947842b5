"""Calibration: the figures that a paper needs."""

import streamlit as st

from mkl_core.presentation import findings
from mkl_core.presentation.plots import performance as plots
from mkl_core.studies.calibration.performance import performance_study
from pages.common import choices, show
from pages.common.workspace import Workspace


def figures(ws: Workspace) -> None:
    study, words = ws.run(performance_study), findings.performance
    answer, name = st.container(), study.usual_class
    if ws.classifying and name is None:
        labels = {"": "The mean over classes"} | {own: f"“{own}” against the rest" for own in ws.dataset.classes}
        picked = choices.kept(
            st.selectbox, "Figures for", "scored_class", list(labels), format_func=labels.get, width=340
        )
        name = picked or None
    with answer:
        show.lead(words.headline(study, name))
    table, reading = st.columns([3, 2], gap="medium")
    with table:
        show.text_table(words.readable_table(study, name), "figures", 600)
    with reading:
        show.aside(*words.how_counted(study, name))
    for cell, chart, key in zip(st.columns(2, gap="medium"), plots.charts(study, name), ("roc", "risks"), strict=False):
        with cell:
            show.chart(chart, key)
