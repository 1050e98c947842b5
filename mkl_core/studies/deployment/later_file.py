"""Read a later file for a model. Where the file leaves room for doubt, the training file settles it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any, cast

import pandas as pd

from mkl_core.conformal.protocols import Predictor
from mkl_core.data.origin import JoinedFile, Origin
from mkl_core.errors import InputError
from mkl_core.models.inputs import schema_of
from mkl_core.phrases import listing, quote
from mkl_core.reading.categories import spelling_key
from mkl_core.reading.encoding import WESTERN
from mkl_core.reading.files import Part
from mkl_core.reading.libsvm import ZEROS_LEFT_OUT
from mkl_core.reading.numerals import MARK_NAMES, MISSING, NumberStyle
from mkl_core.reading.options import Guess, ReadOptions
from mkl_core.reading.table import Table, read_with
from mkl_core.studies.deployment import positions
from mkl_core.studies.deployment.later_numbers import LaterNumbers, number_columns, written_numbers
from mkl_core.studies.deployment.remembered import LAYOUT, MARKS, options_used, origin_of
from mkl_core.studies.deployment.spelling import as_trained, known_labels, spellings

_AS_TRAINED = "As in the training file."


def read_one(
    model: Predictor,
    part: Part,
    id_column: str | None = None,
    no_outcome: bool = False,
    like: JoinedFile | None = None,
) -> Table:
    """One file, with the model's names. If it is ``like`` one of several training files, that one settles any doubt."""
    options, names = part.options, like.joined_names if like else {}
    if like:
        expected = _Expected.of_joined_file(model, like)
        inherited = _with_inherited(model, expected.origin_, options, like.id_column)
        own_names = {new: old for old, new in like.renamed}
        inherited = replace(inherited, text_columns=tuple(own_names.get(n, n) for n in inherited.text_columns))
        file = _File(cast(Predictor, expected), model, part.content, part.name, inherited, no_outcome)
    else:
        inherited = _with_inherited(model, origin_of(model), options, id_column)
        file = _File(model, model, part.content, part.name, inherited, no_outcome)
    reading = file.with_marks_settled(file.laid_out())
    table, used = reading.table, reading.used
    forms = tuple((names.get(name, name), form) for name, form in table.forms)
    table = replace(table, frame=table.frame.rename(columns=names), forms=forms)
    style = NumberStyle(used.get("decimal", "."), used.get("thousands", ""))
    gaps = set(MISSING) - set(file.options.not_missing)
    later = LaterNumbers(model, style, gaps, dict(table.forms), "separator" in used and options.decimal is None)
    frame = as_trained(table.frame, later)
    if used.get("header") is not False and not positions.had_no_header(model):
        positions.check_unnamed(model, frame)
    notes = [*table.notes, *later.notes]
    if len(table.sheets) > 1:
        notes.append(f"Read the sheet {quote(used['sheet'])}.")
    marks = [option for option in MARKS if getattr(file.options, option) is not None]
    settled = {option: used[option] for option in marks if getattr(options, option) is None} | reading.settled
    guesses = [Guess(option, value, _shown(option, value), _AS_TRAINED) for option, value in settled.items()]
    warnings = (*table.warnings, *later.warnings)
    return replace(table, frame=frame, guesses=(*table.guesses, *guesses), notes=tuple(notes), warnings=warnings)


@dataclass(frozen=True)
class _Expected:
    """Stands in for a model that was trained on one of several files, as far as finding its columns goes."""

    columns_: list[str]
    used_columns_: list[str]
    origin_: Origin

    @classmethod
    def of_joined_file(cls, model: Predictor, like: JoinedFile) -> "_Expected":
        origin, used = origin_of(model), set(model.used_columns_)
        needed = [own for own, name in like.joined_names.items() if name in used] or [like.id_column]
        return cls(list(like.file.columns), needed, replace(origin, missing=like.missing, file=like.file))


@dataclass(frozen=True)
class _Reading:
    """One way to read the file. ``settled`` holds the options that came from training, and ``used`` all of them."""

    table: Table
    settled: dict[str, Any]
    used: dict[str, Any]


