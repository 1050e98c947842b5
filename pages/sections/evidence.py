"""Relevance: which measurements matter, with a stated rate of false discoveries."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mkl_core import evidence_study
from mkl_core.phrases import level
from mkl_core.presentation import findings
from mkl_core.presentation.plots.evidence import evidence_tree
from mkl_core.studies.relevance.evidence.study import EvidenceStudy
from mkl_core.studies.relevance.source_trials import source_trials
from pages.common import choices, folds, shell, show
from pages.common.samples import SAMPLES
from pages.common.workspace import Workspace

_RATES = (0.01, 0.02, 0.05, 0.1, 0.2)


def leads(ws: Workspace) -> bool:
    """Kernel weights come first on the samples that are about them, and where some source has no other test."""
    sample = SAMPLES.get(choices.source())
    return not (sample and sample.opens_on_kernels) and len(ws.columns) == ws.dataset.X.shape[1]


def lead(ws: Workspace, study: EvidenceStudy) -> None:
    """The answer, with the way to adjust for a category that may lie behind it, and the way back."""
    show.lead(findings.evidence.lead(study))
    given = ws.settings.adjust_for
    if study.confounder or given:
        with st.container(horizontal=True):
            if found := study.confounder:
                label, adjusted = f"Adjust for {show.code_span(found.column)}", (*given, found.column)
                st.button(label, type="primary", on_click=choices.put, args=("adjust_for", adjusted))
            if given:
                st.button("Stop adjusting", on_click=choices.put, args=("adjust_for", ()))


def _sources(ws: Workspace, study: EvidenceStudy) -> None:
    words, place = findings.sources, st.empty()
    with place:  # the verdicts stay in sight while the predictor is tested
        show.text_table(words.readable_table(study), "sources", 320)
    show.aside(words.promise(study), *words.taken_as_given(study))
    with shell.guarded():
        if trials := ws.on_request(
            "Test the predictor with each source alone, and without it", source_trials, panel=()
        ):
            with place:
                show.text_table(words.readable_table(study, trials), "sources-tried", 320)
            show.aside(*words.how_tried(study, trials))
    st.subheader("Measurement by measurement", anchor=False)
    show.lead(findings.evidence.of_measurements(study))


def tab(ws: Workspace, answer: DeltaGenerator) -> None:
    above = st.container()
    picture, key = st.columns([2, 1], gap="large")
    with key:
        rates = sorted({*_RATES, ws.settings.false_discovery_rate})
        tip = "A lower rate names fewer measurements, and is surer of them."
        label = "False discoveries allowed"
        choices.kept(st.select_slider, label, "false_discovery_rate", rates, format_func=level, help=tip)
    study = ws.run(evidence_study)
    with answer:
        lead(ws, study)
    with key:
        meanings = findings.evidence.meanings(study)
        st.markdown("\n".join(f"- **{verdict.capitalize()}.** {text}" for verdict, text in meanings.items()))
        show.aside(findings.evidence.promise(study))
    with picture:
        show.chart(evidence_tree(study), "evidence")
    if findings.sources.several(study):
        with above:
            _sources(ws, study)
    folds.notes(findings.evidence.notes(study))
    if (figures := folds.fold("Every measurement's figures, and what the tests assume", "evidence")).open:
        with figures:
            show.table(findings.evidence.readable_table(study), "evidence-table")
            show.aside(findings.evidence.COLUMNS, findings.evidence.ASSUMED)
