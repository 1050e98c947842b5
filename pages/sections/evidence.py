"""Relevance: which measurements matter, with a stated rate of false discoveries."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mkl_core import evidence_study
from mkl_core.phrases import level
from mkl_core.presentation import findings
from mkl_core.presentation.plots.evidence import evidence_tree
from pages.common import choices, folds, show
from pages.common.samples import SAMPLES
from pages.common.workspace import Workspace

_RATES = (0.01, 0.02, 0.05, 0.1, 0.2)


def leads(ws: Workspace) -> bool:
    """Kernel weights come first on the samples that are about them, and where some source has no other test."""
    sample = SAMPLES.get(choices.source())
    return not (sample and sample.opens_on_kernels) and len(ws.columns) == ws.dataset.X.shape[1]


def tab(ws: Workspace, answer: DeltaGenerator) -> None:
    picture, key = st.columns([2, 1], gap="large")
    with key:
        rates = sorted({*_RATES, ws.settings.false_discovery_rate})
        tip = "A lower rate names fewer measurements, and is surer of them."
        label = "False discoveries allowed"
        choices.kept(st.select_slider, label, "false_discovery_rate", rates, format_func=level, help=tip)
    study = ws.run(evidence_study)
    with answer:
        show.lead(study.finding)
    with key:
        meanings = findings.evidence.meanings(study)
        st.markdown("\n".join(f"- **{verdict.capitalize()}.** {text}" for verdict, text in meanings.items()))
        show.aside(findings.evidence.promise(study))
    with picture:
        show.chart(evidence_tree(study), "evidence")
    folds.notes(findings.evidence.notes(study))
    if (figures := folds.fold("Every measurement's figures, and what the tests assume", "evidence")).open:
        with figures:
            show.table(findings.evidence.readable_table(study), "evidence-table")
            show.aside(findings.evidence.COLUMNS, findings.evidence.ASSUMED)
