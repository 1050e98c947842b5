"""Predict: answers for a file of cases, or for one that is typed in."""

from dataclasses import asdict
from typing import Any

import pandas as pd
import streamlit as st

from mkl_core import read_table
from mkl_core.phrases import counted
from mkl_core.presentation import findings
from mkl_core.presentation.markup import part
from mkl_core.presentation.story.slides import Words, card_for
from mkl_core.studies.deployment.cases import FittedSplit, case_card, typical_case
from mkl_core.studies.deployment.prediction import fit_predictor, predict_cases, reading_for
from mkl_core.studies.splits import Split
from pages.common import choices, loading, show
from pages.common.workspace import Workspace
from pages.sections import wording

_CARDS_OFFERED = 500
_ANY_LEVEL = 0.95  # p-values serve every level, so moving the slider need not predict again


def from_file(ws: Workspace, model: Any, answer: Any) -> None:
    loading.file_box("New rows, with the same column names in any order", "cases")
    show.aside(findings.prediction.needed_columns(model, ws.dataset.X.shape[1]))
    if arrived := loading.taken("cases"):
        choices.put("cases", arrived)
    upload, promise = choices.get("cases"), ws.settings.confidence_level
    if upload:
        with st.container(horizontal=True, vertical_alignment="center"):
            show.aside(f"Answering for “{upload.name}”.")
            st.button("Remove the file", on_click=choices.put, args=("cases", None), type="tertiary")
        reading = asdict(reading_for(model))
        table = ws.once(
            "cases", (upload.digest, repr(reading)), lambda: read_table(upload.content, name=upload.name, **reading)
        )
        show.notes(table.warnings, "warning")
        frame = table.frame
    elif len(frame := ws.dataset.unlabelled):
        show.aside(f"Your table has {counted(len(frame), 'row')} without a label. Here are the answers for them.")
    else:
        with answer:
            show.lead(f"The model is fitted on all {len(ws.dataset.y):,} rows. Upload new ones, or type one case.")
        return
    key = (ws.key(fit_predictor, confidence_level=_ANY_LEVEL), upload and upload.digest)
    answered = ws.once("predictions", key, lambda: predict_cases(model, frame))
    predictions = answered.at(promise)
    with answer:
        show.lead(findings.prediction.summary(predictions))
    show.notes(findings.prediction.cautions(predictions), "warning")
    show.table(
        predictions.table,
        "predictions",
        shown_rows=5_000,
        height=min(318, 38 + 35 * len(frame)),
        column_config={"flags": {"width": "medium"}},
    )
    if ws.classifying:
        show.aside(findings.prediction.NOT_PROBABILITIES)
    ids = predictions.table.iloc[:_CARDS_OFFERED, 0].astype(str).tolist()
    case = choices.kept(
        st.selectbox, "Explain one case", "explained", range(len(ids)), format_func=ids.__getitem__, width=240
    )
    _card(ws, model, frame.iloc[[case]], ids[case], (key, case))


def typed(ws: Workspace, model: Any, answer: Any) -> None:
    typical = typical_case(ws.dataset.X, model)
    values = {name: choices.get("typed").get(name, usual) for name, usual in typical.items()}

    def store() -> None:
        edits = {
            typical.index[row]: change["Value"] or ""
            for row, change in st.session_state["typed-case"]["edited_rows"].items()
        }
        choices.put("typed", values | edits)

    form, card = st.columns([2, 3], gap="medium")
    with form:
        show.aside("It starts as a typical case. Double-click a value to change it; a blank is filled in.")
        rows = pd.DataFrame({"Measurement": list(values), "Value": list(values.values())})
        st.data_editor(
            rows,
            key="typed-case",
            on_change=store,
            disabled=["Measurement"],
            column_config={"Measurement": {"width": 280}, "Value": {"width": 120}},
            hide_index=True,
            height=min(390, 38 + 35 * len(rows)),
        )
    with card:
        case = pd.DataFrame([{name: value.strip() or None for name, value in values.items()}], dtype=object)
        said = _card(
            ws, model, case, "typed in", (ws.key(fit_predictor, confidence_level=_ANY_LEVEL), tuple(values.items()))
        )
        predictions = predict_cases(model, case).at(ws.settings.confidence_level)
        show.notes(findings.prediction.cautions(predictions), "warning")
        show.table(predictions.table.iloc[:, 1:], "prediction")
    with answer:
        show.lead(f"For the case typed in: {said}.")


def _card(ws: Workspace, model: Any, case: pd.DataFrame, case_id: str, key: tuple) -> str:
    fitted, promise = FittedSplit(ws.dataset, Split.everything(ws.dataset), model, case), ws.settings.confidence_level
    explained = ws.once("case_card", (key, promise), lambda: case_card(fitted, case, promise))
    card = card_for(
        explained, case_id, Words(wording.row(), choices.get("class_names"), ws.dataset.target, ws.classifying), promise
    )
    st.html(part("card", card))
    show.card_button(card)
    return card.answer
