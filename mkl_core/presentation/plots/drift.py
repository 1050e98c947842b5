"""New rows against the training rows: every column at a glance, one column, and the mix of answers."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.phrases import counted, percent
from mkl_core.presentation.findings.drift import about, about_answers, written
from mkl_core.presentation.plots import chart as c
from mkl_core.studies.check.drift import Drift, status_of
from mkl_core.studies.check.drift_answers import AnswerMix
from mkl_core.studies.check.drift_columns import GAPS, LARGE, ColumnDrift, Numbers

_MOST_COLUMNS = 15
_COLOURS = (c.GREY, c.AMBER, c.RUST)
_LOG_FROM = 5


def overview(drift: Drift) -> c.Chart:
    shown, total = drift.columns[:_MOST_COLUMNS], len(drift.columns)
    labels, sizes = c.short_names((column.name for column in shown), 30), [column.size for column in shown]
    colours, tips = [_COLOURS[column.severity] for column in shown], c.hover(map(about, shown))
    traces = c.bars_past(LARGE, sizes, colours, [status_of(column) for column in shown], **tips)
    title = "No column raises an alarm"
    if count := len(drift.drifted):
        title = f"{count:,} of {counted(total, 'column')} {'has' if count == 1 else 'have'} shifted enough to matter"
    reading = (
        "A shift raises the alarm if it is both beyond luck and large. In a small batch, luck alone makes long bars."
        + f" These are the first {len(shown)} of {total:,} columns." * (total > len(shown))
    )
    layout = {
        "xaxis": c.axis("Size of the shift (2 is no overlap)", range=[0, 1.35 * max([2 * LARGE, *sizes])]),
        "yaxis": c.rows_axis([labels[column.name] for column in shown]),
        "shapes": [c.marker_line(LARGE, "large") | {"layer": "below"}],
        "height": 110 + 26 * len(shown),
    }
    return c.Chart(title, reading, traces, layout, drift.table)


def column(drift: Drift, name: str) -> c.Chart:
    """Training against new, in whichever respect the column has changed most."""
    one = drift.column(name)
    if one.certain[:1] != [GAPS]:
        if one.numbers:
            return _numbers(one, one.numbers)
        if (levels := one.levels) and levels.names:
            names = [f"{level} (new)" if level in levels.unseen else level for level in levels.names]
            reading = "The commonest categories, as shares of the rows that give one."
            return _shares(about(one), reading, names, levels.before, levels.after)
    before, after = (np.array([share, 1 - share]) for share in one.gaps)
    return _shares(about(one), "The share of rows that leave it blank.", ["blank", "given"], before, after)


def answers(mix: AnswerMix) -> c.Chart:
    reading = f"Against the answers for {mix.n_held_out:,} training rows, each given without that row's outcome."
    return _shares(about_answers(mix), reading, mix.levels.names, mix.levels.before, mix.levels.after)


def _numbers(one: ColumnDrift, numbers: Numbers) -> c.Chart:
    shares, sides = np.linspace(0, 1, len(numbers.before)), {"Training": numbers.before, "New rows": numbers.after}
    traces, up_to = [], "up to about" if numbers.blurred else "up to"
    for (name, values), colour, dash in zip(sides.items(), (c.GREY, c.BLUE), ("dash", "solid"), strict=True):
        tips = (f"{name}: {percent(s)} are {up_to} {written(one, v)}" for s, v in zip(shares, values, strict=True))
        traces.append(c.line(values.tolist(), shares.tolist(), colour, dash, name=name, **c.hover(tips)))
    low, high = min(numbers.before[0], numbers.after[0]), max(numbers.before[-1], numbers.after[-1])
    label = f"Words in {one.name}" if one.kind == "text" else one.name
    across = c.axis(label)
    if one.date_form:
        ticks = np.linspace(low, high, 4).round()
        across |= {"tickvals": ticks.tolist(), "ticktext": [written(one, tick) for tick in ticks]}
    elif low > 0 and numbers.ratio and max(numbers.ratio, 1 / numbers.ratio) >= _LOG_FROM:
        across = c.log_axis(f"{label} (log scale)", low, high)
    layout = {"xaxis": across, "yaxis": c.axis("Rows up to this value", tickformat=".0%"), "height": 300}
    reading = "Like rows give curves that lie together. A curve further to the right means higher values."
    reading += " Each step is the mean of several rows." * numbers.blurred
    table = pd.DataFrame({"share": shares, "training": numbers.before, "new": numbers.after})
    return c.Chart(about(one), reading, traces, layout, table)


def _shares(title: str, reading: str, names: Sequence[str], before: Array, after: Array) -> c.Chart:
    training = c.bars(before, c.GREY, list(map(percent, before)), name="Training", hoverinfo="skip")
    training["marker"]["pattern"] = {"shape": "/"}
    traces = [training, c.bars(after, c.BLUE, list(map(percent, after)), name="New rows", hoverinfo="skip")]
    labels = c.short_names(names, 30)
    layout = {
        "xaxis": c.axis("Share of rows", tickformat=".0%", range=[0, 1.15 * max(*before, *after)]),
        "yaxis": c.rows_axis([labels[name] for name in names]),
        "height": 120 + 44 * len(names),
    }
    table = pd.DataFrame({"value": names, "training": before, "new": after})
    return c.Chart(title, reading, traces, layout, table)
