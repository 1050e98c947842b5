"""The visitor's choices. They live outside the widgets to survive a change of page, and each table has its own."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import streamlit as st

from pages.common.declared import DECLARED
from pages.common.samples import SAMPLES

UPLOAD, PREVIOUS = "upload", "previous"
OPENING = next(iter(SAMPLES))
_trial: ContextVar[tuple[str, dict[str, Any]] | None] = ContextVar("trial", default=None)


def source() -> str:
    return trial[0] if (trial := _trial.get()) else st.session_state.get("source", OPENING)


def open_source(key: str) -> None:
    st.session_state["source"] = key


def made() -> dict[str, Any]:
    """The choices made for the current table."""
    return trial[1] if (trial := _trial.get()) else st.session_state.setdefault("choices", {}).setdefault(source(), {})


@contextmanager
def trying(others: dict[str, Any], key: str) -> Iterator[dict[str, Any]]:
    """Inside the block, ``others`` are the choices and ``key`` the source. The visitor's own stay as they are."""
    token = _trial.set((key, others))
    try:
        yield others
    finally:
        _trial.reset(token)


def default(name: str) -> Any:
    opening = SAMPLES[source()].choices if source() in SAMPLES else {}
    return opening.get(name, DECLARED[name].default)


def get(name: str, otherwise: Any = None) -> Any:
    found = made().get(name, default(name))
    return otherwise if found is None else found


def put(name: str, value: Any) -> None:
    """Make a choice, and reset those that it makes meaningless."""
    choice = DECLARED[name]
    made()[name] = choice.check(name, value)
    made().update({other: c.default for other, c in DECLARED.items() if {name, choice.topic} & set(c.follows)})


def put_entry(name: str, key: str, value: Any) -> None:
    """Change one entry of a choice that holds a value for each name."""
    put(name, get(name) | {key: value})


def kept(
    widget: Callable[..., Any],
    label: str,
    name: str,
    options: Sequence[Any] | None = None,
    *,
    showing: Any = None,
    on_pick: Callable[[Any], None] | None = None,
    **arguments: Any,
) -> Any:
    """Draw a widget for the choice called ``name``, and return its value.

    ``showing`` stands in while no usable choice has been made. ``on_pick`` takes over the storing of a new value.
    """
    key, value = f"widget:{name}", showing if on_pick else get(name, showing)
    if isinstance(value, tuple):
        value = [item for item in value if options is None or item in options]
    elif options is not None and value not in options:
        value = showing if showing in options else options[0]
    if options is not None:
        arguments["options"] = options
    st.session_state[key] = value

    def store() -> None:
        (on_pick or (lambda picked: put(name, picked)))(st.session_state[key])

    return widget(label, key=key, on_change=store, **arguments)


def tabs(name: str, labels: Sequence[str], opening: str | None = None) -> Sequence[Any]:
    """Tabs that are remembered. Draw only the one whose ``open`` is true."""
    key = f"widget:{name}"
    st.session_state[key] = get(name) if get(name) in labels else opening or labels[0]
    return st.tabs(labels, key=key, on_change=lambda: put(name, st.session_state[key]))
