"""One progress bar and one Stop button for all the work that a page does."""

import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import streamlit as st

from mkl_core import InputError
from mkl_core.progress import reporting
from pages.common import choices, show

_QUIET_SECONDS = 0.7
_UPDATE_SECONDS = 0.15


class Stopped(InputError):
    def __init__(self) -> None:
        super().__init__("You stopped this computation. Earlier results are kept.")


@dataclass(frozen=True)
class _View:
    """A page, a table and the choices made for it. A stop lasts until one of them changes."""

    page: str
    source: str
    made: dict[str, Any]

    @classmethod
    def of(cls, page: str) -> "_View":
        return cls(page, choices.source(), dict(choices.made()))


@dataclass
class _Run:
    page: str
    slot: Any
    due: float
    bar: Any = None
    refused: bool = False
    explained: bool = False


_run: ContextVar[_Run] = ContextVar("run")


@contextmanager
def stoppable(page: str) -> Iterator[None]:
    """Around a whole page. The button stays the same from stage to stage, so that no press is lost between two."""
    run = _Run(page, st.empty(), time.monotonic() + _QUIET_SECONDS)
    _run.set(run)
    yield
    run.slot.empty()
    if not run.refused:
        st.session_state["finished_view"] = _View.of(page)
        st.session_state.pop("stopped_view", None)


@contextmanager
def watched(work: Hashable) -> Iterator[None]:
    """Show the progress of the work inside the block. Raises `Stopped` if this view, or this very work, was stopped."""
    run = _run.get()
    if work == st.session_state.get("stopped_work") or st.session_state.get("stopped_view") == _View.of(run.page):
        run.refused = True
        raise Stopped
    st.session_state["work_under_way"] = work
    with reporting(lambda done, label: _update(run, done, label)):
        yield


def resume() -> None:
    for mark in ("stopped_view", "stopped_work"):
        st.session_state.pop(mark, None)


def explain(error: Stopped) -> None:
    """Offer, once on a page, to go on or to go back."""
    run = _run.get()
    if run.explained:
        show.aside("Stopped.")
        return
    run.explained, finished, now = True, st.session_state.get("finished_view"), _View.of(run.page)
    show.notes([str(error)])
    with st.container(horizontal=True):
        st.button("Run it again", "resume", on_click=resume)
        if finished and finished.source == now.source and finished.made != now.made:
            st.button("Undo the last change", "undo", on_click=_go_back, args=(finished,))


def _go_back(view: _View) -> None:
    choices.made().clear()
    choices.made().update(view.made)
    resume()


def _stop(page: str) -> None:
    st.session_state.update(stopped_view=_View.of(page), stopped_work=st.session_state.get("work_under_way"))


def _update(run: _Run, done: float, label: str) -> None:
    if time.monotonic() < run.due:
        return
    if run.bar is None:
        row = run.slot.container(key="working", horizontal=True, vertical_alignment="center")
        run.bar = row.progress(0.0)
        row.button("Stop", "stop", icon=":material/stop:", on_click=_stop, args=(run.page,))
    # Streamlit can interrupt a script only where the script calls it.
    run.bar.progress(min(done, 1.0), f"{label or 'Working'}…")
    run.due = time.monotonic() + _UPDATE_SECONDS
