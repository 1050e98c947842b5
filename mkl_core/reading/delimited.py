"""Delimited text: from text to a grid of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mkl_core.errors import InputError
from mkl_core.phrases import quote
from mkl_core.reading.cells import CellGrid
from mkl_core.reading.limits import check_shape
from mkl_core.reading.numerals import looks_numeric
from mkl_core.reading.options import ReadingLog, ReadOptions

# In order of preference where two fit equally well: a tab is rarely an accident, a space often.
SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "vertical bar", ",": "comma", " ": "spaces"}
CHUNK_CELLS = 200_000
SAMPLE_LINES = 200
SAMPLE_CHARACTERS = 2_000_000
_FEW_ROWS, _MANY_COLUMNS = 100, 1_000
_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t ]*\n', re.IGNORECASE)


def split_cells(text: str, options: ReadOptions, log: ReadingLog) -> CellGrid:
    """Split text into cells, one grid row for each row of the file."""
    if not text or text.isspace():
        raise InputError("The file is empty. Choose a file with a table in it.")
    if re.match(r'\s*(<[?!]|<html|<table|%PDF|\{\s*"|\[\s*[{\[])', text, re.IGNORECASE):
        raise InputError(
            "The file holds a web page, a document or nested JSON rather than a table. "
            "Save it as CSV, .xlsx or JSON Lines."
        )
    separator = options.separator
    if declared := _DECLARATION.match(text):
        text = text[declared.end() - 1 :]
        if separator is None:
            separator = ReadOptions(separator=declared[1]).separator
            shown = SEPARATORS.get(declared[1], quote(declared[1]))
            log.guess("separator", declared[1], shown, "The first line of the file declares it.")
    text = text.rstrip("\n") + "\n"
    if '"' not in text:
        check_shape(text.count("\n"), 1, roughly=True)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    try:
        separator = separator or _guess_separator(_sample(text, options.skip_rows or 0), log)
        if separator == " ":
            text = _single_spaced(text)
        widths = np.fromiter(map(len, _records(io.StringIO(text), separator)), dtype=np.int64)
        check_shape(len(widths), int(widths.max()), roughly=True)
        cells = _cells(text, separator, len(widths), max(widths.max(), 1))
    except (csv.Error, pd.errors.ParserError) as error:
        raise InputError(_unclosed_quote(text)) from error
    if text.count("\n") > len(widths):
        _point_out_swallowed_rows(cells, widths, separator, log)
    by_column = np.arange(len(cells)).reshape(len(widths), -1).T.ravel()
    cells = pc.utf8_trim_whitespace(cells).take(by_column)
    return CellGrid([cells.slice(start, len(widths)) for start in range(0, len(cells), len(widths))], widths, separator)


def _cells(text: str, separator: str, rows: int, width: int) -> pa.Array:
    """Row by row, each padded to the ``width``."""
    if rows <= _FEW_ROWS and width >= _MANY_COLUMNS:  # pandas pays for each column, however short
        with suppress(csv.Error):
            records = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
            return pa.array([cell for own in records for cell in own + [""] * (width - len(own))], pa.large_string())
    parts = pd.read_csv(
        io.BytesIO(text.encode()),
        sep=separator,
        header=None,
        names=range(width),
        dtype=object,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        chunksize=max(CHUNK_CELLS // width, 100),
    )
    # Each part is packed into one array at once, which keeps Python strings few and short-lived.
    return pa.concat_arrays([pa.array(part.to_numpy().ravel(), pa.large_string()) for part in parts])


def _records(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _point_out_swallowed_rows(cells: pa.Array, widths: np.ndarray, separator: str, log: ReadingLog) -> None:
    """Two stray quotation marks make one cell of all the rows between them."""
    has_line_end = pc.match_substring(cells, "\n").to_numpy(zero_copy_only=False)
    separators = pc.count_substring(cells, separator).to_numpy()
    suspects = np.flatnonzero(has_line_end & (separators >= max(np.median(widths) - 1, 1)))
    if len(suspects):
        log.warnings.append(
            f"A quoted cell in row {suspects[0] // widths.max() + 1} runs over several lines and may have swallowed "
            f"other rows: {quote(cells[int(suspects[0])])}. Check its quotation marks."
        )


def _unclosed_quote(text: str) -> str:
    line = next((number for number, line in enumerate(io.StringIO(text), 1) if line.count('"') % 2), None)
    if line is None:
        return "A quotation mark is never closed. Close or remove it, and check that the file is whole."
    return f"A quotation mark on line {line} is never closed. Close or remove it, and check that the file is whole."


def _single_spaced(text: str) -> str:
    # NumPy and gnuplot put "# " before the header, where it would count as a column.
    return "\n".join(line.strip().removeprefix("# ") for line in text.replace("\t", " ").split("\n"))


def _sample(text: str, skip_rows: int) -> list[str]:
    lines = text[:SAMPLE_CHARACTERS].split("\n")
    whole_lines = lines[:-1] or lines
    return list(islice(filter(str.strip, whole_lines[skip_rows:]), SAMPLE_LINES))


def _guess_separator(lines: list[str], log: ReadingLog) -> str:
    fits = {separator: _fit(lines, separator) for separator in SEPARATORS}
    best = max(fits, key=lambda separator: fits[separator][0])
    score, width = fits[best]
    with_commas = [line.strip() for line in lines if "," in line]
    decimal_commas = best == "," and width == 2 and all(map(looks_numeric, with_commas))
    if score > 0 and not decimal_commas:
        log.guess("separator", best, SEPARATORS[best], f"It splits the rows most evenly, into {width:,} cells.")
        return best
    if decimal_commas:
        log.warnings.append(
            f"{quote(with_commas[0])} could be one number or two, and was read as one. "
            "Set the separator to a comma if there are two columns."
        )
    log.guess("separator", "\t", "none", "The file has one column.")
    return "\t"


def _fit(lines: list[str], separator: str) -> tuple[float, int]:
    """How table-like the lines are under a separator (0 for not at all), and their usual number of cells."""
    if separator == " ":
        lines = _single_spaced("\n".join(lines)).split("\n")
    try:
        rows = list(_records(lines, separator))
    except csv.Error:
        return 0.0, 1
    # Titles come first, so the later rows say how wide the table is.
    widths = Counter(len(row) for row in reversed(rows[len(rows) // 2 :]))
    width = max(widths, key=lambda cells: (widths[cells] * min(cells, 3), cells), default=1)
    if width < 2:
        return 0.0, 1
    even = sum(len(row) == width for row in rows) / len(rows)
    cells = [cell.strip() for row in rows[-30:] for cell in row[:50]]
    words = [cell for cell in cells if not looks_numeric(cell)]
    if separator == " " and len(words) == len(cells) and even < 1:
        return 0.0, 1
    others = "".join(mark for mark in "\t;|," if mark != separator and (mark != "," or separator == " "))
    # Cells that still hold a separator, a loose quotation mark or two numbers were cut in the wrong places.
    commas = "" if separator == "," else "|,.*,"
    miscut = re.compile(rf'[{others}]{commas}|^[^"]*"$|^[-+\d.]+ +([-+\d.]+|\?|NA)( |$)')
    clean = 1 - sum(miscut.search(word) is not None for word in words) / len(cells)
    return (1 + even) * (0.1 + clean) * (0.9 if separator == " " else 1), width
