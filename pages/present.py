from dataclasses import replace

import streamlit as st

from mkl_core.presentation.markup import part
from mkl_core.presentation.story.telling import STEPS, Story
from mkl_core.studies.calibration.audience import opening_level
from mkl_core.studies.calibration.held_out import method_study
from pages.common import choices, controls, shell, show, workspace
from pages.sections import wording

ws = workspace.current()
step = choices.get("step")
with st.container(horizontal=True, vertical_alignment="center", key="stage-controls"):
    st.button("Back", on_click=choices.put, args=("step", step - 1), disabled=step == 1, shortcut="PageUp")
    st.button(
        "Next",
        on_click=choices.put,
        args=("step", step + 1),
        disabled=step == len(STEPS),
        type="primary",
        shortcut="PageDown",
    )
    numbered = {number: f"{number} of {len(STEPS)}: {name}" for number, name in enumerate(STEPS, start=1)}
    choices.kept(
        st.selectbox, "Step", "step", list(numbered), format_func=numbered.get, label_visibility="collapsed", width=250
    )
    st.space("stretch")
    with st.popover("Wording", icon=":material/edit:"):
        wording.controls(ws)
    shell.table_picker()

stage = st.container()
with st.container(), ws.data.remembering():
    opening = opening_level(ws.run(method_study)) if step >= 3 else ws.settings.confidence_level
    settings = replace(ws.settings, confidence_level=choices.get("promise", opening))
    story = Story(ws.data.table.frame, settings, wording.row(), choices.get("class_names"))
    ids = list(story.fitted().test_ids[:500]) if step == 8 else []
    case = choices.get("story_case")
    slide = replace(story, case=case if case < len(ids) else 0).slide(step)

stage.html(part("slide", slide))
with st.container():
    if slide.chart:
        show.chart(slide.chart, f"story-{step}")
    if slide.table is not None:
        show.csv_button(slide.table, f"story-{step}")
    if step in (4, 6, 7):
        with st.container(key="dial"):
            controls.confidence("promise", "The promise: how often the truth must be in the answer", opening)
    if step == 4 and choices.source() == "wdbc":
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(
                "These cases are so easy that “not sure” shows only near 99%. Heart scans are harder.", width="content"
            )
            st.button("Try the heart scans", on_click=wording.switch_story, args=("spectf",))
    if slide.card:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            choices.kept(
                st.selectbox, "Show another", "story_case", range(len(ids)), format_func=ids.__getitem__, width=200
            )
            show.card_button(slide.card)
if slide.details:
    with st.expander("For the statistician"):
        show.aside(*slide.details)
if step == len(STEPS):
    show.next_step("predict", "predict new cases, and take the results away")
