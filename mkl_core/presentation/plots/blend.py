"""What the blend learned: its members' weights."""

from collections.abc import Sequence

import pandas as pd

from mkl_core.phrases import counted, percent, quote
from mkl_core.presentation.findings.calibration import earned
from mkl_core.presentation.plots import chart as c
from mkl_core.presentation.plots.chart import Chart
from mkl_core.studies.calibration.results import MethodResult

_MOST_BARS = 12
_FEWEST_BUILT_IN = 4


def charts(result: MethodResult) -> list[Chart]:
    """None for a method that is no blend."""
    return [] if result.weights is None else [member_bars(result.weights, result.added_members)]


def member_bars(weights: pd.DataFrame, added: Sequence[str] = ()) -> Chart:
    """``weights`` has a column for each split. The ``added`` members are the user's, and are drawn even with none."""
    table = weights.agg(["mean", "min", "max"], axis=1).sort_values("mean", ascending=False, kind="stable")
    title = "No member has the most weight in every split"
    if not weights.any(axis=None):
        title = "No member has any weight: none beat guessing"
    elif added:
        title = earned(weights, added)
    elif weights.any().all() and weights.idxmax().nunique() == 1:
        title = f"{quote(table.index[0])} has the most weight: {percent(table['mean'].iloc[0])}"
    yours = table.index[table.index.isin(added)][: _MOST_BARS - _FEWEST_BUILT_IN]
    shown = table[table.index.isin([*yours, *table.index.drop(list(added))[: _MOST_BARS - len(yours)]])]
    colours = [c.AMBER if name in yours else c.BLUE for name in shown.index]
    tips = c.hover(f"{percent(low)} to {percent(high)}" for low, high in zip(shown["min"], shown["max"], strict=True))
    trace = c.bars(shown["mean"], colours, list(map(percent, shown["mean"])), **tips)
    reading = (
        f"Each member's share, averaged over {counted(weights.shape[1], 'split')}. Members that predict alike can "
        f"trade weight{', so a small share need not mean a poor kernel' * bool(added)}."
    )
    if len(shown) < len(table):
        reading += f" {len(shown)} of {len(table):,} are drawn."
    if idle := int((~weights.any()).sum()):
        reading += f" In {counted(idle, 'split')}, none got any."
    layout = _layout(shown["mean"], "Weight", tickformat=".0%")
    return Chart(title, reading, [trace], layout, table.rename_axis("member").reset_index())


def _layout(values: pd.Series, title: str, **options: str) -> dict[str, object]:
    return {
        "xaxis": c.axis(title, range=[0, 1.25 * values.max() or 1], **options),
        "yaxis": c.rows_axis(list(map(c.short_names(values.index, 38).__getitem__, values.index))),
        "height": 110 + 26 * max(len(values), 3),
    }
