"""How a model reads a table: its columns, their coding, its labels and the rows that it holds."""

from typing import Any

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.reference import Reference
from mkl_core.data.dates import DATE_FORMS
from mkl_core.data.horizon import FollowUp
from mkl_core.data.origin import ClassRecord, JoinedFile, Origin, TrainingFile
from mkl_core.data.schema import Rows, Schema
from mkl_core.errors import InputError
from mkl_core.kernels.encoding import CategoryCoder, Encoder, TextCoder
from mkl_core.kernels.preparation_limits import PreparationLimits
from mkl_core.reading.cells import ColumnForm
from mkl_core.reading.numerals import STYLES, NumberStyle
from mkl_core.reading.options import ReadOptions
from mkl_core.saving import codecs as c
from mkl_core.saving.archive import ArchiveWriter
from mkl_core.saving.records import Key, record, variants

MAX_HELD_ROWS = 10_000
"""Held rows are compared each with each, so a small file could otherwise ask for work without end."""

TEXTS = c.list_of(c.TEXT, into=tuple)


def by_name(value: c.Codec) -> c.Codec:
    return c.converted(c.pairs_of(c.TEXT, value), dict, lambda named: tuple(named.items()))


def _check_file(file: TrainingFile, place: c.Place) -> None:
    try:
        ReadOptions(**dict[str, Any](file.used))
    except (InputError, TypeError):
        place.at("used").require(False, "is not a way to read a file")
    place.at("set_marks").require(set(file.set_marks) <= dict(file.used).keys(), "does not fit the options used")


def _check_marks(marks: NumberStyle, place: c.Place) -> None:
    place.require(marks in STYLES, "is not a way to write numbers")


_MARKS = record(NumberStyle, Key("decimal", c.TEXT), Key("thousands", c.TEXT), check=_check_marks)
_FORM = record(
    ColumnForm,
    Key("unit", c.TEXT),
    Key("marks", c.or_null(_MARKS)),
    Key("has_words", c.FLAG),
    Key("labels", by_name(c.TEXT)),
)
_TRAINING_FILE = record(
    TrainingFile,
    Key("columns", c.list_of(c.TEXT, into=tuple, distinct=True)),
    Key("has_all_columns", c.FLAG),
    Key("worded", TEXTS),
    Key("used", by_name(c.SCALAR)),
    Key("set_marks", c.list_of(c.one_of("decimal", "thousands"), into=tuple, distinct=True)),
    Key("not_missing", TEXTS),
    Key("text_columns", TEXTS),
    Key("forms", by_name(_FORM), default=()),
    check=_check_file,
)

_JOINED_FILE = record(
    JoinedFile,
    Key("source", c.TEXT),
    Key("id_column", c.TEXT),
    Key("renamed", by_name(c.TEXT)),
    Key("missing", TEXTS),
    Key("file", _TRAINING_FILE),
)
_CLASS_RECORD = record(
    ClassRecord,
    Key("label", c.TEXT),
    *(Key(name, c.WHOLE) for name in ("rows", "answered")),
    *(Key(name, c.SHARE) for name in ("missed", "wrong", "referred", "right")),
    Key("share", c.or_null(c.SHARE), default=None),
)

_FOLLOW_UP = record(
    FollowUp,
    Key("time", TEXTS),
    Key("horizon", c.POSITIVE),
    Key("event", c.TEXT),
    Key("forms", by_name(c.one_of(*DATE_FORMS))),
    check=lambda own, place: place.at("time").require(len(own.time) in (1, 2), "does not name one column or two"),
)
ORIGIN = record(
    Origin,
    Key("target", c.SCALAR),
    Key("id_column", c.or_null(c.SCALAR)),
    Key("confidence_level", c.SHARE),
    Key("missing", TEXTS),
    Key("file", c.or_null(_TRAINING_FILE), default=None),
    Key("dates", by_name(c.one_of(*DATE_FORMS)), default=()),
    Key("class_levels", by_name(c.SHARE), default=()),
    Key("positive", c.or_null(c.TEXT), default=None),
    Key("group", c.or_null(c.TEXT), default=None),
    Key("gap_codes", by_name(c.list_of(c.NUMBER, into=tuple)), default=()),
    Key("capped", c.FLAG, default=False),
    Key("tested", c.list_of(_CLASS_RECORD, into=tuple), default=()),
    Key("joined_files", c.list_of(_JOINED_FILE, into=tuple), default=()),
    Key("follow_up", c.or_null(_FOLLOW_UP), default=None),
    Key("weight_column", c.or_null(c.TEXT), default=None),
    Key("prevalence", c.or_null(c.SHARE), default=None),
)

