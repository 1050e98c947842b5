"""What a model is told about its training file, and what stands in where it was told nothing."""

from typing import Any

import pandas as pd

from mkl_core.conformal.protocols import Predictor, is_classifier
from mkl_core.data.column_types import holds_numbers
from mkl_core.data.dataset import Dataset
from mkl_core.data.origin import JoinedFile, Origin, TrainingFile
from mkl_core.data.roles import with_text_names
from mkl_core.reading.cells import ColumnForm
from mkl_core.reading.options import Guess, ReadOptions
from mkl_core.reading.table import PartRecord, ReadingRecord
from mkl_core.studies.settings import Settings

LAYOUT = ("sheet", "separator", "header", "skip_rows", "transpose")
MARKS = ("decimal", "thousands")
_OPTIONS = ("encoding", *LAYOUT, *MARKS)


def origin_for(frame: pd.DataFrame, dataset: Dataset, settings: Settings, record: ReadingRecord) -> Origin:
    # The options for one of several files say nothing of a later file that holds them all.
    frame, reading = with_text_names(frame), settings.reading.of_file("", is_first=not record.parts)
    used = _options(frame, record.guesses, reading)
    worded = tuple(name for name, column in frame.items() if not holds_numbers(column))
    # A column of plain labels has a form too, which says only that it holds words.
    measured = {*dataset.X.select_dtypes("number"), *dataset.outcome.as_numbers(dataset.target)} - set(dataset.dates)
    learned = {*dataset.X, dataset.target}
    forms = tuple(
        (name, form)
        for name, form in record.forms
        if name in measured or (name in learned and (form.labels or name not in worded))
    )
    file = TrainingFile(
        tuple(frame), worded, tuple(used.items()), _set_marks(reading), reading.not_missing, reading.text_columns, forms
    )
    return Origin(
        dataset.target,
        dataset.id_column,
        settings.confidence_level,
        reading.missing,
        file,
        tuple(dataset.dates.items()),
        positive=dataset.positive,
        group=dataset.group_column,
        follow_up=dataset.follow_up,
        weight_column=dataset.weight_column,
        prevalence=dataset.prevalence,
        gap_codes=tuple(dataset.gap_codes.items()),
        joined_files=tuple(
            _joined_file(frame, part, settings.reading.of_file(part.source, is_first=not place))
            for place, part in enumerate(record.parts)
        ),
    )


def _options(frame: pd.DataFrame, guesses: tuple[Guess, ...], reading: ReadOptions) -> dict[str, Any]:
    used = {guess.option: guess.value for guess in guesses if guess.option in _OPTIONS}
    fractions = any((column.dropna() % 1 != 0).any() for _, column in frame.select_dtypes("float").items())
    if not (fractions or used.get("thousands") or used.get("decimal") == ","):
        # No number had a mark, so the guess says nothing about how the next file's are meant.
        used = {option: value for option, value in used.items() if option not in MARKS}
    asked = {option: value for option in _OPTIONS if (value := getattr(reading, option)) is not None}
    return used | asked | {"transpose": reading.transpose or used.get("transpose", False)}


def _set_marks(reading: ReadOptions) -> tuple[str, ...]:
    return tuple(mark for mark in MARKS if getattr(reading, mark) is not None)


def _joined_file(frame: pd.DataFrame, part: PartRecord, reading: ReadOptions) -> JoinedFile:
    renamed = dict(part.renamed)
    own = frame[[name for column in part.columns if (name := renamed.get(column, column)) in frame]]
    used = tuple(_options(own, part.guesses, reading).items())
    file = TrainingFile(part.columns, (), used, _set_marks(reading), reading.not_missing, reading.text_columns)
    return JoinedFile(part.source, part.id_column, part.renamed, reading.missing, file)


def origin_of(model: Predictor) -> Origin:
    return model.origin_ or Origin("", None, 0.95, ())


def positive_of(model: Predictor) -> str | None:
    """Of two classes, the one whose risk is told: that of the study, or else the second, as in scikit-learn."""
    labels = list(map(str, model.classes_)) if is_classifier(model) else []
    if len(labels) != 2:
        return None
    return origin_of(model).positive if origin_of(model).positive in labels else labels[1]


def forms_of(model: Predictor) -> dict[str, ColumnForm]:
    file = origin_of(model).file
    return dict(file.forms) if file else {}


def options_used(model: Predictor) -> dict[str, Any]:
    """The reading options of the training file, as far as they are known."""
    file = origin_of(model).file
    return dict(file.used) if file else {}
