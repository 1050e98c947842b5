import streamlit as st

from mkl_core.presentation import findings
from mkl_core.presentation.plots import ambiguity
from mkl_core.presentation.plots import calibration as plots
from mkl_core.studies.calibration.held_out import CalibrationStudy, compared_methods, method_study
from mkl_core.studies.calibration.intervals import IntervalResult
from mkl_core.studies.calibration.results import SetResult
from mkl_core.studies.methods import method_of
from pages.common import choices, controls, shell, show, workspace
from pages.sections import conformal, intervals

shell.heading("Does 95% mean 95%?")
ws = workspace.current()
answer = st.container()
*cells, expert = st.columns([4, 4, 3, 2], vertical_alignment="center")
promise = controls.promise_row(ws, cells)
with expert, st.popover("More", icon=":material/tune:", width="stretch"):
    conformal.expert_settings(ws)

with st.container():
    chosen = ws.run(method_study)
    with answer:
        show.lead(findings.calibration.headline(chosen, promise))
    if hidden := findings.calibration.hidden_class(chosen, promise):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            show.notes([hidden], "warning")
            st.button("Calibrate each class", type="primary", on_click=choices.put, args=("per_class", True))
    results = []
    for key in compared_methods(ws.settings, ws.dataset.task):
        with shell.guarded():
            results.append(ws.run(method_study, method=key))
    show.notes(findings.calibration.cautions(results, promise), "warning")

curve, cost = st.columns(2, gap="medium")
by_class, running = st.columns(2, gap="medium")
with by_class:
    show.chart(plots.class_errors(chosen, promise), "class-errors")
show.let_it_paint()
with curve:
    show.chart(plots.calibration_curve(results), "calibration")
with cost:
    show.chart(ambiguity.cost_by_level(results, promise), "cost")
with running:
    show.chart(plots.running_errors(chosen, [promise]), "running-errors")

if isinstance(chosen, IntervalResult):
    intervals.charts(ws, chosen)
elif isinstance(chosen, SetResult):
    show.chart(ambiguity.set_counts([result for result in results if isinstance(result, SetResult)]), "set-counts")
    if len(ws.dataset.classes) > 2:
        left, right = st.columns(2, gap="medium")
        with left:
            show.chart(ambiguity.set_sizes(chosen, promise), "set-sizes")
        with right:
            show.chart(ambiguity.confusion(chosen, promise), "confusion")
show.notes(findings.calibration.how_tested(CalibrationStudy(ws.settings, ws.dataset, {r.key: r for r in results})))
show.aside(*(f"{result.label}: {method_of(result.key, ws.dataset.task).summary}" for result in results))

st.header("Look closer", anchor=False)
conformal.tabs(ws)
show.next_step("present", "explain it to an audience")