LIMITS = record(
    PreparationLimits,
    Key("max_levels", c.COUNT),
    Key("max_terms", c.COUNT),
    Key("min_gaps_for_level", c.COUNT),
    Key("width_rows", c.COUNT),
    Key("gain_rows", c.COUNT),
    Key("anchor_rows", c.COUNT),
    Key("residual_trace", c.SHARE),
)


def _check_schema(schema: Schema, place: c.Place) -> None:
    place.at("kinds").require(
        schema.kinds and schema.kinds.keys() <= place.known["columns"], "does not fit the columns"
    )
    id_columns = {name for name, kind in schema.kinds.items() if kind == "id"}
    place.at("ids").require(schema.ids.keys() == id_columns and all(schema.ids.values()), "does not fit the id columns")
    fits = all(columns and set(columns) <= schema.kinds.keys() for columns in schema.sources.values())
    place.at("sources").require(fits, "does not fit the columns")


SCHEMA = record(
    Schema,
    Key("kinds", c.pairs_of(c.TEXT, c.one_of("number", "category", "text", "id"))),
    Key("ids", c.pairs_of(c.TEXT, c.list_of(c.TEXT, into=tuple, distinct=True))),
    Key("sources", c.pairs_of(c.TEXT, TEXTS), default={}),
    check=_check_schema,
)


def _check_encoder(encoder: Encoder, place: c.Place) -> None:
    place.at("flagged").require(set(encoder.flagged) <= encoder.slots.keys(), "does not fit the columns")
    fits = set(encoder.flagged_sources) <= encoder.schema.sources.keys()
    place.at("flagged_sources").require(fits, "does not fit the sources")
    if (bounds := encoder.bounds) is not None:
        ordered = len(bounds) == 2 and np.all((bounds[0] <= encoder.fill) & (encoder.fill <= bounds[1]))
        place.at("bounds").require(ordered, "does not lie on both sides of the usual values")


_CODES = c.list_of(c.TEXT, "codes", tuple, distinct=True)
_CATEGORY = record(CategoryCoder, Key("levels", _CODES), Key("centre", c.floats("codes")), Key("gain", c.NUMBER))
_TEXT = record(TextCoder, Key("terms", _CODES), Key("rarity", c.floats("codes")))
ENCODER = record(
    Encoder,
    Key("fill", c.floats("numbers")),
    Key("centre", c.floats("numbers")),
    Key("gain", c.floats("numbers")),
    Key("coders", c.list_of(variants({"category": (CategoryCoder, _CATEGORY), "text": (TextCoder, _TEXT)}), "words")),
    Key("bounds", c.or_null(c.floats("sides", "numbers", finite=False)), default=None),
    Key("flagged", c.list_of(c.TEXT, into=tuple, distinct=True), default=()),
    Key("flagged_sources", c.list_of(c.TEXT, into=tuple, distinct=True), default=()),
    shares=("schema",),
    check=_check_encoder,
)
ENCODER_KEY = Key("encoder", ENCODER, settles=lambda encoder: {"encoder": encoder, "width": encoder.width})


def _rows(numbers: Array, words: list[list[str]]) -> Rows:
    return Rows(numbers, np.array(words, dtype=object).reshape(len(words), len(numbers)).T)


def _check_rows(rows: Rows, place: c.Place) -> None:
    place.require(len(rows) <= MAX_HELD_ROWS, f"has {len(rows):,} rows, and the limit is {MAX_HELD_ROWS:,}")
    schema, here = place.known["schema"], place.at("numbers")
    here.require(not np.isinf(rows.numbers).any(), "holds an infinite number")
    for name, column in zip(schema.number_columns, rows.numbers.T, strict=True):
        if name in schema.ids:
            here.require(np.all((column >= 0) & (column < len(schema.ids[name]))), "holds an id out of range")


