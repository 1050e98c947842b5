"""Tables with a case in each column."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from mkl_core.errors import InputError
from mkl_core.phrases import counted, quote, row_list
from mkl_core.reading.cells import Body, CellGrid
from mkl_core.reading.layout import cut_table
from mkl_core.reading.limits import check_shape
from mkl_core.reading.numerals import MISSING, looks_numeric
from mkl_core.reading.options import ReadingLog, ReadOptions

# Labels stand above or below the measurements, so only this many rows at each end are looked at.
END_ROWS = 30
SAMPLE_COLUMNS = 200
FEWEST_CASES = 8


def cut_transposed(grid: CellGrid, options: ReadOptions, log: ReadingLog) -> Body:
    """The table in `grid`, with each of its columns made a row. Rows are skipped before it is turned."""
    counts = grid.filled().sum(axis=1)
    start = options.skip_rows
    if start is None:
        start = int((counts > 1).argmax())
        log.guess("skip_rows", start, str(start), "The table starts at the first row with several cells.")
    rows = start + np.flatnonzero(counts[start:])
    if not len(rows):
        raise InputError("No cells are left to transpose. Skip fewer rows, or choose a file with a table in it.")
    check_shape(len(grid.columns), len(rows), roughly=True)
    cells = pa.concat_arrays([column.take(rows).cast(pa.large_string()) for column in grid.columns])
    columns = [cells.take(np.arange(row, len(cells), len(rows))) for row in range(len(rows))]
    if grid.widths is not None and len(rows) > 1:
        widths = grid.widths[rows]
        usual = int(np.bincount(widths[1:]).argmax())
        if widths[0] == usual - 1:  # R writes no heading over the row names
            columns[0], widths[0] = pa.concat_arrays([pa.array([""], cells.type), columns[0][:-1]]), usual
        if (uneven := widths != usual).any():
            raise InputError(
                f"The table cannot be transposed: most rows have {counted(usual, 'cell')}, unlike "
                f"{row_list(rows[uneven] + 1)}. Correct the file, or set the separator or the rows to skip."
            )
    log.notes.append("Transposed the table, so a row's number here is that of a column in the file.")
    turned = CellGrid(columns, separator=grid.separator, style=grid.style)
    return cut_table(turned, replace(options, skip_rows=0), log)


def as_grid(body: Body) -> CellGrid:
    """The names and cells of a typed file, as they would stand in a sheet."""
    columns = [
        pa.concat_arrays([pa.array([name], pa.large_string()), cells.cast(pa.large_string()).fill_null("")])
        for name, cells in zip(body.names, body.columns, strict=True)
    ]
    return CellGrid(columns, style=body.style)


def warn_of_cases_in_columns(grid: CellGrid, log: ReadingLog) -> frozenset[str]:
    """Warn if a row of class labels runs across named rows of numbers, and give the names of the columns it crosses."""
    count = len(grid.columns[0])
    ends = np.union1d(np.arange(min(END_ROWS, count)), np.arange(max(count - END_ROWS, 0), count))
    rows = {
        int(place) + 1: (row[0], values)
        for place, row in zip(ends, CellGrid(grid.columns[:SAMPLE_COLUMNS]).rows(ends), strict=True)
        if len(values := [cell for cell in row[1:] if cell and cell not in MISSING]) >= FEWEST_CASES
    }
    if len(rows) < 4:
        return frozenset()
    header = min(rows)
    _, cases = rows.pop(header)
    names = [name for name, _ in rows.values()]
    if len(set(cases)) < len(cases) or len(set(names)) < len(names) or not all(names):
        return frozenset()
    worded = {number: values for number, (_, values) in rows.items() if not any(map(looks_numeric, values))}
    labels = [number for number, values in worded.items() if 2 <= len(set(values)) <= len(values) / 2]
    if not labels or 2 * len(worded) > len(rows):
        return frozenset()
    log.warnings.append(
        f"Each column may be a case: row {labels[0]}, {quote(rows[labels[0]][0])}, holds labels such as "
        f"{quote(worded[labels[0]][0])} across columns of numbers. If so, turn on the reading option “transpose”."
    )
    return frozenset(grid.rows(np.array([header - 1]))[0][1:])
