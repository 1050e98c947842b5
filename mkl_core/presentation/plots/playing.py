"""The kernel weights as a film along ε, which the browser plays by itself."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mkl_core.phrases import counted, percent
from mkl_core.presentation.plots import chart as c
from mkl_core.presentation.plots.chart import Chart
from mkl_core.presentation.plots.weights import heaviest
from mkl_core.studies.relevance.path import RelevanceStudy

_BARS = 10
_FILM_MS, _SCRUB_MS = 12_000, 120
_UNSEEN = "rgba(0,0,0,0)"


def played_path(study: RelevanceStudy, starred: Sequence[int] = ()) -> Chart:
    """A frame for each fitted ε, from no sparsity up. Each kernel keeps its row, so that the eye can follow it.

    It opens on the study's own ε, and one round brings it back there.
    """
    table = study.path.weights.iloc[::-1]
    weights = table.to_numpy()
    now, kept = len(table) - 1 - study.point, np.count_nonzero(weights, axis=1)
    ranked = dict.fromkeys([*heaviest(weights[now], _BARS // 2), *heaviest(weights.max(axis=0), _BARS)])
    shown = list(ranked)[:_BARS]
    shown.sort(key=lambda j: -weights[:, j].sum())
    lengths, labels = weights[:, shown], c.kernel_labels(study.specs, shown, starred)
    colours = [c.family_colour(study.specs[j].kernel.family) for j in shown]
    if (rest := np.delete(weights, shown, axis=1).sum(axis=1)).any():
        lengths, labels, colours = np.c_[lengths, rest], [*labels, "all others together"], [*colours, c.GREY]
    texts = [[percent(weight) if weight else "" for weight in row] for row in lengths]
    frames = [
        {"name": str(step), "data": [{"type": "bar", "x": row.tolist(), "text": texts[step]}]}
        for step, row in enumerate(lengths)
    ]
    captions = [
        f"{f'ε = {epsilon:.3g}' if epsilon else 'No sparsity'}: {counted(int(count), 'kernel')} left"
        for epsilon, count in zip(table.index, kept, strict=True)
    ]
    layout = {
        "xaxis": c.BARE_AXIS | {"range": [0, 1.15 * lengths.max() or 1], "fixedrange": True},
        "yaxis": c.rows_axis(labels + [""] * (5 - len(labels))),
        "height": 320,
        "margin": {"l": 8, "r": 30, "t": 64, "b": 8},
        "updatemenus": [_buttons(np.roll([frame["name"] for frame in frames], -now - 1).tolist())],
        "sliders": [_scrubber(captions) | {"active": now}],
    }
    title = f"The kernel weights as ε rises, from {counted(int(kept[0]), 'kernel')} to {kept[-1] or 'none'}"
    reading = "Press Play, or drag the handle. The film starts and ends at the slider's ε."
    trace = c.bars(lengths[now], colours, texts[now], hoverinfo="skip")
    return Chart(title, reading, [trace], layout, table.reset_index(), frames)


def _glide(milliseconds: int) -> dict[str, Any]:
    return {
        "mode": "immediate",
        "frame": {"duration": milliseconds, "redraw": False},
        "transition": {"duration": milliseconds, "easing": "linear"},
    }


def _buttons(order: list[str]) -> dict[str, Any]:
    milliseconds = _FILM_MS // len(order)
    buttons = [
        {"label": "▶ Play", "method": "animate", "args": [order, _glide(milliseconds) | {"fromcurrent": True}]},
        {"label": "Pause", "method": "animate", "args": [[None], _glide(0)]},
    ]
    # Plotly pales a button under the mouse in any theme, so these are always dark on pale.
    look = {"bgcolor": "#DCEBF8", "bordercolor": c.BLUE, "font": {"color": "#1c2330", "size": 13}, "showactive": False}
    place = {"x": 0, "xanchor": "right", "y": 1, "yanchor": "bottom", "pad": {"b": 6, "r": 10}}
    return {"type": "buttons", "direction": "right", "buttons": buttons, **look, **place}


def _scrubber(captions: Sequence[str]) -> dict[str, Any]:
    steps = [
        {"label": caption, "method": "animate", "args": [[str(step)], _glide(_SCRUB_MS)]}
        for step, caption in enumerate(captions)
    ]
    # Only the current step's caption is shown.
    look = {"font": {"size": 1, "color": _UNSEEN}, "tickcolor": _UNSEEN, "ticklen": 0, "minorticklen": 0}
    current = {"font": {"size": 14, "color": c.BLUE, "weight": 700}, "xanchor": "right"}
    place = {"y": 1, "yanchor": "bottom", "pad": {"b": 0}}
    return {"steps": steps, "currentvalue": current, "bgcolor": c.BLUE, "borderwidth": 0, **place, **look}
