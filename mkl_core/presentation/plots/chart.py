"""A chart with its finding, and the colours and labels that all charts share."""

import html
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from operator import eq
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from mkl_core.kernels.blocks import KernelSpec
from mkl_core.kernels.families import FAMILIES
from mkl_core.phrases import round_values
from mkl_core.presentation.plots import narrow

# After Okabe and Ito, in tones that hold on both white and near-black.
BLUE, AMBER, GREEN, PINK, RUST, SKY, GREY = "#2B7FC3", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#8A8F98"
PALETTE = (BLUE, AMBER, GREEN, PINK, RUST, SKY, "#9A7BDB", "#A6962B", GREY)
SYMBOLS = ("circle", "diamond", "square", "triangle-up", "x", "star", "triangle-down", "cross", "hexagon")
BAND = "rgba(138,143,152,0.22)"
OUTCOME_COLOURS = {"right": GREEN, "not sure": AMBER, "wrong": "#C8372D", "no answer": GREY}
LEGEND = {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "traceorder": "normal"}

BARE_AXIS = {"showticklabels": False, "showgrid": False, "zeroline": False}
# Plotly would offer to upload the chart, with its data, to an outside service.
TOOLBAR = {"displaylogo": False, "showSendToCloud": False}

Trace = dict[str, Any]


@dataclass(frozen=True)
class Chart:
    """``title`` states the finding and ``reading`` how to read it, as plain text. ``table`` holds the numbers."""

    title: str
    reading: str
    traces: list[Trace]
    layout: dict[str, Any]
    table: pd.DataFrame
    frames: Sequence[dict[str, Any]] = ()

    @property
    def figure(self) -> go.Figure:
        base = {"height": 340, "margin": {"l": 8, "r": 16, "t": 30, "b": 8}, "legend": LEGEND, "hovermode": "closest"}
        layout = base | {"template": {"layout": {}}, "showlegend": any("name" in t for t in self.traces)} | self.layout
        traces = [{"showlegend": "name" in trace, **trace} for trace in self.traces]
        layout["meta"] = narrow.forms(traces, layout)
        return go.Figure(traces, layout, list(self.frames) or None)


def literal(text: object, most: int = 0) -> str:
    """A user's text, safe for Plotly, which reads HTML and TeX. With ``most``, long text loses its middle."""
    text = " ".join(str(text).split())
    if most and len(text) > most:
        text = f"{text[: most // 2]}…{text[len(text) - (most - most // 2 - 1) :]}"
    return html.escape(text, quote=False).replace("$", "&#36;")


def short_names(names: Iterable[str], most: int) -> dict[str, str]:
    """Literal labels of about ``most`` characters. Where long names begin alike, the part that differs is kept."""
    ordered, labels = sorted(set(names)), {}
    for place, name in enumerate(ordered):
        neighbours = [*ordered[max(place - 1, 0) : place], *ordered[place + 1 : place + 2]]
        shared = max((sum(1 for _ in takewhile(bool, map(eq, name, other))) for other in neighbours), default=0)
        start, head = max(name.rfind(" ", 0, shared) + 1, shared - 6), most // 3
        if len(name) > most and shared >= most // 2 and start > head:
            rest = name[start:]
            labels[name] = literal(f"{name[:head]}…{rest[: most - head - 2]}{'…' * (len(rest) > most - head - 2)}")
        else:
            labels[name] = literal(name, most)
    return labels


def hover(texts: Iterable[str]) -> Trace:
    """Hover text that is shown as given. A hovertemplate would expand a user's %{...}."""
    return {"hovertext": [literal(text, 160) for text in texts], "hoverinfo": "text"}


def axis(title: str = "", **options: Any) -> dict[str, Any]:
    wrapped = "<br>".join(map(literal, textwrap.wrap(title, 46, max_lines=3, placeholder="…")))
    return {"title": {"text": wrapped, "standoff": 14}, "automargin": True, "zeroline": False, **options}


def log_axis(title: str, low: float, high: float) -> dict[str, Any]:
    """Plotly would label the ticks between powers of ten with a bare 2 and 5."""
    ticks = round_values(low, high)
    return axis(title, type="log", tickvals=ticks, ticktext=[f"{tick:g}" for tick in ticks])


def named_axis(labels: Sequence[str], title: str = "", **options: Any) -> dict[str, Any]:
    """Positions 0, 1, ... under labels that are already literal. Equal labels or numerals then cannot merge or sort."""
    ticks = {"tickvals": list(range(len(labels))), "ticktext": list(labels), "showgrid": False}
    return axis(title, **ticks | {"range": [-0.5, len(labels) - 0.5]} | options)


