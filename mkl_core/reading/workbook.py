"""Excel workbooks: choose a sheet and turn it into a grid."""

import io
from datetime import timedelta
from typing import Any

import pyarrow as pa

from mkl_core.errors import InputError
from mkl_core.phrases import choices_for, counted, quote
from mkl_core.reading.cells import CellGrid
from mkl_core.reading.header import SAMPLE_ROWS
from mkl_core.reading.limits import check_shape
from mkl_core.reading.numerals import guess_style
from mkl_core.reading.options import ReadingLog, ReadOptions
from mkl_core.reading.quantities import DAYS, digits_of
from mkl_core.reading.sheet_parts import cells_with_units, check_unpacked, point_out_unseen, sheet_xml


def read_sheet(data: bytes, options: ReadOptions, log: ReadingLog) -> CellGrid:
    """The chosen sheet, or else the most table-like one."""
    from python_calamine import CalamineWorkbook

    if data.startswith(b"PK"):
        check_unpacked(data)
    with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
        log.sheets = tuple(book.sheet_names)
        if options.sheet is None:
            sheet = _most_table_like(book, log)
        elif options.sheet in book.sheet_names:
            sheet = book.get_sheet_by_name(options.sheet)
        else:
            advice = choices_for(str(options.sheet), book.sheet_names)
            raise InputError(f"The workbook has no sheet {quote(options.sheet)}. {advice}")
        if sheet.start is None:
            raise InputError(f"The sheet {quote(sheet.name)} is empty. Choose a sheet with a table in it.")
        check_shape(sheet.height, sheet.width, roughly=True)
        rows: list[list[Any]] = sheet.to_python()
    if data.startswith(b"PK"):
        xml = sheet_xml(data, sheet.name)
        point_out_unseen(xml, sheet.name, log)
        for row, column, unit in cells_with_units(data, xml):
            row, column = row - sheet.start[0], column - sheet.start[1]
            if (
                0 <= row < len(rows)
                and 0 <= column < len(rows[row])
                and type(value := rows[row][column]) in (int, float)
            ):
                rows[row][column] = (float(f"{100 * value:.15g}") if unit == "%" else value, unit)

    # Only numbers typed as text can be in a local style. Real ones are written out in it, to be read back alike.
    sample = rows[:: max(len(rows) * sheet.width // 20_000, 1)]
    style = guess_style(
        (digits_of(cell) for row in sample for cell in row if isinstance(cell, str)), None, options, log
    )
    above = [""] * sheet.start[0]
    columns = [above + [_as_text(cell, style.decimal) for cell in column] for column in zip(*rows, strict=True)]
    _fill_merged(columns, sheet, log)
    return CellGrid([pa.array(column, pa.large_string()) for column in columns], style=style)


def _fill_merged(columns: list[list[str]], sheet: Any, log: ReadingLog) -> None:
    """Give each row of a merged cell its value. Across columns it is a title or a heading, and is not repeated."""
    filled = 0
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        if 0 <= left - sheet.start[1] < len(columns):
            column = columns[left - sheet.start[1]]
            if (count := min(bottom, len(column) - 1) - top) > 0 and column[top]:
                column[top + 1 : top + 1 + count] = [column[top]] * count
                filled += 1
    if filled:
        log.notes.append(f"Repeated the value of {counted(filled, 'merged cell')} in each row that it spans.")


def _most_table_like(book: Any, log: ReadingLog) -> Any:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    worksheets = [entry for entry in book.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
    visible = [entry for entry in worksheets if entry.visible == SheetVisibleEnum.Visible]
    best, best_score = None, -1.0
    for entry in visible or worksheets:
        sheet = book.get_sheet_by_name(entry.name)
        top = [[cell != "" for cell in row] for row in sheet.to_python(nrows=SAMPLE_ROWS)]
        top = [row for row in top if any(row)]
        density = sum(map(sum, top)) / (len(top) * sheet.width) if top else 0.0
        # Prose and working sheets are full of holes; one column is a list, not a table.
        score = sheet.height * max(sheet.width - 1, 0.1) * density**4
        if score > 1.05 * best_score:
            best, best_score = sheet, score
    if best is None:
        raise InputError("The workbook has no sheet of cells. Choose a file with a table in it.")
    reason = "It holds the largest solid block of cells." if len(book.sheet_names) > 1 else "It is the only sheet."
    log.guess("sheet", best.name, best.name, reason)
    return best


def _as_text(cell: object, decimal: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, timedelta):
        cell = (cell / timedelta(days=1), DAYS)
    if isinstance(cell, tuple):
        return f"{_as_text(cell[0], decimal)} {cell[1]}"
    return str(cell).removesuffix(" 00:00:00")
