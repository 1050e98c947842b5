"""Overview and Data: a file that was refused, with what might open it, and the way back to the previous upload."""

import streamlit as st

from mkl_core.phrases import quote
from pages.common import choices, incoming_table, show
from pages.sections import reading


def way_back() -> None:
    if choices.source() == choices.UPLOAD and (previous := st.session_state.get(choices.PREVIOUS)):
        label, back = f"Bring back {show.code_span(previous.title)} with its choices", (choices.PREVIOUS,)
        st.button(label, icon=":material/undo:", type="tertiary", on_click=incoming_table.open_table, args=back)


def refusal() -> None:
    if not (attempt := incoming_table.refused()):
        return
    table = attempt.data.table if attempt.data else None
    with st.container(border=True, key="refused"):
        show.problem(f"{quote(attempt.upload.title)} was not opened, and nothing has changed. {attempt.reason}")
        show.notes(table.warnings if table else (), "warning")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            if table:
                picked: dict = {"showing": attempt.target, "on_pick": lambda name: incoming_table.retry(target=name)}
                columns = [None] * (attempt.target is None) + list(table.frame.columns)
                picked["format_func"] = lambda name: "Choose one" if name is None else name
                choices.kept(st.selectbox, "Predict another column", "refused_target", columns, width=300, **picked)
                tip = "To put it right with the Data page's controls. An earlier upload can be brought back."
                st.button("Open it anyway", on_click=incoming_table.retry, args=(True,), help=tip)
            st.button("Dismiss", on_click=incoming_table.dismiss)
        with st.expander("Read it another way", expanded=not table or bool(table.warnings)):
            reading.controls(attempt.reading, table, "refused", lambda options: incoming_table.retry(reading=options))
            if table:
                st.dataframe(table.frame.iloc[:5, :50], hide_index=True)
