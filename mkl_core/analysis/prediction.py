"""New cases in, a table of answers out."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mkl_core.analysis.data import Split, dataset_of
from mkl_core.analysis.methods import method_of
from mkl_core.analysis.results import GUARANTEES
from mkl_core.analysis.settings import Settings
from mkl_core.arrays import Array
from mkl_core.conformal.pvalues import check_level, prediction_sets, rows_needed
from mkl_core.phrases import counted, level
from mkl_core.tables import ReadOptions, as_labels, suggest_roles


@dataclass(frozen=True)
class Origin:
    """What a model remembers of its study, so that new files are read and answered in the same way."""

    target: str
    id_column: str | None
    confidence_level: float
    missing: tuple[str, ...]


@dataclass(frozen=True)
class Predictions:
    table: pd.DataFrame
    notes: list[str]


def fit_predictor(frame: pd.DataFrame, settings: Settings) -> Any:
    """``settings.method`` fitted on every labelled row."""
    dataset = dataset_of(frame, settings)
    everything = Split(np.arange(len(dataset.y)), np.arange(0), settings.seed)
    model, _ = method_of(settings.method, dataset.task).fit(dataset, settings, everything)
    model.origin_ = Origin(dataset.target, dataset.id_column, settings.confidence_level, settings.reading.missing)
    return model


def reading_for(model: Any) -> ReadOptions:
    """How to read new rows: with the training file's markers for a gap, and with the ids as written."""
    origin = _origin(model)
    return ReadOptions(missing=origin.missing, text_columns=(origin.id_column,) if origin.id_column else ())


def predict_cases(model: Any, frame: pd.DataFrame, confidence_level: float | None = None) -> Predictions:
    """A row for each case: its id, the set with p-values, confidence and credibility (or an interval), and any flags."""
    confidence_level = _origin(model).confidence_level if confidence_level is None else confidence_level
    check_level(confidence_level)
    X = model._new_frame(frame)
    if not hasattr(model, "reference_"):
        answers, notes = {"prediction": model.predict(X)}, ["This model is not conformal, so it makes no promise."]
    else:
        answers = (
            _intervals(model, X, confidence_level)
            if hasattr(model, "half_widths")
            else _sets(model, X, confidence_level)
        )
        answers["flags"], notes = _flags(model.reference_, X)
        if model.guarantee_ != "full":
            notes.append(GUARANTEES[model.guarantee_])
        if (ranked := np.min(model.n_ranked_)) < (needed := rows_needed(confidence_level)):
            notes.append(
                f"A {level(confidence_level)} promise needs at least {needed} rows to rank against, and this model has "
                f"as few as {ranked}, so some outcomes cannot be ruled out. Add rows or lower the level."
            )
    name, ids = _ids(model, frame)
    return Predictions(pd.DataFrame({f"{name} (id)" if name in answers else name: ids, **answers}), notes)


def _origin(model: Any) -> Origin:
    return getattr(model, "origin_", Origin("", None, 0.95, ()))


def _sets(model: Any, X: pd.DataFrame, confidence_level: float) -> dict[str, Any]:
    p, labels = model.predict_p(X), model.classes_.astype(str)
    sets, ordered = prediction_sets(p, confidence_level), np.sort(p, axis=1)
    return {
        "answer": np.array(["no answer", "clear", "not sure"])[np.minimum(sets.sum(axis=1), 2)],
        "set": [" | ".join(labels[own]) for own in sets],
        "prediction": model.classes_[p.argmax(axis=1)],
        "confidence": 1 - ordered[:, -2],
        "credibility": ordered[:, -1],
        **{f"p({label})": p[:, code] for code, label in enumerate(labels)},
    }


def _intervals(model: Any, X: pd.DataFrame, confidence_level: float) -> dict[str, Any]:
    lower, upper = model.predict_interval(X, confidence_level).T
    return {"prediction": model.predict(X), "lower": lower, "upper": upper}


def _flags(reference: Any, X: pd.DataFrame) -> tuple[list[str], list[str]]:
    rows, schema = reference.schema.read(X), reference.schema
    gaps = np.isnan(rows.numbers).sum(axis=1) + (rows.words == "").sum(axis=1)
    raised = {f"new category in “{name}”": mask for name, mask in reference.new_categories(rows).items()}
    raised["far from every training row"] = reference.far(rows)
    unusual = np.any(list(raised.values()), axis=0)
    flags = [
        "; ".join(flag for flag, mask in raised.items() if mask[row]) if own else "" for row, own in enumerate(unusual)
    ]
    for row in np.flatnonzero(gaps):
        flags[row] = "; ".join(filter(None, [flags[row], f"{gaps[row]} of {len(schema.kinds)} values filled in"]))
    notes = [
        f"Unlike the training rows, so the promise may not cover them: {counted(unusual.sum(), 'case')}. See “flags”."
    ]
    return flags, notes if unusual.any() else []


def _ids(model: Any, frame: pd.DataFrame) -> tuple[str, Array]:
    remembered = _origin(model).id_column
    if remembered is not None and remembered in frame:
        return remembered, as_labels(frame[remembered]).to_numpy()
    spare = frame[[name for name in frame if name not in model._columns]]
    # Roles are suggested relative to a target, so one is made up. A single row shows no pattern, but has a name.
    roles = suggest_roles(spare.assign(**{"\0": 0}), "\0")
    for name in spare:
        if roles[name].kind == "id" or str(name).strip().lower() == "id":
            return name, as_labels(frame[name]).to_numpy()
    return "row", np.arange(1, len(frame) + 1)
