"""The charts that draw single rows, as summaries of bins. Even an axis ends at a round value, and not at a row."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.data.column_types import holds_numbers
from mkl_core.data.dataset import Dataset
from mkl_core.phrases import counted, figure, percent, quote, round_values
from mkl_core.presentation.plots import chart as c
from mkl_core.presentation.plots import pairs
from mkl_core.presentation.plots.chart import Chart
from mkl_core.presentation.plots.curves import curve_chart
from mkl_core.presentation.plots.intervals import UNWEIGHTED
from mkl_core.presentation.withheld import FEWEST, common_levels
from mkl_core.stats import wild
from mkl_core.studies.calibration.intervals import IntervalResult
from mkl_core.studies.relevance.curves import Curve
from mkl_core.studies.relevance.effects import Effect

_ROWS_A_BIN = 12
_MOST_BINS, _MOST_ACROSS, _FEW_VALUES, _STEPS = 20, 10, 12, 40


@dataclass(frozen=True)
class _Scale:
    """Each row's bin, as a place along ``axis`` or NaN. A fitted ``grid`` is drawn at ``drawn``, by ``resample``.

    Of a category's grid, only the places ``levels`` are drawn.
    """

    places: Array
    axis: dict[str, Any]
    grid: Array
    drawn: Array
    levels: Array | None = None

    def resample(self, values: Array) -> Array:
        return np.interp(self.drawn, self.grid, values) if self.levels is None else values[self.levels]


def _scale(column: pd.Series, grid: Array, bins: float, dataset: Dataset) -> _Scale | None:
    """None if the rows are too few or too alike for two bins."""
    name = str(column.name)
    if not holds_numbers(column) or grid.dtype == object:
        kept = np.flatnonzero(pd.Index(grid).isin(common_levels(dataset.X[name], dataset.groups)))
        codes = pd.Index(grid[kept]).get_indexer(column)
        axis = c.named_axis([c.literal(level, 16) for level in grid[kept]], name)
        places = np.where(codes < 0, np.nan, codes)
        return _Scale(places, axis, grid, np.arange(len(kept)), kept) if len(kept) > 1 else None
    values = column.to_numpy(dtype=float, na_value=np.nan)
    inner = np.sort(values[np.isfinite(values)])[FEWEST - 1 : 1 - FEWEST]
    if not len(inner) or inner[0] == inner[-1]:
        return None
    low, high = inner[[0, -1]]
    if column.nunique() <= _FEW_VALUES:
        shared = np.sort(column.value_counts().loc[lambda sizes: sizes >= FEWEST].index.to_numpy(dtype=float))
        if len(shared) > 1:
            places = np.where(np.isin(values, shared), values, np.nan)
            return _Scale(places, c.axis(name), grid, np.linspace(shared[0], shared[-1], _STEPS))
    rough = (high - low) / max(bins, 2)
    step = min(round_values(rough / 3, rough * 3), key=lambda value: abs(np.log(value / rough)))
    first, last = np.floor(low / step), np.floor(high / step)
    number = np.floor(values / step)
    places = np.where((first <= number) & (number <= last), (number + 0.5) * step, np.nan)
    return _Scale(places, c.axis(name), grid, np.linspace(first * step, (last + 1) * step, _STEPS))


def _bins(outcomes: Array, *scales: _Scale, weights: Array | None = None) -> pd.DataFrame:
    """The ``size`` and ``mean`` of each bin that is large enough, after a column of places for each scale."""
    places = [scale.places for scale in scales]
    if weights is not None:
        outcomes = outcomes * weights / pd.Series(weights).groupby(places).transform("mean").to_numpy()
    found = pd.Series(outcomes).groupby(places).agg(["size", "mean"])
    return found[found["size"] >= FEWEST].rename_axis(["x", "y"][: len(scales)]).reset_index()


def curve(whole: Curve, dataset: Dataset) -> list[Chart]:
    """Like `curve_chart`. None if too little is left to draw."""
    column = dataset.X[whole.name]
    if whole.grid.dtype == object or len(whole.grid) <= _FEW_VALUES:
        kept = whole.counts >= FEWEST
        if whole.grid.dtype == object:
            kept &= pd.Index(whole.grid).isin(common_levels(column, dataset.groups))
        margin = None if whole.margin is None else whole.margin[kept]
        part = replace(whole, grid=whole.grid[kept], counts=whole.counts[kept], values=whole.values[kept])
        return [curve_chart(replace(part, margin=margin))] if kept.sum() > 1 else []
    if not (scale := _scale(column, whole.grid, min(len(column) / _ROWS_A_BIN, _MOST_BINS), dataset)):
        return []
    # Past the fitted grid, interpolation would draw a flat line that the fit does not have.
    inside = scale.drawn[(whole.grid[0] <= scale.drawn) & (scale.drawn <= whole.grid[-1])]
    if len(inside) < 2:
        return []
    scale = replace(scale, drawn=inside)
    counts = np.bincount(np.searchsorted((inside[1:] + inside[:-1]) / 2, whole.grid), whole.counts, len(inside))
    margin = None if whole.margin is None else scale.resample(whole.margin)
    drawn = curve_chart(replace(whole, grid=inside, counts=counts, values=scale.resample(whole.values), margin=margin))
    bins, (*lines, bars) = _bins(np.zeros(len(column)), scale), drawn.traces
    return [replace(drawn, traces=[*lines, bars | {"x": bins["x"], "y": bins["size"]}], table=bins)]


def effect(whole: Effect, dataset: Dataset) -> list[Chart]:
    """Like `effect_chart`, with a dot for each bin. None if no bin is large enough."""
    count, title = len(whole.values), pairs.effect_title(whole)
    along = [(whole.rows[name], grid) for name, grid in zip(whole.spec.columns, whole.axes, strict=False)]
    along = along or [(pd.Series(whole.values, name=pairs.push_label(whole)), whole.values)]
    wanted = min(count / _ROWS_A_BIN, _MOST_BINS) if len(along) == 1 else min((count / FEWEST / 2) ** 0.5, _MOST_ACROSS)
    scales = [scale for column, grid in along if (scale := _scale(column, grid, wanted, dataset))]
    outcomes = (whole.outcomes == whole.towards).astype(float) if whole.classes else wild.tamed(whole.outcomes)
    if len(scales) < len(along) or (bins := _bins(outcomes, *scales, weights=whole.sample_weight)).empty:
        return []
    what = f"Share that is {quote(whole.towards)}" if whole.classes else f"Mean {whole.target}"
    written, ticks = (percent, {"tickformat": ".0%"}) if whole.classes else (figure, {})
    tips = c.hover(
        f"{counted(n, 'row')}. {what}: {written(mean)}" for n, mean in zip(bins["size"], bins["mean"], strict=True)
    )
    sizes = (6 + 22 * np.sqrt(bins["size"] / bins["size"].max())).tolist()
    trace = c.dots(bins["x"], bins["mean" if len(scales) == 1 else "y"], 0, sizes, **tips)
    reading = "Each dot is a bin of rows, and a larger dot holds more."
    reading += " Within it, the rows are weighted." * (whole.sample_weight is not None)
    if rest := count - int(bins["size"].sum()):
        reading += f" Not drawn: {rest:,} of {count:,} rows, with a gap or in thin bins."
    if len(scales) == 1:
        layout = {"xaxis": scales[0].axis, "yaxis": c.axis(what, **ticks), "height": 370}
        return [Chart(title, reading, [trace], layout, bins)]
    across, up = scales
    bar = {"thickness": 10, "title": {"text": c.literal(what, 40), "side": "right"}, **ticks}
    trace["marker"] |= {"color": bins["mean"], "colorscale": [[0, c.BLUE], [1, c.AMBER]], "colorbar": bar}
    trace["marker"] |= {"cmin": 0, "cmax": 1} if whole.classes else {}
    assert whole.surface is not None
    surface = np.apply_along_axis(up.resample, 1, np.apply_along_axis(across.resample, 0, whole.surface))
    if ground := pairs.ground(across.drawn, up.drawn, surface, float(np.abs(surface).max())):
        reading += f" {pairs.ground_reading(whole)}"
    return [Chart(title, reading, [*ground, trace], pairs.pair_layout(across.axis, up.axis), bins)]


def intervals(result: IntervalResult, confidence_level: float, target: str) -> list[Chart]:
    """The first split's cases in bins of equal size, by prediction. None if they are too few for two bins."""
    predicted, inside = result.predictions[0], ~result.misses(confidence_level)[0]
    if len(predicted) < 2 * FEWEST:
        return []
    lower, upper = result.ends(confidence_level)[0].T
    columns = {"prediction": predicted, "lower": lower, "upper": upper, "truth": result.truth[0]}
    cases = pd.DataFrame({name: wild.tamed(values) for name, values in columns.items()}).assign(inside=inside)
    count = int(np.clip(len(cases) // _ROWS_A_BIN, 2, _MOST_BINS))
    bins = cases.groupby(np.argsort(np.argsort(predicted)) * count // len(cases))
    table = bins.mean().assign(spread=2 * bins["truth"].std(), inside=bins["inside"].sum(), cases=bins.size())
    x, endless = table["prediction"], np.isinf(upper - lower)
    tips = c.hover(f"{n:,} of {total:,} inside" for n, total in zip(table["inside"], table["cases"], strict=True))
    traces = [] if endless.any() else [c.band(x.tolist(), table["lower"].tolist(), table["upper"].tolist())]
    whiskers = {"array": table["spread"], "color": c.GREEN, "width": 0}
    traces += [c.line(x, x, c.GREY, hoverinfo="skip"), c.dots(x, table["truth"], 2, 10, error_y=whiskers, **tips)]
    title = f"In the first split, {inside.sum():,} of {len(cases):,} true values fall inside their intervals"
    reading = "Each dot is the mean truth of a bin of cases, ± two standard deviations. The line is the prediction"
    reading += f". Infinite for {counted(endless.sum(), 'case')}." if endless.any() else ", and the band its interval."
    reading += UNWEIGHTED * (result.sample_weight is not None)
    layout = {"xaxis": c.axis("Mean prediction"), "yaxis": c.axis(target)}
    return [
        Chart("At this level every interval is infinite" if endless.all() else title, reading, traces, layout, table)
    ]
