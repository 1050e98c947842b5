"""What a model is told about its training file, and what stands in where it was told nothing."""

from typing import Any

import pandas as pd

from mkl_core.conformal.protocols import Predictor
from mkl_core.data.column_types import holds_numbers
from mkl_core.data.dataset import Dataset
from mkl_core.data.origin import Origin, TrainingFile
from mkl_core.data.roles import with_text_names
from mkl_core.reading.cells import ColumnForm
from mkl_core.reading.table import ReadingRecord
from mkl_core.studies.settings import Settings

LAYOUT = ("sheet", "separator", "header", "skip_rows", "transpose")
MARKS = ("decimal", "thousands")
_OPTIONS = ("encoding", *LAYOUT, *MARKS)


def origin_for(frame: pd.DataFrame, dataset: Dataset, settings: Settings, record: ReadingRecord) -> Origin:
    frame, reading = with_text_names(frame), settings.reading
    used = {guess.option: guess.value for guess in record.guesses if guess.option in _OPTIONS}
    fractions = any((column.dropna() % 1 != 0).any() for _, column in frame.select_dtypes("float").items())
    if not (fractions or used.get("thousands") or used.get("decimal") == ","):
        # No number had a mark, so the guess says nothing about how the next file's are meant.
        used = {option: value for option, value in used.items() if option not in MARKS}
    used |= {option: value for option in _OPTIONS if (value := getattr(reading, option)) is not None}
    worded = tuple(name for name, column in frame.items() if not holds_numbers(column))
    # A column of plain labels has a form too, which says only that it holds words.
    measured = {*dataset.X.select_dtypes("number"), *dataset.outcome.as_numbers(dataset.target)} - set(dataset.dates)
    learned = {*dataset.X, dataset.target}
    forms = tuple(
        (name, form)
        for name, form in record.forms
        if name in measured or (name in learned and (form.labels or name not in worded))
    )
    set_marks = tuple(mark for mark in MARKS if getattr(reading, mark) is not None)
    file = TrainingFile(
        tuple(frame), worded, tuple(used.items()), set_marks, reading.not_missing, reading.text_columns, forms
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
        gap_codes=tuple(dataset.gap_codes.items()),
    )


def origin_of(model: Predictor) -> Origin:
    return model.origin_ or Origin("", None, 0.95, ())


def forms_of(model: Predictor) -> dict[str, ColumnForm]:
    file = origin_of(model).file
    return dict(file.forms) if file else {}


def options_used(model: Predictor) -> dict[str, Any]:
    """The reading options of the training file, as far as they are known."""
    file = origin_of(model).file
    return dict(file.used) if file else {}
