"""Where a table starts in a grid, and whether it starts with column names."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_high

import numpy as np
import pyarrow as pa

from mkl_core.phrases import counted, quote
from mkl_core.reading.cells import CellGrid
from mkl_core.reading.names import joined_names
from mkl_core.reading.numerals import MISSING, NumberStyle, looks_numeric
from mkl_core.reading.options import ReadingLog, ReadOptions

SAMPLE_ROWS = 200
SAMPLE_COLUMNS = 200


@dataclass(frozen=True)
class Start:
    """The top of a table: its first row, and its names if it has any."""

    position: int
    names: list[str] | None = None
    header_rows: int = 0


@dataclass(frozen=True)
class _Row:
    """A non-blank row near the top, summed up against the columns that hold numbers further down."""

    position: int
    cells: tuple[str, ...]
    width: int
    filled: int
    numbers: int
    words: int


class Top:
    """The first non-blank rows of a grid."""

    def __init__(self, grid: CellGrid, positions: np.ndarray, markers: tuple[str, ...]) -> None:
        positions = positions[:SAMPLE_ROWS]
        cells = CellGrid(grid.columns[:SAMPLE_COLUMNS]).rows(positions)
        self.gaps = {*MISSING, *markers}
        lower = cells[len(cells) // 2 :]
        self.numeric = [j for j, column in enumerate(zip(*lower, strict=True)) if self._holds_numbers(column)]
        widths = np.full(len(positions), len(grid.columns)) if grid.widths is None else grid.widths[positions]
        self.rows = [self._summarise(*row) for row in zip(positions.tolist(), cells, widths.tolist(), strict=True)]
        self.usual_filled = median_high(row.filled for row in self.rows[len(cells) // 2 :])
        self.usual_width = median_high(row.width for row in self.rows[len(cells) // 2 :])

    def _holds_numbers(self, column: tuple[str, ...]) -> bool:
        values = [cell for cell in column if cell not in self.gaps]
        return bool(values) and 2 * sum(map(looks_numeric, values)) >= len(values)

    def _summarise(self, position: int, cells: tuple[str, ...], width: int) -> _Row:
        values = [cells[j] for j in self.numeric if cells[j] not in self.gaps]
        others = [cell for cell in values if not looks_numeric(cell)]
        words = sum(any(map(str.isalpha, cell)) for cell in others)
        return _Row(position, cells, width, sum(map(bool, cells)), len(values) - len(others), words)

    def first_row(self) -> _Row:
        """The header, or without one the first row of data."""
        data = (i for i, row in enumerate(self.rows) if row.numbers > row.words and self._is_full(row))
        above = self.rows[: next(data, len(self.rows))]
        named = [row for row in above if row.words > row.numbers and 2 * row.filled >= self.usual_filled]
        named = [row for row in named if row.filled > 1 or self.usual_filled == 1 or not row.cells[0]]
        if not named:
            return next((row for row in self.rows if not self._is_title(row)), self.rows[0])
        best = max(map(self._header_merit, named))
        tied = [row for row in named if self._header_merit(row) == best]
        # A blank row parts a title from the header, whereas units follow the header directly.
        chosen = tied.pop()
        while tied and tied[-1].position == chosen.position - 1 and self.usual_filled > 1:
            chosen = tied.pop()
        return chosen

    def _is_full(self, row: _Row) -> bool:
        return row.filled >= 0.75 * self.usual_filled and row.numbers >= len(self.numeric) / 2

    def _header_merit(self, row: _Row) -> tuple[bool, bool, int]:
        fits = abs(row.width - self.usual_width) <= 1
        return not row.cells[0].startswith("# "), fits, row.filled - 2 * max(row.filled - self.usual_width, 0)

    def _is_title(self, row: _Row) -> bool:
        if row.numbers >= max(len(self.numeric) / 2, 1):
            return False
        sparse = row.filled <= self.usual_filled / 2 or row.filled == 1 < self.usual_filled
        return sparse or row.cells[0].startswith("# ") or abs(row.width - self.usual_width) > 1

    def judge(self, first: _Row) -> tuple[bool, str, bool]:
        """Whether `first` is a header, the reason, and whether that is in doubt."""
        below = [row for row in self.rows if row.position > first.position]
        if not below:
            named = first.numbers == 0
            return named, f"The only row holds {'no ' if named else ''}numbers.", False
        if first.words and first.words >= first.numbers:
            return True, "The first row has words above columns of numbers.", first.numbers > 0
        if self._steadiness(first) > max(map(self._steadiness, below[:5])):
            return True, "The first row counts steadily, like years or wavelengths, and the others do not.", True
        recurring, novel = self._recurrence(first, below)
        if first.numbers:
            doubt = first.words > 0 or (novel > 0 and not recurring)
            return False, "The first row holds numbers, like those below it.", doubt
        if recurring > novel:
            return False, "The values in the first row come up again below it.", False
        return True, "The first row is text that does not come up again below it.", not novel and len(below) > 5

    def two_row_header(self, grid: CellGrid, first: _Row) -> tuple[_Row, list[str]] | None:
        """The upper row and the names, if `first` and a row beside it name the columns only together."""
        for upper, lower in pairwise(self.rows):
            adjacent = lower.position == upper.position + 1 and first.position in (upper.position, lower.position)
            headings = upper.filled > 1 and not upper.numbers and not any(cell.endswith(":") for cell in upper.cells)
            if not (adjacent and headings and lower.words) or lower.numbers:
                continue
            if names := joined_names(*grid.rows(np.array([upper.position, lower.position]))):
                return upper, names
        return None

    def _steadiness(self, row: _Row) -> int:
        """2 for years or even steps, 1 for many numbers that only rise or only fall, and otherwise 0."""
        cells = pa.array([row.cells[j].replace(",", ".") for j in self.numeric], pa.string())
        values = NumberStyle().parse(cells)
        values = values[np.isfinite(values)].tolist()
        steps = {round(after - before, 6) for before, after in pairwise(values)}
        if not steps or not (min(steps) > 0 or max(steps) < 0):
            return 0
        years = all(1900 <= value <= 2100 and value % 1 == 0 for value in values)
        even = len(steps) == 1 and (len(values) >= 4 or (len(values) == 3 and values[0] >= 100))
        return 2 if years or even else int(len(values) >= 10)

    def _recurrence(self, first: _Row, below: list[_Row]) -> tuple[int, int]:
        """In how many columns of categories the first row's value recurs, and in how many it is new."""
        recurring = novel = 0
        for j in set(range(len(first.cells))) - set(self.numeric):
            counts = Counter(
                row.cells[j] for row in below if row.cells[j] not in self.gaps and row.cells != first.cells
            )
            if first.cells[j] in counts:
                recurring += 1
            elif first.cells[j] not in self.gaps and 0 < 3 * len(counts) <= counts.total():
                novel += 1
        return recurring, novel


