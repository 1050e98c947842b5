import streamlit as st

from mkl_core.studies.deployment.prediction import fit_and_test
from pages.common import choices, folds, promise_controls, shell, show, workspace
from pages.common.samples import SAMPLES
from pages.sections import new_cases, take_away

shell.heading("What about new cases?")
with st.container(), shell.guarded():
    take_away.load_settings()
ws = workspace.current()
answer = st.container()
promise_controls.row(ws)

with st.container():
    model = ws.run(fit_and_test, ws.data.table.record)
    folds.notes(model.notes_)
# With a sample there is seldom a file to hand, and a typed case gives an answer at once.
opening = "Type one case" if choices.source() in SAMPLES and not choices.get("cases") else None
many, one, downloads = choices.tabs("predict_tab", ["A file of cases", "Type one case", "Take it away"], opening)
for tab, draw in ((many, new_cases.from_file), (one, new_cases.typed), (downloads, take_away.downloads)):
    if tab.open:
        with tab, shell.guarded():
            draw(ws, model, answer)
with st.container(horizontal=True, horizontal_alignment="right", vertical_alignment="center"):
    if not downloads.open:
        look: dict = {"icon": ":material/download:", "type": "tertiary"}
        st.button(
            "Take away the model and a report", on_click=choices.put, args=("predict_tab", "Take it away"), **look
        )
    with st.container(width="content"):
        show.next_step("check", "check the model on later rows")
