import streamlit as st

from pages.common import choices, shell, show, workspace
from pages.sections import panel, sparsity, tightening

shell.heading("Which measurements matter?")
ws = workspace.current()
answer = st.container()
sparse_tab, margin_tab, panel_tab = choices.tabs("tab", ["Sparsity (ε)", "Class tightening (λ)", "Smallest panel"])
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
