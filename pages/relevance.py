import streamlit as st

from pages.common import choices, shell, show, workspace
from pages.sections import evidence, panel, sparsity, tightening

shell.heading("Which measurements matter?")
shell.require_measurements(ws := workspace.current())
answer = st.container()
views = {"Evidence": evidence.tab, "Smallest panel": panel.tab, sparsity.TITLE: sparsity.tab}
if ws.classifying:
    views[tightening.TITLE] = tightening.tab
# A link that names an ε is about the weights.
opening = "Evidence" if evidence.leads(ws) and ws.settings.epsilon == "cv" else sparsity.TITLE
for tab, draw in zip(choices.tabs("tab", list(views), opening), views.values(), strict=True):
    if tab.open:
        with tab, shell.guarded():
            draw(ws, answer)
show.next_step("calibration", "see how far predictions can be trusted")
