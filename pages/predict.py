import streamlit as st

from mkl_core.presentation import findings
from mkl_core.studies.deployment.prediction import fit_predictor
from pages.common import choices, controls, shell, show, workspace
from pages.sections import new_cases, take_away

shell.heading("What about new cases?")
with st.container(), shell.guarded():
    take_away.load_settings()
ws = workspace.current()
answer = st.container()
controls.promise_row(ws, st.columns([4, 4, 3], vertical_alignment="center"))

with st.container():
    model = ws.run(fit_predictor, ws.data.table.guesses)
    show.notes(model.notes_)
    if not ws.settings.per_class:
        show.aside(findings.prediction.per_class_obstacle(model, ws.dataset, ws.settings.confidence_level) or "")
many, one, downloads = choices.tabs("predict_tab", ["A file of cases", "Type one case", "Take it away"])
for tab, draw in ((many, new_cases.from_file), (one, new_cases.typed), (downloads, take_away.downloads)):
    if tab.open:
        with tab, shell.guarded():
            draw(ws, model, answer)
if not downloads.open:
    with st.container(horizontal_alignment="right"):
        st.button(
            "Next: download the model, report and settings",
            icon=":material/arrow_forward:",
            on_click=choices.put,
            args=("predict_tab", "Take it away"),
        )
else:
    show.next_step("check", "check the model on later rows")
