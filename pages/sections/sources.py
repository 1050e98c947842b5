"""Data fusion: groups of columns, free text and kernel matrices as named sources."""

from collections.abc import Sequence
from pathlib import PurePath

import pandas as pd
import streamlit as st

import mkl_core as mkl
from mkl_core.data.roles import suggest_roles
from mkl_core.phrases import counted, quoted
from mkl_core.reading.kernel_matrix import read_kernel_matrix
from mkl_core.reading.source_file import read_sources
from pages.common import cache, choices, kernel_choice, loading, shell, show
from pages.common.workspace import data_settings


def editor(columns: Sequence[str]) -> None:
    """Name a source and choose its columns. Choosing none removes it."""
    with st.container(), shell.guarded():
        _take_file(columns)
    named = kernel_choice.sources(columns)
    origin = "suggested by the column names" if kernel_choice.named_sources() is None else "one for each file"
    origin = origin if choices.get("sources") is None else "as you set them"
    show.aside(
        f"{counted(len(named), 'source')}, {origin}."
        if named
        else "The column names suggest no sources. Type a name below to start one, or load a file of them."
    )
    if named and kernel_choice.preset() == "file":
        show.aside("The settings file's kernels stay as they are. To use changes made here, pick “Sources” on Kernels.")
    listing, form = st.columns([3, 2])
    with form:
        adding = {"accept_new_options": True, "placeholder": "Choose one, or type a new name", "index": None}
        picked = choices.get("source_edited")
        names = list(dict.fromkeys([*named, *filter(None, [picked])]))
        st.session_state["widget:source_edited"] = picked
        remember = {
            "key": "widget:source_edited",
            "on_change": lambda: choices.put("source_edited", st.session_state["widget:source_edited"]),
        }
        if name := st.selectbox("Source to edit", names, **adding, **remember):  # type: ignore[call-overload]

            def assign(members: list[str]) -> None:
                choices.put("sources", (choices.get("sources") or named) | {name: members})

            choices.kept(
                st.multiselect,
                "Its columns",
                "source_columns",
                columns,
                showing=tuple(named.get(name, ())),
                on_pick=assign,
            )
        if choices.get("sources") is not None:
            st.button("Go back to the suggestions", on_click=choices.put, args=("sources", None))
        tip = "Two columns, with a source and one of its measurements on each line, or a GMT file of gene sets."
        loading.file_box("Load sources from a file", "sources", help=tip)
    if named:
        with listing:
            records = [(source, len(members), ", ".join(members)) for source, members in named.items()]
            show.table(pd.DataFrame(records, columns=["Source", "Size", "Columns"]), "sources")
            placed = {column for members in named.values() for column in members}
            if rest := [column for column in columns if column not in placed]:
                show.aside(f"In no source: {quoted(rest)}.")


def _take_file(columns: Sequence[str]) -> None:
    """Columns that are only left out stay in their sources, for when they are brought back."""
    if upload := loading.taken("sources"):
        named, notes = read_sources(upload.content, upload.name, [*columns, *choices.get("exclude")])
        choices.put("sources", named)
        choices.put("source_edited", None)
        if kernel_choice.preset() not in ("sources", "hand"):
            choices.put("preset", "sources")
            notes.append("The model now has one kernel for each source.")
        show.notes([" ".join(notes)])


def special(data: loading.Loaded) -> None:
    """Free text and kernel matrices. They join whichever preset is chosen."""
    frame, target = data.table.frame, data_settings(data).target
    roles = cache.compute(data.digest, "roles", target, lambda: suggest_roles(frame, target))
    text, matrix = st.columns(2, border=True)
    with text:
        st.subheader("Free text as a source", anchor=False)
        wordy = [
            name
            for name, role in roles.items()
            if role.kind != "target" and not pd.api.types.is_numeric_dtype(frame[name])
        ]
        tip = "Words are weighed by TF-IDF, learned inside each fold."
        choices.kept(
            st.multiselect,
            "Text columns",
            "text_sources",
            wordy,
            help=tip,
            placeholder="None" if wordy else "This table has no text",
        )
    with matrix:
        st.subheader("A kernel matrix as a source", anchor=False)
        candidates = sorted((name for name in frame if name != target), key=lambda name: roles[name].kind != "id")
        id_column = choices.kept(st.selectbox, "The column that holds its row ids", "matrix_ids", candidates)
        tip = (
            "A square, symmetric table of similarities, with the ids as its header and first column. "
            "It must not be made from the labels."
        )
        loading.file_box("Upload the matrix", "matrix", help=tip)
        if upload := loading.taken("matrix"):
            with shell.guarded():
                kernel = mkl.Precomputed(read_kernel_matrix(upload.content, name=upload.name))
                labelled = frame[frame[target].notna()]
                mkl.on_each(kernel, columns=[id_column]).resolve(labelled)[1].read(labelled)  # names any missing ids
                choices.put("matrices", choices.get("matrices") | {PurePath(upload.name).stem: (id_column, kernel)})
        for name, (column, kernel) in choices.get("matrices").items():
            with st.container(horizontal=True, vertical_alignment="center"):
                show.aside(f"“{name}”: {len(kernel.ids):,} ids, matched to “{column}”.")
                rest = {key: matrix for key, matrix in choices.get("matrices").items() if key != name}
                st.button("Remove", f"remove-{hash(name)}", on_click=choices.put, args=("matrices", rest))
