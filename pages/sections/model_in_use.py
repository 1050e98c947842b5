"""Predict and Check: the one model that both use. It is the study's, an uploaded file, or the one just recalibrated."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import TypeVar

import streamlit as st

from mkl_core import InputError
from mkl_core.conformal.protocols import Predictor
from mkl_core.presentation import findings
from mkl_core.saving.model_file import model_from
from mkl_core.studies.deployment.prediction import fit_and_test, fit_predictor
from mkl_core.studies.deployment.remembered import origin_of
from mkl_core.studies.methods import method_of
from pages.common import bookmark, cache, choices, loading, shell, show, workspace
from pages.common.loading import Upload
from pages.common.workspace import Workspace

T = TypeVar("T")
_ANY_LEVEL = 0.95


@dataclass(frozen=True)
class ModelFile:
    """What takes the place of the study's model. A recalibrated one has its ``rows``, and any file ``before`` it."""

    file: Upload
    rows: Upload | None = None
    before: "ModelFile | None" = None


@dataclass(frozen=True)
class InUse:
    """``name`` is that of the model's file, or of its table's. Only the study's model has a workspace.

    ``key`` is all that the model depends on. ``scoring`` leaves out the level, since p-values serve every level.
    """

    model: Predictor
    name: str
    digest: str
    key: Hashable
    scoring: Hashable
    ws: Workspace | None = None

    def once(self, name: str, key: Hashable, work: Callable[[], T]) -> T:
        return self.ws.once(name, key, work) if self.ws else cache.compute(self.digest, name, key, work)


def chosen_file() -> ModelFile | None:
    return choices.get("model_file")


def current() -> InUse:
    if chosen := chosen_file():
        key = (chosen.file.digest, chosen.file.name)
        return InUse(_loaded(chosen.file), chosen.file.name, chosen.file.digest, key, key)
    ws = workspace.current()
    model = ws.run(fit_and_test, ws.data.table.record)
    scoring = ws.key(fit_predictor, confidence_level=_ANY_LEVEL), origin_of(model).file
    return InUse(model, ws.data.file_name, ws.data.digest, (ws.key(fit_and_test), model.origin_), scoring, ws)


def use_recalibrated(file: Upload, rows: Upload) -> None:
    now = chosen_file()
    choices.put("model_file", ModelFile(file, rows, now.before if now and now.rows else now))


def bar() -> None:
    """Names the model, with the way to another and the way back. It fits nothing, so it is always there."""
    _take_upload()
    chosen = chosen_file()
    with st.container(horizontal=True, vertical_alignment="center", key="model-in-use"):
        with st.container(), shell.guarded():
            if chosen:
                model, rows = _loaded(chosen.file), chosen.rows.title if chosen.rows else None
                show.aside(findings.prediction.file_in_use(model, chosen.file.name, rows))
            else:
                ws = workspace.without_kernels()
                given = method_of(ws.settings.method, ws.dataset.task).reads_scores
                show.aside(findings.prediction.study_in_use(ws.data.file_name, ws.dataset, given))
        if chosen:
            label = (
                f"Back to {show.code_span(chosen.before.file.name)}" if chosen.before else "Back to the study's model"
            )
            back = ("model_file", chosen.before)
            st.button(label, icon=":material/undo:", type="tertiary", on_click=choices.put, args=back)
        # A new key closes it once a file has come.
        turn = f"saved-model-{st.session_state.get('turn:model_file', 0)}"
        with st.popover("Use a saved model", icon=":material/upload:", type="tertiary", key=turn):
            loading.file_box("A model file, for Predict and Check", "model_file")


def _take_upload() -> None:
    if arrived := loading.taken("model_file"):
        try:
            _loaded(arrived)
        except InputError as error:
            show.problem(f"{error} The model in use has not changed.")
        else:
            choices.put("model_file", ModelFile(arrived))
            bookmark.follow()


def _loaded(file: Upload) -> Predictor:
    return cache.compute(file.digest, "loaded_model", None, lambda: model_from(file.content, file.name))
