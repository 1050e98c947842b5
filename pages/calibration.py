import streamlit as st

from mkl_core.phrases import level
from mkl_core.presentation import findings
from mkl_core.presentation.plots import ambiguity
from mkl_core.presentation.plots import calibration as plots
from mkl_core.studies.calibration.held_out import CalibrationStudy, compared_methods, method_study
from mkl_core.studies.calibration.results import SetResult
from mkl_core.studies.calibration.trial import trial_of
from mkl_core.studies.methods import method_of
from mkl_core.studies.promise import Promise
from pages.common import choices, controls, folds, shell, show, workspace
from pages.sections import closer_look, conformal, each_class, for_whom

one_level = "Does {0} mean {0}?".format(level(choices.get("confidence_level")))
shell.heading("Does each class get its promise?" if choices.get("class_levels") else one_level)
ws = workspace.current()
answer = st.container()
*cells, expert = st.columns([4, 4, 3, 2], vertical_alignment="center")
controls.promise_row(ws, cells)
with expert, st.popover("More settings", icon=":material/tune:", width="stretch"):
    conformal.expert_settings(ws)

with st.container():
    trial = ws.run(trial_of)
    chosen, promise = trial.result, Promise.asked(ws.settings)
    with answer:
        show.lead(trial.finding)
    each_class.offer(trial)
    for_whom.patterns(ws)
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
folds.look_closer("closer_tab", closer_look.VIEWS[ws.dataset.task], ws)
show.aside(*findings.calibration.how_tested(CalibrationStudy(ws.settings, ws.dataset, {r.key: r for r in results})))
folds.small_print(
    "What these methods are", *(f"{r.label}: {method_of(r.key, ws.dataset.task).summary}" for r in results)
)
show.next_step("present", "explain it to an audience")
