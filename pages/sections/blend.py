"""Calibration: what the blend learned."""

from mkl_core.presentation.plots import blend as plots
from mkl_core.studies.calibration.held_out import method_study
from pages.common import show
from pages.common.workspace import Workspace


def weights(ws: Workspace) -> None:
    result = ws.run(method_study)
    if not (charts := plots.charts(result)):
        show.aside(f"“{result.label}” is not a blend. Choose one under Method to see its weights.")
    for chart in charts:
        show.chart(chart, "members")
