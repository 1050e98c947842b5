"""Weka's ARFF, dense or sparse."""

import re
from datetime import datetime

import numpy as np
import pyarrow as pa

from mkl_core.errors import InputError
from mkl_core.phrases import quote, row_list
from mkl_core.reading.cells import Body
from mkl_core.reading.limits import check_shape, check_size
from mkl_core.reading.numerals import NumberStyle
from mkl_core.reading.options import ReadingLog
from mkl_core.reading.typed_files import number_cells

_START = re.compile(r"(?:\s|%[^\n]*)*+@relation\b", re.IGNORECASE)
_DATA = re.compile(r"^[ \t]*@data\b.*\n?", re.IGNORECASE | re.MULTILINE)
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(
    rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(?:(numeric|real|integer)\b|string\b|(\{{.*)|date\b\s*({_QUOTED}|[^\s%]*))",
    re.IGNORECASE,
)
# A quoted value, a comment, a bare value, or any other sign. Commas and white space only part them.
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|[^\s,{{}}%'"][^\s,{{}}%]*|[^\s,]""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}

# A date's format is written as Java writes it.
_DATE_FIELDS = {"yy": "%y", "MMM": "%b", "MMMM": "%B", "EEEE": "%A"}
_DATE_LETTERS = dict(
    zip(
        "yMdDHhmsSaEZXz",
        ["%Y", "%m", "%d", "%j", "%H", "%I", "%M", "%S", "%f", "%p", "%a", "%z", "%z", "%Z"],
        strict=True,
    )
)

# None for text, `float` for numbers, the values of a nominal attribute, or the format of a date.
_Kind = type[float] | dict[str, None] | str | None


def is_arff(text: str) -> bool:
    """Whether the text opens as ARFF does."""
    return _START.match(text) is not None


def read_arff(text: str, log: ReadingLog) -> Body:
    """The columns of an ARFF file. Nominal attributes stay text even when their values are digits."""
    marker = _DATA.search(text)
    if marker is None:
        raise InputError("The ARFF file has no “@data” line. Check that the file is whole.")
    head = text[: marker.start()]
    attributes = [_attribute(*line) for line in _lines(head, 1)[1:]]
    names, kinds = [name for name, _ in attributes], [kind for _, kind in attributes]
    lines = _lines(text[marker.end() :], head.count("\n") + 2)
    check_shape(len(lines), len(names))
    check_size(len(lines) * len(names) * 2, "Written out in full, the ARFF file")
    left_out = [0.0 if kind is float else next(iter(kind), None) if isinstance(kind, dict) else None for kind in kinds]
    rows, weighted = [], []
    for number, line in lines:
        tokens = _tokens(line)
        if len(tokens) > 3 and tokens[-3::2] == ["{", "}"]:
            tokens = tokens[:-3]
            weighted.append(number)
        try:
            rows.append(_row(tokens, kinds, left_out))
        except (ValueError, IndexError) as error:
            raise _misfit(number, line) from error
    if weighted:
        log.warnings.append(f"The weights in {row_list(weighted)} were left out: every row counts once.")
    columns = [
        number_cells(np.array(values, float)) if kind is float else pa.array(values, pa.large_string()).fill_null("")
        for kind, values in zip(kinds, zip(*rows, strict=True), strict=False)
    ]
    strings = frozenset(name for name, kind in attributes if kind is None)
    categories = frozenset(name for name, kind in attributes if kind is not float) - strings
    file_rows = np.array([line[0] for line in lines])
    return Body(names, columns, file_rows, style=NumberStyle(), strings=strings, categories=categories)


def _lines(text: str, first: int) -> list[tuple[int, str]]:
    numbered = enumerate(map(str.strip, text.split("\n")), first)
    return [(number, line) for number, line in numbered if line and not line.startswith("%")]


def _tokens(line: str) -> list[str]:
    tokens = _TOKEN.findall(line)
    return tokens[:-1] if tokens and tokens[-1].startswith("%") else tokens


def _unquoted(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), token[1:-1])


def _attribute(number: int, line: str) -> tuple[str, _Kind]:
    found = _ATTRIBUTE.match(line)
    if found is None:
        raise _misfit(number, line)
    levels = dict.fromkeys(map(_unquoted, _tokens(found[3])[1:-1])) if found[3] else None
    if found[4]:
        return _unquoted(found[1]), re.sub(r"'([^']*)'|([A-Za-z])\2*", _date_field, _unquoted(found[4]))
    return _unquoted(found[1]), float if found[2] else levels


def _date_field(found: re.Match[str]) -> str:
    return found[1] or _DATE_FIELDS.get(found[0]) or _DATE_LETTERS.get(found[2], found[0])


def _row(tokens: list[str], kinds: list[_Kind], left_out: list[float | str | None]) -> list[float | str | None]:
    if (tokens[0], tokens[-1]) != ("{", "}"):
        return [_value(token, kind) for token, kind in zip(tokens, kinds, strict=True)]
    row = left_out.copy()
    for place, token in zip(map(int, tokens[1:-1:2]), tokens[2:-1:2], strict=True):
        if place < 0:
            raise IndexError(place)
        row[place] = _value(token, kinds[place])
    return row


def _value(token: str, kind: _Kind) -> float | str | None:
    if token == "?":
        return None
    value = _unquoted(token)
    if isinstance(kind, dict) and value not in kind:
        raise ValueError(value)
    if isinstance(kind, str):
        return str(datetime.strptime(value, kind)).removesuffix(" 00:00:00")
    return float(value) if kind is float else value


def _misfit(number: int, line: str) -> InputError:
    return InputError(
        f"Line {number} of the ARFF file, {quote(line)}, does not fit the format or the declared attributes. "
        "Correct it, or save the table as CSV."
    )
