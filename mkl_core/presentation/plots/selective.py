"""The error among the clear answers, against the share of cases that get one."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mkl_core.phrases import level, percent
from mkl_core.presentation.plots import chart as c
from mkl_core.presentation.plots.calibration import PERCENT, calibration_curve
from mkl_core.presentation.plots.chart import Chart
from mkl_core.presentation.plots.performance import reliability_chart
from mkl_core.studies.calibration.performance import Performance
from mkl_core.studies.calibration.results import MethodResult
from mkl_core.studies.calibration.trial import Trial

_ERRORS = (0.005, 0.01, 0.02, 0.03, 0.04, 0.05, 0.075, 0.1, 0.15, 0.2, 0.25, 0.3)
_ANSWERS_APART = 4


def first_chart(trial: Trial, results: Sequence[MethodResult], given: Performance | None, height: int = 340) -> Chart:
    """What a visitor most needs to see of the promise in use, or of a ``given`` model's own risks."""
    if trial.promise.selective:
        return error_by_share(trial, height)
    if given and given.chosen.gives_risks:
        return reliability_chart(given.reliability(given.chosen, given.usual_class), given.usual_class)
    return calibration_curve(results, height)


def error_by_share(trial: Trial, height: int = 340) -> Chart:
    result, asked = trial.result, trial.promise.error
    table = pd.DataFrame({"promised": sorted({*_ERRORS, asked})})
    table["decided"] = [1 - result.mean(result.referred(1 - own)) for own in table["promised"]]
    if len(result.stratum_names) <= _ANSWERS_APART:
        found = [result.by_stratum(1 - own).set_index("class")["error"] for own in table["promised"]]
        errors = {f"says {name}": [own.get(name, np.nan) for own in found] for name in result.stratum_names}
    else:
        errors = {"all clear answers": [result.error(1 - own) for own in table["promised"]]}
    table = table.assign(**errors)
    # Once a looser promise decides no more, it only squashes the rest of the chart.
    drawn = table[(table["decided"].diff().fillna(1) > 0.005) | (table["promised"] == asked)]
    tips = c.hover(f"At most {level(a)} wrong: {percent(d)} decided" for a, d in drawn.iloc[:, :2].to_numpy())
    traces = [c.line(drawn["decided"], drawn["promised"], c.GREY, "dash", 1.5, name="promised", **tips)]
    for place, name in enumerate(errors):
        trace = c.dots(drawn["decided"], drawn[name], place, name=c.literal(name, 30), **tips)
        traces.append(trace | {"mode": "lines+markers", "line": {"width": 2}})
    decided = 1 - trial.price
    layout = {
        "xaxis": c.axis("Cases decided", range=[-0.03, 1.03], **PERCENT),
        "yaxis": c.axis("Clear answers that are wrong", rangemode="tozero", tickformat=".1~%"),
        "shapes": [c.marker_line(decided, "")],
        "height": height,
    }
    cases = f"{percent(decided)} of cases" if decided else "no case"
    title = f"Held to {level(asked)} wrong, it decides {cases}"
    reading = "A looser promise decides more cases. The upright line is the promise in use."
    return Chart(title, reading, traces, layout, table)
