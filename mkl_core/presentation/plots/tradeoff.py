"""Multiple predictions, or width, and the error along ε or λ, with the present point on them."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mkl_core.phrases import counted, figure, percent
from mkl_core.presentation.findings import tradeoff as words
from mkl_core.presentation.plots import chart as c
from mkl_core.presentation.plots.chart import Chart
from mkl_core.studies.calibration.tradeoff import TradeoffStudy

_TICKS, _IN_SIGHT = 5, 0.85
_COST, _ERROR = c.OUTCOME_COLOURS["not sure"], c.OUTCOME_COLOURS["wrong"]


def tradeoff_chart(study: TradeoffStudy, whole: bool = False) -> Chart:
    """The values lie evenly, as on the slider. Unless it is ``whole``, the last cliff may run off the top."""
    table, sets = _drawn(study), study.trial.classifying
    places, allowed = list(range(len(table))), study.chosen.allowed(study.trial.promise)
    symbol = "ε" if study.sweep.parameter == "epsilon" else "λ"
    tips = c.hover(
        f"{symbol} = {value:.3g}: {figure(cost, 3)}{' multiple' * sets}, error {percent(error)}"
        for value, cost, error in zip(study.sweep.values, table["cost"].fillna(np.inf), table["error"], strict=True)
    )
    name = "multiple predictions" if sets else "mean width"
    traces = [c.line(places, table["cost"].tolist(), _COST, width=3, name=name, **tips)]
    if sets and table["empty"].any():
        traces.append(c.line(places, table["price"].tolist(), c.GREY, width=1.5, name="referrals", hoverinfo="y"))
    traces.append(c.line(places, table["error"].tolist(), _ERROR, width=2, yaxis="y2", **tips))
    start = "with all kernels" if symbol == "ε" else "with no tightening"
    across = [0, places[-1]]
    traces += [
        c.line(across, [table["price"].iloc[0]] * 2, c.GREY, "dash", 1.5, name=start, hoverinfo="skip"),
        c.line(across, [allowed] * 2, c.GREY, "dot", 1.5, name="error promised", hoverinfo="skip", yaxis="y2"),
    ]
    usual = (table["price"] + table["margin"]).quantile(_IN_SIGHT)
    reached = table["price"].max() if whole or symbol == "λ" else table["price"].iloc[study.point]
    highest = 1.15 * np.nan_to_num([usual, reached]).max() or 1
    layout = {
        "xaxis": _slider_axis(study, table),
        "yaxis": c.axis("Cases" if sets else "Width", domain=[0.3, 1], range=[0, highest], fixedrange=True),
        "yaxis2": c.axis(
            "Error", domain=[0, 0.21], range=[0, 1.4 * max(allowed, table["error"].max())], fixedrange=True
        )
        | {"tickvals": [0, allowed], "ticktext": ["0%", percent(allowed)]},
        "height": 320,
        "margin": {"l": 72, "r": 36, "t": 40, "b": 62 if symbol == "λ" else 50},  # roomy, or Plotly draws it twice
    }
    return Chart(words.title(study), words.reading(study), traces + _point(table, study.point), layout, study.table)


def played_tradeoff(study: TradeoffStudy) -> Chart:
    """With a frame for each of the film's, which templates/charts.js keeps in step."""
    chart, table = tradeoff_chart(study, whole=True), _drawn(study)
    points = [_point(table, step) for step in range(len(table))]
    moving = list(range(len(chart.traces)))[-len(points[0]) :]
    frames = [{"name": str(step), "data": point, "traces": moving} for step, point in enumerate(points)]
    of = f", in {study.chosen.n_test:,} held-out cases" if study.trial.classifying else ", on held-out rows"
    reading = f"At {study.trial.promise.name}{of}. The point moves with the bars."
    return replace(chart, title="What sparsity costs, as ε rises", reading=reading, frames=frames)


def _drawn(study: TradeoffStudy) -> pd.DataFrame:
    """The ``cost`` is what the line shows, and the ``price`` what the margin is about: it also counts empty sets."""
    table = study.table.replace(np.inf, np.nan)
    cost = table["multiple" if study.trial.classifying else "width"]
    return table.assign(cost=cost, price=cost + table.get("empty", 0))


def _point(table: pd.DataFrame, place: int) -> list[c.Trace]:
    now = table.iloc[place]
    whisker = {"array": [now["margin"] if place else 0], "color": c.BLUE, "thickness": 1.5, "width": 4}
    look = {"hoverinfo": "skip", "cliponaxis": False}
    return [
        c.dots([place], [now["price"]], 0, 1, error_y=whisker, hoverinfo="skip"),
        c.dots([place], [now["cost"]], 0, 14, **look),
        c.dots([place], [now["error"]], 0, 10, yaxis="y2", **look),
    ]


def _slider_axis(study: TradeoffStudy, table: pd.DataFrame) -> dict[str, Any]:
    values, last = study.sweep.values, len(table) - 1
    look: dict = {"anchor": "y2", "fixedrange": True, "tickangle": 0, "range": [-0.03 * last, 1.03 * last]}
    if study.sweep.parameter == "lam":
        return c.named_axis([f"{value:g}" for value in values], "Class tightening (λ)", **look)
    ticks = np.unique(np.linspace(0, last, _TICKS).round().astype(int)).tolist()
    labels = [f"ε = {values[at]:.2g}<br>{counted(table['kernels kept'].iloc[at], 'kernel')}" for at in ticks]
    return c.axis(tickvals=ticks, ticktext=labels, showgrid=False, **look)
