"""What the XML of an .xlsx file says and the library that loads its cells does not pass on."""

import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath
from xml.etree import ElementTree

from mkl_core.errors import InputError
from mkl_core.phrases import counted, listing, quote, row_list
from mkl_core.reading.limits import MAX_BYTES, check_cells, check_size
from mkl_core.reading.options import ReadingLog
from mkl_core.reading.quantities import is_common

_LAST_CELL = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')
_CELL = rb'<(?:\w+:)?c (?=[^<>]*\br="([A-Z]+)(\d+)")'
_FILLED = re.compile(_CELL + rb"[^<>/]*>\s*<(?!/)")
_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row (?=[^<>]*\br="(\d+)")[^<>]*\bhidden="(?:1|true)"')
_ERROR = re.compile(_CELL + rb'[^<>]*\bt="e"')
# A formula whose result is empty text has the type "str", and nothing is lost there.
_UNCALCULATED = re.compile(
    _CELL + rb'(?![^<>]*\bt="str")[^<>/]*>\s*<(?:\w+:)?f\b[^<>]*(?:/>|>[^<]*</[\w:]+>)\s*'
    rb"(?:<(?:\w+:)?v\s*/>|<(?:\w+:)?v></|</(?:\w+:)?c>)"
)


def check_unpacked(data: bytes) -> None:
    """Refuse an archive that is no workbook, or whose sheets would not fit in memory."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        if not any(member.filename.startswith(("xl/", "content.xml")) for member in members):
            raise InputError("The file is an archive or a document, not a workbook. Unpack it, or save a table as CSV.")
        check_size(sum(member.file_size for member in members), "Unpacked, the workbook")
        # A sheet is loaded as a full rectangle, so one far-off cell could fill the memory.
        for member in members:
            with archive.open(member) as part:
                corner = _LAST_CELL.search(part.read(4096))
            if corner and int(corner[2]) * _column_number(corner[1]) > MAX_BYTES:
                # The declared corner counts cells that are only formatted, which are not loaded.
                rows = columns = 0
                for cell in _FILLED.finditer(archive.read(member)):
                    rows, columns = max(rows, int(cell[2])), max(columns, _column_number(cell[1]))
                check_cells(rows, columns)


def cells_with_units(data: bytes, xml: bytes) -> Iterator[tuple[int, int, str]]:
    """The row, the column and the unit of each cell whose format shows a per cent or a unit."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/styles.xml" not in archive.namelist():
            return
        styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = {own.get("numFmtId"): own.get("formatCode", "") for own in styles.iterfind("{*}numFmts/{*}numFmt")}
    shown = {"9": "%", "10": "%"} | {number: _unit_of(code) for number, code in codes.items()}
    formats = (shown.get(own.get("numFmtId")) for own in styles.iterfind("{*}cellXfs/{*}xf"))
    if units := {b"%d" % place: unit for place, unit in enumerate(formats) if unit}:
        for letters, row, style in re.findall(_CELL + rb'[^<>]*?\bs="(%b)"' % b"|".join(units), xml):
            yield int(row) - 1, _column_number(letters) - 1, units[style]


def _unit_of(code: str) -> str | None:
    """Only a bare % multiplies by 100. One in quotation marks is an ornament."""
    positive = code.partition(";")[0]
    if "%" in re.sub(r'"[^"]*"|[\\_*].', "", positive):
        return "%"
    found = re.fullmatch(r'[#,0.]+[\\ ]*"([^"]+)"', positive)
    return unit if found and (unit := found[1].strip()) != "%" and is_common(unit) else None


def point_out_unseen(xml: bytes, sheet: str, log: ReadingLog) -> None:
    """Name the rows that Excel hides and yet are loaded, and the cells that it shows and yet load as blank."""
    if b'hidden="' in xml and (hidden := [int(row) for row in _HIDDEN_ROW.findall(xml)]):
        log.notes.append(f"Read {row_list(hidden)} too, which the sheet hides. Delete any that is not wanted.")
    if b't="e"' in xml and (cells := _addresses(_ERROR, xml)):
        log.warnings.append(
            f"Read {counted(len(cells), 'cell')} with an error such as #DIV/0! as missing: {listing(cells)} "
            f"on the sheet {quote(sheet)}. Correct the formulas if values belong there."
        )
    if (b"<f" in xml or b":f" in xml) and (cells := _addresses(_UNCALCULATED, xml)):
        log.warnings.append(
            f"Read {counted(len(cells), 'formula')} with no stored value as missing: {listing(cells)} "
            f"on the sheet {quote(sheet)}. Open the workbook in a spreadsheet program and save it, to store the values."
        )


def sheet_xml(data: bytes, sheet: str) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return b""  # .ods and .xlsb
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        entry = next(entry for entry in sheets if entry.get("name") == sheet)
        key = next(value for name, value in entry.items() if name.endswith("}id"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        target = PurePosixPath(next(link.attrib["Target"] for link in links if link.get("Id") == key)).name.lower()
        parts = (name for name in archive.namelist() if name.lower().endswith(f"worksheets/{target}"))
        return b"".join(map(archive.read, parts))


def _addresses(pattern: re.Pattern[bytes], xml: bytes) -> list[str]:
    return [(cell[1] + cell[2]).decode() for cell in pattern.finditer(xml)]


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
