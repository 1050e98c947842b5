import streamlit as st

from mkl_core import InputError
from mkl_core.phrases import quoted
from mkl_core.presentation import findings
from mkl_core.presentation.plots.cases import target_balance
from pages.common import choices, controls, folds, loading, shell, show, workspace
from pages.sections import columns, joined_files, population, reading, sources, uploads

shell.heading("Was the table read properly?")
summary, upload = st.columns([3, 2], vertical_alignment="center")
with upload:
    loading.file_box("Upload a table of your own, or several to join by an id", "table", several=True)
    with st.container(horizontal=True):
        joined_files.offer()
        uploads.way_back()
with st.container():
    uploads.refusal()
    controls.experiment()

try:
    data = loading.loaded()
except InputError as error:
    show.problem(error)
    reading.overrides(None)
    raise shell.Halt from None

ws, frame = None, data.table.frame
with st.container():
    try:
        ws = workspace.without_kernels()
    except InputError as error:
        show.problem(error)
    reading.warnings(data.table, on_data_page=True)
    if ws:
        columns.warnings(ws.dataset)
    population.in_use(ws)
with summary:
    show.lead(f"{findings.data.shape(data.table)}. {findings.data.question(ws.dataset) if ws else ''}")

columns.target_controls(data, ws)
joined_files.picture(data.table)
if ws and ws.dataset.follow_up:
    population.follow_up(ws)
titles = ["Preview", "Columns", population.TAB, "Sources", reading.TAB]
preview, roles, standing_for, named_sources, guesses = choices.tabs("data_tab", titles)
if preview.open:
    if ws:
        aside = findings.data.set_aside(ws.dataset)
        with preview:
            set_aside = f"Set aside: {quoted(aside)}. The Columns tab says why." if aside else None
            above = {own.note for own in (*ws.dataset.decisions, ws.dataset.scores) if own}
            notes = [note for note in ws.dataset.notes if note not in {*above, *ws.dataset.population_notes.values()}]
            told = data.table.notes[len(data.table.joined.notes) if data.table.joined else 0 :]
            folds.notes([set_aside, *told, *notes, *findings.data.gaps(ws.dataset, ws.settings.sources)])
    rows, balance = preview.columns([2, 1])
    with rows:
        target_first = sorted(frame.columns, key=lambda name: not ws or name != ws.dataset.target)
        show.table(frame, "table", shown_rows=200, height=300, column_order=target_first[:300])
    if ws:
        with balance:
            if not ws.dataset.follow_up:
                show.chart(target_balance(ws.dataset), "balance")
            if len(ws.dataset.unlabelled):
                show.link("predict", "Predict the rows that have no label")
if roles.open:
    with roles:
        columns.role_controls(data, ws)
if standing_for.open:
    with standing_for:
        population.controls(data, ws)
if named_sources.open:
    with named_sources, shell.guarded():
        sources.editor(ws.columns if ws else [])
        sources.special(data)
if guesses.open:
    with guesses:
        joined_files.overrides(data.table)
if ws and ws.dataset.scores:
    show.next_step("calibration", "test your model")
else:
    show.next_step("kernels", "choose what the model may look at")