def find_start(grid: CellGrid, positions: np.ndarray, options: ReadOptions, log: ReadingLog) -> Start:
    """Find the top of the table among the non-blank rows at `positions`."""
    top = Top(grid, positions, options.missing)
    first = top.rows[0] if options.skip_rows is not None else top.first_row()
    two_rows = None if options.header is False else top.two_row_header(grid, first)
    first = two_rows[0] if two_rows else first
    if options.skip_rows is None:
        reason = "The table starts at the top of the file."
        if first.position:
            reason = f"Row {first.position + 1} is the first that fits the table below it."
        log.guess("skip_rows", first.position, counted(first.position, "row"), reason)
        if first is not top.rows[0]:
            title = " ".join(filter(None, top.rows[0].cells))
            log.notes.append(f"Skipped {counted(first.position, 'row')} above the table, from {quote(title)}.")
    has_header = options.header
    if has_header is None:
        has_header, reason, in_doubt = (
            (True, "Two rows of words name the columns.", False) if two_rows else top.judge(first)
        )
        log.guess("header", has_header, "column names" if has_header else "no header", reason)
        if in_doubt:
            log.warnings.append(
                f"Row {first.position + 1}, {quote(', '.join(first.cells))}, could be column names or data, and "
                f"was read as {'names' if has_header else 'data'}. Set the header option if that is wrong."
            )
    if not has_header:
        return Start(first.position)
    names, header_rows = (two_rows[1], 2) if two_rows else (list(grid.rows(np.array([first.position]))[0]), 1)
    if two_rows:
        example = quote(max(names, key=len))
        log.notes.append(f"Joined rows {first.position + 1} and {first.position + 2} into names like {example}.")
    return Start(first.position, names, header_rows)
