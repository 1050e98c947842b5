"""A promise against what happened, and when the alarm went off."""

import numpy as np
import pandas as pd

from mkl_core.phrases import level, percent
from mkl_core.presentation.findings import outcomes as words
from mkl_core.presentation.plots import chart as c
from mkl_core.presentation.plots.calibration import PERCENT
from mkl_core.presentation.plots.chart import Chart
from mkl_core.studies.check.outcomes import Outcomes

_MOST_POINTS = 1_500
_SHOWN_ABOVE_ALARM = 3


def promise_chart(outcomes: Outcomes) -> Chart:
    tallies = list(filter(None, (outcomes.overall, *outcomes.apart)))
    places, rates = list(range(len(tallies))), [own.rate for own in tallies]
    luck = [own.critical_misses / own.worth for own in tallies]
    room = {"type": "bar", "orientation": "h", "x": luck, "y": places, "width": 0.7, "marker": {"color": c.BAND}}
    tick = {"symbol": "line-ns", "size": 26, "line": {"color": c.GREY, "width": 2}}
    allowed = c.dots([own.allowed for own in tallies], places, 0, name="Allowed", hoverinfo="x") | {"marker": tick}
    texts = [
        f"  {percent(own.rate)} of {own.n_units:,}{' groups' * (own.n_units < own.n_rows)}"
        + " ⚠" * own.beyond_sampling_error
        for own in tallies
    ]
    seen = c.dots(rates, places, 0, 12, name="Missed", **c.hover(map(words.standing, tallies)))
    seen |= {"mode": "markers+text", "text": texts, "textposition": "middle right", "cliponaxis": False}
    seen["marker"]["color"] = [c.RUST if own.beyond_sampling_error else c.BLUE for own in tallies]
    reach = 1.4 * max(*rates, *luck, *(own.allowed for own in tallies))
    layout = {
        "xaxis": c.axis(
            "Cases whose truth was missed" if outcomes.by_answer is None else "Clear answers that were wrong",
            range=[-0.02 * reach, reach],
            **PERCENT,
        ),
        "yaxis": c.rows_axis([c.literal(words.row_name(outcomes, own), 28) for own in tallies]),
        "height": 130 + 48 * len(tallies),
    }
    reading = "A dot inside the grey bar is within luck. Luck allows for the model's own finite rows as well as these."
    if not all(own.promised for own in tallies):
        reading += " The promise is for all rows together, so one class may lie outside."
    traces = [room | {"name": "Within luck", "hoverinfo": "skip"}, allowed, seen]
    return Chart(words.promise_title(outcomes), reading, traces, layout, words.promise_table(outcomes))


def alarm_chart(outcomes: Outcomes) -> Chart:
    watch = outcomes.watch
    assert watch
    count, needed = len(watch.rows), -np.log10(watch.budget)
    cases = np.union1d(np.linspace(1, count, _MOST_POINTS).astype(int), [watch.alarm_at or 1])
    evidence, top = watch.evidence[cases - 1], needed + _SHOWN_ABOVE_ALARM
    traces = [
        c.line([0, count], [needed, needed], c.GREY, "dash", 1.5, name="Alarm level", hoverinfo="skip"),
        c.line(cases, np.minimum(evidence, top), c.BLUE, name="Evidence", hoverinfo="x"),
    ]
    if watch.alarm_at:
        height = min(watch.evidence[watch.alarm_at - 1], top)
        traces.append(c.dots([watch.alarm_at], [height], 4, 14, name="Alarm", **c.hover([watch.alarm_when or "Alarm"])))
    powers = list(range(int(np.floor(evidence.min())), int(top) + 1))
    layout = {
        "xaxis": c.axis(f"{'Groups' if watch.by_group else 'Cases'}, in order of {watch.order}", rangemode="tozero"),
        "yaxis": c.axis("Evidence (1 is none)", tickvals=powers, ticktext=[f"{10.0**power:,g}" for power in powers]),
    }
    reading = (
        "The line climbs when outcomes surprise the model more than earlier ones did, and is cut off at the top. "
        f"However often you look, like rows ever reach the dashes in at most {level(watch.budget)} of runs. "
        "That bound is exact for a split or recalibrated model, and approximate otherwise. "
        "An alarm stands even if the line falls again."
    )
    table = pd.DataFrame({"case": cases, "misses so far": watch.missed.cumsum()[cases - 1], "log10 evidence": evidence})
    return Chart(words.alarm_title(outcomes), reading, traces, layout, table)
