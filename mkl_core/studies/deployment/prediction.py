"""New cases in, a table of answers out."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.given_scores import unscored
from mkl_core.conformal.mondrian import mondrian_of
from mkl_core.conformal.protocols import (
    Calibrated,
    Predictor,
    gives_intervals,
    gives_sets,
    is_calibrated,
    is_classifier,
)
from mkl_core.conformal.pvalues import best_labels, check_level
from mkl_core.conformal.reference import unseen_patterns
from mkl_core.data.frames import as_pandas
from mkl_core.data.labels import as_labels
from mkl_core.data.roles import require_column, suggest_roles
from mkl_core.data.subgroups import UNSEEN
from mkl_core.errors import InputError
from mkl_core.lazy import cached_property
from mkl_core.phrases import counted, quote, quoted
from mkl_core.reading.names import unique_names
from mkl_core.reading.table import ReadingRecord
from mkl_core.studies.calibration.intervals import intervals_at
from mkl_core.studies.calibration.trial import trial_of
from mkl_core.studies.dataset import dataset_of
from mkl_core.studies.dependencies import study
from mkl_core.studies.deployment.levels import model_promise
from mkl_core.studies.deployment.reasons import MOST_REASONS, Reason, reasons_for
from mkl_core.studies.deployment.remembered import origin_for, origin_of
from mkl_core.studies.deployment.risks import Risks, values_and_risks
from mkl_core.studies.deployment.typical import shown
from mkl_core.studies.kinds import Number
from mkl_core.studies.methods import CHOSEN_METHOD, method_of
from mkl_core.studies.promise import Promise
from mkl_core.studies.settings import Settings
from mkl_core.studies.splits import Split

FAR = "far from every training row"
OUTSIDE = "far outside its training range"
FILLED, LACKS = "values filled in", "lacks"
NO_SCORE = "the score is blank or impossible, so nothing is ruled out"
NEW_PATTERN = "no training row had just these sources, so nothing is ruled out"
ROW_NUMBERS = "row"
_RANGES_NAMED = 3


@dataclass(frozen=True)
class Predictions:
    """``table`` has a row for each case: its id, the set with its p-values or an interval, any flags, and risks."""

    model: Predictor
    promise: Promise
    table: pd.DataFrame
    unusual: Array
    risks: Risks | None
    reasons: list[list[Reason]] = field(default_factory=list)

    @property
    def n_unusual(self) -> int:
        return int(self.unusual.sum())

    def case_names(self, most: int) -> list[str]:
        """A name for each of the first cases that is its own. A blank or repeated id gets its row."""
        ids = as_labels(self.table.iloc[:, 0])
        repeated = ids.duplicated(keep=False)
        return [
            f"in row {row + 1}" if pd.isna(name) else f"{name} (row {row + 1})" if repeated[row] else name
            for row, name in ids.head(most).items()
        ]

    def with_inputs(self, frame: pd.DataFrame) -> pd.DataFrame:
        """``table``, followed by the columns of the ``frame`` that was predicted, apart from the id."""
        inputs = frame.drop(columns=self.table.columns[0], errors="ignore").reset_index(drop=True)
        names = [f"{name} (input)" if name in self.table else name for name in inputs]
        return pd.concat([self.table, inputs], axis=1).set_axis(unique_names([*self.table, *names]), axis=1)


@dataclass(frozen=True)
class Answers:
    """A model's p-values or estimates for new cases, from which any confidence level can be read."""

    model: Predictor
    id_name: str
    ids: Array
    values: Array
    flags: list[str]
    unusual: Array
    risks: Risks | None
    X: pd.DataFrame
    _intervals: dict[float, Array] = field(default_factory=dict)
    reasons: list[list[Reason]] = field(default_factory=list)
    n_reasons: int = 0

    def at(self, confidence_level: float | None = None) -> Predictions:
        """By default, at the level that the model was fitted for, or at each class's own."""
        model, promise = self.model, model_promise(self.model, confidence_level)
        check_level(promise.level)
        columns: dict[str, Any] = {"prediction": self.values}
        if gives_sets(model):
            columns = _sets(self.values, model.classes_, promise, self.risks)
        elif gives_intervals(model):
            columns["lower"], columns["upper"] = self.intervals(promise.level).T
        if is_calibrated(model):
            columns = dict(list(columns.items())[:3]) | {"flags": self.flags} | self._reason_columns | columns
        columns |= self._risk_columns
        if promise.note or promise.selective:  # the file may travel without the notes
            columns["promise"] = f"{promise.name}. {promise.note}".strip()
        name = f"{self.id_name} (id)" if self.id_name in columns else self.id_name
        table = pd.DataFrame({name: self.ids, **columns})
        return Predictions(model, promise, table, self.unusual, self.risks, self._reasons_asked)

    def with_reasons(self, count: int) -> "Answers":
        """With that many columns of reasons in the table."""
        Number(0, MOST_REASONS, whole=True).check("reasons", count)
        if not count:
            return replace(self, n_reasons=0)
        if not is_calibrated(self.model):
            raise InputError(
                "This model keeps no rows to tell what is typical, so it gives no reasons. Recalibrate it."
            )
        best = best_labels(self.values, self.risks.figures if self.risks else None) if gives_sets(self.model) else None
        return replace(self, reasons=self.reasons or reasons_for(self.model, self.X, best), n_reasons=count)

    @cached_property
    def _reasons_asked(self) -> list[list[Reason]]:
        return [own[: self.n_reasons] for own in self.reasons if self.n_reasons]

    @cached_property
    def _reason_columns(self) -> dict[str, Any]:
        return {
            reason_column(place): [str(own[place]) if place < len(own) else "" for own in self.reasons]
            for place in range(self.n_reasons)
        }

    @property
    def classes(self) -> Array:
        """A quantity has none."""
        return self.model.classes_ if is_classifier(self.model) else np.zeros(0)

    @property
    def calibrated(self) -> Calibrated:
        """The model, where it is known to be conformal."""
        assert is_calibrated(self.model)
        return self.model

    def intervals(self, confidence_level: float) -> Array:
        if confidence_level not in self._intervals:
            self._intervals[confidence_level] = intervals_at(self.calibrated, self.X, [confidence_level])[0]
        return self._intervals[confidence_level]

    @cached_property
    def _risk_columns(self) -> dict[str, Any]:
        return self.risks.columns() if self.risks else {}


