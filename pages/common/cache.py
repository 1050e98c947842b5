"""Each visitor's own results: computed once, with progress and a way to stop, and bounded in number."""

import os
import time
from collections.abc import Callable, Hashable
from contextvars import ContextVar
from typing import Any, TypeVar

import streamlit as st

from mkl_core import InputError
from mkl_core.parallel import JOBS_VARIABLE, SCHEDULER_VARIABLE, workers
from mkl_core.progress import reporting
from pages.common import show

T = TypeVar("T")
_QUIET_SECONDS = 0.7
_UPDATE_SECONDS = 0.15
_working = ContextVar("working", default=False)


class Stopped(InputError):
    """The visitor stopped this work. ``key`` lets it be started again."""

    def __init__(self, key: Hashable) -> None:
        super().__init__("You stopped this computation. Earlier results are kept.")
        self.key = key


def _shelf(name: str) -> dict[tuple[str, Hashable], Any]:
    return st.session_state.setdefault("results", {}).setdefault(name, {})


def _marked(mark: str) -> set[Hashable]:
    return st.session_state.setdefault(mark, set())


def compute(digest: str, name: str, key: Hashable, work: Callable[[], T], keep: int = 2) -> T:
    """The result of ``work`` for the table with this digest. Raises `Stopped` or another `InputError`."""
    shelf, entry = _shelf(name), (digest, key)
    if entry in shelf:
        shelf[entry] = shelf.pop(entry)
        return shelf[entry]
    result = shelf[entry] = work() if _working.get() else _with_progress((name, entry), work)
    while len(shelf) > keep:
        del shelf[next(iter(shelf))]
    return result


def _with_progress(key: Hashable, work: Callable[[], T]) -> T:
    """One progress bar and one Stop button, for the work and for every study that it calls."""
    if key in _marked("stopped"):
        raise Stopped(key)
    slot, token = st.empty(), _working.set(True)
    try:
        jobs, scheduler = int(os.environ.get(JOBS_VARIABLE, 1)), os.environ.get(SCHEDULER_VARIABLE)
        with workers(jobs, scheduler), reporting(_progress_bar(slot, key)):
            result = work()
    except MemoryError:
        slot.empty()
        raise InputError("The machine ran out of memory. Use fewer rows, columns or kernels.") from None
    except InputError:
        slot.empty()
        raise
    finally:
        _working.reset(token)
    slot.empty()
    return result


def asked(label: str, name: str, key: Hashable) -> bool:
    """A button for costly work. It stays pressed until ``key`` changes."""
    requests = st.session_state.setdefault("requests", {})
    if requests.get(name) != key:
        st.button(label, f"ask-{name}", icon=":material/play_arrow:", on_click=requests.__setitem__, args=(name, key))
    return requests.get(name) == key


def latest(name: str, digest: str) -> Any:
    """The last result of this kind for this table, or None."""
    return next((result for (table, _), result in reversed(_shelf(name).items()) if table == digest), None)


def forget(digest: str) -> None:
    for shelf in st.session_state.get("results", {}).values():
        for entry in [entry for entry in shelf if entry[0] == digest]:
            del shelf[entry]


def explain(error: InputError) -> None:
    """Say why there is no result and, after a stop, offer to go on."""
    if isinstance(error, Stopped):
        show.notes([str(error)])
        st.button(
            "Run it again", f"resume-{time.monotonic_ns()}", on_click=_marked("stopped").discard, args=(error.key,)
        )
    else:
        show.problem(error)


def _progress_bar(slot: Any, key: Hashable) -> Callable[[float, str], None]:
    due, bar = time.monotonic() + _QUIET_SECONDS, None

    def update(done: float, label: str) -> None:
        nonlocal due, bar
        if time.monotonic() < due:
            return
        if bar is None:
            row = slot.container(horizontal=True, vertical_alignment="center")
            bar = row.progress(0.0)
            row.button(
                "Stop", f"stop-{hash(key)}", icon=":material/stop:", on_click=_marked("stopped").add, args=(key,)
            )
        # Streamlit can interrupt a script only where the script calls it.
        bar.progress(min(done, 1.0), f"{label or 'Working'}…")
        due = time.monotonic() + _UPDATE_SECONDS

    return update