@dataclass(frozen=True)
class _File:
    """``model`` says what this file should hold. It is the ``whole`` model, unless training joined several files."""

    model: Predictor
    whole: Predictor
    content: bytes
    name: str | None
    options: ReadOptions
    no_outcome: bool

    def laid_out(self) -> _Reading:
        """The first reading that finds the model's columns. Failing that, the one that finds most."""
        needed, tried, errors = set(self.model.used_columns_), [], []
        for layout in self._layouts():
            try:
                reading = self._read(layout)
                if self._may_have_lost_rows(reading):
                    continue
                if needed <= set(reading.table.frame):
                    return self._on_trained_sheet(reading)
                tried.append(reading)
            except InputError as error:
                errors.append(error)
        if not tried:
            raise errors[0]
        return max(tried, key=lambda reading: len(needed & set(reading.table.frame)))

    def with_marks_settled(self, guessed: _Reading) -> _Reading:
        """With the training file's marks, unless they leave numbers unread that this file's own marks read."""
        trained, open_to_doubt = self._trained(*MARKS), {guess.option for guess in guessed.table.guesses}
        if not (trained and open_to_doubt >= trained.keys()):
            return guessed
        if not guessed.table.warnings and all(guessed.used[option] == mark for option, mark in trained.items()):
            return guessed
        with suppress(InputError):
            settled = self._read(guessed.settled | trained)
            if self._numbers_read(settled) >= self._numbers_read(guessed):
                return self._with_changed_numbers_told(settled, guessed)
        if (decimal := guessed.used["decimal"]) == trained.get("decimal", decimal):
            return guessed
        warning = (
            f"Unlike the training file, this one was read with a decimal {MARK_NAMES[decimal]}. "
            "Set the decimal mark if that is wrong."
        )
        return replace(guessed, table=replace(guessed.table, warnings=(*guessed.table.warnings, warning)))

    def _with_changed_numbers_told(self, settled: _Reading, guessed: _Reading) -> _Reading:
        one, other = (self._numbers(reading) for reading in (settled, guessed))
        for name in one.columns.intersection(other.columns) if len(one) == len(other) else ():
            if (differs := (one[name] - other[name]).abs() > 0).any():
                row = differs.argmax()
                warning = (
                    f"Numbers were read as in the training file, so {quote(name)} is {one[name][row]:.15g} in case "
                    f"{row + 1}. Set the decimal mark if it should be {other[name][row]:.15g}."
                )
                return replace(settled, table=replace(settled.table, warnings=(*settled.table.warnings, warning)))
        return settled

    def _layouts(self) -> Iterator[dict[str, Any]]:
        """Names show whether a layout is right, so the file's own is tried first."""
        layouts = [{}, self._trained(*LAYOUT), self._trained("transpose"), {"header": True, "skip_rows": 0}]
        if self._by_position and not self.options.header:
            bare = {"header": False, "skip_rows": 0} | self._trained("transpose")
            layouts = [{}, bare | self._trained("separator"), bare]
        distinct = {tuple(self._not_overridden(layout).items()): None for layout in layouts}
        return map(dict, distinct)

    def _may_have_lost_rows(self, reading: _Reading) -> bool:
        """Without a header, rows that were skipped on a guess may be cases, unless training skipped as many."""
        if not self._by_position:
            return False
        if reading.used.get("header") and not self.options.header:
            return not set(reading.table.frame) & set(self.model.columns_)
        guessed = {guess.option: guess.value for guess in reading.table.guesses}
        return guessed.get("skip_rows", 0) not in (0, options_used(self.model).get("skip_rows"))

    def _on_trained_sheet(self, reading: _Reading) -> _Reading:
        sheet = self._trained("sheet").get("sheet")
        if sheet in reading.table.sheets and sheet != reading.used["sheet"]:
            with suppress(InputError):
                other = self._read(reading.settled | {"sheet": sheet})
                if set(self.model.used_columns_) <= set(other.table.frame):
                    return other
        return reading

    def _read(self, settled: dict[str, Any]) -> _Reading:
        options = replace(self.options, **settled)
        # Bytes show whether they are Unicode, but not which code page they are in.
        trained = options_used(self.model).get("encoding", "ascii")
        code_page = WESTERN if trained.lower().startswith(("utf", "ascii")) else trained
        table = read_with(self.content, self.name, options, code_page)
        used = {option: value for option, value in asdict(options).items() if value is not None}
        used |= {guess.option: guess.value for guess in table.guesses}
        names, notes = self._training_names(list(table.frame), used.get("header"))
        if notes:
            in_file = dict(zip(names, table.frame.columns, strict=True))
            as_written = tuple(in_file[name] for name in options.text_columns if name in in_file)
            if set(as_written) != set(options.text_columns) & set(table.frame):
                table = read_with(self.content, self.name, replace(options, text_columns=as_written), code_page)
            renamed = dict(zip(table.frame, names, strict=True))
            forms = tuple((renamed.get(name, name), form) for name, form in table.forms)
            table = replace(table, frame=table.frame.set_axis(names, axis=1), notes=(*table.notes, *notes), forms=forms)
        if ZEROS_LEFT_OUT in table.notes:
            absent = [name for name in self.model.columns_ if name.startswith("feature ") and name not in table.frame]
            table = replace(table, frame=table.frame.reindex(columns=[*table.frame, *absent], fill_value=0))
        return _Reading(table, settled, used)

    def _training_names(self, names: list[str], header: bool | None) -> tuple[list[str], list[str]]:
        """What training called the file's columns, with a note if they were not found by those very names."""
        order = positions.training_order(self.model)
        if header is False and order and self._by_position:
            note = "The file has no header, so its columns were taken in the training file's order."
            return positions.names_by_position(self.model, len(names), self.no_outcome), [note]
        known = order or self.model.columns_
        respelt = spellings(set(names) - set(known), set(known) - set(names), spelling_key)
        if not respelt or len(set(respelt.values())) < len(respelt):
            return names, []
        pairs = listing(f"{quote(new)} for {quote(old)}" for new, old in respelt.items())
        return [respelt.get(name, name) for name in names], [f"Took the column {pairs}."]

    @property
    def _by_position(self) -> bool:
        return self.options.header is False or positions.had_no_header(self.model)

    def _trained(self, *options: str) -> dict[str, Any]:
        used = options_used(self.model)
        return self._not_overridden({option: used[option] for option in options if option in used})

    def _not_overridden(self, values: dict[str, Any]) -> dict[str, Any]:
        if any(getattr(self.options, mark) is not None for mark in MARKS):
            # One mark that the user set may rule out the other, so it is inherited only beside its old partner.
            used = options_used(self.model)
            if any(getattr(self.options, mark) not in (None, used.get(mark)) for mark in MARKS):
                values = {option: value for option, value in values.items() if option not in MARKS}
        unset = ReadOptions()
        return {option: v for option, v in values.items() if getattr(self.options, option) is getattr(unset, option)}

    def _numbers(self, reading: _Reading) -> pd.DataFrame:
        frame = reading.table.frame
        return frame[[name for name in number_columns(self.whole) if name in frame]].select_dtypes("number")

    def _numbers_read(self, reading: _Reading) -> int:
        return int(self._numbers(reading).notna().to_numpy().sum())


