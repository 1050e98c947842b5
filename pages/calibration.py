import streamlit as st

from mkl_core.presentation import findings
from mkl_core.presentation.plots import ambiguity
from mkl_core.presentation.plots.selective import first_chart
from mkl_core.studies.calibration.held_out import CalibrationStudy, compared_methods, method_study
from mkl_core.studies.calibration.performance import performance_study
from mkl_core.studies.calibration.results import SetResult
from mkl_core.studies.calibration.trial import trial_of
from mkl_core.studies.methods import method_of
from mkl_core.studies.promise import Promise
from pages.common import folds, promise_controls, shell, show, workspace
from pages.sections import closer_look, conformal, each_class, for_whom, promise_prices

shell.heading(promise_controls.question())
ws = workspace.current()
answer = st.container()
price, expert = promise_controls.row(ws, room=4)
with expert, st.popover("More settings", icon=":material/tune:", width="stretch"):
    conformal.expert_settings(ws)

with st.container():
    trial = ws.run(trial_of)
    chosen, promise = trial.result, Promise.asked(ws.settings)
    with answer:
        given = ws.run(performance_study) if method_of(chosen.key, ws.dataset.task).reads_scores else None
        show.lead(findings.performance.audit(given, trial, risks=trial.promise.selective) if given else trial.finding)
    each_class.offer(trial)
    for_whom.patterns(ws)
    results = []
    for key in compared_methods(ws.settings, ws.dataset):
        with shell.guarded():
            results.append(ws.run(method_study, method=key))
    cautions = findings.calibration.cautions([chosen], promise)
    show.notes(cautions, "warning")

curve, cost = st.columns([2, 3], gap="medium")
with curve:
    show.chart(first_chart(trial, results, given), "calibration")
with cost:
    if isinstance(chosen, SetResult):
        show.chart(
            ambiguity.set_counts([r for r in results if isinstance(r, SetResult)], chosen, promise), "set-counts"
        )
    else:
        show.chart(ambiguity.cost_by_level(results, promise), "cost")
show.aside(*(of_rival for of_rival in findings.calibration.cautions(results, promise) if of_rival not in cautions))
folds.look_closer("closer_tab", closer_look.VIEWS[ws.dataset.task], ws)
show.aside(*findings.calibration.how_tested(CalibrationStudy(ws.settings, ws.dataset, {r.key: r for r in results})))
folds.small_print(
    "What these methods are", *(f"{r.label}: {method_of(r.key, ws.dataset.task).summary}" for r in results)
)
if ws.classifying:
    promise_prices.prices(ws, price)
show.next_step("present", "explain it to an audience")
