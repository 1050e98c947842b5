"""Check: the later rows, and what their columns are used for."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import pandas as pd
import streamlit as st

from mkl_core.conformal.protocols import is_calibrated
from mkl_core.phrases import quote
from mkl_core.reading.table import Table
from mkl_core.studies.check.groups import usual_group
from mkl_core.studies.check.later_rows import outcome_column
from mkl_core.studies.check.population import Design
from mkl_core.studies.check.study import ModelCheck, check_answers
from mkl_core.studies.deployment.later_files import read_case_files
from mkl_core.studies.deployment.prediction import predict_cases
from mkl_core.studies.deployment.remembered import origin_of, positive_of
from pages.common import cache, choices, controls, folds, loading, show
from pages.common.loading import Upload
from pages.common.samples import FOLDER, SAMPLES, SecondSite
from pages.sections import reading
from pages.sections.model_in_use import InUse, chosen_file
from pages.sections.population import prevalence_box

T = TypeVar("T")
_NONE, _FOUND = "(none)", "(found)"


@dataclass(frozen=True)
class Later:
    """A model with later rows. ``asked`` holds the arguments of `check_model`."""

    chosen: InUse
    upload: Upload
    table: Table
    asked: dict[str, Any]

    def once(self, name: str, work: Callable[[], T], *more: Hashable) -> T:
        key = (_rows_key(self.chosen), self.upload.name, *self.asked.values(), *more)
        return cache.compute(self.upload.digest, name, key, work)

    def check(self) -> ModelCheck:
        """The rows are predicted once, whatever is then asked of them."""
        predict = partial(predict_cases, self.chosen.model, self.table.frame)
        answers = cache.compute(self.upload.digest, "check_answers", _rows_key(self.chosen), predict, keep=1)
        return self.once("check", lambda: check_answers(answers, self.table.frame, **self.asked))


def take_upload() -> None:
    if arrived := loading.taken("check_rows"):
        choices.put("check_rows", arrived)


def rows() -> Upload | None:
    if (site := _second_site()) and choices.get("second_site"):
        return Upload(site.file_name, (FOLDER / site.file_name).read_bytes(), site.file_name)
    return choices.get("check_rows")


def box() -> None:
    """The upload, with what stands in for it."""
    loading.file_box("Later rows, with their outcomes if those are known", "check_rows", several=True)
    if upload := rows():
        with st.container(horizontal=True, vertical_alignment="center"):
            show.aside(f"The rows are those of {quote(upload.title)}.")
            st.button("Remove the rows", on_click=choices.put, args=("check_rows", None), type="tertiary")
    elif site := _second_site():
        st.button(f"Check it on {site.title}", type="primary", on_click=choices.put, args=("second_site", True))
    elif choices.source() in SAMPLES and not chosen_file():
        show.aside("This sample has no later rows. Upload some with the same column names, in any order.")
        st.button("Try the heart disease sample, which has a second hospital", on_click=_open_heart)


def read(chosen: InUse, upload: Upload, problems: Any) -> Table | None:
    options, no_outcome = choices.get("check_reading"), choices.get("check_no_outcome")

    def table() -> Table:
        return cache.compute(
            upload.digest,
            "check_rows",
            _rows_key(chosen),
            lambda: read_case_files(chosen.model, upload.files, options, no_outcome=no_outcome),
        )

    return reading.later_file(chosen.model, table, "check", "check_no_outcome", problems)


def questions(chosen: InUse, frame: pd.DataFrame, below: Any) -> dict[str, Any]:
    """The outcome and the groups. With an outcome and a promise, also the subgroups, the time order and the level.

    What few tables need goes ``below``.
    """
    cells, names = st.columns((1, 1, 1, 1, 1.3), vertical_alignment="center"), list(frame.columns)
    with cells[0]:
        spare = [name for name in names if name not in chosen.model.columns_]
        target = _column("Outcome", "check_target", spare, outcome_column(chosen.model, frame), "Not known yet")
    others = [name for name in names if name != target]
    with cells[1]:
        asked = {"target": target} | _groups(others, usual_group(chosen.model, frame, target))
    with below, folds.fold("Weights, prevalence and follow-up", "check_design"):
        asked["design"] = _design(chosen, frame, target)
    if target is None or not is_calibrated(chosen.model):
        return asked
    with cells[2]:
        by = _column("Subgroups by", "check_by", others, choices.get("by"), "No subgroups")
    with cells[3]:
        order = _column("In time order of", "check_order", others, choices.get("order"), "No order")
    with cells[4]:
        own = origin_of(chosen.model).confidence_level
        level = controls.confidence("check_level", "Promise to check", own)
        if level == own and origin_of(chosen.model).class_levels:
            show.aside("Each class is held to its own level. Move this to check one level for all.")
    return asked | {"by": by, "order": order, "confidence_level": None if level == own else level}


def _design(chosen: InUse, frame: pd.DataFrame, target: str | None) -> Design:
    """Only weights mean anything without an outcome, and a model's own horizon is fixed."""
    model, cells, origin = chosen.model, st.columns(4, vertical_alignment="bottom"), origin_of(chosen.model)
    spare = [name for name in frame if name != target and name not in model.columns_]
    with cells[0]:
        own = Design().weight_column(model, frame)
        weights = _column("Sampling weights", "check_weights", spare, own, "No weights") or ("" if own else None)
    if target is None or not (positive_of(model) or origin.positive):
        return Design(weights)
    with cells[1]:
        prevalence = prevalence_box("Prevalence, %, for a case-control sample", "check_prevalence")
    usual = tuple(name for name in origin.follow_up.time if name in frame) if origin.follow_up else ()
    with cells[2]:
        look: dict[str, Any] = {"placeholder": "None", "max_selections": 2}
        look |= {"showing": choices.get("check_time") or usual, "on_pick": partial(choices.put, "check_time")}
        time = choices.kept(st.multiselect, "Follow-up time", "check_time", spare, **look)
    if origin.follow_up or not time:
        return Design(weights, prevalence, time)
    with cells[3]:
        look = {"min_value": 1e-6, "value": None, "format": "%.6g", "placeholder": "In the time's unit"}
        return Design(weights, prevalence, time, choices.kept(st.number_input, "Horizon", "check_horizon", **look))


def _groups(offered: list[str], usual: str | None) -> dict[str, Any]:
    found = f"{usual} (found)" if usual else "(Copies, if any)"
    shown = {_FOUND: found, _NONE: "(No groups)"} | {name: name for name in offered if name not in (_FOUND, _NONE)}
    picked = choices.kept(
        st.selectbox, "Rows that count as one", "check_group", list(shown), showing=_FOUND, format_func=shown.get
    )
    return {"groups": None if picked in (_FOUND, _NONE) else picked, "find_groups": picked != _NONE}


def _column(label: str, name: str, offered: list[str], usual: str | None, without: str) -> str | None:
    shown = {_NONE: f"({without})"} | {column: column for column in offered if column != _NONE}
    picked = choices.kept(st.selectbox, label, name, list(shown), showing=usual or _NONE, format_func=shown.get)
    return None if picked == _NONE else picked


def _rows_key(chosen: InUse) -> Hashable:
    return chosen.key, choices.get("check_reading"), choices.get("check_no_outcome")


def _second_site() -> SecondSite | None:
    return SAMPLES[choices.source()].second_site if choices.source() in SAMPLES else None


def _open_heart() -> None:
    choices.open_source("heart")
    choices.put("second_site", True)
