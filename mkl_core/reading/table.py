"""Read a file of any supported format into a DataFrame."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from mkl_core.display import Displayed
from mkl_core.errors import InputError
from mkl_core.phrases import listing, quote
from mkl_core.reading.arff import is_arff, read_arff
from mkl_core.reading.categories import listed_choices, with_code_na
from mkl_core.reading.cells import Body, CellGrid, ColumnForm
from mkl_core.reading.columns import ColumnReader
from mkl_core.reading.delimited import split_cells
from mkl_core.reading.encoding import WESTERN, decode
from mkl_core.reading.joining import Joined
from mkl_core.reading.json_lines import as_json_lines, is_json_lines, read_json_lines
from mkl_core.reading.labelled_files import labelled_format, read_labelled
from mkl_core.reading.layout import cut_table
from mkl_core.reading.libsvm import is_libsvm, read_libsvm
from mkl_core.reading.limits import MAX_BYTES, check_shape, check_size
from mkl_core.reading.names import unique_names
from mkl_core.reading.numerals import NumberStyle, guess_style, looks_numeric
from mkl_core.reading.options import OPTIONS, Guess, ReadingLog, ReadOptions
from mkl_core.reading.packed import is_packed, unpack
from mkl_core.reading.quantities import digits_of
from mkl_core.reading.series_matrix import is_series_matrix, with_traits_as_rows
from mkl_core.reading.transposed import as_grid, cut_transposed, warn_of_cases_in_columns
from mkl_core.reading.typed_files import read_feather, read_parquet
from mkl_core.reading.workbook import read_sheet

TABLE_TYPES = (
    *("csv", "tsv", "tab", "txt", "data", "dat", "xlsx", "xlsm", "xls", "ods", "parquet"),
    *("sav", "zsav", "dta", "sas7bdat", "xpt", "arff", "libsvm", "svm", "feather", "arrow", "jsonl", "ndjson"),
)
STYLE_SAMPLE_CELLS = 20_000


@dataclass(frozen=True)
class ReadingRecord:
    guesses: tuple[Guess, ...] = ()
    forms: tuple[tuple[str, ColumnForm], ...] = ()
    parts: tuple["PartRecord", ...] = ()


@dataclass(frozen=True)
class PartRecord:
    """One of several joined tables: its ``columns`` as it named them, and those that were ``renamed``."""

    source: str
    id_column: str
    columns: tuple[str, ...]
    renamed: tuple[tuple[str, str], ...]
    guesses: tuple[Guess, ...]


@dataclass(frozen=True, eq=False)
class Table(Displayed):
    """A file as read.

    Attributes
    ----------
    frame : DataFrame
        Unique text names and a RangeIndex. Columns are int64, float64 or text, with NaN for a gap.
    guesses : tuple of Guess
        One for each option that applies to the format and was not overridden.
    notes : tuple of str
        What was done to the file's contents.
    warnings : tuple of str
        What was ambiguous or could not be read.
    sheets : tuple of str
        The sheets of a workbook; empty for other formats.
    forms : tuple of (str, ColumnForm)
        The unit, the marks and the labels of each column that has any.
    doubtful_word : bytes
        The first word beyond ASCII, if the file is text and not Unicode.
    joined : Joined or None
        For several tables, what `join_tables` says of them.
    parts : tuple of (str, Table)
        How each of those was read, with its first rows.
    """

    frame: pd.DataFrame
    guesses: tuple[Guess, ...] = ()
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()
    forms: tuple[tuple[str, ColumnForm], ...] = ()
    doubtful_word: bytes = b""
    joined: Joined | None = None
    parts: tuple[tuple[str, "Table"], ...] = ()

    @property
    def sources(self) -> dict[str, list[str]] | None:
        """The columns of each table that was joined."""
        return self.joined.sources if self.joined else None

    @property
    def record(self) -> ReadingRecord:
        """What a model is to remember of how the file was read."""
        if not (joined := self.joined):
            return ReadingRecord(self.guesses, self.forms)
        parts = (
            PartRecord(name, joined.own_ids[name], tuple(part.frame), tuple(joined.renamed[name].items()), part.guesses)
            for name, part in self.parts
        )
        return ReadingRecord(self.guesses, self.forms, tuple(parts))


def read_with(
    source: str | PathLike[str] | bytes, name: str | None, options: ReadOptions, code_page: str = WESTERN
) -> Table:
    """One table. Text that is not Unicode is in ``code_page``, unless the options name its encoding."""
    log = ReadingLog()
    body = read_body(source, name, options, log, code_page)
    options = with_code_na(body, options, log)
    reader = ColumnReader(number_style(body, options, log), options, body.file_rows, log)
    body, earlier = _with_index_as_ids(body, log), len(log.warnings)
    as_written, converted = {*options.text_columns, *body.categories}, {}
    for label, cells in _named_columns(body, log).items():
        convert = reader.of_strings if label in body.strings else reader.convert
        converted[label] = reader.as_written(cells) if label in as_written else convert(label, cells)
    forms = reader.forms | {
        label: replace(reader.forms.get(label, ColumnForm()), labels=tuple(own.items()))
        for label, own in body.labels.items()
    }
    # One warning has named the cause, which each of these columns would report again.
    repeats = tuple(f"{quote(case)} " for case in body.seeming_cases)
    log.warnings[earlier:] = [text for text in log.warnings[earlier:] if not text.startswith(repeats)]
    if markers := sorted(reader.markers_met - {""}):
        log.notes.append(f"Read {listing(map(quote, markers))} as missing.")
    guesses = sorted(log.guesses, key=lambda guess: OPTIONS.index(guess.option))
    told = tuple(guesses), tuple(log.notes), tuple(log.warnings)
    return Table(pd.DataFrame(converted), *told, log.sheets, tuple(forms.items()), log.doubtful_word)


def read_body(
    source: str | PathLike[str] | bytes,
    name: str | None,
    options: ReadOptions,
    log: ReadingLog,
    code_page: str = WESTERN,
) -> Body:
    """The names and cells of the table in a file, not yet converted."""
    data = file_contents(source)
    check_size(len(data))
    called = quote(name) if name else "The file"
    catalogue = None
    with unpacking(name):
        if is_packed(data):
            data, catalogue = unpack(data, TABLE_TYPES, log)
    cells = _stored_cells(data, catalogue, called, options, log)
    if cells is None:
        text = decode(data, options, log, code_page)
        if is_series_matrix(text):
            text, options = (
                with_traits_as_rows(text, log),
                replace(options, transpose=True, separator="\t", header=True, skip_rows=0),
            )
        cells = _written_cells(text, called, options, log)
    if options.transpose:
        body = cut_transposed(cells if isinstance(cells, CellGrid) else as_grid(cells), options, log)
    elif isinstance(cells, CellGrid):
        body = replace(cut_table(cells, options, log), seeming_cases=warn_of_cases_in_columns(cells, log))
    else:
        body = cells
    if not len(body.file_rows) or not body.columns:
        raise InputError(f"{called} has no rows of data. Choose a file with a table in it.")
    check_shape(len(body.file_rows), len(body.columns))
    return body


def _stored_cells(
    data: bytes, catalogue: bytes | None, called: str, options: ReadOptions, log: ReadingLog
) -> CellGrid | Body | None:
    """A grid where the table has still to be found, the table itself where the format declares it, or None for text."""
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        with _damage_reported(f"{called} cannot be opened as a workbook: it is damaged, cut short or has a password."):
            return read_sheet(data, options, log)
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or b"\0" in data[:1000]):
        with _damage_reported(f"{called} cannot be opened as Parquet: it is damaged or cut short."):
            return read_parquet(data)
    if data.startswith(b"ARROW1\0"):
        with _damage_reported(f"{called} cannot be opened as Feather: it is damaged or cut short."):
            return read_feather(data)
    if labelled := labelled_format(data):
        program, function = labelled
        with _damage_reported(f"{called} cannot be opened as {program}: it is damaged, or in another encoding."):
            return read_labelled(data, program, function, catalogue, options, log)
    return None


def _written_cells(text: str, called: str, options: ReadOptions, log: ReadingLog) -> CellGrid | Body:
    if is_json_lines(text):
        return read_json_lines(text)
    if lines := as_json_lines(text):
        return read_json_lines(lines)
    if is_arff(text):
        with _damage_reported(f"{called} cannot be read as ARFF."):
            return read_arff(text, log)
    if options.separator is None and is_libsvm(text):
        return read_libsvm(text, log)
    return split_cells(text, options, log)


def number_style(body: Body, options: ReadOptions, log: ReadingLog) -> NumberStyle:
    """How numbers are written in `body`, judged from rows spread over all of it."""
    if body.style is not None:
        return body.style
    count = min(len(body.file_rows), max(STYLE_SAMPLE_CELLS // len(body.columns), 3))
    rows = pa.array(np.linspace(0, len(body.file_rows) - 1, count).astype(int))
    columns = (cells for name, cells in zip(body.names, body.columns, strict=True) if name not in options.text_columns)
    columns = (cells for cells in columns if all(map(looks_numeric, listed_choices(cells)[:1])))
    sample = (digits_of(cell) for cells in columns for cell in cells.take(rows).to_pylist())
    return guess_style(sample, body.separator, options, log)


def file_contents(source: str | PathLike[str] | bytes) -> bytes:
    return bytes(source) if isinstance(source, bytes | bytearray | memoryview) else _contents(Path(source))


def _contents(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise InputError(f"“{path}” is a folder. Name a file in it.")
        check_size(path.stat().st_size)
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)  # a pipe has no size to check beforehand
    except FileNotFoundError as error:
        raise InputError(f"There is no file “{path}”. Check the name and the folder.") from error
    except InputError:
        raise
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"“{path}” cannot be opened: {cause}. Check the name and your access to it.") from error


def unpacking(name: str | None) -> AbstractContextManager[None]:
    called = quote(name) if name else "The file"
    return _damage_reported(f"{called} cannot be unpacked: it is damaged, cut short or has a password.")


@contextmanager
def _damage_reported(message: str) -> Iterator[None]:
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    # Each library fails in its own ways on a damaged file, and a panic in Rust is not even an Exception.
    except BaseException as error:
        raise InputError(f"{message} Save it again, or as CSV.") from error


def _with_index_as_ids(body: Body, log: ReadingLog) -> Body:
    """A stored index labels the rows and measures nothing, so it is text, or is left out if it labels none."""
    names, columns = [], []
    for name, cells in zip(body.names[: body.index_columns], body.columns, strict=False):
        if name or (len(cells.unique()) == len(cells) and cells.to_pylist() != [*map(str, range(len(cells)))]):
            names.append(name or "row id")
            columns.append(cells)
        else:
            log.notes.append("Left out the unnamed index that pandas stored with the table.")
    if not columns and body.index_columns == len(body.columns):
        raise InputError("The file holds an index and no columns. Choose a file with a table in it.")
    return replace(
        body,
        names=names + body.names[body.index_columns :],
        columns=columns + body.columns[body.index_columns :],
        categories=body.categories | set(names),
    )


def _named_columns(body: Body, log: ReadingLog) -> dict[str, pa.Array]:
    names, columns = [re.sub(r"\s*\n\s*", " ", name) for name in body.names], body.columns
    if names[0] in ("", "Unnamed: 0") and any(names[1:]):
        cells = columns[0].to_pylist()
        if any(cells == [str(first + row) for row in range(len(cells))] for first in (0, 1)):
            log.notes.append("Left out the unnamed first column, which only numbers the rows.")
            names, columns = names[1:], columns[1:]
        elif len(set(cells)) == len(cells):
            names[0] = "row id"
    wanted = [name or f"column {place}" for place, name in enumerate(names, 1)]
    unique = unique_names(wanted)
    if renamed := [new for old, new in zip(wanted, unique, strict=True) if old != new]:
        log.notes.append(f"Numbered repeated column names, giving {listing(map(quote, renamed))}.")
    return dict(zip(unique, columns, strict=True))
