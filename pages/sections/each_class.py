"""Calibration: how each class fares, and the offer to keep the promise within each."""

import streamlit as st

from mkl_core.phrases import level
from mkl_core.presentation import findings
from mkl_core.presentation.plots import ambiguity
from mkl_core.presentation.plots.calibration import class_errors
from mkl_core.studies.calibration.held_out import method_study
from mkl_core.studies.calibration.results import MethodResult, SetResult
from pages.common import choices, folds, show
from pages.common.workspace import Workspace

TOO_SMALL = "A class is too small for a promise of its own at this level"


def offer(result: MethodResult, promise: float) -> None:
    """A button where it would help, and a warning before it where a class is too small."""
    if not isinstance(result, SetResult) or result.per_class:
        return
    obstacle = findings.calibration.per_class_obstacle(result, promise)
    if not findings.calibration.hidden_class(result, promise):
        folds.small_print(TOO_SMALL, obstacle)
        return
    possible = result.level_for_each_class() if obstacle else promise
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        show.notes([obstacle or findings.calibration.AVERAGE_ONLY], "warning")
        if possible:
            label = f"Calibrate each class at {level(possible)}" if obstacle else "Calibrate each class"
            st.button(label, type="primary", on_click=_calibrate_each_class, args=(possible,))


def _calibrate_each_class(promise: float) -> None:
    choices.put("confidence_level", promise)
    choices.put("per_class", True)


def errors(ws: Workspace) -> None:
    result, promise = ws.run(method_study), ws.settings.confidence_level
    assert isinstance(result, SetResult)
    left, right = st.columns(2, gap="medium")
    with left:
        show.chart(class_errors(result, promise), "class-errors")
    with right:
        show.chart(ambiguity.set_sizes(result, promise), "set-sizes")
    if len(ws.dataset.classes) > 2:
        show.chart(ambiguity.confusion(result, promise), "confusion")
