"""Rows at the top or the bottom of a table that are not cases: units, types, questions, legends and notes.

One rule tells them all: such a row holds nothing that cases hold in the same column, and something that they do not.
"""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from mkl_core.lazy import cached_property
from mkl_core.reading.cells import CellGrid
from mkl_core.reading.numerals import MISSING, looks_numeric
from mkl_core.reading.options import ReadOptions
from mkl_core.reading.quantities import is_common

MOST_ABOVE, MOST_BELOW = 3, 50
_SAMPLE_ROWS, _SAMPLE_COLUMNS = 100, 50
_WIDEST_NOTE = 3
_TYPES = {"c", "d", "s", "continuous", "discrete", "string", "text", "numeric", "number", "float", "int", "double"}
_NUMBER, _SURE = "0", 2
# How a cell stands to its column: it is what cases hold, it could be, it is one more label, or it is none of these.
_FITS, _ALIKE, _NEW_LABEL, _FOREIGN = range(4)


@dataclass(frozen=True)
class _Column:
    """``cases`` are cells from the middle of the table, and ``repeated`` the values that come twice or more."""

    cases: list[str]
    repeated: set[str]

    @cached_property
    def shapes(self) -> list[str]:
        return list(map(_shape, self.cases))

    @property
    def is_numbered(self) -> bool:
        """As measurements, dates and most ids are."""
        return 2 * sum(_NUMBER in shape for shape in self.shapes) > len(self.shapes)

    def standing(self, cell: str) -> int:
        shape, others = _shape(cell), [*self.cases]
        if cell in self.repeated or cell in others or shape == _NUMBER or cell[0] in "<>≤≥":
            return _FITS
        if not others:
            return _NEW_LABEL
        shapes = set(self.shapes)
        if _NUMBER in shape and shape in shapes:
            return _FITS
        is_sentence = ": " in cell or "a" not in shape or cell.count(" ") > max(o.count(" ") for o in others) + 3
        if (is_sentence and shapes == {"a"}) or (shape not in shapes and (is_sentence or self.is_numbered)):
            return _FOREIGN
        return _NEW_LABEL if 2 * len(set(others)) <= len(others) else _ALIKE


def edge_rows(grid: CellGrid, rows: np.ndarray, has_header: bool, options: ReadOptions) -> tuple[int, int]:
    """How many of the first ``rows``, and how many of the last, are not cases."""
    gaps = {*MISSING, *options.missing, *options.not_missing}
    n_top, n_bottom = min(MOST_ABOVE, (len(rows) + 1) // 3), min(MOST_BELOW, max(len(rows) // 3, len(rows) > 2))
    middle = rows[n_top : len(rows) - n_bottom]
    sample = CellGrid(grid.columns[:_SAMPLE_COLUMNS])
    top, cases, bottom = map(
        sample.rows, (rows[:n_top], middle[:: len(middle) // _SAMPLE_ROWS + 1], rows[::-1][:n_bottom])
    )
    columns = []
    for place in range(len(sample.columns)):
        held = [row[place] for row in cases if row[place] not in gaps]
        # A sorted table ends in labels that its middle lacks, whereas a legend repeats words under numbers.
        ends = Counter(row[place] for row in (*top, *bottom) if not (held and looks_numeric(held[0])))
        columns.append(_Column(held, {cell for cell, count in ends.items() if count > 1}))

    def count(edge: list[tuple[str, ...]], apart: int = 0) -> int:
        doubts = list(takewhile(bool, (_doubt(row, columns, gaps) for row in edge)))
        # A lone new label may be all that is known of a case. It goes only with rows that are surely none.
        return len(doubts) if _SURE in doubts or 0 < apart <= len(doubts) else 0

    steps = np.flatnonzero(np.diff(rows) > 1)
    apart = len(rows) - 1 - int(steps[-1]) if len(steps) and steps[0] > 0 else 0
    notes = list(takewhile(lambda row: len(row) <= _WIDEST_NOTE or not all(row), bottom))
    below = max(count(notes, apart), apart * _are_sparse(grid, rows, apart, options))
    return count(top) * (has_header and len(rows) > 2), below


def _doubt(row: tuple[str, ...], columns: list[_Column], gaps: set[str]) -> int:
    """0 for a case, `_SURE` for a row that is none, and 1 between."""
    found = [(cell, own.standing(cell)) for own, cell in zip(columns, row, strict=True) if cell not in gaps]
    foreign, new = ([cell for cell, kind in found if kind == own] for own in (_FOREIGN, _NEW_LABEL))
    if any(kind == _FITS for _, kind in found) or not (foreign or new):
        return 0
    if len(found) > 1 and {cell for cell, _ in found} <= _TYPES:
        return _SURE
    if foreign and len(found) > foreign.count(word := foreign[-1]) >= max(len(foreign) - (len(foreign) > 2), 1):
        # Such as a name, and “not done” for each measurement.
        return _SURE if word[0] in "([{" or word in _TYPES or is_common(word) else 1
    return _SURE if foreign else 1


def _are_sparse(grid: CellGrid, rows: np.ndarray, count: int, options: ReadOptions) -> bool:
    """Whether so many last rows, which a blank row sets apart, are each at least half empty."""
    if options.every_row or not 0 < count <= min(MOST_BELOW, len(rows) - 2):
        return False
    filled = np.array([sum(map(bool, row)) for row in grid.rows(rows[-count - _SAMPLE_ROWS :])])
    return bool(filled[-count:].max() <= np.quantile(filled[:-count], 0.75, method="higher") / 2)


def _shape(cell: str) -> str:
    """“Ann Lee” is a, “P-017” is a-0, and any number is 0."""
    if looks_numeric(cell.lstrip("<>≤≥= (").rstrip(")")):
        return _NUMBER
    return re.sub(r"[-+]?\d[\d.,]*", _NUMBER, re.sub(r"[^\W\d_]+(?:[ '’.-]+[^\W\d_]+)*\.?", "a", cell))
