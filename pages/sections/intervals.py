"""Calibration of a quantity: its intervals."""

import streamlit as st

from mkl_core.presentation.plots import intervals as plots
from mkl_core.studies.calibration.held_out import method_study
from mkl_core.studies.calibration.intervals import IntervalResult
from pages.common import show
from pages.common.workspace import Workspace


def charts(ws: Workspace) -> None:
    result = ws.run(method_study)
    assert isinstance(result, IntervalResult)
    left, right = st.columns(2, gap="medium")
    with left:
        show.chart(plots.intervals(result, ws.settings.confidence_level, ws.dataset.target), "intervals")
    with right:
        show.chart(plots.coverage_by_prediction(result, ws.settings.confidence_level), "coverage")
