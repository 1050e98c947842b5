"""Cut the table out of a grid: no titles, blank rows, footers or empty margins."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mkl_core.errors import InputError
from mkl_core.phrases import counted, row_list
from mkl_core.reading.cells import Body, CellGrid
from mkl_core.reading.header import find_start
from mkl_core.reading.non_cases import edge_rows
from mkl_core.reading.numerals import looks_numeric
from mkl_core.reading.options import ReadingLog, ReadOptions
from mkl_core.reading.quantities import is_common
from mkl_core.reading.summaries import summary_rows


def cut_table(grid: CellGrid, options: ReadOptions, log: ReadingLog) -> Body:
    """The names and data rows of the table in `grid`."""
    filled = grid.filled()
    rows = np.flatnonzero(filled.any(axis=1))
    if not len(rows):
        raise InputError("Every cell is blank. Choose a file or a sheet with a table in it.")
    if options.skip_rows is not None and options.skip_rows > rows[-1]:
        raise InputError(
            f"Skipping {counted(options.skip_rows, 'row')} of {rows[-1] + 1:,} leaves nothing. Skip fewer."
        )
    rows = rows[rows >= (options.skip_rows or 0)]
    start = find_start(grid, rows, options, log)
    has_header, below_header = start.names is not None, start.position + start.header_rows
    rows = rows[rows >= below_header]
    if not len(rows):
        raise InputError("The file has a header but no rows of data. Add rows, or say that it has no header.")
    kept_blank = _blank_cases(grid, filled, below_header if has_header else options.skip_rows, options)
    if blank := int(rows[-1] + 1 - below_header - len(rows) - np.count_nonzero(kept_blank >= below_header)):
        log.notes.append(f"Left out {counted(blank, 'blank row')}.")

    names = start.names or [""] * len(grid.columns)
    if has_header:
        rows = _without_repeated_header(grid, names, rows, log)
    rows = _cases(grid, rows, has_header, options, log)

    wanted = pa.array(rows)
    columns = [column.take(wanted) for column in grid.columns]
    if grid.widths is not None:
        header_width = int(grid.widths[start.position : below_header].max()) if has_header else None
        if header_width and _lacks_row_name_heading(names[:header_width], columns[0], filled[rows], grid.separator):
            names, header_width = ["", *names[:-1]], header_width + 1
            log.notes.append("The header is one name short, so the first column was taken for row names.")
        _check_widths(grid, rows, filled[rows], names, header_width, log)

    used = filled[rows].any(axis=0) | np.array([bool(name) for name in names])
    if not has_header:
        # Columns are known by their place, so an empty one in the middle has to stay.
        used[: np.flatnonzero(used)[-1]] = True
    kept = np.flatnonzero(used)
    if len(kept_blank):
        rows = np.union1d(rows, kept_blank[kept_blank < rows[-1]])
        columns = [column.take(pa.array(rows)) for column in grid.columns]
    return Body([names[j] for j in kept], [columns[j] for j in kept], rows + 1, grid.separator, grid.style)


def _without_repeated_header(grid: CellGrid, names: list[str], rows: np.ndarray, log: ReadingLog) -> np.ndarray:
    if sum(bool(name) and not looks_numeric(name) for name in names) < 2:
        return rows
    repeats = rows
    for name, column in zip(names, grid.columns, strict=True):
        repeats = repeats[pc.equal(column.take(repeats), name).to_numpy(zero_copy_only=False)]
        if not len(repeats):
            return rows
    if len(repeats) == len(rows):
        raise InputError("Every row of the file repeats the header. Add rows of data, or say that it has no header.")
    log.notes.append(f"Left out {row_list(repeats + 1)}, where the header is repeated.")
    return np.setdiff1d(rows, repeats)


def _blank_cases(grid: CellGrid, filled: np.ndarray, first: int | None, options: ReadOptions) -> np.ndarray:
    """The rows of blank cells above the last row that has any. An empty line of text has no cells, and is no case."""
    written = filled.any(axis=1)
    blank = np.flatnonzero(~written if grid.widths is None else ~written & (grid.widths >= min(filled.shape[1], 2)))
    first = int(written.argmax()) if first is None and grid.widths is None else first or 0
    return blank[(blank >= first) & (blank < np.flatnonzero(written)[-1]) & options.every_row]


def _cases(grid: CellGrid, rows: np.ndarray, has_header: bool, options: ReadOptions, log: ReadingLog) -> np.ndarray:
    above, below = edge_rows(grid, rows, has_header, options)
    # A lone word, such as “pending”, may be all that is known of a case.
    words = [cell for row in grid.rows(rows[:above]) for cell in row if cell]
    if options.every_row and len(words) == 1 and words[0][0].isalpha() and not is_common(words[0]):
        log.warnings.append(f"Kept {row_list(rows[:above] + 1)} as a case. Delete it if it only gives a unit.")
        above = 0
    elif above:
        seeming = "seems" if above == 1 else "seem"
        log.warnings.append(f"Left out {row_list(rows[:above] + 1)}, which {seeming} to describe the columns.")
    cases = rows[above : len(rows) - below]
    others = np.union1d(summary_rows(grid, cases, log), rows[len(rows) - below :])
    if not len(others):
        return cases
    log.warnings.append(f"Left out {row_list(others + 1)} as totals or notes. Check that no real case is among them.")
    return np.setdiff1d(cases, others)


def _lacks_row_name_heading(names: list[str], first: pa.Array, filled: np.ndarray, separator: str | None) -> bool:
    """Whether this is how R's write.table saves a table: one name fewer than there are columns."""
    extent = np.flatnonzero(filled.any(axis=0))[-1]
    if not all(names) or len(names) != extent or filled[:, extent].mean() < 0.5:
        return False
    if pc.count_distinct(first).as_py() < len(first):
        return False
    labels = first[:200].to_pylist()
    # With commas, a number split at its decimal comma would look the same.
    counts_up = labels == [str(number + 1) for number in range(len(labels))]
    return separator != "," or counts_up or labels == names[:200] or not any(map(looks_numeric, labels))


def _check_widths(
    grid: CellGrid, rows: np.ndarray, filled: np.ndarray, names: list[str], header_width: int | None, log: ReadingLog
) -> None:
    assert grid.widths is not None
    widths = grid.widths[rows]
    usual = int(np.bincount(widths).argmax())
    named = max((j + 1 for j, name in enumerate(names) if name), default=0)
    expected = max(named, min(usual, header_width or usual))
    extents = filled.shape[1] - filled[:, ::-1].argmax(axis=1)
    # Where every line ends in a separator, one cell too many lands in the empty last column.
    spilt = (extents > expected) | ((widths > max(usual, named)) & (extents > np.median(extents)) & (extents > named))
    short = widths < max(named, min(expected, int(extents.max())))
    if spilt.any():
        row = int(spilt.argmax())
        raise InputError(
            f"Row {rows[row] + 1} has {counted(widths[row], 'cell')} where {expected:,} are expected. "
            "Put quotation marks round any value that holds the separator, such as “1,5”, "
            "or set the separator or the rows to skip."
        )
    if short.any() and grid.separator == " ":
        row = int(short.argmax())
        raise InputError(
            f"Row {rows[row] + 1} has {counted(widths[row], 'cell')} where {expected:,} are expected, and spaces do "
            "not show which is absent. Write “?” for a missing value, and put quotation marks round names with spaces."
        )
    if short.any():
        log.warnings.append(
            f"There are fewer than {expected:,} cells in {row_list(rows[short] + 1)}, so the last columns count as "
            "missing there. Check that no value was left out and that the file is whole."
        )
