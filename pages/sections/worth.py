"""Calibration: what the promise is worth in money, and the level to promise each class."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from mkl_core.presentation import findings
from mkl_core.presentation.plots import decision as plots
from mkl_core.studies.decision.study import decision_study
from mkl_core.studies.decision.worth import NOT_FOR_QUANTITIES, USUAL_CASES, single_level_worth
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
    if not (
        choices.get("per_class") or ws.settings.max_error
    ):  # levels for each class turn it on, but the row for the single level stays
        study = replace(study, standing=ws.run(single_level_worth, costs=costs, class_levels={}, per_class=False))
    with answer:
        show.lead("With example costs. " * (not ws.settings.costs) + study.finding)
        show.notes([words.EXAMPLE] * (not ws.settings.costs), "warning")
    show.notes(words.cautions(study), "warning")
    if not study.followed:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            show.aside(*words.in_use(study))
            st.button(
                "Use the recommended levels",
                type="primary",
                on_click=_use_levels,
                args=({} if study.recommended is study.standing else study.levels,),
                help="Every page then keeps to these levels, and the model is saved with them.",
            )
    charts = {"cost-curve": plots.cost_curve(study), "savings": plots.savings(study)}
    for cell, (key, chart) in zip(st.columns(2, gap="medium"), charts.items(), strict=True):
        with cell:
            show.chart(chart, key)
    show.text_table(words.readable_table(study), "worth", 420)
    folds.small_print("What these sums assume", *words.assumptions(study))


def _use_levels(levels: Mapping[str, float]) -> None:
    choices.put("max_error", None)
    choices.put("class_levels", levels)


def _inputs(ws: Workspace, costs: Mapping[str, float]) -> None:
    *cells, cases = st.columns(4)
    limits: dict[str, Any]
    for cell, (event, label) in zip(cells, _COSTS.items(), strict=True):
        with cell:
            store = partial(_store_cost, costs, event)
            limits = {"min_value": min(0.001, costs[event]), "max_value": 1e12, "step": 100.0, "format": "%.10g"}
            choices.kept(st.number_input, label, f"cost of {event}", showing=costs[event], on_pick=store, **limits)
    with cases:
        limits = {"min_value": 1, "max_value": 10**12, "step": 100, "placeholder": f"Per {USUAL_CASES:,} cases"}
        choices.kept(st.number_input, "Cases a year", "cases_a_year", value=None, **limits)
    show.aside(findings.decision.mistakes(ws.dataset.positive, len(ws.dataset.classes)))
    _current_practice(ws.settings.current_practice)


def _current_practice(rates: Mapping[str, float]) -> None:
    """No rate is made up. They count once all three are given."""
    typed = rates or choices.get("typed_rates")

    def switch(on: bool) -> None:
        choices.put("compare_practice", on)
        if not on:
            choices.put("typed_rates", typed)
        choices.put("current_practice", typed if on and len(typed) == len(_RATES) else {})

    def store(event: str, percentage: float | None) -> None:
        given = {name: share for name, share in typed.items() if name != event}
        given |= {} if percentage is None else {event: percentage / 100}
        choices.put("typed_rates", given)
        choices.put("compare_practice", True)
        choices.put("current_practice", given if len(given) == len(_RATES) else {})

    on = bool(rates) or choices.get("compare_practice")
    if choices.kept(st.toggle, "Compare with current practice", "has rates", showing=on, on_pick=switch):
        limits: dict[str, Any] = {"min_value": 0.0, "max_value": 100.0, "step": 1.0, "format": "%.6g", "value": None}
        for cell, (event, label) in zip(st.columns(4), _RATES.items(), strict=False):
            with cell:
                limits |= {"showing": 100 * typed[event] if event in typed else None, "on_pick": partial(store, event)}
                choices.kept(st.number_input, label, f"rate of {event}", placeholder="Needed", **limits)


def _store_cost(shown: Mapping[str, float], event: str, typed: float) -> None:
    choices.put("costs", {**(choices.get("costs") or shown), event: typed})
