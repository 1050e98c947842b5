"""Check: a new promise from the later rows, with its price and its file."""

from functools import partial
from pathlib import PurePath
from typing import Any

import streamlit as st

from mkl_core.presentation import findings
from mkl_core.saving.model_file import HOLDS_ROWS
from mkl_core.studies.check.recalibration import recalibration_study
from mkl_core.studies.check.study import DO_NOT_RELY, VERDICTS, ModelCheck
from mkl_core.studies.deployment.remembered import origin_of
from pages.common import choices, show
from pages.common.loading import Upload
from pages.sections.check_inputs import Later
from pages.sections.model_in_use import use_recalibrated
from pages.sections.take_away import model_file


def recalibrate(later: Later, check: ModelCheck) -> None:
    if check.outcomes is None:
        show.lead(findings.check.needs_outcomes(origin_of(later.chosen.model).confidence_level))
        return
    model, target, level = later.chosen.model, check.outcomes.target, later.asked.get("confidence_level")
    trusted = choices.get("check_trust_units")
    asked = {key: later.asked[key] for key in ("groups", "find_groups", "design")} | {"trust_units": trusted}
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
        name = f"{PurePath(later.chosen.name).stem.removesuffix('-recalibrated')}-recalibrated.kscope"
        file = later.once("recalibrated_file", lambda: Upload.of([(name, model_file(study.model))]))
        with st.container(horizontal=True):
            if st.button("Use it for new cases", type="secondary" if study.severity else "primary"):
                use_recalibrated(file, later.upload)
                show.go_to("predict")
            look: dict[str, Any] = {"on_click": "ignore", "icon": ":material/download:"}
            st.download_button("Download the recalibrated model", file.content, name, "application/zip", **look)
        show.aside(HOLDS_ROWS)
