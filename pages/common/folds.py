"""What lies beyond a page's first screen. A view that is closed is neither computed nor sent."""

import time
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import streamlit as st

from mkl_core.phrases import counted
from pages.common import choices, shell, show

View = Callable[..., None]
Views = Mapping[str, View | Mapping[str, View]]
_NOTES_IN_SIGHT = 3
# A view opens below the edge of the window, where a click would seem to have done nothing.
_SCROLL = "setTimeout(() => document.querySelector('.st-key-look-closer')?.scrollIntoView({block: 'start'}), 150)"


def look_closer(name: str, views: Views, *arguments: Any) -> None:
    """A row of views, of which at most one is open. A group of views opens as tabs.

    The choice called ``name`` holds the view and not its group, so an address outlasts a regrouping.
    """
    groups = {label: view if isinstance(view, Mapping) else {label: view} for label, view in views.items()}
    opened = next((label for label, group in groups.items() if choices.get(name) in group), None)

    def pick(label: str | None) -> None:
        choices.put(name, label and next(iter(groups[label])))

    with st.container(horizontal=True, vertical_alignment="center", key="look-closer"):
        st.markdown("**Look closer**", width="content")
        pills = partial(st.pills, options=list(groups), label_visibility="collapsed")
        choices.kept(pills, "Look closer", f"group of {name}", showing=opened, on_pick=pick)
    before, st.session_state[_seen(name)] = st.session_state.get(_seen(name)), opened
    if opened is None:
        return
    show.let_it_paint()
    group = groups[opened]
    places = choices.tabs(name, list(group)) if len(group) > 1 else [st.container()]
    for place, (label, draw) in zip(places, group.items(), strict=True):
        if label == choices.get(name):
            with place, shell.guarded():
                draw(*arguments)
    if opened != before:
        st.html(f"<script>{_SCROLL} // {time.monotonic_ns()}</script>", unsafe_allow_javascript=True)


def bring_into_view(name: str, view: str) -> None:
    """Open one of `look_closer`'s views, and scroll to it even if it was open."""
    choices.put(name, view)
    st.session_state.pop(_seen(name), None)


def _seen(name: str) -> str:
    return f"seen:{choices.source()}:{name}"


def fold(label: str, name: str) -> Any:
    """An expander that is remembered. Fill it only if its ``open`` is true."""
    key = f"widget:fold:{name}"
    st.session_state[key] = name in choices.get("unfolded")

    def store() -> None:
        others = [other for other in choices.get("unfolded") if other != name]
        choices.put("unfolded", others + [name] * st.session_state[key])

    return st.expander(label, key=key, on_change=store)


def small_print(label: str, *texts: str | None) -> None:
    """Sentences cost nothing to send, so they unfold without a trip to the server."""
    if said := [text for text in dict.fromkeys(texts) if text]:
        with st.expander(label, type="compact"):
            show.aside(*said)


def notes(texts: Iterable[str | None]) -> None:
    """The first few in sight, and the rest folded. Not for warnings."""
    said = [text for text in dict.fromkeys(texts) if text]
    first, rest = said[:_NOTES_IN_SIGHT], said[_NOTES_IN_SIGHT:]
    show.aside(*first)
    small_print(counted(len(rest), "more note"), *rest)
