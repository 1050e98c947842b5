"""Calibration: the conformal paper's table and figures, and the settings against multiple predictions."""

from dataclasses import replace

import streamlit as st

from mkl_core.phrases import percent
from mkl_core.presentation.plots import ambiguity, cases
from mkl_core.presentation.plots import calibration as plots
from mkl_core.studies.calibration.comparison import NEIGHBOUR_COUNTS, WINNER_CAVEAT, comparison_study, sweep_study
from mkl_core.studies.calibration.online import MAX_CASES, online_study
from mkl_core.studies.deployment.cases import first_split_study, neighbour_view
from mkl_core.studies.methods import METHODS
from mkl_core.studies.settings import SPARSE_FIELDS
from pages.common import choices, controls, shell, show
from pages.common.workspace import Workspace

_PROTOCOLS = {"valid": "Valid: learn the distance on separate rows", "in_sample": "As published (no guarantee)"}
_SWEPT = {"epsilon": "Sparsity (ε)", "lam": "Class tightening (λ)", "k": "Neighbours (k)"}


def expert_settings(ws: Workspace) -> None:
    if ws.classifying:
        controls.whole_number("Neighbours (k)", "k", 1, 100)
        controls.tightening()
        choices.kept(
            st.radio, "Protocol for class tightening", "protocol", list(_PROTOCOLS), format_func=_PROTOCOLS.get
        )
    controls.whole_number("Random 75/25 splits", "repeats", 1, 50)
    controls.whole_number("Seed", "seed", 0, 10**9)


def tabs(ws: Workspace) -> None:
    parts = {"Compare every method": _comparison, "Tune a setting": _sweep, "Online run": _online}
    parts |= {"One case's neighbours": _neighbours, "The published protocol": _protocols}
    parts = parts if ws.classifying else {"Tune a setting": _sweep}
    for tab, draw in zip(choices.tabs("closer_tab", list(parts)), parts.values(), strict=True):
        if tab.open:
            with tab, shell.guarded():
                draw(ws)


def _comparison(ws: Workspace) -> None:
    picked = choices.kept(
        st.pills, "Neighbours (k) to try", "ks", NEIGHBOUR_COUNTS, showing=(3, 5, 10), selection_mode="multi"
    )
    ks = tuple(sorted(picked)) or (ws.settings.k,)
    own = ws.settings.only(*SPARSE_FIELDS, "epsilon", "lam", "C", "protocol", "per_class", "repeats")
    if ws.asked("Compare every method", "comparison", own, ks):
        comparison = ws.run(comparison_study, own, ks)
        table, first = comparison.table(ws.settings.confidence_level), comparison.entries[0][1]
        show.aside(
            f"Multiple predictions among {first.n_test:,} test rows: mean ± spread over the splits, "
            "with the real error "
            f"in brackets. {WINNER_CAVEAT}"
        )
        show.table(table, "comparison", height="content")


def _sweep(ws: Workspace) -> None:
    options = list(_SWEPT) if ws.classifying else ["epsilon"]
    swept = choices.kept(
        st.segmented_control, "Setting to vary", "swept", options, format_func=_SWEPT.get, required=True
    )
    own = ws.for_method("sparse" if swept == "epsilon" else "margin", **{swept: choices.DEFAULTS[swept]})
    if ws.asked("Try a range of values", f"sweep-{swept}", own):
        sweep = ws.run(sweep_study, own, swept)
        show.chart(ambiguity.sweep_chart(sweep, ws.settings.confidence_level), "sweep")
        show.notes([sweep.results[0].weakness], "warning")
        show.aside(WINNER_CAVEAT)


def _pick_method(label: str, name: str, keys: list[str]) -> str:
    labels = {key: METHODS["classification"][key].label for key in keys}
    return choices.kept(st.selectbox, label, name, keys, format_func=labels.get, width=340)


def _online(ws: Workspace) -> None:
    show.aside(f"Each of up to {MAX_CASES} shuffled cases is predicted, and then joins the training rows.")
    own = ws.for_method(_pick_method("Method to run", "online_method", ["knn", "blend", "margin"]))
    if ws.asked("Start the online run", "online", own):
        run = ws.run(online_study, own)
        show.chart(plots.running_errors(run), "online-run")
        show.notes([run.weakness], "warning")


def _neighbours(ws: Workspace) -> None:
    with st.container(horizontal=True):
        fitted = ws.run(
            first_split_study, ws.for_method(_pick_method("Distance", "neighbour_method", ["knn", "margin"]))
        )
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
    show.aside("Score = distance to own ÷ distance to others. p-value = (1 + at least as strange) ÷ (ranked + 1).")
    show.table(view.steps, "p-values")


def _protocols(ws: Workspace) -> None:
    show.aside(
        "The paper learns its distance from the same rows that it then scores. "
        "Those rows look better than new ones, so the guarantee is lost."
    )
    if not ws.asked("Run both protocols", "protocols", ws.for_method("margin", protocol="valid")):
        return
    promise = ws.settings.confidence_level
    valid = replace(ws.result("margin", protocol="valid"), label="Valid")
    published = replace(ws.result("margin", protocol="in_sample"), label="As published", key="published")
    show.lead(
        f"As published: {percent(published.error(promise))} error, {percent(published.cost(promise))} multiple. "
        f"Valid: {percent(valid.error(promise))} error, {percent(valid.cost(promise))} multiple."
    )
    left, right = st.columns(2, gap="medium")
    with left:
        show.chart(plots.calibration_curve([valid, published]), "protocol-errors")
    with right:
        show.chart(ambiguity.cost_by_level([valid, published], promise), "protocol-cost")