_ROWS = record(
    _rows,
    Key("numbers", c.floats("rows", "numbers", finite=False)),
    Key("words", c.list_of(c.list_of(c.TEXT, "rows"), "words"), get=lambda rows: rows.words.T),
    check=_check_rows,
)
ROWS_KEY = Key("rows", _ROWS, settles=lambda rows: {"rows": len(rows)})


def _check_reference(reference: Reference, place: c.Place) -> None:
    categories = {name for name, kind in reference.schema.kinds.items() if kind == "category"}
    place.at("categories").require(reference.categories.keys() == categories, "does not fit the category columns")
    place.at("ranges").require(reference.ranges is None or reference.ranges.shape[1] == 2, "does not have two ends")
    fits = reference.patterns is None or reference.patterns.shape[1] == len(reference.schema.sources)
    place.at("patterns").require(fits, "does not fit the sources")


REFERENCE = record(
    Reference,
    ROWS_KEY,
    Key("places", c.integers("rows")),
    Key("categories", c.pairs_of(c.TEXT, c.list_of(c.TEXT))),
    Key("far_factor", c.POSITIVE),
    Key("usual_share", c.SHARE),
    Key("limits", LIMITS),
    Key("ranges", c.or_null(c.floats("numbers", "ends", finite=False)), default=None),
    Key("patterns", c.or_null(c.mask("patterns", "sources")), default=None),
    Key("weights", c.or_null(c.weights("rows")), default=None),
    Key("groups", c.or_null(c.integers("rows")), default=None),
    shares=("schema",),
    check=_check_reference,
)


def _ends(interval: pd.Interval) -> Array:
    """An interval's ends as numbers, durations or times. Times with a zone are given in UTC."""
    ends = pd.Index([interval.left, interval.right])
    return (ends.tz_convert(None) if getattr(ends, "tz", None) else ends).to_numpy()


def _zone(interval: pd.Interval) -> str | None:
    return str(zone) if (zone := getattr(interval.left, "tz", None)) else None


def _interval(ends: Array, closed: Any, zone: str | None) -> pd.Interval:
    left, right = (pd.DatetimeIndex(ends, tz="UTC").tz_convert(zone) if zone else pd.Index(ends)).tolist()
    return pd.Interval(left, right, closed)


_INTERVAL = record(
    _interval,
    Key("ends", c.array("numbers or times", lambda dtype: dtype.kind in "iufmM", ("ends",)), get=_ends),
    Key("closed", c.one_of("left", "right", "both", "neither")),
    Key("zone", c.or_null(c.TEXT), default=None, get=_zone),
)


def _write_label(label: Any, archive: ArchiveWriter) -> Any:
    return (_INTERVAL if isinstance(label, pd.Interval) else c.SCALAR).write(label, archive)


def _read_label(state: Any, place: c.Place) -> Any:
    try:
        return (_INTERVAL if isinstance(state, dict) else c.SCALAR).read(state, place)
    except (LookupError, ValueError):
        return place.require(False, "is not an interval")


_LABEL_ARRAY = c.array("labels", lambda dtype: dtype.kind in "biufUSmM", ("labels",))
_LABEL_LIST = c.list_of(c.Codec(_write_label, _read_label), "labels", lambda labels: np.array(labels, dtype=object))


def _read_labels(state: Any, place: c.Place) -> Array:
    labels = (_LABEL_LIST if isinstance(state, list) else _LABEL_ARRAY).read(state, place)
    place.require(2 <= len(labels) <= MAX_HELD_ROWS, f"does not have from 2 to {MAX_HELD_ROWS:,} labels")
    return labels


CLASSES_KEY = Key(
    "classes",
    c.Codec(
        lambda labels, archive: (_LABEL_LIST if labels.dtype == object else _LABEL_ARRAY).write(labels, archive),
        _read_labels,
    ),
    "classes_",
    settles=lambda labels: {"n_classes": len(labels), "outputs": 1 if len(labels) == 2 else len(labels)},
)
