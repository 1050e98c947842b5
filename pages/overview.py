import streamlit as st

from mkl_core import evidence_study, relevance_study
from mkl_core.phrases import counted
from mkl_core.presentation import findings
from mkl_core.presentation.plots import performance
from mkl_core.presentation.plots.evidence import evidence_tree
from mkl_core.presentation.plots.selective import first_chart
from mkl_core.presentation.plots.weights import relevance_bars
from mkl_core.studies.calibration.performance import performance_study
from mkl_core.studies.calibration.trial import trial_of
from mkl_core.studies.relevance.experiments import true_kernels
from pages.common import choices, controls, loading, shell, show, workspace
from pages.common.samples import SAMPLES
from pages.sections import columns, evidence, reading, uploads

ROUTE = {
    "data": "See how the file was read, and say what to predict.",
    "kernels": "Optional: choose the shapes and pairs to weigh.",
    "relevance": "Test each measurement, and find the smallest panel.",
    "calibration": "Test the promise, see who gets it, and price it.",
    "present": "Tell it to a board, in slides that end in a decision.",
    "predict": "Answer new cases. Download the model and a report.",
    "check": "See whether it holds on later rows, or at another site.",
}
FIRST_SAMPLES = ["wdbc", "wpbc", "heart", "diabetes"]


def sample_cards(keys: list[str]) -> None:
    for column, key in zip(st.columns(len(keys), border=True), keys, strict=True):
        sample, shown = SAMPLES[key], key == choices.source()
        column.button(sample.title, on_click=choices.open_source, args=(key,), disabled=shown, width="stretch")
        column.caption(sample.summary)


shell.heading("Kernelscope")
introduction, upload = st.columns([3, 2], vertical_alignment="center")
introduction.markdown(
    "Finds **which measurements matter**, **how far each prediction can be trusted**, and **whether that lasts**."
)
with upload:
    loading.file_box("Analyse a table of your own: CSV, Excel and more", "table", several=True)
    uploads.way_back()
with st.container():
    uploads.refusal()
    controls.experiment()
answers = st.container()

st.header("From a table to a model you can check", anchor=False)
for column, (page, purpose) in zip(st.columns(len(ROUTE)), ROUTE.items(), strict=True):
    with column, st.container(gap=None):
        show.link(page, page.capitalize())
        st.caption(purpose)

st.header("Try another sample", anchor=False)
sample_cards(FIRST_SAMPLES)
with st.expander("More samples", type="compact"):
    sample_cards([key for key in SAMPLES if key not in FIRST_SAMPLES])
show.next_step("data", "check how the table was read")

with answers, shell.guarded():
    ws = workspace.current()
    with introduction:
        about = (
            SAMPLES[choices.source()].summary if choices.source() in SAMPLES else f"{len(ws.data.table.frame):,} rows."
        )
        show.aside(f"{about} {findings.data.question(ws.dataset)}")
        if choices.source() not in SAMPLES or ws.dataset.warnings:
            show.link("data", "Predict another column, or change how the file is read")
    with st.container():
        reading.warnings(ws.data.table)
        if (joined := ws.data.table.joined) and choices.source() not in SAMPLES:
            show.aside(*findings.data.of_join(joined, ws.dataset))
        columns.warnings(ws.dataset)
        # What follow-up assumes is told beside the promise.
        show.aside(*(note for name, note in ws.dataset.population_notes.items() if name != "time"))
    matters, trust = st.columns(2, border=True)
    with matters, shell.guarded():
        if ws.dataset.only_scores:
            st.subheader("Your model", anchor=False)
            given = ws.run(performance_study)
            show.lead(findings.performance.headline(given, given.usual_class))
            for chart in performance.charts(given, given.usual_class)[-1:]:
                show.chart(chart, "own-risks")
        elif evidence.leads(ws):
            st.subheader("What matters", anchor=False)
            tested = ws.run(evidence_study)
            evidence.lead(ws, tested)
            if findings.sources.several(tested):
                words = findings.sources
                show.text_table(words.readable_table(tested, brief=True), "sources", 260)
                show.aside(*findings.evidence.within_sources(tested))
                show.aside(words.promise(tested), *words.taken_as_given(tested), *words.notes(tested))
            else:
                show.chart(evidence_tree(tested, most=8), "evidence")
                show.aside(findings.evidence.promise(tested))
            show.link("relevance", "See the evidence, the kernel weights and the smallest panel")
        else:
            st.subheader("Which kernels get weight", anchor=False)
            study = ws.run(relevance_study)
            show.lead(study.finding)
            show.chart(relevance_bars(study, true_kernels(study) if choices.source() == "thirty" else []), "weights")
            looked_at = len({name for spec in study.specs for name in spec.columns})
            show.link("relevance", f"Explore these {len(study.specs):,} kernels on {counted(looked_at, 'measurement')}")
    with trust, shell.guarded():
        st.subheader("How far to trust it", anchor=False)
        trial = ws.run(trial_of)
        show.lead(trial.finding)
        show.notes(findings.calibration.cautions([trial.result], trial.promise), "warning")
        show.chart(first_chart(trial, [trial.result], None, height=320), "calibration")
        show.link("calibration", "See what the promise costs, and who gets it")
