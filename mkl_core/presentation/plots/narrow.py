"""A chart's form for a narrow place. Only the browser knows the width, so it is sent both and picks one."""

import html
import re
import textwrap
from collections.abc import Iterator
from typing import Any

_PHONE = 520
_LABEL_LETTERS, _TITLE_LETTERS = 24, 30
# In pixels.
_LINE, _LETTER, _HEADING, _KEY_ENTRY = 13, 6.5, 44, 20
_PANEL_WIDTH, _LABELS_WIDTH, _BARS_WIDTH = 140, 260, 200

Changes = dict[str, Any]


def forms(traces: list[dict[str, Any]], layout: dict[str, Any]) -> dict[str, Any]:
    """The narrow and the wide form, as arguments of Plotly.update, and the width ``below`` which the first is used."""
    rows, across = layout.get("yaxis", {}), layout.get("xaxis", {})
    panels = [name for name in layout if name.startswith("xaxis")]
    narrow: Changes = {"height": layout["height"]}
    below, own_axes, shared_axis = _PHONE, {}, {}
    if title := across.get("title", {}).get("text"):
        narrow["xaxis.title.text"] = _folded(title, _TITLE_LETTERS)
    if across and "tickvals" not in across:
        narrow |= {"xaxis.nticks": 4, "xaxis.tickangle": 0}
    if layout["legend"].get("yref") == "container":  # its entries go one under another
        narrow["margin.t"] = _HEADING + _KEY_ENTRY * sum("name" in trace for trace in traces)
    if "ticktext" in rows:
        labels = [_folded(label, _LABEL_LETTERS) for label in rows["ticktext"]]
        rows_height = len(labels) * (6 + _LINE * max((label.count("<br>") + 1 for label in labels), default=1))
        font = {"size": min(11, rows.get("tickfont", {}).get("size", 11))}
        narrow["margin.l"] = 8
        narrow |= {"yaxis.ticktext": labels, "yaxis.tickfont": font, "height": max(layout["height"], 100 + rows_height)}
        if any(trace["type"] == "heatmap" for trace in traces):
            narrow |= _small_cells(layout)
        elif len(panels) > 2:
            below = _LABELS_WIDTH + _PANEL_WIDTH * len(panels)
            narrow |= _stacked(panels, rows | {"ticktext": labels, "tickfont": font}, rows_height)
            own_axes = {"yaxis": [trace.get("xaxis", "x").replace("x", "y").replace("y1", "y") for trace in traces]}
            shared_axis = {"yaxis": "y"}
        elif len(panels) == 1 and "range" in across:
            narrow["xaxis.range"] = [across["range"][0], max([across["range"][1], *_reaches(traces)])]
    wide = {path: _found(layout, path) for path in narrow}
    return {
        "below": below,
        "narrow": {"traces": own_axes, "layout": narrow},
        "wide": {"traces": shared_axis, "layout": wide},
    }


def _reaches(traces: list[dict[str, Any]]) -> Iterator[float]:
    """How far the axis must run for each text at the end of a bar to fit."""
    for trace in traces:
        if trace.get("textposition") in ("outside", "middle right"):
            for value, text in zip(trace["x"], trace["text"], strict=True):
                yield float(value) / max(1 - _LETTER * len(text) / _BARS_WIDTH, 0.25)


def _small_cells(layout: dict[str, Any]) -> Changes:
    """A heat map's columns get upright names, and its numbers a size that fits a cell."""
    size = min(11, int(0.9 * _BARS_WIDTH / len(layout["yaxis"]["ticktext"])))
    numbers = {f"annotations[{place}].font.size": size for place in range(len(layout.get("annotations", ())))}
    return {"xaxis.tickangle": -90, "xaxis.tickfont": {"size": max(size, 6)}, "margin.r": 0, **numbers}


def _stacked(panels: list[str], rows: dict[str, Any], rows_height: int) -> Changes:
    """Panels one above another, each with the rows' labels."""
    share, filled = 1 / len(panels), rows_height / (rows_height + _HEADING)
    changes: Changes = {"height": 60 + len(panels) * (rows_height + _HEADING)}
    for place, name in enumerate(panels):
        number, bottom = name.removeprefix("xaxis"), (len(panels) - 1 - place) * share
        domain = [bottom, bottom + filled * share]
        changes |= {f"{name}.domain": [0, 1], f"{name}.anchor": f"y{number}", "margin.t": 4}
        changes |= {f"annotations[{place}].x": 0, f"annotations[{place}].y": domain[1]}
        changes |= {f"yaxis{number}": rows | {"domain": domain, "anchor": f"x{number}"}} if place else {}
        changes.setdefault("yaxis.domain", domain)
    return changes


def _folded(label: str, letters: int) -> str:
    """A literal label on short lines. One that has markup of its own keeps it around the whole."""
    lines = textwrap.wrap(html.unescape(re.sub("</?b>", "", label).replace("<br>", " ")), letters)
    folded = "<br>".join(html.escape(line, quote=False).replace("$", "&#36;") for line in lines)
    return f"<b>{folded}</b>" if label.startswith("<b>") else folded


def _found(layout: Any, path: str) -> Any:
    for step in re.findall(r"\w+", path):
        layout = layout[int(step)] if step.isdigit() else (layout or {}).get(step)
    return layout
