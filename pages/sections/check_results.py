"""Check's tabs. Each is a function of the later rows and their check."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import PurePath
from typing import Any

import streamlit as st

from mkl_core.presentation import findings
from mkl_core.presentation.check_report import check_report
from mkl_core.presentation.plots import drift as drift_plots
from mkl_core.presentation.plots import outcomes as outcome_plots
from mkl_core.presentation.plots.chart import Chart
from mkl_core.presentation.plots.check import leading_charts
from mkl_core.presentation.plots.net_benefit import net_benefit_chart
from mkl_core.presentation.plots.performance import reliability_chart
from mkl_core.presentation.plots.subgroups import subgroup_misses
from mkl_core.presentation.withheld import HOLDS_ROWS
from mkl_core.studies.check.study import ModelCheck
from pages.common import choices, shell, show
from pages.sections.check_inputs import Later
from pages.sections.check_recalibration import recalibrate

_DOWNLOAD = ":material/download:"


def _glance(later: Later, check: ModelCheck) -> None:
    _side_by_side(leading_charts(check), "check")
    show.aside(_summary(later, check), *(check.outcomes.notes if check.outcomes else ()), *findings.check.notes(check))


def _columns(later: Later, check: ModelCheck) -> None:
    drift, (every, one) = check.drift, st.columns(2, gap="medium")
    with every:
        show.chart(drift_plots.overview(drift), "shifts")
    with one:
        name = choices.kept(st.selectbox, "Look at one column", "check_column", [own.name for own in drift.columns])
        show.chart(drift_plots.column(drift, name), "column")
    if drift.mix:
        show.chart(drift_plots.answers(drift.mix), "answers")
    show.text_table(findings.check.column_table(drift), "columns", 560)
    show.aside(*findings.drift.notes(drift))


def _outcomes(later: Later, check: ModelCheck) -> None:
    outcomes, words = check.outcomes, findings.outcomes
    assert outcomes
    name = words.usual_class(outcomes)
    if classes := list(outcomes.scored.by_class):
        labels = {"": "The mean over classes"} | {own: f"“{own}” against the rest" for own in classes}
        look: dict[str, Any] = {"showing": name or "", "format_func": labels.get, "width": 320}
        name = choices.kept(st.selectbox, "Figures for", "check_class", list(labels), **look) or None
    if own := outcomes.validation.get(name):
        show.lead(findings.validation.calibration_finding(own))
    if outcomes.reliability:
        benefit = [net_benefit_chart(own)] if own else []
        _side_by_side([reliability_chart(outcomes.reliability[name], name), *benefit], "risks")
    figures, promise = st.columns((2, 3), gap="medium")
    with figures:
        show.text_table(words.figures_table(outcomes, name), "figures", 600)
    with promise:
        if outcomes.overall:
            show.text_table(words.promise_table(outcomes), "promise", 400)
        show.aside(*words.figure_notes(outcomes), *words.notes(outcomes))


def _subgroups(later: Later, check: ModelCheck) -> None:
    assert check.outcomes
    if (errors := check.outcomes.subgroups) is None:
        show.lead(findings.subgroups.CHOOSE)
        return
    show.lead(errors.finding)
    chart, numbers = st.columns(2, gap="medium")
    with chart:
        show.chart(subgroup_misses(errors), "subgroups")
    with numbers:
        show.text_table(findings.subgroups.readable_table(errors), "subgroup-figures", 420)
    show.aside(*findings.outcomes.subgroup_notes(check.outcomes))


def _over_time(later: Later, check: ModelCheck) -> None:
    assert check.outcomes
    show.lead(findings.outcomes.alarm_finding(check.outcomes))
    if check.outcomes.watch:
        show.chart(outcome_plots.alarm_chart(check.outcomes), "alarm")


def _report(later: Later, check: ModelCheck) -> None:
    st.caption("One HTML file with the verdict, the charts and the tables. It opens offline, and prints.")
    table, name = later.table, later.upload.name
    with_rows = choices.kept(st.checkbox, "Include single rows' values", "check_with_values")
    show.notes([HOLDS_ROWS] * with_rows, "warning")
    write = partial(check_report, check, table.frame, name, _summary(later, check), table.warnings, with_rows)
    page = later.once("check_report", write, with_rows)
    file_name = f"{PurePath(name).stem}-check.html"
    st.download_button(
        "Download the report", page, file_name, "text/html", on_click="ignore", type="primary", icon=_DOWNLOAD
    )


def tabs(later: Later, check: ModelCheck) -> None:
    promised = bool(check.outcomes and check.outcomes.overall)
    every: list[tuple[str, Callable[[Later, ModelCheck], None], object]] = [
        ("At a glance", _glance, True),
        ("Columns", _columns, check.drift.columns),
        ("Outcomes", _outcomes, check.outcomes),
        ("Subgroups", _subgroups, promised),
        ("Over time", _over_time, promised),
        ("Recalibrate", recalibrate, True),
        ("Report", _report, True),
    ]
    parts = {label: draw for label, draw, possible in every if possible}
    for tab, draw in zip(choices.tabs("check_tab", list(parts)), parts.values(), strict=True):
        if tab.open:
            with tab, shell.guarded():
                draw(later, check)


def _summary(later: Later, check: ModelCheck) -> str:
    return findings.check.what_was_checked(check, later.chosen.name, later.upload.name)


def _side_by_side(charts: Sequence[Chart], key: str) -> None:
    for place, (cell, chart) in enumerate(zip(st.columns(2, gap="medium"), charts, strict=False)):
        with cell:
            show.chart(chart, f"{key}-{place + 1}")
