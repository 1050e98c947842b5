"""A quantity's intervals."""

import numpy as np
import pandas as pd

from mkl_core.phrases import counted, listing, percent
from mkl_core.presentation.plots import chart as c
from mkl_core.presentation.plots.chart import Chart
from mkl_core.studies.calibration.intervals import IntervalResult

_CASES_DRAWN = 200
UNWEIGHTED = " Here each row counts once, while the promise is for the weighted rows."


def intervals(result: IntervalResult, confidence_level: float, target: str) -> Chart:
    order = np.argsort(result.predictions[0][:_CASES_DRAWN])
    predicted, truth = result.predictions[0][order], result.truth[0][order]
    lower, upper = result.ends(confidence_level)[0][order].T
    missed, x = result.misses(confidence_level)[0][order], np.arange(1, len(order) + 1)
    every, endless = np.concatenate([lower, upper, truth]), np.isinf(upper - lower)
    drawn = np.clip([lower, upper], every[np.isfinite(every)].min(), every[np.isfinite(every)].max())
    traces = [] if endless.all() else [c.band(x.tolist(), *drawn.tolist())]
    traces += [
        c.line(x, predicted, c.GREY, hoverinfo="y"),
        c.dots(x[~missed], truth[~missed], 2, 6, name="inside", hoverinfo="y"),
        c.dots(x[missed], truth[missed], 4, 9, name="missed", hoverinfo="y"),
    ]
    table = pd.DataFrame({"prediction": predicted, "lower": lower, "upper": upper, "truth": truth})
    layout = {"xaxis": c.axis("Held-out cases, by prediction", showticklabels=False), "yaxis": c.axis(target)}
    title = f"In the first split, {(~missed).sum():,} of {len(x):,} true values fall inside their intervals"
    reading = "The line is the prediction, the band its interval, and each dot the truth."
    reading += UNWEIGHTED * (result.sample_weight is not None)
    if len(x) < len(result.truth[0]):
        reading += f" The first {len(x):,} of its {len(result.truth[0]):,} cases are drawn."
    if endless.all():
        title, reading = (
            "At this level every interval is infinite",
            "The line is the prediction, and each dot the truth.",
        )
    elif endless.any():
        reading += f" Infinite for {counted(int(endless.sum()), 'case')}, where the band is cut off."
    return Chart(title, reading, traces, layout, table)


def coverage_by_prediction(result: IntervalResult, confidence_level: float) -> Chart:
    table, allowed = result.by_prediction(confidence_level), 1 - confidence_level
    short, widths = table["short"], table["width"].where(np.isfinite(table["width"]), 0)
    colours = np.where(short, c.OUTCOME_COLOURS["wrong"], c.colour(result.colour)).tolist()
    errors = [percent(error) + " ⚠" * flagged for error, flagged in zip(table["error"], short, strict=True)]
    tips = c.hover(f"{rows:,} rows tested" for rows in table["rows tested"])
    traces = [
        *c.bars_past(allowed, table["error"], colours, errors, **tips),
        c.bars(widths, c.GREY, [_short(width) for width in table["width"]], xaxis="x2", **tips),
    ]
    layout = c.side_by_side(["Missed", "Mean width"], **c.BARE_AXIS)
    layout["xaxis"]["range"] = [0, 1.8 * max(table["error"].max(), allowed)]
    layout["xaxis2"]["range"] = [0, 1.5 * widths.max() or 1]
    spans = [f"{_short(low)} to {_short(high)}" for low, high in zip(table["from"], table["to"], strict=True)]
    if len(spans) > 1:  # the outer ends are single cases
        spans[0], spans[-1] = f"up to {_short(table['to'].iloc[0])}", f"from {_short(table['from'].iloc[-1])}"
    layout |= {"yaxis": c.rows_axis(spans), "shapes": [c.marker_line(allowed, "", "dash")], "bargap": 0.35}
    title = "No fifth of the predictions clearly gets less than the promise"
    if short.any():
        title = f"The {listing(table.loc[short, 'fifth'])} predictions clearly get less than the promise"
    reading = "Each row is a fifth of the predictions. Dashed is the promise, which is for all of them together."
    return Chart(title, reading, traces, layout, table)


def _short(value: float) -> str:
    return "infinite" if np.isinf(value) else f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"
