"""Present: what the story calls things."""

from functools import partial

import streamlit as st

from pages.common import choices, show
from pages.common.workspace import Workspace

_CLASSES_RENAMED = 12


def controls(ws: Workspace) -> None:
    choices.kept(st.text_input, "One row is a…", "row", max_chars=60)
    for position, name in enumerate(ws.dataset.classes[:_CLASSES_RENAMED]):
        entry = {"showing": choices.get("class_names").get(name, ""), "on_pick": partial(_rename, name)}
        choices.kept(
            st.text_input, f"Call {show.code_span(name)}", f"class_{position}", placeholder=name, max_chars=60, **entry
        )


def row() -> str:
    return choices.get("row").strip() or "case"


def switch_story(sample: str) -> None:
    """Open another sample at the same step."""
    step = choices.get("step")
    choices.open_source(sample)
    choices.put("step", step)


def _rename(name: str, called: str) -> None:
    choices.put_entry("class_names", name, called.strip())
