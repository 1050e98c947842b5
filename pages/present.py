import streamlit as st

from mkl_core.presentation.markup import part
from mkl_core.presentation.story import telling
from mkl_core.presentation.story.card import Card
from mkl_core.presentation.story.facts import Facts
from pages.common import choices, controls, show, workspace
from pages.sections import stage, wording

ws = workspace.current()
step, presenting = choices.get("step"), choices.get("presenting")
facts = Facts(ws.data.table.frame, ws.settings, wording.words(), choices.get("story_case"))
stage.bar(ws, facts)

screen = st.container(key="presenting" if presenting else "rehearsing")
with ws.data.remembering():
    slide = telling.slide(facts, step)
screen.html(part("slide", slide, template="slides.html"))

if step == telling.PRICE:
    with screen.container(key="dial"):
        controls.dial(ws, "Try another promise: a stricter one allows fewer mistakes, at a higher price")
if not presenting:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if isinstance(slide.picture, Card):
            stage.case_picker(ws)
            show.card_button(slide.picture)
        stage.offers(ws, step, slide)
    with st.expander("For the statistician"):
        show.aside(*slide.details)
    if step == len(telling.STEPS):
        show.next_step("predict", "predict new cases, and take the results away")
