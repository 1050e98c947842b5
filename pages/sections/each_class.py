"""Calibration: how each class fares, and the offer to keep the promise within each."""

import streamlit as st

from mkl_core.presentation import findings
from mkl_core.presentation.plots import ambiguity
from mkl_core.presentation.plots.calibration import class_errors
from mkl_core.studies.calibration.results import SetResult
from mkl_core.studies.calibration.trial import Trial, trial_of
from pages.common import choices, show
from pages.common.workspace import Workspace


def offer(trial: Trial) -> None:
    """The way back, where the promise over all cases lets a class down."""
    if not trial.promise.per_class and findings.promise.hidden_class(trial):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            show.notes([findings.promise.AVERAGE_ONLY], "warning")
            button("offer")


def button(key: str) -> None:
    label = "Make the promise for each class"
    st.button(label, f"each-class-{key}", type="primary", on_click=choices.put, args=("per_class", True))


def errors(ws: Workspace) -> None:
    trial = ws.run(trial_of)
    assert isinstance(trial.result, SetResult)
    left, right = st.columns(2, gap="medium")
    with left:
        show.chart(class_errors(trial), "class-errors")
    with right:
        show.chart(ambiguity.set_sizes(trial.result, trial.promise), "set-sizes")
    if len(ws.dataset.classes) > 2 and not trial.promise.selective:
        show.chart(ambiguity.confusion(trial.result, trial.promise), "confusion")