def rows_axis(labels: Sequence[str]) -> dict[str, Any]:
    return named_axis(labels, range=[len(labels) - 0.5, -0.5], fixedrange=True)


def line(x: Any, y: Any, colour: str, dash: str = "solid", width: float = 2.5, **options: Any) -> Trace:
    return {
        "type": "scatter",
        "mode": "lines",
        "x": x,
        "y": y,
        "line": {"color": colour, "dash": dash, "width": width},
        **options,
    }


def band(x: Sequence[float], low: Sequence[float], high: Sequence[float], **options: Any) -> Trace:
    outline = line([*x, *x[::-1]], [*high, *low[::-1]], BAND, width=0)
    return outline | {"fill": "toself", "fillcolor": BAND, "hoverinfo": "skip", **options}


def dots(x: Any, y: Any, place: int, size: Any = 8, opacity: Any = 1.0, **options: Any) -> Trace:
    """Markers in the colour and shape of number ``place``, so that colour is never the only cue."""
    marker = {
        "color": colour(place),
        "symbol": SYMBOLS[(place + place // 9) % 9],
        "size": size,
        "opacity": opacity,
    }
    return {"type": "scatter", "mode": "markers", "x": x, "y": y, "marker": marker, **options}


def bars(values: Any, colour: Any, texts: Sequence[str], places: Any = None, **options: Any) -> Trace:
    """Horizontal bars with their values written beside them."""
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": list(values),
        "y": list(range(len(texts)) if places is None else places),
    }
    return trace | {
        "marker": {"color": colour},
        "text": texts,
        "textposition": "outside",
        "cliponaxis": False,
        **options,
    }


def bars_past(mark: float, values: Any, colour: Any, texts: Sequence[str], **options: Any) -> list[Trace]:
    """Bars to set against a line at ``mark``. One that stops short has its text beyond the line, never under it."""
    drawn = bars(values, colour, texts, **options) | {"textposition": "none"}
    words = {"x": [max(value, mark) for value in values], "y": drawn["y"], "text": [f" {text}" for text in texts]}
    look = {"textposition": "middle right", "cliponaxis": False, "hoverinfo": "skip"}
    return [drawn, {"type": "scatter", "mode": "text", **words, **look}]


def colour(place: int) -> str:
    return PALETTE[place % len(PALETTE)]


def family_place(family: str) -> int:
    """By the order of the registry. A family outside it gets the first place that is free."""
    return list(FAMILIES).index(family) if family in FAMILIES else len(FAMILIES)


def family_colour(family: str) -> str:
    return colour(family_place(family))


def kernel_labels(specs: Sequence[KernelSpec], chosen: Iterable[int], starred: Sequence[int] = ()) -> list[str]:
    """Short literal labels: whatever every kernel of the dictionary shares is left out."""
    one_kernel, one_subject = len({s.kernel for s in specs}) == 1, len({s.subject for s in specs}) == 1
    halves = short_names((name for s in specs if len(s.columns) == 2 for name in s.columns), 24)
    wholes, labels = short_names((s.subject for s in specs if len(s.columns) != 2 or s.source), 36), []
    for j in chosen:
        spec = specs[j]
        paired = len(spec.columns) == 2 and not spec.source
        subject = " + ".join(halves[name] for name in spec.columns) if paired else wholes[spec.subject]
        label = subject if one_kernel else spec.kernel.label if one_subject else f"{spec.kernel.label}: {subject}"
        labels.append(f"★ {label}" if j in starred else label)
    return labels


def side_by_side(titles: Sequence[str], **options: Any) -> dict[str, Any]:
    """Layout for panels that share their rows. Panel i's traces go on the axis ``x{i + 1}``."""
    width, layout, headings = 1 / len(titles), {}, []
    for panel, title in enumerate(titles):
        domain = [panel * width, (panel + 0.93) * width]
        layout[f"xaxis{panel + 1 if panel else ''}"] = {"domain": domain, "anchor": "y", "automargin": True, **options}
        place = {"x": domain[0], "y": 1, "xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
        headings.append({"text": title, "showarrow": False, "align": "left", **place})
    return {**layout, "annotations": headings}


def marker_line(x: float, text: str = "", dash: str = "dot") -> dict[str, Any]:
    shape = {
        "type": "line",
        "x0": x,
        "x1": x,
        "y0": 0,
        "y1": 1,
        "yref": "paper",
        "line": {"color": GREY, "dash": dash, "width": 2},
    }
    return shape | {"label": {"text": text, "textposition": "end", "textangle": 0, "yanchor": "bottom", "padding": 2}}
