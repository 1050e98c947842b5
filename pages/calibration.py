import streamlit as st

from mkl_core.presentation import findings
from mkl_core.presentation.plots import ambiguity
from mkl_core.presentation.plots import calibration as plots
from mkl_core.studies.calibration.held_out import CalibrationStudy, compared_methods, method_study
from mkl_core.studies.calibration.results import SetResult
from mkl_core.studies.methods import method_of
from pages.common import controls, shell, show, workspace
from pages.sections import closer_look, conformal, each_class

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
        show.lead(findings.calibration.as_promised(chosen, ws.settings))
    each_class.offer(chosen, promise)
    results = []
    for key in compared_methods(ws.settings, ws.dataset.task):
        with shell.guarded():
            results.append(ws.run(method_study, method=key))
    show.notes(findings.calibration.cautions(results, promise), "warning")

curve, cost = st.columns([2, 3], gap="medium")
with curve:
    show.chart(plots.calibration_curve(results), "calibration")
with cost:
    if isinstance(chosen, SetResult):
        show.chart(
            ambiguity.set_counts([r for r in results if isinstance(r, SetResult)], chosen, promise), "set-counts"
        )
    else:
        show.chart(ambiguity.cost_by_level(results, promise), "cost")
show.let_it_paint()
show.notes(findings.calibration.how_tested(CalibrationStudy(ws.settings, ws.dataset, {r.key: r for r in results})))
show.aside(*(f"{result.label}: {method_of(result.key, ws.dataset.task).summary}" for result in results))

st.header("Look closer", anchor=False)
closer_look.tabs(ws)
show.next_step("present", "explain it to an audience")
