"""Relevance: margin MKL's weights as λ moves, and what it costs."""

from typing import Any

import streamlit as st

from mkl_core.presentation import findings
from mkl_core.presentation.plots import weights
from mkl_core.studies.relevance.tightening import LAMBDAS, TighteningStudy, tightening_study
from pages.common import cache, choices, controls, folds, show
from pages.common.workspace import Workspace
from pages.sections import tradeoff

TITLE = "Class tightening (λ)"
_QUICK_CELLS = 40_000


def tab(ws: Workspace, answer: Any) -> None:
    controls_left, controls_right = st.columns(2, gap="medium", vertical_alignment="center")
    with controls_left:
        controls.tightening()
    promise, expert = controls_right.columns([2, 1], vertical_alignment="center")
    with promise:
        controls.dial(ws)
    with expert, st.popover("Soft margin", icon=":material/tune:", width="stretch"):
        values = sorted({0.1, 1.0, 10.0, 100.0, choices.get("C")})
        choices.kept(st.select_slider, "Cost of a row on the wrong side (C)", "C", values, format_func="{:g}".format)
    with st.container():
        study = ws.run(tightening_study)
    with answer:
        show.lead(study.finding)
    left, right = st.columns(2, gap="medium")
    with left:
        show.chart(weights.tightening_bars(study), "margin-weights")
        controls.look_at_pairs(ws)
    with right:
        tradeoff.curve(ws, study)
    show.notes(findings.relevance.tightening_notes(study))
    folds.look_closer("tightening_tab", {"As λ moves": _path, "The search": _search}, ws, study)
    show.aside(findings.relevance.margin_in_use(ws.settings.C))


def _path(ws: Workspace, study: TighteningStudy) -> None:
    quick, key = len(study.specs) * len(ws.dataset.y) <= _QUICK_CELLS, ws.key(tightening_study, lam=0)
    if quick or cache.asked("Follow the weights over every λ", "tightening", key):
        studies = [ws.run(tightening_study, lam=lam) for lam in LAMBDAS]
        show.chart(weights.tightening_path(studies, study.lam), "margin-path")


def _search(_: Workspace, study: TighteningStudy) -> None:
    show.chart(weights.closing_bounds(study), "bounds")
