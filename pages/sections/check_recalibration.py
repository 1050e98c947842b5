"""Check: a new promise from the later rows, with its price and its file."""

from functools import partial
from pathlib import PurePath

import streamlit as st

from mkl_core.presentation import findings
from mkl_core.saving.model_file import HOLDS_ROWS
from mkl_core.studies.check.recalibration import recalibration_study
from mkl_core.studies.check.study import DO_NOT_RELY, VERDICTS, ModelCheck
from mkl_core.studies.deployment.remembered import origin_of
from pages.common import choices, show
from pages.sections.check_inputs import Later
from pages.sections.take_away import model_file


def recalibrate(later: Later, check: ModelCheck) -> None:
    if check.outcomes is None:
        show.lead(findings.check.needs_outcomes(origin_of(later.chosen.model).confidence_level))
        return
    model, target, level = later.chosen.model, check.outcomes.target, later.asked.get("confidence_level")
    trusted = choices.get("check_trust_units")
    asked = {"groups": later.asked["groups"], "find_groups": later.asked["find_groups"], "trust_units": trusted}
    work = partial(recalibration_study, model, later.table.frame, target, confidence_level=level, **asked)
    study = later.once("recalibration", work, trusted)
    show.lead(study.finding)
    if study.other_units or trusted:
        choices.kept(st.checkbox, "The units are right: recalibrate all the same", "check_trust_units")
    if VERDICTS[study.severity] == DO_NOT_RELY:
        return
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
            type="secondary" if study.severity else "primary",
            icon=":material/download:",
        )
        show.aside(HOLDS_ROWS)
