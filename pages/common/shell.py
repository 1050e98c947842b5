"""What surrounds every page: the style, the URL, the heading, and the promise that no traceback gets through."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache as once
from pathlib import Path
from typing import Any

import streamlit as st

from mkl_core import InputError
from mkl_core.presentation.findings.data import NO_MEASUREMENTS
from mkl_core.presentation.markup import chart_script, stylesheet
from pages.common import (
    background,
    bookmark,
    cache,
    choices,
    incoming_table,
    loading,
    notices,
    preload,
    show,
    stale_choices,
    stopping,
)
from pages.common.workspace import DataProblem, KernelProblem, Workspace


class Halt(Exception):
    """Ends a page that has already said why it cannot go on."""


def run(page: Any) -> None:
    st.html(_style())
    with st.container(key="warm-up"):
        # The browser takes a second to load Plotly. An unseen chart lets it do so while the first results are computed.
        if "source" not in st.session_state and page.url_path in preload.OPEN_ON_CHARTS:
            st.plotly_chart({"data": [{"type": "bar"}], "layout": {"template": {}}}, theme=None)
        st.html(f"<script>{chart_script()}</script>", unsafe_allow_javascript=True)
        _redraw_on_waking()
    with background.giving_way(), stopping.stoppable(page.title), guarded():
        with st.container(key="arrivals"):
            notices.turn_to(page.title)
            bookmark.follow()
            incoming_table.accept()
            stale_choices.settle()
            bookmark.follow()
            notices.draw()
        page.run()
    # Tells a browser test or a benchmark that this run has been drawn to its end.
    st.html(f'<span class="ks-done" data-run="{time.monotonic_ns()}"></span>')


@contextmanager
def guarded() -> Iterator[None]:
    """Turn a failure inside the block into a sentence, and carry on after it."""
    try:
        yield
    except Halt:
        pass
    except InputError as error:
        cache.explain(error)
        if isinstance(error, DataProblem):
            show.link("data", "Put it right on the Data page")
        elif isinstance(error, KernelProblem):
            show.link("kernels", "Put it right on the Kernels page")
    except Exception as error:
        logging.getLogger("kernelscope").exception("A page failed")
        show.problem(
            f"Kernelscope failed here ({type(error).__name__}), and the details are in its terminal. "
            "Your data and choices are kept: undo the last change, or try other settings."
        )


def require_measurements(ws: Workspace) -> None:
    """A file of scores alone is no fault, and has its place on Calibration."""
    if ws.dataset.only_scores:
        show.lead(NO_MEASUREMENTS)
        show.link("calibration", "Test your model on the Calibration page")
        raise Halt


def heading(question: str) -> None:
    """The page's question, and the table that it is asked of."""
    with st.container(horizontal=True, vertical_alignment="center", key="heading"):
        st.title(question, anchor=False)
        table_picker()


def table_picker() -> None:
    bookmark.link_terms()
    titles = loading.titles()
    look = {"format_func": titles.get, "label_visibility": "collapsed", "width": 260, "icon": ":material/database:"}
    choices.kept(
        st.selectbox,
        "Table",
        "source",
        list(titles),
        showing=choices.source(),
        on_pick=incoming_table.open_table,
        **look,
    )


@st.fragment(run_every="12h")
def _redraw_on_waking() -> None:
    """Only a page with a timer runs again when it reconnects. Any other would spend its first click on that."""


@once
def _style() -> str:
    return f"<style>{stylesheet()}{Path(__file__).with_name('style.css').read_text(encoding='utf-8')}</style>"
