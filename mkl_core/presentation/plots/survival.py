"""How the event comes about over time, and how many rows are left to tell."""

import numpy as np
import pandas as pd

from mkl_core.data.dataset import Dataset
from mkl_core.phrases import percent, round_values
from mkl_core.presentation.plots import chart as c
from mkl_core.presentation.plots.calibration import PERCENT
from mkl_core.presentation.plots.chart import Chart

_STEPS, _TICKS = 200, 10


def kaplan_meier(dataset: Dataset) -> Chart:
    """On an even grid, so that no single row's time is drawn."""
    asked, censoring = dataset.follow_up, dataset.censoring
    assert asked
    assert censoring
    hazard, last = censoring.hazard, float(censoring.times.max())
    times = np.union1d(np.linspace(0, last, _STEPS), [asked.horizon])
    free, reach = hazard.survival(times), 1.96 * np.sqrt(hazard.log_variance(times))
    low, high = free * np.exp(-reach), np.minimum(free * np.exp(reach), 1)
    at_risk = (censoring.times >= times[:, None]).sum(axis=1)
    ticks = np.arange(0, last, round_values(last / _TICKS, last)[0])
    labels = [f"{tick:,.10g}<br><i>{np.sum(censoring.times >= tick):,}</i>" for tick in ticks]
    tips = c.hover(
        f"{asked.span(round(t, 1))}: {percent(s)}, {n:,} at risk" for t, s, n in zip(times, free, at_risk, strict=True)
    )
    curve = c.line(times, free, c.BLUE, **tips)
    curve["line"]["shape"] = "hv"
    layout = {
        "xaxis": c.axis(
            f"{asked.unit.capitalize() + 's' if asked.unit else 'Time'}, with the number still at risk",
            tickvals=ticks.tolist(),
            ticktext=labels,
        ),
        "yaxis": c.axis("Free of the event", range=[0, 1.02], **PERCENT),
        "shapes": [c.marker_line(asked.horizon, "horizon")],
        "height": 300,
    }
    place = times.searchsorted(asked.horizon)
    title = (
        f"{percent(1 - free[place])} have {asked.event_by} ({percent(1 - high[place])} to {percent(1 - low[place])})"
    )
    table = pd.DataFrame({"time": times, "free of the event": free, "low": low, "high": high, "at risk": at_risk})
    reading = "The Kaplan–Meier curve, which counts each row for as long as it was followed. Grey is its 95% interval."
    if censoring.allowed_for:
        reading += f" Allowing for who left, as the other pages do, the share is {percent(censoring.risk)}."
    return Chart(title, reading, [c.band(times.tolist(), low.tolist(), high.tolist()), curve], layout, table)