@study(CHOSEN_METHOD)
def _fitted(frame: pd.DataFrame, settings: Settings) -> Any:
    dataset = dataset_of(frame, settings)
    return method_of(settings.method, dataset.task).fit(dataset, settings, Split.everything(dataset, settings.seed))[0]


@study(_fitted, "confidence_level", "class_levels", "reading", keep=0)
def fit_predictor(frame: pd.DataFrame, settings: Settings, record: ReadingRecord = ReadingRecord()) -> Any:
    """``settings.method`` fitted on every labelled row. It remembers the ``record`` of how the file was read."""
    dataset = dataset_of(frame, settings)
    dataset = method_of(settings.method, dataset.task).as_it_sees(dataset)
    if settings.class_levels and not dataset.classes:
        raise InputError(f"{quote(dataset.target)} is a quantity, so it has no class_levels. Use confidence_level.")
    own = Promise.asked(settings).among(dataset.classes, [0] * len(dataset.classes), settings.per_class).own
    origin = replace(origin_for(frame, dataset, settings, record), class_levels=tuple(own.items()), capped=True)
    return _fitted(frame, settings).with_origin(origin)


@study(fit_predictor, trial_of)
def fit_and_test(frame: pd.DataFrame, settings: Settings, record: ReadingRecord = ReadingRecord()) -> Any:
    """`fit_predictor`. A classifier also remembers how each class fared on held-out rows."""
    model = fit_predictor(frame, settings, record)
    if dataset_of(frame, settings).classes:
        with suppress(InputError):  # a table can be enough to fit, and too small to split
            return model.with_origin(replace(model.origin_, tested=trial_of(frame, settings).records()))
    return model


def predict_cases(model: Predictor, frame: pd.DataFrame, id_column: str | None = None, reasons: int = 0) -> Answers:
    """Columns are matched by name, and others are ignored. By default, the id column is that of training."""
    X = model.matched(frame := as_pandas(frame))
    ids = _ids(model, frame, id_column)
    values, risks = values_and_risks(model, X)
    flags, unusual = list[str](), np.zeros(len(X), dtype=bool)
    if is_calibrated(model):
        flags, unusual, blank = _flags(model, set(map(str, frame)), X)
        if gives_sets(model):
            values[blank] = 1  # with no measurement, nothing can be ruled out
    return Answers(model, *ids, values, flags, unusual, risks, X).with_reasons(reasons)


def reason_column(place: int) -> str:
    return f"reason {place + 1}"


