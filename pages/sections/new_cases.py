"""Predict: answers for a file of cases."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from mkl_core.conformal.protocols import is_calibrated
from mkl_core.phrases import counted
from mkl_core.presentation import findings
from mkl_core.presentation.findings import answer_table
from mkl_core.presentation.markup import part
from mkl_core.presentation.story.card import card_for
from mkl_core.presentation.story.words import Words, sentence_case
from mkl_core.reading.table import Table
from mkl_core.studies.check.drift import check_drift
from mkl_core.studies.deployment.cases import FittedSplit, card_from_model, case_card
from mkl_core.studies.deployment.later_files import read_case_files
from mkl_core.studies.deployment.prediction import ROW_NUMBERS, Predictions, predict_cases
from mkl_core.studies.splits import Split
from pages.common import choices, folds, loading, shell, show
from pages.sections import reading, wording
from pages.sections.model_in_use import InUse

_CARDS_OFFERED, _ROWS_SHOWN = 500, 5_000
_SHARES = ("risk %", "p(", "confidence", "credibility")
_REASONS, _REASONS_UNASKED = 3, 2_000  # for more cases than that, they are worth a wait only if wanted


def from_file(in_use: InUse, answer: Any) -> None:
    model, ws = in_use.model, in_use.ws
    above, results, below, explained = (st.container() for _ in range(4))
    if arrived := loading.taken("cases"):
        choices.put("cases", loading.added_to(choices.get("cases"), arrived, model))
    upload = choices.get("cases")
    # Once there is a file, its answers come first.
    with below if upload else above:
        loading.file_box("New rows, with the same column names in any order", "cases", several=True)
        show.aside(findings.prediction.needed_columns(model, ws.dataset.X.shape[1] if ws else len(model.columns_)))
        if upload:
            with st.container(horizontal=True, vertical_alignment="center"):
                show.aside(f"The cases are those of “{upload.title}”.")
                label = "Remove the file" + "s" * bool(upload.more)
                st.button(label, on_click=choices.put, args=("cases", None), type="tertiary")
        table = _read(in_use, upload, above) if upload else None
    with results, shell.guarded():
        if table:
            _answers(in_use, table.frame, answer, explained)
        elif not upload and ws and len(frame := ws.dataset.unlabelled):
            show.aside(f"Your table has {counted(len(frame), 'row')} without a label. Here are the answers for them.")
            _answers(in_use, frame, answer, explained)
        elif not upload:
            _invite(in_use, answer)


def _invite(in_use: InUse, answer: Any) -> None:
    with answer:
        fitted = f"{findings.prediction.rows_used(in_use.ws.dataset)} " if in_use.ws else ""
        show.lead(f"{fitted}Upload new rows, or type one case.")
    if is_calibrated(model := in_use.model):
        show.aside(findings.prediction.promised(model), *findings.prediction.track_record(model))
        show.notes(findings.prediction.standing_cautions(model), "warning")


def _cases_key(in_use: InUse) -> tuple:
    """All that the rows and their answers depend on."""
    upload = choices.get("cases")
    return in_use.scoring, upload and upload.digest, *map(choices.get, ("cases_reading", "no_outcome", "cases_id"))


def _read(in_use: InUse, upload: loading.Upload, problems: Any) -> Table | None:
    model, options = in_use.model, choices.get("cases_reading")
    told = {"id_column": choices.get("cases_id"), "no_outcome": choices.get("no_outcome")}

    def read() -> Table:
        return in_use.once("cases", _cases_key(in_use), lambda: read_case_files(model, upload.files, options, **told))

    return reading.later_file(model, read, "cases", "no_outcome", problems)


def _answers(in_use: InUse, frame: pd.DataFrame, answer: Any, explained: Any) -> None:
    model, key, offered = in_use.model, _cases_key(in_use), list(dict.fromkeys([ROW_NUMBERS, *frame.columns]))
    id_column = choices.get("cases_id") if choices.get("cases_id") in offered else None
    plain = in_use.once("predictions", key, lambda: predict_cases(model, frame, id_column))
    answered = replace(plain, model=model)  # the kept answers may be from before the promise changed
    drift = in_use.once("drift", (key, in_use.key), lambda: check_drift(answered, only_alarms=True))
    listed = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        choices.kept(st.selectbox, "Name the cases by", "cases_id", offered, showing=answered.id_name, width=240)
        label = "Add the input columns to the download, with any outcome"
        with_inputs = choices.kept(st.checkbox, label, "with_inputs", showing=False)
        few = len(frame) <= _REASONS_UNASKED
        if is_calibrated(model) and choices.kept(st.checkbox, "Give the reasons", "cases_reasons", showing=few):
            with shell.guarded():  # the answers stand if this is stopped
                answered = replace(in_use.once("reasons", key, lambda: plain.with_reasons(_REASONS)), model=model)
    predictions = answered.at()
    table = predictions.with_inputs(frame) if with_inputs else predictions.table
    with answer:
        show.lead(findings.prediction.summary(predictions))
        show.notes(findings.check.batch_warning(drift), "warning")
    with listed:
        show.notes(findings.prediction.cautions(predictions), "warning")
        _at_a_glance(predictions, table)
    if (fold := folds.fold("Every column, and how to read it", "every_column")).open:
        with fold:
            whole_table(table, "every-column")
            show.aside(*findings.prediction.how_to_read(predictions))
    show.aside(*findings.prediction.track_record(model))
    if not is_calibrated(model):
        return
    with explained:
        names = predictions.case_names(_CARDS_OFFERED)
        case = choices.kept(
            st.selectbox, "Explain one case", "explained", range(len(names)), format_func=names.__getitem__, width=240
        )
        card(in_use, frame.iloc[[case]], names[case], (key, case))


def _at_a_glance(predictions: Predictions, whole: pd.DataFrame) -> None:
    shown = answer_table.at_a_glance(predictions, _ROWS_SHOWN)
    wide = [name for name in (answer_table.REASONS, answer_table.FLAGS) if name in shown]
    widths: dict[str, Any] = {name: {"width": 760 // len(wide)} for name in wide}
    row = 66 if len(wide) > 1 else 35  # long cells wrap only in a high row
    with st.container(key="table-predictions", gap=None):
        height = min(368, 38 + row * len(shown))
        st.dataframe(shown, hide_index=True, height=height, row_height=row, column_config=widths)
        with st.container(horizontal=True, wrap=False, horizontal_alignment="right"):
            more = f"The first {len(shown):,} cases are shown, and the CSV has all." * (len(whole) > len(shown))
            show.aside(" ".join(filter(None, [answer_table.legend(predictions), more])))
            show.csv_button(whole, "predictions")


def whole_table(table: pd.DataFrame, key: str) -> None:
    """Rounded on the screen only."""
    shares = [name for name in table.select_dtypes("float") if name.startswith(_SHARES)]
    forms = {name: "%.1f" if name.startswith("risk %") else "%.3f" for name in shares}
    config = {name: st.column_config.NumberColumn(format=form) for name, form in forms.items()}
    show.table(table, key, _ROWS_SHOWN, column_config=config, height=min(318, 38 + 35 * len(table)))


def card(in_use: InUse, case: pd.DataFrame, case_id: str, key: tuple) -> str:
    """Draw a case's card, and return its answer."""
    model, ws = in_use.model, in_use.ws
    assert is_calibrated(model)
    if ws:
        work = partial(case_card, FittedSplit(ws.dataset, Split.everything(ws.dataset), model, case), case, None)
    else:
        work = partial(card_from_model, model, case)
    words = wording.words() if ws else Words()
    drawn = card_for(in_use.once("case_card", (key, in_use.key), work), f"{sentence_case(words.row)} {case_id}", words)
    st.html(part("card", drawn))
    show.card_button(drawn.naming_no_other)
    return drawn.answer
