"""JSON with an object for each row: one on each line, or in a list."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from mkl_core.errors import InputError
from mkl_core.phrases import quote
from mkl_core.reading.cells import Body
from mkl_core.reading.limits import check_shape, check_size
from mkl_core.reading.numerals import NumberStyle


class _Number(str):
    """A number as it was written, so that a long id keeps its digits."""


_DECODER = json.JSONDecoder(parse_float=_Number, parse_int=_Number, parse_constant=lambda _: None)


def is_json_lines(text: str) -> bool:
    return re.match(r'\s*\{\s*".*\}[ \t]*(\n|\Z)', text) is not None


def as_json_lines(text: str) -> str | None:
    """From a list of objects, or from one that spans lines and holds no list. None for any other text."""
    if not (opening := re.match(r'\s*(\[\s*)?(?=\{\s*")', text)):
        return None
    lines, place, between = [], opening.end(), re.compile(r"\s*,\s*(?=\{)")
    try:
        while True:
            record, end = _DECODER.raw_decode(text, place)
            lines.append(text[place:end].replace("\n", " "))
            if not (opening[1] and (more := between.match(text, end))):
                break
            place = more.end()
    except (ValueError, RecursionError):
        return None
    is_table = opening[1] or not any(isinstance(value, list) for value in record.values())
    return "\n".join(lines) if is_table and text[end:].strip() == "]" * bool(opening[1]) else None


def read_json_lines(text: str) -> Body:
    """A column for each key. An object within an object gives names such as ``lab.sodium``."""
    check_shape(text.count("\n"), 1, roughly=True)
    lines = {number: line for number, line in enumerate(text.split("\n"), 1) if line.strip()}
    columns: dict[str, list[Any]] = {}
    for row, (number, line) in enumerate(lines.items()):
        try:
            cells = dict(_cells(_DECODER.decode(line), ""))
        except (ValueError, AttributeError, RecursionError) as error:
            raise InputError(
                f"Line {number}, {quote(line)}, is not a JSON object. Correct it, or delete it."
            ) from error
        for name, cell in cells.items():
            if name not in columns:
                check_shape(len(lines), len(columns) + 1)
                check_size(len(lines) * (len(columns) + 1) * 2, "Written out in full, the file")
                columns[name] = [None] * len(lines)
            columns[name][row] = cell
    strings = frozenset(name for name, cells in columns.items() if _Number not in set(map(type, cells)))
    arrays = [pa.array(cells, pa.large_string()).fill_null("") for cells in columns.values()]
    return Body(list(columns), arrays, np.array(list(lines)), style=NumberStyle(), strings=strings)


def _cells(record: dict[str, Any], prefix: str) -> Iterator[tuple[str, str | None]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _cells(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value if value is None or isinstance(value, str) else str(value)
