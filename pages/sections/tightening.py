"""Relevance: margin MKL's weights as λ moves."""

from dataclasses import replace
from typing import Any

import streamlit as st

from mkl_core.presentation.plots import weights
from mkl_core.studies.relevance.tightening import LAMBDAS, TighteningStudy, tightening_study
from pages.common import choices, controls, show
from pages.common.workspace import Workspace

_QUICK_CELLS = 40_000


def tab(ws: Workspace, answer: Any) -> None:
    if not ws.classifying:
        show.notes([f"Class tightening needs classes, and “{ws.dataset.target}” is a quantity. Use the Sparsity tab."])
        return
    slider, expert = st.columns([8, 2], vertical_alignment="center")
    with slider:
        controls.tightening()
    with expert, st.popover("Soft margin", icon=":material/tune:", width="stretch"):
        values = sorted({0.1, 1.0, 10.0, 100.0, choices.get("C")})
        choices.kept(st.select_slider, "Cost of a row on the wrong side (C)", "C", values, format_func="{:g}".format)
    own = ws.settings.only("kernels", "C")

    def at(lam: float) -> TighteningStudy:
        return ws.run(tightening_study, replace(own, lam=lam))

    with st.container():
        study = at(ws.settings.lam)
    with answer:
        show.lead(study.finding)
    left, right = st.columns(2, gap="medium")
    with left:
        show.chart(weights.tightening_bars(study), "margin-weights")
    with right:
        show.chart(weights.closing_bounds(study), "bounds")
    show.notes(study.notes)
    if len(study.specs) * len(ws.dataset.y) <= _QUICK_CELLS or ws.asked(
        "Follow the weights over every λ", "tightening", own
    ):
        show.chart(weights.tightening_path([at(lam) for lam in LAMBDAS], study.lam), "margin-path")
