"""Present: what the story calls things."""

from functools import partial

import streamlit as st

from mkl_core.presentation.story.words import Words
from pages.common import choices, show
from pages.common.workspace import Workspace

_CLASSES_RENAMED = 12


def controls(ws: Workspace) -> None:
    said = words().for_table(ws.dataset)
    choices.kept(st.text_input, "The subject, shown on every slide", "subject", max_chars=100)
    choices.kept(st.text_input, "What is predicted", "target_name", placeholder=said.target, max_chars=60)
    with st.container(horizontal=True):
        choices.kept(st.text_input, "One row is a…", "row", max_chars=60)
        choices.kept(st.text_input, "Several are…", "rows", placeholder=said.rows, max_chars=60)
    choices.kept(st.toggle, "Draw them as people", "as_people", showing=said.people)
    for position, name in enumerate(ws.dataset.classes[:_CLASSES_RENAMED]):
        entry = {"showing": choices.get("class_names").get(name, ""), "on_pick": partial(_rename, name)}
        choices.kept(
            st.text_input, f"Call {show.code_span(name)}", f"class_{position}", placeholder=name, max_chars=60, **entry
        )


def words() -> Words:
    row, target, plural, subject = (choices.get(name).strip() for name in ("row", "target_name", "rows", "subject"))
    return Words(row or "case", choices.get("class_names"), target, plural, subject, choices.get("as_people"))


def _rename(name: str, called: str) -> None:
    choices.put_entry("class_names", name, called.strip())
