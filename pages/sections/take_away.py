"""Predict: the model, the report, the settings and the script."""

from pathlib import PurePath
from typing import Any

import streamlit as st

from mkl_core import InputError, Settings
from mkl_core.conformal.protocols import Predictor
from mkl_core.presentation import withheld
from mkl_core.presentation.report import html_report
from mkl_core.presentation.script import python_script
from mkl_core.presentation.story.words import Words
from mkl_core.saving.model_file import HOLDS_ROWS, model_bytes
from mkl_core.studies.dataset import dataset_of
from pages.common import bookmark, cache, choices, folds, loading, shell, show, workspace
from pages.common.workspace import Workspace
from pages.sections import wording
from pages.sections.model_in_use import InUse

_DOWNLOAD: dict[str, Any] = {"on_click": "ignore", "icon": ":material/download:"}


def downloads(in_use: InUse, answer: Any) -> None:
    ws, stem = in_use.ws, PurePath(in_use.name).stem
    with answer:
        show.lead(
            "Take away the model, a report, or the settings that repeat this study exactly."
            if ws
            else "Take away the model in use. For a report or the settings, go back to the study's model."
        )
    saved, report, settings = st.columns(3, border=bool(ws))
    with saved, shell.guarded():
        st.subheader("The model", anchor=False)
        st.caption("For `kernelscope predict`, or `mkl_core.load` in Python.")
        content = in_use.once("model_file", in_use.key, lambda: model_file(in_use.model))
        st.download_button("Download the model", content, f"{stem}.kscope", "application/zip", **_DOWNLOAD)
        show.notes([HOLDS_ROWS], "warning")
    if not ws:
        return
    with settings:
        st.subheader("The settings", anchor=False)
        st.caption("For `--settings` on the command line, or to load here later.")
        st.download_button(
            "Download the settings", ws.settings.to_json, "settings.json", "application/json", **_DOWNLOAD
        )
        loading.file_box("Load settings", "settings")
    if (python := folds.fold("Show the Python", "script")).open:
        with python:
            _script(ws)
    with report, shell.guarded():
        st.subheader("The report", anchor=False)
        st.caption("One HTML file with the findings and charts. It opens offline, and prints.")
        story = choices.kept(st.checkbox, "Include the story from Present", "report_story", showing=False)
        words = wording.words() if story else None
        tip = "Charts then draw each row, and the story shows the real case that is chosen on Present."
        rows = choices.kept(st.checkbox, "Include single rows' values", "report_rows", showing=False, help=tip)
        case = choices.get("story_case")
        show.notes([withheld.HOLDS_ROWS] * rows, "warning")
        if cache.asked("Prepare the report", "report", key := (ws.data.digest, ws.settings, words, rows, case)):
            st.download_button(
                "Download the report",
                ws.once("report", key, lambda: _report(ws, words, case, rows)),
                f"{stem}-report.html",
                "text/html",
                type="primary",
                **_DOWNLOAD,
            )


def _script(ws: Workspace) -> None:
    uploaded = choices.source() == choices.UPLOAD
    names = [name for name, _ in st.session_state[choices.UPLOAD].files] if uploaded else ["table.csv"]
    script = python_script(ws.settings, *names, measured=not ws.dataset.only_scores)
    st.code(script, "python", wrap_lines=True)
    st.download_button("Download the script", script, "study.py", "text/x-python", **_DOWNLOAD)
    if not uploaded:
        st.caption(
            "The script reads the sample from a file: the CSV button under the Data page's preview downloads it."
        )


def load_settings() -> None:
    """Adopt a settings file that has just arrived, unless it does not fit the table."""
    if upload := loading.taken("settings"):
        settings, before = Settings.from_json(upload.content), dict(choices.made())
        workspace.adopt(settings)
        try:
            dataset = dataset_of(loading.loaded().table.frame, settings)
            if settings.kernels:
                settings.kernels.resolve(dataset.X)
        except InputError as error:
            choices.made().clear()
            choices.made().update(before)
            raise InputError(f"These settings do not fit this table, so nothing was changed. {error}") from None
        bookmark.follow()
        show.notes([f"The settings of “{upload.name}” now apply on every page."])


def model_file(model: Predictor) -> bytes:
    try:
        return model_bytes(model)
    except TypeError as error:
        raise InputError(f"{error} Choose another method to download.") from None


def _report(ws: Workspace, words: Words | None, case: int | None, with_rows: bool) -> str:
    return html_report(
        ws.data.table.frame,
        ws.settings,
        st.session_state[choices.UPLOAD].title if choices.source() == choices.UPLOAD else ws.data.file_name,
        warnings=ws.data.table.warnings,
        story=words,
        story_case=case,
        with_rows=with_rows,
    )
