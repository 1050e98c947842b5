"""A chart as a figure that stands alone, with its finding and how to read it inside."""

import textwrap

import plotly.graph_objects as go

from mkl_core.presentation.plots.chart import Chart, literal

# In pixels. Plotly wraps no title, so the width is fixed and the lines are broken here.
_WIDTH, _PAD, _KEY = 760, 12, 24
_TITLE, _READING = 16, 12
_LETTER, _LINE = 0.56, 1.3  # of the font's size


def titled(chart: Chart) -> go.Figure:
    figure = chart.figure
    layout = figure.layout
    width = max(_WIDTH, layout.meta["below"])
    title, reading = _lines(chart.title, _TITLE, width), _lines(chart.reading, _READING, width)
    heading = round(2 * _PAD + _LINE * (_TITLE * len(title) + _READING * len(reading)))
    room = heading + _KEY * bool(layout.showlegend)  # a key's second line would otherwise rise into the heading
    height = layout.height + room
    if layout.legend.yref == "container":
        layout.legend.y = 1 - heading / height
    figure.update_layout(
        template="plotly_white",
        font_family="system-ui, sans-serif",
        width=width,
        height=height,
        margin_t=(layout.margin.t or 0) + room,
        modebar_remove=["sendChartToCloud"],  # it would upload the chart, with its data, to an outside service
        title={
            "text": "<br>".join(title),
            "font": {"size": _TITLE, "weight": 600},
            "subtitle": {"text": "<br>".join(reading), "font": {"size": _READING}},
            **{"x": _PAD / width, "xanchor": "left", "y": 1 - (_PAD + _TITLE) / height, "yanchor": "bottom"},
        },
    )
    layout.meta = None
    return figure


def _lines(text: str, size: int, width: int) -> list[str]:
    return list(map(literal, textwrap.wrap(text, int((width - 2 * _PAD) / (_LETTER * size)), break_on_hyphens=False)))