def _sets(p: Array, classes: Array, promise: Promise, risks: Risks | None) -> dict[str, Any]:
    ordered, labels = np.sort(p, axis=1), classes.astype(str)
    sizes = (sets := promise.sets(p)).sum(axis=1)
    told = {
        "answer": np.select([sizes == 0, sizes > 1], ["no answer", "not sure"], "clear"),
        "set": [" | ".join(labels[members]) for members in sets],
        "prediction": classes[best_labels(p, risks.figures if risks else None)],
    }
    if promise.selective:  # its values are no p-values
        return told | {"confidence": 1 - ordered[:, -2]}
    return told | {
        "confidence": 1 - ordered[:, -2],
        "credibility": ordered[:, -1],
        **{f"p({label})": p[:, code] for code, label in enumerate(labels)},
    }


def _flags(model: Calibrated, given: set[str], X: pd.DataFrame) -> tuple[list[str], Array, Array]:
    used = set(model.used_columns_)
    given = given.union(*(own for own in model.reference_.schema.sources.values() if not used.isdisjoint(own)))
    reference, dates = model.reference_.on(given), dict(origin_of(model).dates)
    rows, schema = reference.schema.read(X), reference.schema
    blank, lacking = rows.blanks.sum(axis=1) == len(schema.kinds), schema.lacking(rows)
    gaps = (rows.blanks & ~schema.absent(rows)).sum(axis=1)
    raised = {f"new category in “{name}”": mask for name, mask in reference.new_categories(rows).items()}
    raised[NEW_PATTERN] = unseen_patterns(model, X)
    if mondrian := mondrian_of(model):
        flag = f"training had no such subgroup of {quote(mondrian.subgroups.column)}, so nothing is ruled out"
        flag = NEW_PATTERN if mondrian.subgroups.sources else flag
        raised[flag] = raised.get(flag, False) | (mondrian.codes_of(X) == UNSEEN)
    raised[FAR], raised[NO_SCORE] = reference.far(rows), unscored(model, X)
    gaps[raised[NO_SCORE]] = 0
    outside = reference.out_of_range(rows)
    unusual = np.any([*raised.values(), outside.any(axis=1), blank], axis=0)
    flags = [""] * len(rows)
    for row in np.flatnonzero(unusual | rows.blanks.any(axis=1)):
        said = [f"{LACKS} {quoted(compress(schema.sources, lacking[row]))}"] if lacking[row].any() else []
        said += _range_flags(reference, rows.numbers[row], np.flatnonzero(outside[row]), dates)
        said += [flag for flag, mask in raised.items() if mask[row]]
        said += [f"{gaps[row]} of {len(schema.kinds)} {FILLED}"] * bool(gaps[row])
        flags[row] = "; ".join(said)
    return flags, unusual, blank


def _range_flags(reference: Any, values: Array, columns: Array, dates: dict[str, str]) -> list[str]:
    said = []
    for column in columns[:_RANGES_NAMED]:
        name = reference.schema.number_columns[column]
        value, low, high = (shown(number, dates.get(name), 6) for number in (values[column], *reference.ranges[column]))
        said.append(f"{quote(name)} is {value}, {OUTSIDE} of {low} to {high}")
    if rest := len(columns[_RANGES_NAMED:]):
        said.append(f"likewise {counted(rest, 'more column')}")
    return said


def _ids(model: Predictor, frame: pd.DataFrame, chosen: str | None) -> tuple[str, Array]:
    """The id column's name and values. Row numbers stand in where there is no such column."""
    if chosen and (chosen != ROW_NUMBERS or chosen in frame):
        require_column(frame, chosen, "to take the ids from")
    if (name := chosen or _likely_id(model, frame)) in frame:
        return str(name), as_labels(frame[name]).to_numpy()
    return ROW_NUMBERS, frame.index.to_numpy() + 1 if frame.index.dtype.kind == "i" else np.arange(1, len(frame) + 1)


def _likely_id(model: Predictor, frame: pd.DataFrame) -> str | None:
    origin = origin_of(model)
    if origin.id_column is not None and origin.id_column in frame:
        return origin.id_column
    known = {*model.columns_, *origin.reserved}
    spare = frame[[name for name in frame if name not in known]]
    # Roles are suggested relative to a target, so one is made up. A single row shows no pattern, but has a name.
    roles = suggest_roles(spare.assign(**{"\0": 0}), "\0")
    return next((name for name in spare if roles[str(name)].kind == "id" or str(name).strip().lower() == "id"), None)
