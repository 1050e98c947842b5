import streamlit as st

from pages.common import choices, folds, promise_controls, shell, show, workspace
from pages.common.samples import SAMPLES
from pages.sections import model_in_use, new_cases, take_away, typed_case

shell.heading("What about new cases?")
with st.container(), shell.guarded():
    take_away.load_settings()
model_in_use.bar()
answer, promise = st.container(), st.container()
if not model_in_use.chosen_file():
    ws = workspace.current()
    with promise:
        promise_controls.row(ws)

with st.container():
    in_use = model_in_use.current()
    folds.notes(in_use.model.notes_)
# With a sample there is seldom a file to hand, and a typed case gives an answer at once.
opening = "Type one case" if choices.source() in SAMPLES and not choices.get("cases") else None
many, one, downloads = choices.tabs("predict_tab", ["A file of cases", "Type one case", "Take it away"], opening)
for tab, draw in ((many, new_cases.from_file), (one, typed_case.typed), (downloads, take_away.downloads)):
    if tab.open:
        with tab, shell.guarded():
            draw(in_use, answer)
with st.container(horizontal=True, horizontal_alignment="right", vertical_alignment="center"):
    if not downloads.open:
        look: dict = {"icon": ":material/download:", "type": "tertiary"}
        st.button(
            "Take away the model and a report", on_click=choices.put, args=("predict_tab", "Take it away"), **look
        )
    with st.container(width="content"):
        show.next_step("check", "check the model on later rows")
