"""Calibration: what the promise is worth in money, and the level to promise each class."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import streamlit as st

from mkl_core.presentation import findings
from mkl_core.presentation.plots import decision as plots
from mkl_core.studies.decision.study import decision_study
from mkl_core.studies.decision.worth import NOT_FOR_QUANTITIES, USUAL_CASES
from pages.common import choices, folds, show
from pages.common.workspace import Workspace

_COSTS = {"miss": "Cost of a miss", "false_alarm": "Cost of a false alarm", "referral": "Cost of a referral"}
_RATES = {
    "miss": "Missed today, % of positive cases",
    "false_alarm": "False alarms today, % of the others",
    "referral": "Referred today, % of all cases",
}


def not_offered(_: Workspace) -> None:
    show.notes([NOT_FOR_QUANTITIES])


def priced(ws: Workspace) -> None:
    words, costs = findings.decision, ws.settings.costs or findings.decision.EXAMPLE_COSTS
    answer = st.container()
    _inputs(ws, costs)
    study = ws.run(decision_study, costs=costs)
    with answer:
        show.lead("With example costs. " * (not ws.settings.costs) + study.finding)
        show.notes([words.EXAMPLE] * (not ws.settings.costs), "warning")
    show.notes(words.cautions(study), "warning")
    applied = ws.settings.class_levels == study.levels
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        show.aside(words.standing(study))
        st.button(
            "These levels are in use" if applied else "Use the recommended levels",
            type="primary" if study.recommended.bill.cost < study.standing.bill.cost else "secondary",
            disabled=applied,
            on_click=choices.put,
            args=("class_levels", study.levels),
            help="Predict then answers at these levels, and the model is saved with them.",
        )
    for cell, chart, key in zip(
        st.columns(2, gap="medium"), plots.charts(study), ("cost-curve", "savings"), strict=True
    ):
        with cell:
            show.chart(chart, key)
    show.text_table(words.readable_table(study), "worth", 420)
    folds.small_print("What these sums assume", *words.assumptions(study))


def _inputs(ws: Workspace, costs: Mapping[str, float]) -> None:
    *cells, cases = st.columns(4)
    limits: dict[str, Any]
    for cell, (event, label) in zip(cells, _COSTS.items(), strict=True):
        with cell:
            store = partial(_store, "costs", costs, event, 1)
            limits = {"min_value": min(0.001, costs[event]), "max_value": 1e12, "step": 100.0, "format": "%.10g"}
            choices.kept(st.number_input, label, f"cost of {event}", showing=costs[event], on_pick=store, **limits)
    with cases:
        limits = {"min_value": 1, "max_value": 10**12, "step": 100, "placeholder": f"Per {USUAL_CASES:,} cases"}
        choices.kept(st.number_input, "Cases a year", "cases_a_year", value=None, **limits)
    show.aside(findings.decision.mistakes(ws.dataset.positive, len(ws.dataset.classes)))
    _current_practice(ws.settings.current_practice)


def _current_practice(rates: Mapping[str, float]) -> None:
    def switch(on: bool) -> None:
        choices.put("current_practice", {"miss": 0, "false_alarm": 0, "referral": 1} if on else {})

    tip = "It starts as referring everyone. Type today's rates."
    choices.kept(st.toggle, "Compare with current practice", "has rates", showing=bool(rates), on_pick=switch, help=tip)
    if rates:
        for cell, (event, label) in zip(st.columns(4), _RATES.items(), strict=False):
            with cell:
                store = partial(_store, "current_practice", rates, event, 100)
                limits: dict[str, Any] = {"min_value": 0.0, "max_value": 100.0, "step": 1.0, "format": "%.6g"}
                shown = 100 * rates[event]
                choices.kept(st.number_input, label, f"rate of {event}", showing=shown, on_pick=store, **limits)


def _store(name: str, shown: Mapping[str, float], event: str, unit: int, typed: float) -> None:
    choices.put(name, {**(choices.get(name) or shown), event: typed / unit})
