import streamlit as st

from pages.common import choices, shell, show, workspace
from pages.sections import evidence, panel, sparsity, tightening

shell.heading("Which measurements matter?")
ws = workspace.current()
answer = st.container()
labels = ["Evidence", "Sparsity (ε)", "Class tightening (λ)", "Smallest panel"]
# A link that names an ε is about the weights.
opening = labels[0 if evidence.leads(ws) and ws.settings.epsilon == "cv" else 1]
evidence_tab, sparse_tab, margin_tab, panel_tab = choices.tabs("tab", labels, opening)
if evidence_tab.open:
    with evidence_tab, shell.guarded():
        evidence.tab(ws, answer)
if sparse_tab.open:
    with sparse_tab, shell.guarded():
        sparsity.tab(ws, answer)
if margin_tab.open:
    with margin_tab, shell.guarded():
        tightening.tab(ws, answer)
if panel_tab.open:
    with panel_tab, shell.guarded():
        panel.tab(ws, answer)
show.next_step("calibration", "see how far predictions can be trusted")
