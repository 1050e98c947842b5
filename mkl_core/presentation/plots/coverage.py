"""Which samples have which sources, and which columns have gaps."""

import pandas as pd

from mkl_core.phrases import counted, percent
from mkl_core.presentation.plots import chart as c
from mkl_core.presentation.plots.chart import Chart

_MOST_PATTERNS, _MOST_COLUMNS = 40, 12


def coverage(present: pd.DataFrame) -> Chart:
    """``present`` has a row for each sample and a column for each source."""
    patterns = present.value_counts()
    patterns = patterns.iloc[pd.Series([-sum(pattern) for pattern in patterns.index]).argsort(kind="stable")]
    whole, count = int(present.all(axis=1).sum()), len(present)
    title = (
        f"All {count:,} rows have every source" if whole == count else f"{whole:,} of {count:,} rows have every source"
    )
    shown = patterns.nlargest(_MOST_PATTERNS).reindex(patterns.index).dropna().astype(int)
    starts = (shown.cumsum() - shown).tolist()
    traces = []
    for has, name, colour in ((True, "Has it", c.BLUE), (False, "Lacks it", c.BAND)):
        cells = [
            (place, start, size)
            for (pattern, size), start in zip(shown.items(), starts, strict=True)
            for place, held in enumerate(pattern)
            if held == has
        ]
        places, bases, sizes = zip(*cells, strict=True) if cells else ((), (), ())
        tips = c.hover(f"{counted(size, 'row')} with the same sources" for size in sizes)
        bars = {"type": "bar", "orientation": "h", "x": list(sizes), "y": list(places), "base": list(bases)}
        traces.append(bars | {"name": name, "marker": {"color": colour, "line": {"width": 0}}, **tips})
    labels = [f"{c.literal(source, 24)} ({percent(share)})" for source, share in present.mean().items()]
    layout = {
        "barmode": "overlay",
        "xaxis": c.axis("Rows, grouped by the sources that they have", range=[0, count]),
        "yaxis": c.rows_axis(labels),
        "height": 110 + 30 * present.shape[1],
    }
    reading = "Every row is kept. One that lacks a source has gaps in its columns."
    if len(shown) < len(patterns):
        reading += f" The {_MOST_PATTERNS} commonest of {len(patterns):,} patterns are drawn."
    table = pd.DataFrame(list(patterns.index), columns=present.columns)
    table["count of rows" if "count" in table else "count"] = patterns.to_numpy()
    return Chart(title, reading, traces, layout, table)


def gap_bars(frame: pd.DataFrame) -> Chart:
    gaps = frame.isna().sum().sort_values(kind="stable", ascending=False)
    count, shown = int((gaps > 0).sum()), 1 - gaps.iloc[:_MOST_COLUMNS] / max(len(frame), 1)
    title = f"{count:,} of {counted(len(gaps), 'column')} {'has' if count == 1 else 'have'} gaps"
    layout = {
        "xaxis": c.axis("Rows with a value", tickformat=".0%", range=[0, 1.12]),
        "yaxis": c.rows_axis(list(map(c.short_names(shown.index, 38).__getitem__, shown.index))),
        "height": 110 + 26 * len(shown),
    }
    reading = "The emptiest come first." + f" {len(shown)} of {len(gaps):,} are drawn." * (len(shown) < len(gaps))
    trace = c.bars(shown, c.BLUE, list(map(percent, shown)), hoverinfo="skip")
    table = gaps.rename_axis("column").rename("gaps").reset_index()
    return Chart(title if count else "No column has a gap", reading, [trace], layout, table)
