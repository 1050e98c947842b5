"""Check: a new promise from the later rows, with its price and its file."""

from pathlib import PurePath

import streamlit as st

from mkl_core.presentation import findings
from mkl_core.saving.model_file import HOLDS_ROWS
from mkl_core.studies.check.recalibration import recalibration_study
from mkl_core.studies.check.study import ModelCheck
from mkl_core.studies.deployment.remembered import origin_of
from pages.common import show
from pages.sections.check_inputs import Later
from pages.sections.take_away import model_file


def recalibrate(later: Later, check: ModelCheck) -> None:
    if check.outcomes is None:
        show.lead(findings.check.needs_outcomes(origin_of(later.chosen.model).confidence_level))
        return
    model, target, level = later.chosen.model, check.outcomes.target, later.asked.get("confidence_level")
    study = later.once(
        "recalibration", lambda: recalibration_study(model, later.table.frame, target, confidence_level=level)
    )
    show.lead(study.finding)
    show.notes(findings.check.before_recalibrating(check.drift), "warning")
    price, download = st.columns(2, gap="medium")
    with price:
        show.text_table(findings.recalibration.price_table(study), "recalibration", 240)
        show.aside(*findings.recalibration.notes(study))
    with download:
        st.download_button(
            "Download the recalibrated model",
            later.once("recalibrated_file", lambda: model_file(study.model)),
            f"{PurePath(later.chosen.name).stem}-recalibrated.kscope",
            "application/zip",
            on_click="ignore",
            type="secondary" if study.n_seen else "primary",
            icon=":material/download:",
        )
        show.aside(HOLDS_ROWS)
