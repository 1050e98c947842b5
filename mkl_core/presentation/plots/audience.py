"""Charts for a projector, in plain words."""

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.phrases import percent
from mkl_core.presentation.plots import chart as c
from mkl_core.presentation.plots.chart import Chart
from mkl_core.studies.calibration.audience import SHIFTS
from mkl_core.studies.calibration.results import MethodResult

_FRAMES = 150
_LARGE = {"tickfont": {"size": 16}}
_WRONG = c.OUTCOME_COLOURS["wrong"]


def _large_axis(title: str, **options: object) -> dict:
    axis = c.axis(title, **_LARGE | options)
    axis["title"]["font"] = {"size": 17}
    return axis


def playback(result: MethodResult, confidence_level: float, rows: str) -> Chart:
    """Mistakes so far, with a button that plays the cases in one at a time."""
    errors, low, high = result.run(confidence_level)
    x = np.arange(1, len(errors) + 1)
    traces = [
        c.band(x.tolist(), low.tolist(), high.tolist(), name="what luck explains"),
        c.line(x[[0, -1]], (1 - confidence_level) * x[[0, -1]], c.GREY, "dash", name="promised", hoverinfo="skip"),
        c.line(x, errors, _WRONG, width=4, name="mistakes", hoverinfo="x+y"),
    ]
    stops = np.unique(np.linspace(1, len(x), min(len(x), _FRAMES)).astype(int))
    drawn = [stops[stops <= stop] for stop in stops]
    frames = [
        {"data": [{"type": "scatter", "x": cases, "y": errors[cases - 1]}], "traces": [2], "name": str(cases[-1])}
        for cases in drawn
    ]
    timing = {
        "frame": {"duration": 8_000 // len(stops), "redraw": False},
        "transition": {"duration": 0},
        "mode": "immediate",
    }
    button = {"label": "▶ Play them in", "method": "animate", "args": [None, timing]}
    menu = {"type": "buttons", "buttons": [button], "x": 0.02, "y": 0.98, "xanchor": "left", "showactive": False}
    layout = {
        "xaxis": _large_axis(f"{rows[:1].upper()}{rows[1:]} so far", range=[0, len(x)]),
        "yaxis": _large_axis("Mistakes so far", range=[-0.3, 1.1 * max(high[-1], errors[-1], 2)]),
        "updatemenus": [menu | {"bgcolor": c.SKY, "font": {"color": "#111", "size": 16}, "borderwidth": 0}],
        "legend": c.LEGEND | {"font": {"size": 16}},
        "height": 380,
    }
    return Chart(
        "", "", traces, layout, pd.DataFrame({"case": x, "mistakes": errors, "low": low, "high": high}), frames
    )


def shifted_errors(errors: Array, confidence_level: float, luck: float) -> Chart:
    labels = ["no drift", "slight", "moderate", "large", "complete"]
    trace = c.bars(
        errors, [_WRONG if error > luck else c.GREY for error in errors], list(map(percent, errors)), hoverinfo="skip"
    )
    layout = {
        "xaxis": _large_axis("Mistakes", tickformat=".0%", range=[0, 1.2 * max(errors.max(), 1 - confidence_level)]),
        "yaxis": c.rows_axis(labels) | _LARGE,
        "shapes": [c.marker_line(1 - confidence_level, "promised", "dash")],
        "height": 360,
        "margin": {"l": 8, "r": 16, "t": 40, "b": 8},
    }
    table = pd.DataFrame({"share of the way": SHIFTS, "error": errors})
    return Chart("", "", [trace | {"textfont": {"size": 18}}], layout, table)
