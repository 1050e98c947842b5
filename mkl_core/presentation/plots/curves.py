"""One measurement's effect curve, over the spread of its values."""

import numpy as np
import pandas as pd

from mkl_core.presentation.findings.relevance import curve_finding
from mkl_core.presentation.plots import chart as c
from mkl_core.presentation.plots.chart import Chart
from mkl_core.studies.relevance.curves import REFITS, Curve


def curve_chart(curve: Curve) -> Chart:
    push = f"Push towards “{curve.towards}”" if curve.towards else f"Change in {curve.target}"
    table = pd.DataFrame({"value": curve.grid, "rows": curve.counts, "effect": curve.values})
    if curve.margin is not None:
        table["low"], table["high"] = curve.values - curve.margin, curve.values + curve.margin
    if curve.grid.dtype == object:
        x, x_axis = np.arange(len(curve.grid)), c.named_axis([c.literal(level, 16) for level in curve.grid], curve.name)
        whiskers = {} if curve.margin is None else {"error_y": {"array": curve.margin, "color": c.GREY}}
        traces, spread = [c.dots(x, curve.values, 0, 11, hoverinfo="y", **whiskers)], "whiskers are"
    else:
        x, x_axis, spread = curve.grid, c.axis(curve.name), "band is"
        traces = [] if curve.margin is None else [c.band(x.tolist(), table["low"].tolist(), table["high"].tolist())]
        traces.append(c.line(x, curve.values, c.BLUE, hoverinfo="x+y"))
    traces.append(
        {"type": "bar", "x": x, "y": curve.counts, "yaxis": "y2", "marker": {"color": c.GREY}, "hoverinfo": "x+y"}
    )
    layout = {
        "xaxis": x_axis | {"anchor": "y2"},
        "yaxis": c.axis(push, domain=[0.22, 1], zeroline=True),
        "yaxis2": c.axis("Rows", domain=[0, 0.16], showticklabels=False, showgrid=False, fixedrange=True),
    }
    reading = "What it adds to the fit, over all its kernels, above bars that count the rows."
    if curve.margin is not None:
        reading += f" The {spread} two standard errors, from {REFITS} refits."
    reading += " Sparsity shrinks effects."
    if curve.has_stand_ins and curve.within_noise:
        reading += " Refits can hand its effect to a stand-in, so see Evidence for the group."
    if curve.paired:
        reading += " This is an average, which hides what it does only together with others."
    return Chart(curve_finding(curve), reading, traces, layout, table)
