"""Promised against observed error."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from mkl_core.phrases import level, percent, quoted
from mkl_core.presentation.plots import chart as c
from mkl_core.presentation.plots.chart import Chart
from mkl_core.studies.calibration.online import OnlineRun
from mkl_core.studies.calibration.results import MethodResult
from mkl_core.studies.calibration.trial import Trial

_CURVE = (0.99, 0.97, 0.95, 0.925, 0.9, 0.85, 0.8, 0.75, 0.7)
PERCENT = {"tickformat": ".0%"}


def result_name(result: MethodResult) -> str:
    return result.label + (" (no guarantee)" if result.guarantee == "none" else "")


def method_line(result: MethodResult, x: Sequence[float], y: Sequence[float], **options: Any) -> c.Trace:
    dash = "dot" if result.guarantee == "none" else "solid"
    trace = c.dots(x, y, result.colour, 8, name=result_name(result), **options)
    return trace | {"mode": "lines+markers", "line": {"dash": dash, "width": 2}}


def calibration_curve(results: Sequence[MethodResult], height: int = 340) -> Chart:
    promised, widest = [1 - promise for promise in _CURVE], min(results, key=lambda result: result.n_ranked)
    low, high = zip(*(widest.band(promise) for promise in _CURVE), strict=True)
    table = pd.DataFrame({"promised": promised, "chance, low": low, "chance, high": high})
    traces = [c.band(promised, low, high), c.line([0, 0.31], [0, 0.31], c.GREY, "dash", 1.5, hoverinfo="skip")]
    for result in results:
        table[result_name(result)] = errors = [result.error(promise) for promise in _CURVE]
        tips = c.hover(
            f"{result.label}: {percent(e)} missed at {level(promise)}"
            for e, promise in zip(errors, _CURVE, strict=True)
        )
        traces.append(method_line(result, promised, errors, **tips))
    broken = [result_name(result) for result in results if not all(result.kept_promise(promise) for promise in _CURVE)]
    title = (
        f"{quoted(broken)} erred more than luck explains" if broken else "At every level, the promise holds within luck"
    )
    reading = "Dashed is the promise. Grey is what luck explains in one split."
    if results[0].promise(_CURVE[0]).calibration_sizes:
        reading += " Here a case with no answer counts as an error too."
    layout = {
        "xaxis": c.axis("Error promised", range=[0, 0.31], **PERCENT),
        "yaxis": c.axis("Error observed", rangemode="tozero", **PERCENT),
    }
    return Chart(title, reading, traces, layout | {"height": height}, table)


def class_errors(trial: Trial) -> Chart:
    table, result = trial.by_class, trial.result
    allowed, traces, selective = 1 - table["confidence"], [], trial.promise.selective
    kinds = {
        "wrong": (table["wrong"], c.BLUE, ""),
        "no answer, so referred": (table["error"] - table["wrong"], c.OUTCOME_COLOURS["no answer"], "/"),
    }
    for name, (shares, colour, pattern) in list(kinds.items())[: 1 if selective else 2]:
        tips = c.hover(f"{percent(s)} of {n:,} rows: {name}" for s, n in zip(shares, table["rows tested"], strict=True))
        traces.append(c.bars(shares, colour, [""] * len(table), name=name, **tips))
        traces[-1]["marker"]["pattern"] = {"shape": pattern, "fgopacity": 0.25, "fillmode": "overlay"}
    traces[0]["marker"]["color"] = [c.OUTCOME_COLOURS["wrong"] if short else c.BLUE for short in table["short"]]
    texts = [f"  {percent(wrong)} wrong{' ⚠' * short}" for wrong, short in table[["wrong", "short"]].to_numpy()]
    ends = {"x": np.maximum(table["error"], allowed), "y": table.index, "text": texts}
    look = {"textposition": "middle right", "cliponaxis": False, "hoverinfo": "skip"}
    layout = {
        "xaxis": c.axis(
            "Wrong" if selective else "Truth left out", range=[0, 1.4 * max(ends["x"], default=1)], tickformat=".1~%"
        ),
        "yaxis": c.rows_axis([c.literal(name, 26) for name in table["class"]]),
        "shapes": promise_marks(allowed),
        "height": max(340, 110 + 28 * len(table)),
        "bargap": 0.6 if len(table) < 4 else 0.3,
        "barmode": "stack",
        "legend": c.LEGEND | {"y": 1.08},
    }
    title = f"No {'answer' if selective else 'class'} gets clearly less than the promise"
    if len(short := table.loc[table["short"], "class"]):
        title = f"{quoted(short)} {'gets' if len(short) == 1 else 'get'} clearly less than the promise"
    reading = f"How often “{result.label}” left out the truth, within each class, at {trial.promise.name}."
    if selective:
        title = title if len(table) else "It gave no clear answer"
        reading = f"How often each clear answer of “{result.label}” was wrong."
    return Chart(title, reading, [*traces, {"type": "scatter", "mode": "text", **ends, **look}], layout, table)


def promise_marks(allowed: pd.Series) -> list[dict[str, Any]]:
    """One dashed line if every row is allowed the same, and otherwise a piece of it in each row."""
    if allowed.round(9).nunique() == 1:
        return [c.marker_line(allowed.iloc[0], "promise", "dash")]
    rows = ({"y0": row - 0.5, "y1": row + 0.5, "yref": "y"} for row in range(len(allowed)))
    return [c.marker_line(own, "", "dash") | span for own, span in zip(allowed, rows, strict=True)]


def running_errors(run: OnlineRun | MethodResult, levels: Sequence[float] = (0.8, 0.9, 0.95, 0.99)) -> Chart:
    traces, table, strayed = [], {}, []
    for place, promise in enumerate(levels):
        errors, low, high = run.run(promise)
        x, table[f"errors at {level(promise)}"] = np.arange(1, len(errors) + 1), errors
        traces += [
            c.band(x.tolist(), low.tolist(), high.tolist(), legendgroup=level(promise), opacity=0.6),
            c.line(
                x[[0, -1]],
                (1 - promise) * x[[0, -1]],
                c.PALETTE[place],
                "dash",
                1.2,
                legendgroup=level(promise),
                hoverinfo="skip",
            ),
            c.line(x, errors, c.PALETTE[place], name=level(promise), legendgroup=level(promise), hoverinfo="x+y"),
        ]
        strayed += [level(promise)] * bool((errors > high).any())
    title = (
        f"Errors climb above luck's range at {', '.join(strayed)}"
        if strayed
        else f"The errors of “{run.label}” never climb above luck's range"
    )
    ends = [
        {"x": len(x), "y": int(counts[-1]), "text": name.split()[-1], "showarrow": False, "xanchor": "left"}
        for name, counts in table.items()
    ]
    layout = {"xaxis": c.axis("Cases so far"), "yaxis": c.axis("Errors so far"), "annotations": ends}
    reading = "Dashed is the promise. Grey is what luck explains along the whole run, 19 times in 20."
    if run.sample_weight is not None:
        reading += " An error counts as its row's weight."
    if isinstance(run, MethodResult):
        title = f"In the first split, {title[0].lower()}{title[1:]}"
    return Chart(title, reading, traces, layout, pd.DataFrame(table, index=pd.Index(x, name="case")).reset_index())
