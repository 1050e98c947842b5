"""Predict: the answer for one case that is typed in."""

from functools import partial
from typing import Any

import streamlit as st

from mkl_core.conformal.protocols import is_calibrated
from mkl_core.presentation import findings
from mkl_core.studies.deployment.cases import categories_offered, typed_case, typical_case
from mkl_core.studies.deployment.prediction import predict_cases
from pages.common import choices, folds, show
from pages.sections import new_cases
from pages.sections.model_in_use import InUse

_MOST_BOXES, _BOXES_IN_SIGHT = 60, 10


def typed(in_use: InUse, answer: Any) -> None:
    if not is_calibrated(model := in_use.model):
        with answer:
            show.lead(findings.prediction.NO_TYPICAL_CASE)
        return
    typical, offered = in_use.once("typical", in_use.scoring, lambda: typical_case(model)), categories_offered(model)
    typed_in = choices.get("typed")
    # A category that was chosen for another model may be unknown to this one.
    fitting = {name: text for name, text in typed_in.items() if not text or text in offered.get(name, [text])}
    values = {name: fitting.get(name, usual) for name, usual in typical.items()}
    edited = values != typical.to_dict()
    form, card = st.columns([2, 3], gap="medium")
    with form:
        _boxes(values, offered)
        with st.container(horizontal=True, vertical_alignment="center"):
            show.aside("A value that is not known may be left blank.")
            if edited:
                st.button("Start again", type="tertiary", on_click=choices.put, args=("typed", {}))
    with card:
        case, key = typed_case(model, values), (in_use.scoring, tuple(values.items()))
        said = new_cases.card(in_use, case, "typed in", key)
        predictions = predict_cases(model, case).at()
        show.notes(findings.prediction.cautions(predictions), "warning")
        if (fold := folds.fold("Every figure", "typed_figures")).open:
            with fold:
                new_cases.whole_table(predictions.table.iloc[:, 1:], "prediction")
                show.aside(*findings.prediction.p_values_explained(predictions))
    with answer:
        show.lead(f"The case typed in gets “{said}”." if edited else f"A typical case gets “{said}”. Type in your own.")
        show.aside(*findings.prediction.question(model))


def _boxes(values: dict[str, str], offered: dict[str, list[str]]) -> None:
    names = list(values)
    if len(names) > _MOST_BOXES:
        hint = f"The first {_MOST_BOXES} of {len(names):,} are shown"
        sought = choices.kept(st.text_input, "Find a measurement", "typed_sought", placeholder=hint) or ""
        names = [name for name in names if sought.casefold() in name.casefold()][:_MOST_BOXES]
    with st.container(height=400 if len(names) > _BOXES_IN_SIGHT else "content", border=True):
        for start in range(0, len(names), 2):
            for cell, name in zip(st.columns(2, vertical_alignment="bottom"), names[start : start + 2], strict=False):
                box: dict[str, Any] = {"showing": values[name], "on_pick": partial(choices.put_entry, "typed", name)}
                with cell:
                    if name in offered:
                        listed: dict[str, Any] = {"options": [*offered[name], ""], "format_func": _option}
                        choices.kept(st.selectbox, show.code_span(name), f"typed:{name}", **listed, **box)
                    else:
                        choices.kept(st.text_input, show.code_span(name), f"typed:{name}", **box)


def _option(text: str) -> str:
    return text or "(not known)"
