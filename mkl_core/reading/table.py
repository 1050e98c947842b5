"""Read a file of any supported format into a DataFrame."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mkl_core.errors import InputError
from mkl_core.phrases import choices_for, listing, quote
from mkl_core.reading.categories import listed_choices, with_code_na
from mkl_core.reading.cells import Body
from mkl_core.reading.columns import ColumnReader
from mkl_core.reading.delimited import decode, split_cells
from mkl_core.reading.layout import cut_table
from mkl_core.reading.limits import MAX_BYTES, check_shape, check_size
from mkl_core.reading.names import unique_names
from mkl_core.reading.numerals import NumberStyle, guess_style, looks_numeric
from mkl_core.reading.options import Findings, Guess, ReadOptions
from mkl_core.reading.typed_files import is_arff, read_arff, read_parquet
from mkl_core.reading.workbook import read_sheet

FILE_TYPES = ("csv", "tsv", "tab", "txt", "data", "dat", "xlsx", "xlsm", "xls", "parquet", "arff")
STYLE_SAMPLE_CELLS = 20_000


@dataclass(frozen=True, eq=False)
class Table:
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
    """

    frame: pd.DataFrame
    guesses: tuple[Guess, ...] = ()
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()


def read_table(source: str | PathLike[str] | bytes, *, name: str | None = None, **overrides: Any) -> Table:
    """Read delimited text, an Excel workbook, Parquet or ARFF, telling the format from the contents.

    Parameters
    ----------
    source : str, path or bytes
        The path of a file, or its contents.
    name : str, optional
        What to call the file in messages.
    **overrides
        Any of ``sheet``, ``encoding``, ``separator``, ``decimal``, ``thousands``, ``header``, ``skip_rows``,
        ``missing``, ``not_missing``, ``text_columns``, ``transpose`` and ``every_row``, as in `ReadOptions`. Whatever
        is not given is guessed.

    Returns
    -------
    Table
        With these fields.

        frame : DataFrame
            Unique text names. Columns are int64, float64 or text, with NaN for a gap.
        guesses : tuple of Guess
            For each ``option`` that was guessed, its ``value``, how that is ``shown``, and the ``reason``.
        notes : tuple of str
            What was done to the file's contents.
        warnings : tuple of str
            What was ambiguous or could not be read.
        sheets : tuple of str
            The sheets of a workbook; empty for other formats.

    Raises
    ------
    InputError
        If the file cannot be read as a table, or is over a limit.

    Examples
    --------
    >>> from pathlib import Path
    >>> import mkl_core as mkl
    >>> _ = Path("trial.csv").write_text("dose;outcome\\n1,5;better\\n-99;worse\\n2,25;better\\n")
    >>> table = mkl.read_table("trial.csv", missing=["-99"])
    >>> table.frame["dose"].tolist()
    [1.5, nan, 2.25]
    >>> {guess.option: guess.value for guess in table.guesses}["decimal"]
    ','
    """
    known = [field.name for field in fields(ReadOptions)]
    if unknown := sorted(overrides.keys() - known):
        raise InputError(f"There is no reading option {quote(unknown[0])}. {choices_for(unknown[0], known)}")
    options, findings = ReadOptions(**overrides), Findings()
    body = read_body(source, name, options, findings)
    options = with_code_na(body, options, findings)
    reader = ColumnReader(number_style(body, options, findings), options, body.file_rows, findings)
    as_written = {*options.text_columns, *body.declared_text}
    converted = {
        label: reader.as_written(cells) if label in as_written else reader.convert(label, cells)
        for label, cells in _named_columns(body, findings).items()
    }
    if markers := sorted(reader.markers_met - {""}):
        findings.notes.append(f"Read {listing(map(quote, markers))} as missing.")
    guesses = sorted(findings.guesses, key=lambda guess: known.index(guess.option))
    return Table(
        pd.DataFrame(converted), tuple(guesses), tuple(findings.notes), tuple(findings.warnings), findings.sheets
    )


def read_body(source: str | PathLike[str] | bytes, name: str | None, options: ReadOptions, findings: Findings) -> Body:
    """The names and cells of the table in a file, not yet converted."""
    data = file_contents(source)
    check_size(len(data))
    called = quote(name) if name else "The file"
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        with _damage_reported(f"{called} cannot be opened as a workbook: it is damaged, cut short or has a password."):
            grid = read_sheet(data, options, findings)
        body = cut_table(grid, options, findings)
    elif data.startswith(b"PAR1") and (data.endswith(b"PAR1") or b"\0" in data[:1000]):
        with _damage_reported(f"{called} cannot be opened as Parquet: it is damaged or cut short."):
            body = read_parquet(data)
    elif is_arff(text := decode(data, options, findings)):
        with _damage_reported(f"{called} cannot be read as ARFF."):
            body = read_arff(text)
    else:
        body = cut_table(split_cells(text, options, findings), options, findings)
    if not len(body.file_rows) or not body.columns:
        raise InputError(f"{called} has no rows of data. Choose a file with a table in it.")
    check_shape(len(body.file_rows), len(body.columns))
    return body


def number_style(body: Body, options: ReadOptions, findings: Findings) -> NumberStyle:
    """How numbers are written in `body`, judged from rows spread over all of it."""
    if body.style is not None:
        return body.style
    count = min(len(body.file_rows), max(STYLE_SAMPLE_CELLS // len(body.columns), 3))
    rows = pa.array(np.linspace(0, len(body.file_rows) - 1, count).astype(int))
    columns = (cells for name, cells in zip(body.names, body.columns, strict=True) if name not in options.text_columns)
    columns = (cells for cells in columns if all(map(looks_numeric, listed_choices(cells)[:1])))
    sample = (cell for cells in columns for cell in cells.take(rows).to_pylist())
    return guess_style(sample, body.separator, options, findings)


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


@contextmanager
def _damage_reported(message: str) -> Iterator[None]:
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    # Each library fails in its own ways on a damaged file, and a panic in Rust is not even an Exception.
    except BaseException as error:
        raise InputError(f"{message} Save it again, or as CSV.") from error


def _named_columns(body: Body, findings: Findings) -> dict[str, pa.Array]:
    names, columns = [re.sub(r"\s*\n\s*", " ", name) for name in body.names], body.columns
    if names[0] in ("", "Unnamed: 0") and any(names[1:]):
        cells = columns[0].to_pylist()
        if any(cells == [str(first + row) for row in range(len(cells))] for first in (0, 1)):
            findings.notes.append("Left out the unnamed first column, which only numbers the rows.")
            names, columns = names[1:], columns[1:]
        elif len(set(cells)) == len(cells):
            names[0] = "row id"
    wanted = [name or f"column {place}" for place, name in enumerate(names, 1)]
    unique = unique_names(wanted)
    if renamed := [new for old, new in zip(wanted, unique, strict=True) if old != new]:
        findings.notes.append(f"Numbered repeated column names, giving {listing(map(quote, renamed))}.")
    return dict(zip(unique, columns, strict=True))
