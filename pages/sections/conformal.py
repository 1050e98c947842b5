"""Calibration: the conformal paper's table and figures."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from mkl_core.extending import Method
from mkl_core.presentation import findings
from mkl_core.presentation.plots import ambiguity, cases
from mkl_core.presentation.plots import calibration as plots
from mkl_core.studies.calibration.comparison import NEIGHBOUR_COUNTS, comparison_study
from mkl_core.studies.calibration.held_out import compared_methods, method_study
from mkl_core.studies.calibration.online import online_study
from mkl_core.studies.deployment.cases import first_split_study, neighbour_view
from mkl_core.studies.methods import NEIGHBOUR_METHODS, ONLINE_METHODS
from mkl_core.studies.methods.classifiers import MARGIN_KNN
from mkl_core.studies.promise import PAPERS_PROMISE, Promise
from pages.common import choices, controls, show
from pages.common.workspace import Workspace

_PROTOCOLS = {"valid": "Valid: learn the distance on separate rows", "in_sample": "As published (no guarantee)"}


def expert_settings(ws: Workspace) -> None:
    if ws.classifying:
        controls.number("Neighbours (k)", "k")
        controls.tightening()
        choices.kept(
            st.radio, "Protocol for class tightening", "protocol", list(_PROTOCOLS), format_func=_PROTOCOLS.get
        )
    controls.number("Held-out folds", "repeats")
    controls.number("Seed", "seed")


def comparison(ws: Workspace) -> None:
    standard = [ws.run(method_study, method=key) for key in compared_methods(ws.settings, ws.dataset)]
    show.chart(ambiguity.cost_by_level(standard, Promise.asked(ws.settings)), "cost")
    picked = choices.kept(st.pills, "Neighbours (k) to try", "ks", NEIGHBOUR_COUNTS, selection_mode="multi")
    if entries := ws.on_request("Compare every method", comparison_study, tuple(sorted(picked)) or (ws.settings.k,)):
        reading, table = findings.calibration.standings(entries, Promise.asked(ws.settings))
        show.aside(reading)
        show.table(table, "comparison", height="content")


def _pick_method(label: str, name: str, methods: Sequence[Method]) -> str:
    labels = {method.key: method.label for method in methods}
    return choices.kept(st.selectbox, label, name, list(labels), format_func=labels.get, width=340)


def _as_in_the_papers(ws: Workspace) -> Workspace:
    if ws.classifying:
        show.aside(findings.calibration.PAPERS)
    return ws.changed(**PAPERS_PROMISE)


def online(ws: Workspace) -> None:
    ws = _as_in_the_papers(ws)
    show.chart(plots.running_errors(ws.run(method_study), [ws.settings.confidence_level]), "running-errors")
    if not ws.classifying:
        return
    show.aside(findings.calibration.ONLINE_RUN)
    method = _pick_method("Method to run", "online_method", ONLINE_METHODS)
    if run := ws.on_request("Start the online run", online_study, method=method):
        show.chart(plots.running_errors(run), "online-run")
        show.notes([findings.calibration.weakness(run)], "warning")


def neighbours(ws: Workspace) -> None:
    ws = _as_in_the_papers(ws)
    with st.container(horizontal=True):
        fitted = ws.run(first_split_study, method=_pick_method("Distance", "neighbour_method", NEIGHBOUR_METHODS))
        ids = fitted.test_ids[:500]
        case = choices.kept(
            st.selectbox, "Held-out case", "neighbour_case", range(len(ids)), format_func=ids.__getitem__, width=200
        )
    view = neighbour_view(fitted, case)
    left, right = st.columns(2, gap="medium")
    with left:
        show.chart(cases.neighbours(view), "neighbours")
    with right:
        show.chart(cases.score_ranks(view), "scores")
    show.aside(findings.calibration.P_VALUE_STEPS)
    show.table(view.steps, "p-values")


def protocols(ws: Workspace) -> None:
    ws = _as_in_the_papers(ws)
    show.aside(findings.calibration.PUBLISHED_PROTOCOL)
    if not (
        published := ws.on_request("Run both protocols", method_study, method=MARGIN_KNN.key, protocol="in_sample")
    ):
        return
    promise = ws.settings.confidence_level
    valid = replace(ws.run(method_study, method=MARGIN_KNN.key, protocol="valid"), label="Valid")
    published = replace(published, label="As published", colour=published.colour + 1)
    show.lead(findings.calibration.side_by_side([published, valid], promise))
    left, right = st.columns(2, gap="medium")
    with left:
        show.chart(plots.calibration_curve([valid, published]), "protocol-errors")
    with right:
        show.chart(ambiguity.cost_by_level([valid, published], promise), "protocol-cost")
