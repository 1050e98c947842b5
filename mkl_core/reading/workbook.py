"""Excel workbooks: choose a sheet and turn it into a grid."""

import io
import re
import zipfile
from typing import Any

import pyarrow as pa

from mkl_core.errors import InputError
from mkl_core.phrases import choices_for, quote
from mkl_core.reading.cells import Grid
from mkl_core.reading.header import SAMPLE_ROWS
from mkl_core.reading.limits import check_cells, check_shape, check_size
from mkl_core.reading.numerals import guess_style
from mkl_core.reading.options import Findings, ReadOptions

_LAST_CELL = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')


def read_sheet(data: bytes, options: ReadOptions, findings: Findings) -> Grid:
    """The chosen sheet, or else the most table-like one."""
    from python_calamine import CalamineWorkbook

    if data.startswith(b"PK"):
        _check_unpacked(data)
    with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
        findings.sheets = tuple(book.sheet_names)
        if options.sheet is None:
            sheet = _most_table_like(book, findings)
        elif options.sheet in book.sheet_names:
            sheet = book.get_sheet_by_name(options.sheet)
        else:
            advice = choices_for(str(options.sheet), book.sheet_names)
            raise InputError(f"The workbook has no sheet {quote(options.sheet)}. {advice}")
        if sheet.start is None:
            raise InputError(f"The sheet {quote(sheet.name)} is empty. Choose a sheet with a table in it.")
        check_shape(sheet.height, sheet.width, roughly=True)
        rows = sheet.to_python()

    # Only numbers typed as text can be in a local style. Real ones are written out in it, to be read back alike.
    sample = rows[:: max(len(rows) * sheet.width // 20_000, 1)]
    style = guess_style((cell for row in sample for cell in row if isinstance(cell, str)), None, options, findings)
    above = [""] * sheet.start[0]
    columns = [above + [_as_text(cell, style.decimal) for cell in column] for column in zip(*rows, strict=True)]
    return Grid([pa.array(column, pa.large_string()) for column in columns], style=style)


def _check_unpacked(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        if not any(member.filename.startswith(("xl/", "content.xml")) for member in members):
            raise InputError("The file is an archive or a document, not a workbook. Unpack it, or save a table as CSV.")
        check_size(sum(member.file_size for member in members), "Unpacked, the workbook")
        # A sheet is loaded as a full rectangle, so one far-off cell could fill the memory.
        for member in members:
            with archive.open(member) as part:
                if corner := _LAST_CELL.search(part.read(4096)):
                    width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(corner[1])))
                    check_cells(int(corner[2]), width)


def _most_table_like(book: Any, findings: Findings) -> Any:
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
    findings.guess("sheet", best.name, best.name, reason)
    return best


def _as_text(cell: object, decimal: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    return str(cell).strip()
