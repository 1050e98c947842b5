"""The pair map, and one kernel's fitted component over the data."""

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.phrases import counted, percent
from mkl_core.presentation.plots import chart as c
from mkl_core.presentation.plots.chart import Chart
from mkl_core.studies.relevance.effects import Effect, pair_grid
from mkl_core.studies.relevance.path import RelevanceStudy

_PUSH = [[0, "rgba(43,127,195,0.45)"], [0.5, "rgba(138,143,152,0.02)"], [1, "rgba(230,159,0,0.5)"]]


def pair_map(study: RelevanceStudy) -> Chart | None:
    """None where no kernel looks at a pair."""
    names, grid, kernels = pair_grid(study)
    rows, columns = np.nonzero(kernels >= 0)
    if not (rows != columns).any():
        return None
    scale = [[0, "rgba(138,143,152,0.12)"], [0.001, "#A9CDEB"], [1, "#3D93D6"]]
    shade = np.where(kernels >= 0, np.sqrt(grid), np.nan)
    heat = {"type": "heatmap", "z": shade, "colorscale": scale, "zmin": 0, "zmax": float(np.sqrt(grid.max())) or 1}
    heat |= {"showscale": False, "xgap": 2, "ygap": 2, "hoverinfo": "skip"}
    cells = list(zip(rows.tolist(), columns.tolist(), strict=True))
    # A heat map cannot be clicked, so invisible markers lie on top of it.
    targets = c.dots(columns, rows, 0, 16, 0, customdata=[[int(kernels[cell])] for cell in cells])
    targets |= c.hover(f"{study.specs[kernels[cell]].subject} — {percent(grid[cell])}" for cell in cells)
    targets |= {"unselected": {"marker": {"opacity": 0}}, "selected": {"marker": {"opacity": 0}}}
    numbers = [
        {
            "x": column,
            "y": row,
            "text": f"<b>{100 * grid[row, column]:.0f}</b>",
            "showarrow": False,
            "font": {"size": 13, "color": "black"},
        }
        for row, column in cells
        if len(names) <= 14 and grid[row, column] >= 0.005
    ]
    labels = list(map(c.short_names(names, 22).__getitem__, names))
    font = {"size": 12 if len(names) <= 14 else 9}
    layout: dict = {
        "xaxis": c.named_axis(labels, tickangle=-45 if len(names) <= 14 else -90, tickfont=font, fixedrange=True),
        "yaxis": c.rows_axis(labels) | {"tickfont": font},
        "annotations": numbers,
        "height": 420 if len(names) <= 14 else 520,
    }
    partners = (grid - np.diag(grid.diagonal()) > 0).sum(axis=1)
    hub = max(range(len(names)), key=lambda i: (partners[i], grid[i].sum()))
    title = (
        f"“{names[hub]}” is in {partners[hub]} of {counted(partners.sum() // 2, 'pair')} kept"
        if partners.any()
        else "No pair is kept"
    )
    if partners.sum() == 2:
        title = "One pair is kept"
    reading = f"A stronger colour is more weight{', in percent' * bool(numbers)}."
    if len(names) < len({name for spec in study.specs if len(spec.columns) <= 2 for name in spec.columns}):
        reading += f" These are the {len(names)} measurements that weigh most."
    table = pd.DataFrame(grid, columns=names)
    table.insert(0, "measurement", names, allow_duplicates=True)
    return Chart(title, reading, [heat, targets], layout, table)


