"""Present: the controls around a slide."""

from functools import cache as once
from pathlib import Path
from typing import Any

import streamlit as st

from mkl_core.presentation.story import telling
from mkl_core.presentation.story.document import story_page
from mkl_core.presentation.story.facts import Facts
from mkl_core.presentation.story.slides import Slide
from mkl_core.presentation.story.telling import STEPS
from mkl_core.studies.deployment.cases import first_split_study
from pages.common import cache, choices, shell
from pages.common.stopping import Stopped
from pages.common.workspace import Workspace
from pages.sections import wording

_MADE_UP, _CASES_OFFERED = -1, 500


def bar(ws: Workspace, facts: Facts) -> None:
    step, presenting = choices.get("step"), choices.get("presenting")
    with st.container(horizontal=True, vertical_alignment="center", key="stage-controls"):
        st.button("Back", "story-back", on_click=_turn, args=(-1,), disabled=step == 1)
        st.button("Next", "story-next", on_click=_turn, args=(1,), disabled=step == len(STEPS), type="primary")
        st.html(f"<script>{_clicker()}ksClicker.arrived({step});</script>", unsafe_allow_javascript=True)
        if presenting:
            st.button(f"{step} of {len(STEPS)} · Exit", "story-leave", on_click=choices.put, args=("presenting", False))
            return
        numbered = {number: f"{number} of {len(STEPS)}: {name}" for number, name in enumerate(STEPS, start=1)}
        look: dict[str, Any] = {"format_func": numbered.get, "label_visibility": "collapsed", "width": 230}
        choices.kept(st.selectbox, "Step", "step", list(numbered), **look)
        tip = "Hides the menus until you press Escape. Page Down and Page Up turn the slides."
        st.button(
            "Start presenting", icon=":material/slideshow:", on_click=choices.put, args=("presenting", True), help=tip
        )
        st.space("stretch")
        with st.popover("Wording", icon=":material/edit:"):
            wording.controls(ws)
        place = st.container(width="content")
        shell.table_picker()
    # A refusal is explained under the bar, where there is room for it.
    with shell.guarded(), place:
        _download(ws, facts)


def offers(ws: Workspace, step: int, slide: Slide) -> None:
    """What a presenter may want to change, or take away, at this step."""
    if step == telling.FOR_WHOM:
        _open_calibration("Choose subgroups", "For whom")
    elif step == telling.SAVINGS and ws.classifying:
        _open_calibration("Put in your own costs", "What is it worth?")
    elif step == len(STEPS):
        page, icon = story_page([slide]), ":material/print:"
        st.download_button("Proposal to print", page, "proposal.html", "text/html", on_click="ignore", icon=icon)


def case_picker(ws: Workspace) -> None:
    cases = {_MADE_UP: "A made-up one"} | dict(enumerate(ws.run(first_split_study).test_ids[:_CASES_OFFERED]))
    choices.kept(
        st.selectbox,
        "The case to show",
        "story_case",
        list(cases),
        showing=choices.get("story_case", _MADE_UP),
        on_pick=lambda case: choices.put("story_case", None if case == _MADE_UP else case),
        format_func=cases.get,
        width=200,
        help="A real case's values and outcome go into the slide and the saved story. Its name never does.",
    )


def _open_calibration(label: str, tab: str) -> None:
    if st.button(label, icon=":material/arrow_forward:"):
        choices.put("closer_tab", tab)
        st.switch_page(Path(__file__).parents[1] / "calibration.py")


def _download(ws: Workspace, facts: Facts) -> None:
    key = ws.data.digest, ws.settings, facts.wording, facts.case
    if cache.asked("Save as a file", "story", key):
        try:
            page = ws.once("story", key, lambda: story_page(telling.every_slide(facts)))
        except Stopped:
            cache.withdraw("story")
            st.rerun()
        tip, icon = "One HTML file, which works offline.", ":material/download:"
        st.download_button(
            "Download the story", page, "story.html", "text/html", help=tip, on_click="ignore", icon=icon
        )


def _turn(by: int) -> None:
    choices.put("step", min(max(choices.get("step") + by, 1), len(STEPS)))


@once
def _clicker() -> str:
    return (Path(__file__).parents[1] / "common" / "clicker.js").read_text(encoding="utf-8")