def _with_inherited(model: Predictor, origin: Origin, options: ReadOptions, id_column: str | None) -> ReadOptions:
    """``options``, with what holds for every file of this model: its gaps, its text, and marks that the user set."""
    file, whole = origin.file, origin_of(model).file
    labelled = [name for name in known_labels(model) if not whole or name in whole.worded]
    as_written = (
        origin.id_column,
        id_column,
        *schema_of(model).ids,
        *labelled,
        *written_numbers(model),
        *(file.text_columns if file else ()),
    )
    not_missing = [marker for marker in (file.not_missing if file else ()) if marker not in options.missing]
    set_marks = file.set_marks if file and options.decimal is None and options.thousands is None else ()
    marks: dict[str, Any] = {mark: value for mark, value in (file.used if file else ()) if mark in set_marks}
    return replace(
        options,
        missing=(*(marker for marker in origin.missing if marker not in options.not_missing), *options.missing),
        not_missing=(*not_missing, *options.not_missing),
        text_columns=(*filter(None, as_written), *options.text_columns),
        every_row=True,
        **marks,
    )


def _shown(option: str, value: Any) -> str:
    if option == "header":
        return "column names" if value else "no header"
    return (MARK_NAMES | {";": "semicolon", "\t": "tab"}).get(value, str(value))
