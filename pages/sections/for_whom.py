"""Calibration: who gets the promise, and whether it lasts."""

from typing import Any

import streamlit as st

from mkl_core.presentation.findings import subgroups as words
from mkl_core.presentation.findings.clear_answers import NOT_FOR_SUBGROUPS
from mkl_core.presentation.plots.subgroups import later_misses, subgroup_misses
from mkl_core.studies.calibration.for_whom import subgroup_price, subgroup_study
from mkl_core.studies.calibration.temporal_validation import time_study
from mkl_core.studies.dataset import has_subgroups, patterns_of
from mkl_core.studies.methods import method_of
from pages.common import choices, folds, show
from pages.common.workspace import Workspace
from pages.sections import each_class


def patterns(ws: Workspace) -> None:
    """In sight with no choice made, since a case that lacks a source may fare very differently."""
    if ws.settings.by is None and has_subgroups(ws.dataset, ws.settings):
        with st.container(horizontal=True, vertical_alignment="center"):
            with st.container():
                show.aside(words.by_pattern(ws.run(subgroup_study)))
            st.button("See each pattern", on_click=folds.bring_into_view, args=("closer_tab", "For whom"))


def subgroups(ws: Workspace) -> None:
    unchosen = "The sources that a row has" if patterns_of(ws.dataset, ws.settings) else None
    _pick("Subgroups by", "by", [name for name in ws.dataset.roles if name != ws.dataset.target], unchosen)
    if not has_subgroups(ws.dataset, ws.settings):
        show.aside(words.CHOOSE)
        return
    study = ws.run(subgroup_study)
    show.lead(study.errors.finding)
    show.notes(words.notes(study))
    chart, numbers = st.columns(2, gap="medium")
    with chart:
        show.chart(subgroup_misses(study.errors), "subgroups")
    with numbers:
        show.text_table(words.readable_table(study.errors), "subgroup-figures", 420)
    show.aside(words.how_judged(study.errors))
    if words.needs_each_class(study):
        each_class.button("subgroups")
    elif not ws.settings.per_subgroup:
        _offer(ws, needed=not study.errors.short.empty)


def _offer(ws: Workspace, needed: bool) -> None:
    """The price takes another fit, so it is worked out unasked only where someone is short-changed."""
    method = method_of(ws.settings.method, ws.dataset.task)
    if not method.promises_subgroups(ws.settings):
        show.aside(NOT_FOR_SUBGROUPS if ws.settings.max_error else words.needs_the_blend(method.label))
        return
    show.let_it_paint()
    price = ws.run(subgroup_price) if needed else ws.on_request("Price a promise for each subgroup", subgroup_price)
    if price:
        show.notes([price.finding])
        show.notes(words.too_small(price.after), "warning")
        show.text_table(words.price_table(price), "subgroup-price", 360)
        st.button(
            "Make the promise for each subgroup", type="primary", on_click=choices.put, args=("per_subgroup", True)
        )


def in_time(ws: Workspace) -> None:
    roles = {
        name: role.kind for name, role in ws.dataset.roles.items() if role.kind in ("date", "number", "id", "excluded")
    }
    names = sorted(roles, key=lambda name: roles[name] != "date")
    _pick("In order of", "order", list(dict.fromkeys([*names, *filter(None, [ws.settings.order])])))
    if ws.settings.order is None:
        show.aside(words.CHOOSE_ORDER)
        return
    study = ws.run(time_study)
    show.lead(study.finding)
    chart, numbers = st.columns(2, gap="medium")
    with chart:
        show.chart(later_misses(study), "later-rows")
    with numbers:
        show.text_table(words.time_table(study), "later-figures", 240)
    show.aside(*words.time_notes(study))


def _pick(label: str, choice: str, names: list[str], unchosen: str | None = None) -> None:
    shown: dict[str, Any] = {
        "format_func": lambda name: name or unchosen or "Nothing",
        "placeholder": unchosen,
        "width": 320,
    }
    choices.kept(st.selectbox, label, choice, [None, *names], **shown)
