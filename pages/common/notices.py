"""What was done to the visitor's table or choices. It stays at the top until it is dismissed, or the page is left."""

from collections.abc import Iterable

import streamlit as st

from pages.common import show


def tell(texts: Iterable[str], kind: str = "note") -> None:
    st.session_state.setdefault("notices", {}).update(dict.fromkeys(texts, kind))


def clear() -> None:
    st.session_state.pop("notices", None)


def turn_to(page: str) -> None:
    if st.session_state.get("notices_page", page) != page:
        clear()
    st.session_state["notices_page"] = page


def draw() -> None:
    if told := st.session_state.get("notices"):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            with st.container(gap="xsmall"):
                for text, kind in told.items():
                    show.notes([text], kind)
            st.button("Got it", on_click=clear, type="tertiary")
