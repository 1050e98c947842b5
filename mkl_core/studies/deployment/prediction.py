"""New cases in, a table of answers out."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.pvalues import check_level, prediction_sets
from mkl_core.data.dataset import Dataset
from mkl_core.data.labels import as_labels
from mkl_core.data.origin import Origin
from mkl_core.data.roles import suggest_roles
from mkl_core.reading.options import ReadOptions
from mkl_core.studies.dataset import dataset_of
from mkl_core.studies.dependencies import study
from mkl_core.studies.methods import CHOSEN_METHOD, method_of
from mkl_core.studies.settings import Settings
from mkl_core.studies.splits import Split

FAR = "far from every training row"


@dataclass(frozen=True)
class Predictions:
    """``table`` has a row for each case: its id, the set with its p-values or an interval, and any flags."""

    model: Any
    confidence_level: float
    table: pd.DataFrame
    n_unusual: int


@dataclass(frozen=True)
class Answers:
    """A model's p-values or estimates for new cases, from which any confidence level can be read."""

    model: Any
    id_name: str
    ids: Array
    values: Array
    flags: list[str]
    n_unusual: int

    def at(self, confidence_level: float | None = None) -> Predictions:
        """By default, at the level that the model was fitted for."""
        model = self.model
        promise = _origin(model).confidence_level if confidence_level is None else confidence_level
        check_level(promise)
        columns: dict[str, Any] = {"prediction": self.values}
        if hasattr(model, "predict_p"):
            columns = _sets(self.values, model.classes_, promise)
        elif hasattr(model, "half_widths"):
            reach = model.half_widths([promise])[0]
            columns |= {"lower": self.values - reach, "upper": self.values + reach}
        if hasattr(model, "reference_"):
            columns = dict(list(columns.items())[:3]) | {"flags": self.flags} | columns  # where they will be seen
        name = f"{self.id_name} (id)" if self.id_name in columns else self.id_name
        return Predictions(model, promise, pd.DataFrame({name: self.ids, **columns}), self.n_unusual)


def _origin_of(dataset: Dataset, settings: Settings) -> Origin:
    reading = settings.reading
    marks = (reading.missing, reading.decimal, reading.thousands, reading.not_missing, reading.transpose)
    return Origin(
        dataset.target, dataset.id_column, settings.confidence_level, *marks, dates=tuple(dataset.dates.items())
    )


@study(CHOSEN_METHOD)
def _fitted(frame: pd.DataFrame, settings: Settings) -> Any:
    dataset = dataset_of(frame, settings)
    return method_of(settings.method, dataset.task).fit(dataset, settings, Split.everything(dataset, settings.seed))[0]


@study(_fitted, "confidence_level", "reading", keep=0)
def fit_predictor(frame: pd.DataFrame, settings: Settings) -> Any:
    """``settings.method`` fitted on every labelled row."""
    return _fitted(frame, settings).with_origin(_origin_of(dataset_of(frame, settings), settings))


def reading_for(model: Any) -> ReadOptions:
    """How to read new rows: with the marks set for the training file, and with ids and codes as written."""
    origin, labelled = _origin(model), dict[str, Any]()
    if reference := getattr(model, "reference_", None):
        labelled = reference.categories | reference.schema.ids
    # A code such as 1.10 would turn into 1.1 in a new file that holds nothing but numerals.
    spelled = [name for name, words in labelled.items() if _has_odd_numerals(pd.Series(words, dtype=object))]
    return ReadOptions(
        decimal=origin.decimal,
        thousands=origin.thousands,
        missing=(*origin.missing, *(mark for mark in ("?", "NA") if spelled and mark not in origin.not_missing)),
        not_missing=origin.not_missing,
        transpose=origin.transpose,
        text_columns=(*filter(None, [origin.id_column]), *spelled),
    )


def _has_odd_numerals(words: pd.Series) -> bool:
    numbers = pd.to_numeric(words, errors="coerce").dropna()
    return bool((as_labels(numbers) != words[numbers.index]).any())


def predict_cases(model: Any, frame: pd.DataFrame) -> Answers:
    """Columns are matched by name, and others are ignored."""
    X = model.matched(frame)
    values = model.predict_p(X) if hasattr(model, "predict_p") else model.predict(X)
    flags, n_unusual = _flags(model.reference_.on(set(map(str, frame))), X) if hasattr(model, "reference_") else ([], 0)
    return Answers(model, *_ids(model, frame), values, flags, n_unusual)


def _origin(model: Any) -> Origin:
    return model.origin_ or Origin("", None, 0.95, ())


def _sets(p: Array, classes: Array, confidence_level: float) -> dict[str, Any]:
    sets, ordered, labels = prediction_sets(p, confidence_level), np.sort(p, axis=1), classes.astype(str)
    return {
        "answer": np.array(["no answer", "clear", "not sure"])[np.minimum(sets.sum(axis=1), 2)],
        "set": [" | ".join(labels[members]) for members in sets],
        "prediction": classes[p.argmax(axis=1)],
        "confidence": 1 - ordered[:, -2],
        "credibility": ordered[:, -1],
        **{f"p({label})": p[:, code] for code, label in enumerate(labels)},
    }


def _flags(reference: Any, X: pd.DataFrame) -> tuple[list[str], int]:
    rows, schema = reference.schema.read(X), reference.schema
    gaps = np.isnan(rows.numbers).sum(axis=1) + (rows.words == "").sum(axis=1)
    raised = {f"new category in “{name}”": mask for name, mask in reference.new_categories(rows).items()}
    raised[FAR] = reference.far(rows)
    unusual = np.any(list(raised.values()), axis=0)
    flags = [
        "; ".join(flag for flag, mask in raised.items() if mask[row]) if odd else "" for row, odd in enumerate(unusual)
    ]
    for row in np.flatnonzero(gaps):
        flags[row] = "; ".join(filter(None, [flags[row], f"{gaps[row]} of {len(schema.kinds)} values filled in"]))
    return flags, int(unusual.sum())


def _ids(model: Any, frame: pd.DataFrame) -> tuple[str, Array]:
    remembered = _origin(model).id_column
    if remembered is not None and remembered in frame:
        return remembered, as_labels(frame[remembered]).to_numpy()
    spare = frame[[name for name in frame if name not in model.columns_]]
    # Roles are suggested relative to a target, so one is made up. A single row shows no pattern, but has a name.
    roles = suggest_roles(spare.assign(**{"\0": 0}), "\0")
    for name in spare:
        if roles[name].kind == "id" or str(name).strip().lower() == "id":
            return name, as_labels(frame[name]).to_numpy()
    return "row", frame.index.to_numpy() + 1 if frame.index.dtype.kind == "i" else np.arange(1, len(frame) + 1)
