"""Misses with their intervals: in each subgroup, and on later rows."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from mkl_core.phrases import percent
from mkl_core.presentation.findings import subgroups as words
from mkl_core.presentation.plots import chart as c
from mkl_core.presentation.plots.calibration import promise_marks
from mkl_core.presentation.plots.chart import Chart
from mkl_core.studies.calibration.subgroups import KEPT, SHORT, TOO_FEW, SubgroupErrors
from mkl_core.studies.calibration.temporal_validation import TimeStudy

_MARKS = {SHORT: (c.OUTCOME_COLOURS["wrong"], "diamond"), KEPT: (c.BLUE, "circle"), TOO_FEW: (c.GREY, "circle-open")}
_MOST_ROWS = 24


def subgroup_misses(errors: SubgroupErrors) -> Chart:
    """Each subgroup, with its classes beneath. Where those are many, only the short-changed ones are drawn."""
    table = errors.by_subgroup
    if len(table) > _MOST_ROWS:
        table = table[table["class"].isna() | (table["verdict"] == SHORT)]
    labels = [
        f"<b>{c.literal(name, 32)}</b>" if pd.isna(label) else c.literal(label, 24)
        for name, label in table[["subgroup", "class"]].to_numpy()
    ]
    reading = f"How often {_counted(errors.selective)}, with 95% intervals that allow for the number looked at."
    return Chart(words.title(errors), reading, *_misses(table, labels), errors.table)


def later_misses(study: TimeStudy) -> Chart:
    drawn = _misses(study.table, list(study.table["tested on"]), "more than luck explains")
    reading = f"How often {_counted(study.trial.promise.selective)}, with 95% intervals."
    return Chart(words.time_title(study), reading, *drawn, study.table)


def _counted(selective: bool) -> str:
    return "a clear answer was wrong" if selective else "the truth was left out"


def _misses(table: pd.DataFrame, labels: Sequence[str], short: str = SHORT) -> tuple[list[c.Trace], dict[str, Any]]:
    traces = []
    for verdict, rows in table.reset_index(drop=True).groupby("verdict"):
        (colour, symbol), error = _MARKS[verdict], rows["error"]
        reach = {"array": (rows["high"] - error).tolist(), "arrayminus": (error - rows["low"]).tolist()}
        trace = c.dots(error.tolist(), rows.index.tolist(), 0, name=short if verdict == SHORT else verdict)
        trace |= c.hover(
            f"{percent(share)} of {count:,} tested" for share, count in zip(error, rows["rows"], strict=True)
        )
        marker = {"color": colour, "symbol": symbol, "size": 11}
        traces.append(trace | {"marker": marker, "error_x": reach | {"color": colour, "width": 0}, "cliponaxis": False})
    layout = {
        "xaxis": c.axis(
            "Truth left out", range=[0, 1.05 * table[["high", "allowed"]].max(axis=None)], tickformat=".0%"
        ),
        "yaxis": c.rows_axis(labels),
        "shapes": promise_marks(table["allowed"]),
        "height": max(240, 130 + 28 * len(table)),
        "legend": c.LEGEND | {"x": 1, "xanchor": "right"},
    }
    return traces, layout
