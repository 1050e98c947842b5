"""Work that a page does not wait for. A thread of the visitor's own does it, and a rerun neither ends nor repeats it.

It goes on only while its progress is in sight, and stands still while a page is drawn, so that it slows no slider.
"""

import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from threading import Thread
from typing import Any, Generic, TypeVar

import streamlit as st

from mkl_core.progress import reporting
from pages.common import cache, show
from pages.common.workspace import Workspace

T = TypeVar("T")
_KEPT = 2
_LOOK_SECONDS, _NAP_SECONDS = 0.5, 0.03
_UNSEEN_SECONDS, _ABANDONED_SECONDS = 5, 600


class Job(Generic[T]):
    def __init__(self, work: Callable[[], T]) -> None:
        self.done, self.seen = 0.0, time.monotonic()
        self.held, self.wanted, self.stopped, self.dropped = True, False, False, False
        self._outcome: T | Exception
        self.thread = Thread(target=self._run, args=(work,), name="background", daemon=True)
        self.thread.start()

    @property
    def finished(self) -> bool:
        return hasattr(self, "_outcome")

    def result(self) -> T:
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome

    def _run(self, work: Callable[[], T]) -> None:
        try:
            with reporting(self._report), cache.resourced():
                self._report(0.0, "")
                self._outcome = work()
        except Exception as error:  # the page raises it, and explains it as any other
            if not self.dropped:
                self._outcome = error

    def _report(self, done: float, _: str) -> None:
        self.done = done
        while True:
            unseen = time.monotonic() - self.seen
            if self.dropped or unseen > _ABANDONED_SECONDS:
                self.dropped = True
                raise InterruptedError
            if not (self.held or self.stopped or unseen > _UNSEEN_SECONDS):
                return
            time.sleep(_NAP_SECONDS)


def _shelves() -> dict[str, dict[Any, Job]]:
    return {name: shelf for name, shelf in st.session_state.get("results", {}).items() if name.startswith("job:")}


@contextmanager
def giving_way() -> Iterator[None]:
    """Around a whole page. Afterwards, the jobs that it showed go on."""
    for job in (job for shelf in _shelves().values() for job in shelf.values()):
        job.held, job.wanted = True, False
    yield
    for job in (job for shelf in _shelves().values() for job in shelf.values()):
        job.held = not job.wanted


def result(ws: Workspace, label: str, study: Callable[..., T], *arguments: Hashable) -> T | None:
    """The study's result or, until there is one, None and a progress bar. The page is run again when it arrives."""
    shelf, entry = cache.shelf(f"job:{study.__name__}"), (ws.data.digest, ws.key(study, *arguments))
    job = shelf.pop(entry, None)
    for other, earlier in list(shelf.items()):
        if not earlier.finished or len(shelf) >= _KEPT:
            shelf.pop(other).dropped = True
    if job is None or (job.dropped and not job.finished and not job.stopped):
        frame, settings = ws.data.table.frame, ws.settings
        job = Job(lambda: study(frame, settings, *arguments))
    shelf[entry] = job
    if job.finished:
        return job.result()
    if job.stopped:
        show.notes(["You stopped this computation."])
        st.button("Go on", f"go-on-{study.__name__}", icon=":material/play_arrow:", on_click=_stop, args=(job, False))
    else:
        job.wanted, job.seen = True, time.monotonic()
        _progress(job, label)
    return None


def _stop(job: Job, stopped: bool) -> None:
    job.stopped = stopped
    st.rerun()


@st.fragment(run_every=_LOOK_SECONDS)
def _progress(job: Job, label: str) -> None:
    job.seen = time.monotonic()
    if job.finished or job.dropped:
        st.rerun()
    with st.container(key="meanwhile", horizontal=True, vertical_alignment="center"):
        st.progress(min(job.done, 1.0), f"{label}…")
        st.button("Stop", "stop-meanwhile", icon=":material/stop:", on_click=_stop, args=(job, True))
