"""Text, charts and tables. Streamlit reads most labels as Markdown, so a user's text goes only through here."""

import re
import time
from collections.abc import Callable, Iterable
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from mkl_core.presentation.markup import card_page, part
from mkl_core.presentation.plots.chart import TOOLBAR, Chart
from mkl_core.presentation.spreadsheet import csv_bytes
from mkl_core.presentation.story.card import Card

_TOOLBAR = TOOLBAR | {
    "modeBarButtonsToRemove": ["lasso2d", "select2d", "zoomIn2d", "zoomOut2d", "autoScale2d"],
}
# A message names its option for the terminal, in brackets at the end of a clause. A page has a control instead.
_OPTIONS = re.compile(r" \(--[a-z-]+(, --[a-z-]+)*\)(?=[.,])(?![^“]*”)")


def lead(text: str) -> None:
    st.html(f'<p class="ks-lead">{escape(text)}</p>')


def aside(*texts: str) -> None:
    if any(texts):
        st.html("".join(f'<p class="ks-aside">{escape(text)}</p>' for text in texts))


def notes(texts: Iterable[str | None], kind: str = "note") -> None:
    for text in filter(None, dict.fromkeys(texts)):
        st.html(part("note", _OPTIONS.sub("", text), kind))


def problem(error: object) -> None:
    notes([str(error)], "problem")


def code_span(text: str) -> str:
    """For the rare label that must hold a user's text."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {' '.join(text.split())} {fence}"


def chart(drawn: Chart, key: str, on_click: Callable[[int], None] | None = None) -> None:
    """The finding, the chart and its numbers. ``on_click`` gets the kernel of the bar or cell that was clicked."""

    # Each click starts the chart afresh. Plotly would keep the selection, and ignore a second click on the same bar.
    clicks = st.session_state.get(f"clicks:{key}", 0)
    widget = f"plot-{key}-{clicks}"

    def clicked() -> None:
        st.session_state[f"clicks:{key}"] = clicks + 1
        if on_click and (points := [p for p in st.session_state[widget].selection.points if p.get("customdata")]):
            data = points[0]["customdata"]
            on_click(int(data[0] if isinstance(data, list) else data["0"]))

    with st.container(key=f"chart-{key}", gap=None):
        with st.container(horizontal=True, wrap=False):
            st.html(part("caption", drawn.title, drawn.reading, key))
            csv_button(drawn.table, key)
        selection: dict[str, Any] = {"on_select": clicked, "selection_mode": "points"} if on_click else {}
        config = _TOOLBAR | {"toImageButtonOptions": {"filename": key, "scale": 2}}
        figure = drawn.figure
        if on_click:  # Streamlit would set these itself, at the cost of drawing the chart again
            figure.update_layout(clickmode="event+select", dragmode="pan")
        st.plotly_chart(figure, key=widget, config=config, alt=drawn.reading or None, **selection)


def let_it_paint() -> None:
    """The browser draws all that has arrived in one go. A pause lets the chart under the hand go first."""
    time.sleep(0.07)


def table(frame: pd.DataFrame, key: str, shown_rows: int | None = None, **options: Any) -> None:
    with st.container(key=f"table-{key}", gap=None, horizontal_alignment="right"):
        st.dataframe(frame if shown_rows is None else frame.head(shown_rows), hide_index=True, **options)
        csv_button(frame, key)


def text_table(frame: pd.DataFrame, key: str, height: int) -> None:
    """For a table of long phrases, which must wrap."""
    with st.container(key=f"table-{key}", gap=None, horizontal_alignment="right"):
        st.html(f'<div class="ks-scroll" style="max-height: {height}px">{part("table", frame.head(500))}</div>')
        csv_button(frame, key)


def percents(*names: str) -> dict[str, Any]:
    return {name: st.column_config.NumberColumn(format="percent") for name in names}


def card_button(card: Card) -> None:
    page, icon = card_page(card), ":material/print:"
    st.download_button("Card to print", page, "case.html", "text/html", on_click="ignore", icon=icon)


def link(page: str, label: str) -> None:
    st.page_link(Path(__file__).parents[1] / f"{page}.py", label=label, icon=":material/arrow_forward:")


def go_to(page: str) -> None:
    st.switch_page(Path(__file__).parents[1] / f"{page}.py")


def next_step(page: str, label: str) -> None:
    with st.container(key="next-step", horizontal_alignment="right"):
        link(page, f"Next: {label}")


def csv_button(frame: pd.DataFrame, key: str) -> None:
    icon = ":material/download:"
    st.download_button(
        "CSV",
        lambda: csv_bytes(frame),
        f"{key}.csv",
        "text/csv",
        f"csv-{key}",
        on_click="ignore",
        type="tertiary",
        icon=icon,
    )