def effect_chart(effect: Effect) -> Chart:
    """A pair's scatter over its component, a column's curve, or for a wider kernel the component's spread."""
    names, push, title = effect.spec.columns, push_label(effect), effect_title(effect)
    table = pd.concat(
        [effect.rows.reset_index(drop=True), pd.DataFrame({effect.target: effect.outcomes, push: effect.values})],
        axis=1,
    )
    if effect.surface is None:
        layout: dict = {"xaxis": c.axis(push), "yaxis": c.axis(effect.target)}
        heights = effect.outcomes
        if effect.classes:
            layout["yaxis"] = c.named_axis([c.literal(name, 20) for name in effect.classes])
            heights = pd.Index(effect.classes).get_indexer(effect.outcomes) + _jitter(len(heights))
        reading = "Each dot is a row. The better this kernel sorts them from left to right, the more it says."
        return Chart(title, reading, _points(effect, effect.values, heights), layout | {"height": 370}, table)
    (x, x_grid, x_axis), *others = (
        _along(effect.rows[name], grid) for name, grid in zip(names, effect.axes, strict=True)
    )
    if not others:
        curve = c.line(x_grid, effect.surface, c.GREY, hoverinfo="skip")
        gap = 0.06 * (np.ptp(effect.surface) or 1)
        lanes = pd.Index(effect.classes).get_indexer(effect.outcomes) if effect.classes else np.zeros(len(x))
        traces = [curve, *_points(effect, x, effect.surface.min() - gap * (2 + lanes + _jitter(len(x))))]
        reading = "The line is what this adds to the prediction. The marks beneath show only where the rows lie."
        return Chart(title, reading, traces, {"xaxis": x_axis, "yaxis": c.axis(push), "height": 370}, table)
    y, y_grid, y_axis = others[0]
    traces = ground(x_grid, y_grid, effect.surface, float(np.abs(effect.values).max()))
    reading = f"Each dot is a row. {ground_reading(effect)}" if traces else "Each dot is a row."
    return Chart(title, reading, [*traces, *_points(effect, x, y)], pair_layout(x_axis, y_axis), table)


def effect_title(effect: Effect) -> str:
    spec = effect.spec
    subject = spec.subject if effect.surface is not None and spec.kernel.linear else spec.name
    return (
        f"{subject}: {percent(effect.weight)} of the kernel weight"
        if effect.weight
        else f"{subject}: dropped at this ε"
    )


def push_label(effect: Effect) -> str:
    return f"Push towards “{effect.towards}”" if effect.towards else f"Effect on {effect.target}"


def ground(x: Array, y: Array, surface: Array, reach: float) -> list[c.Trace]:
    """A pair's component as shading, at its strongest at ``reach``, with a dashed line where it is zero."""
    grid = {"x": x, "y": y, "z": surface.T, "showscale": False, "hoverinfo": "skip"}
    shading = {"type": "heatmap", "colorscale": _PUSH, "zmin": -reach, "zmax": reach, "zauto": False, "zsmooth": "best"}
    zero = {
        "type": "contour",
        "contours": {"start": 0, "end": 0, "size": 1, "coloring": "none"},
        "line": {"color": c.GREY, "dash": "dash", "width": 2},
    }
    return [grid | shading, grid | zero] if reach else []


def ground_reading(effect: Effect) -> str:
    towards = f"towards “{effect.towards}”" if effect.towards else f"{effect.target} up"
    return f"Amber ground pushes {towards}, and blue the other way."


def pair_layout(x_axis: dict, y_axis: dict) -> dict:
    margin = {"l": 76, "r": 16, "t": 44, "b": 60}  # if Plotly must widen one, it draws every dot again
    plain = {"showgrid": False}
    return {"xaxis": x_axis | plain, "yaxis": y_axis | plain, "height": 370, "margin": margin}


def _jitter(count: int) -> Array:
    return np.random.default_rng(0).uniform(-0.25, 0.25, count)


def _along(column: pd.Series, grid: Array) -> tuple[Array, Array, dict]:
    """The rows' places, the grid's places and the axis, for a number or a category."""
    if grid.dtype != object:
        return column.to_numpy(dtype=float), grid, c.axis(str(column.name))
    codes = pd.Index(grid).get_indexer(column)
    places = np.where(codes < 0, np.nan, codes + _jitter(len(codes)))
    return places, np.arange(len(grid)), c.named_axis([c.literal(level, 16) for level in grid], str(column.name))


def _points(effect: Effect, x: Array, y: Array) -> list[c.Trace]:
    if not effect.classes:
        trace = c.dots(x, y, 0, 6, 0.85, **c.hover(f"{effect.target}: {value:.4g}" for value in effect.outcomes))
        trace["marker"] |= {
            "color": effect.outcomes,
            "colorscale": [[0, c.BLUE], [1, c.AMBER]],
            "colorbar": {"thickness": 10},
        }
        return [trace]
    # The class that the shading pushes towards is always amber.
    others = iter(place for place in range(len(effect.classes) + 1) if place != 1)
    places = {name: 1 if name == effect.towards else next(others) for name in effect.classes}
    return [
        c.dots(
            x[effect.outcomes == name],
            y[effect.outcomes == name],
            place,
            6,
            0.8,
            name=c.literal(name, 24),
            hoverinfo="x+y",
        )
        for name, place in places.items()
    ]
