"""Predict: answers for a file of cases, or for one that is typed in."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from mkl_core.conformal.protocols import Calibrated
from mkl_core.phrases import counted
from mkl_core.presentation import findings
from mkl_core.presentation.markup import part
from mkl_core.presentation.story.card import card_for
from mkl_core.presentation.story.words import sentence_case
from mkl_core.reading.table import Table
from mkl_core.studies.check.drift import check_drift
from mkl_core.studies.deployment.cases import FittedSplit, case_card, typed_case, typical_case
from mkl_core.studies.deployment.later_files import read_case_files
from mkl_core.studies.deployment.prediction import ROW_NUMBERS, fit_predictor, predict_cases
from mkl_core.studies.deployment.remembered import origin_of
from mkl_core.studies.splits import Split
from pages.common import choices, folds, loading, show
from pages.common.workspace import Workspace
from pages.sections import reading, wording

_CARDS_OFFERED = 500
_ANY_LEVEL = 0.95  # p-values serve every level, so moving the slider need not predict again


def from_file(ws: Workspace, model: Calibrated, answer: Any) -> None:
    loading.file_box("New rows, with the same column names in any order", "cases", several=True)
    show.aside(findings.prediction.needed_columns(model, ws.dataset.X.shape[1]))
    if arrived := loading.taken("cases"):
        choices.put("cases", loading.added_to(choices.get("cases"), arrived, model))
    if upload := choices.get("cases"):
        with st.container(horizontal=True, vertical_alignment="center"):
            show.aside(f"The cases are those of “{upload.title}”.")
            st.button(
                "Remove the file" + "s" * bool(upload.more), on_click=choices.put, args=("cases", None), type="tertiary"
            )
        if table := _read(ws, model, upload):
            _answers(ws, model, table.frame, answer)
    elif len(frame := ws.dataset.unlabelled):
        show.aside(f"Your table has {counted(len(frame), 'row')} without a label. Here are the answers for them.")
        _answers(ws, model, frame, answer)
    else:
        with answer:
            show.lead(f"The model is fitted on all {len(ws.dataset.y):,} rows. Upload new ones, or type one case.")
        show.aside(findings.prediction.promised(model), *findings.prediction.track_record(model))
        show.notes(findings.prediction.standing_cautions(model), "warning")


def _model_key(ws: Workspace, model: Calibrated) -> tuple:
    return ws.key(fit_predictor, confidence_level=_ANY_LEVEL), origin_of(model).file


def _cases_key(ws: Workspace, model: Calibrated) -> tuple:
    """All that the rows and their answers depend on."""
    upload = choices.get("cases")
    return (
        _model_key(ws, model),
        upload and upload.digest,
        *map(choices.get, ("cases_reading", "no_outcome", "cases_id")),
    )


def _read(ws: Workspace, model: Calibrated, upload: loading.Upload) -> Table | None:
    options = choices.get("cases_reading")
    told = {"id_column": choices.get("cases_id"), "no_outcome": choices.get("no_outcome")}

    def read() -> Table:
        return ws.once("cases", _cases_key(ws, model), lambda: read_case_files(model, upload.files, options, **told))

    return reading.later_file(model, read, "cases", "no_outcome")


def _answers(ws: Workspace, model: Calibrated, frame: pd.DataFrame, answer: Any) -> None:
    offered = list(dict.fromkeys([ROW_NUMBERS, *frame.columns]))
    id_column, key = choices.get("cases_id") if choices.get("cases_id") in offered else None, _cases_key(ws, model)
    answered = ws.once("predictions", key, lambda: predict_cases(model, frame, id_column))
    answered = replace(answered, model=model)  # the kept answers may be from before the promise changed
    predictions = answered.at()
    drift = ws.once("drift", (key, ws.key(fit_predictor)), lambda: check_drift(answered))
    with answer:
        show.lead(findings.prediction.summary(predictions))
        show.notes(findings.check.batch_warning(drift), "warning")
    show.notes(findings.prediction.cautions(predictions), "warning")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        choices.kept(st.selectbox, "Name the cases by", "cases_id", offered, showing=answered.id_name, width=240)
        label = "Add the input columns, with the outcome if it is there"
        with_inputs = choices.kept(st.checkbox, label, "with_inputs", showing=False)
    table = predictions.with_inputs(frame) if with_inputs else predictions.table
    show.table(
        table,
        "predictions",
        shown_rows=5_000,
        column_order=predictions.risks_first(table),
        height=min(318, 38 + 35 * len(frame)),
        column_config={"flags": {"width": "large" if predictions.n_unusual else "medium"}},
    )
    show.aside(*findings.prediction.track_record(model), *findings.prediction.how_to_read(predictions))
    names = predictions.case_names(_CARDS_OFFERED)
    case = choices.kept(
        st.selectbox, "Explain one case", "explained", range(len(names)), format_func=names.__getitem__, width=240
    )
    _card(ws, model, frame.iloc[[case]], names[case], (key, case))


def typed(ws: Workspace, model: Calibrated, answer: Any) -> None:
    typical = typical_case(model)
    values = {name: choices.get("typed").get(name, usual) for name, usual in typical.items()}
    # The editor keeps its edits by position, so it starts afresh for other rows.
    editor = f"typed-case-{hash((ws.data.digest, *typical.items()))}"

    def store() -> None:
        edits = {
            typical.index[row]: change["Value"] or "" for row, change in st.session_state[editor]["edited_rows"].items()
        }
        choices.put("typed", choices.get("typed") | edits)

    form, card = st.columns([2, 3], gap="medium")
    with form:
        show.aside(
            "It starts as a typical case. Double-click a value to change it; one that is not known may be left blank."
        )
        rows = pd.DataFrame({"Measurement": list(values), "Value": list(values.values())})
        st.data_editor(
            rows,
            key=editor,
            on_change=store,
            disabled=["Measurement"],
            column_config={"Measurement": {"width": 200}, "Value": {"width": 120}},
            hide_index=True,
            height=min(390, 38 + 35 * len(rows)),
        )
    with card:
        case = typed_case(model, values)
        said = _card(ws, model, case, "typed in", (_model_key(ws, model), tuple(values.items())))
        predictions = predict_cases(model, case).at()
        show.notes(findings.prediction.cautions(predictions), "warning")
        table = predictions.table.iloc[:, 1:]
        show.table(table, "prediction", column_order=predictions.risks_first(table))
        folds.small_print("How to read these figures", *findings.prediction.p_values_explained(predictions))
    with answer:
        edited = values != typical.to_dict()
        show.lead(f"For the case typed in: {said}." if edited else f"For a typical case: {said}. Type in your own.")


def _card(ws: Workspace, model: Calibrated, case: pd.DataFrame, case_id: str, key: tuple) -> str:
    fitted, words = FittedSplit(ws.dataset, Split.everything(ws.dataset), model, case), wording.words()
    explained = ws.once("case_card", (key, model.origin_), lambda: case_card(fitted, case, None))
    card = card_for(explained, f"{sentence_case(words.row)} {case_id}", words)
    st.html(part("card", card))
    show.card_button(card.naming_no_other)
    return card.answer
