"""Data: several files joined by an id, which samples each has, and how each was read."""

from dataclasses import replace

import streamlit as st

from mkl_core import ReadOptions
from mkl_core.presentation import findings
from mkl_core.presentation.plots.coverage import coverage
from mkl_core.reading.table import Table
from pages.common import choices, folds, incoming_table, loading, show
from pages.sections import reading


def offer() -> None:
    if choices.source() != choices.UPLOAD:
        return
    with st.popover("Join another file", icon=":material/add:", type="tertiary"):
        loading.file_box("More measurements of the same cases, with an id that the files share", "joined", several=True)
        files = st.session_state[choices.UPLOAD].files
        for place, (name, _) in enumerate(files if len(files) > 1 else ()):
            others = ([*files[:place], *files[place + 1 :]],)
            label = f"Remove {show.code_span(name)}"
            st.button(label, f"unjoin-{place}", on_click=incoming_table.change_files, args=others, type="tertiary")


def picture(table: Table) -> None:
    if not (joined := table.joined):
        return
    drawn, said = st.columns([3, 2], gap="medium")
    with drawn:
        show.chart(coverage(joined.present), "coverage")
    with said:
        show.aside(*joined.notes)
        odd = findings.data.odd_ids(joined)
        if len(odd) and (fold := folds.fold("List the unmatched and repeated ids", "odd_ids")).open:
            with fold:
                show.table(odd, "ids", height=220)


def overrides(table: Table) -> None:
    """The reader's controls, for one file at a time."""
    options: ReadOptions = choices.get("reading")
    if options.join_sheets or len(table.sheets) > 1:
        label = "Join every sheet, by an id that they share"

        def join_sheets(on: bool) -> None:
            choices.put("reading", replace(options, join_sheets=on, sheet=None, files=()))

        choices.kept(st.toggle, label, "join_sheets", showing=options.join_sheets, on_pick=join_sheets)
    if not table.joined:
        reading.overrides(table)
        return
    parts = dict(table.parts)
    with st.container(horizontal=True):
        source = choices.kept(st.selectbox, "Source", "file_read", list(parts), width=260)
        own = dict(options.files).get(source, ReadOptions())

        def change(changed: ReadOptions) -> None:
            choices.put("reading", options.with_file(source, changed))

        picked: dict = {
            "showing": table.joined.own_ids[source],
            "on_pick": lambda name: change(replace(own, join_on=name)),
        }
        choices.kept(st.selectbox, "Its ids", "join_on", list(parts[source].frame.columns), width=260, **picked)
    reading.controls(own, parts[source], "read", change)
