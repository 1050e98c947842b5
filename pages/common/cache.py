"""Each visitor's own results: computed once, and bounded in number."""

import os
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

import streamlit as st

from mkl_core import InputError
from mkl_core.parallel import JOBS_VARIABLE, SCHEDULER_VARIABLE, workers
from pages.common import shared_results, show, stopping

T = TypeVar("T")
_working = ContextVar("working", default=False)


def shelf(name: str) -> dict[tuple[str, Hashable], Any]:
    return st.session_state.setdefault("results", {}).setdefault(name, {})


def compute(digest: str, name: str, key: Hashable, work: Callable[[], T], keep: int = 2) -> T:
    """The result of ``work`` for the table with this digest. Raises `Stopped` or another `InputError`."""
    if shared_results.working.get():
        return shared_results.keep((name, digest, key), work)
    held, entry = shelf(name), (digest, key)
    if entry in held:
        held[entry] = held.pop(entry)
        return held[entry]
    work = partial(shared_results.or_else, (name, digest, key), work)
    result = held[entry] = work() if _working.get() else _with_progress((name, entry), work)
    while len(held) > keep:
        del held[next(iter(held))]
    return result


def _with_progress(key: Hashable, work: Callable[[], T]) -> T:
    """The outermost work reports for every study that it calls."""
    token = _working.set(True)
    try:
        with stopping.watched(key), resourced():
            return work()
    finally:
        _working.reset(token)


@contextmanager
def resourced() -> Iterator[None]:
    """With the workers that the server was given, and a sentence if memory runs out."""
    try:
        with workers(int(os.environ.get(JOBS_VARIABLE, 1)), os.environ.get(SCHEDULER_VARIABLE)):
            yield
    except MemoryError:
        raise InputError("The machine ran out of memory. Use fewer rows, columns or kernels.") from None


def asked(label: str, name: str, key: Hashable) -> bool:
    """A button for costly work. It stays pressed until ``key`` changes."""
    requests = st.session_state.setdefault("requests", {})

    def ask() -> None:
        requests[name] = key
        stopping.resume()

    if requests.get(name) != key:
        st.button(label, f"ask-{name}", icon=":material/play_arrow:", on_click=ask)
    return requests.get(name) == key


def withdraw(name: str) -> None:
    """Release the button of work that was stopped."""
    del st.session_state["requests"][name]
    stopping.resume()


def forget(digest: str) -> None:
    for held in st.session_state.get("results", {}).values():
        for entry in [entry for entry in held if entry[0] == digest]:
            del held[entry]


def explain(error: InputError) -> None:
    """Say why there is no result and, after a stop, offer to go on."""
    if isinstance(error, stopping.Stopped):
        stopping.explain(error)
    else:
        show.problem(error)
