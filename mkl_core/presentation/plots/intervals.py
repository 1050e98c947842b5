"""A quantity's intervals."""

import numpy as np
import pandas as pd

from mkl_core.presentation.plots import chart as c
from mkl_core.presentation.plots.chart import Chart
from mkl_core.studies.calibration.intervals import IntervalResult


def intervals(result: IntervalResult, confidence_level: float, target: str) -> Chart:
    order = np.argsort(result.predictions[0][:400])
    predicted, truth, reach = (
        result.predictions[0][order],
        result.truth[0][order],
        result.half_widths(confidence_level)[0],
    )
    missed, x = result.misses(confidence_level)[0][order], np.arange(1, len(order) + 1)
    traces = (
        [c.band(x.tolist(), (predicted - reach).tolist(), (predicted + reach).tolist())] if np.isfinite(reach) else []
    )
    traces += [
        c.line(x, predicted, c.GREY, hoverinfo="y"),
        c.dots(x[~missed], truth[~missed], 2, 6, name="inside", hoverinfo="y"),
    ]
    traces.append(c.dots(x[missed], truth[missed], 4, 9, name="missed", hoverinfo="y"))
    table = pd.DataFrame(
        {"prediction": predicted, "lower": predicted - reach, "upper": predicted + reach, "truth": truth}
    )
    layout = {"xaxis": c.axis("Held-out cases, by prediction", showticklabels=False), "yaxis": c.axis(target)}
    title = f"In the first split, {(~missed).sum():,} of {len(x):,} true values fall inside ± {reach:.3g}"
    return Chart(
        title, "The line is the prediction, the band its interval, and each dot the truth.", traces, layout, table
    )
