"""Take a table out of a gzip or zip file."""

import gzip
import io
import re
import zipfile
from pathlib import PurePosixPath
from typing import IO

from mkl_core.errors import InputError
from mkl_core.phrases import counted, quote, quoted
from mkl_core.reading.limits import check_size, check_unpacked_so_far
from mkl_core.reading.options import ReadingLog

_GZIP, _ZIP = b"\x1f\x8b", (b"PK\x03\x04", b"PK\x05\x06")
_CHUNK = 2**22
_DESCRIPTION = re.compile(
    r"read_?me|code_?book|dictionary|legend|licen[cs]e|metadata|descri|variables|notes", re.IGNORECASE
)


def is_packed(data: bytes) -> bool:
    """Whether this is gzip, or a zip file other than a workbook or a document."""
    if not data.startswith(_ZIP):
        return data.startswith(_GZIP)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return not any(name.startswith(("xl/", "content.xml", "[Content_Types]")) for name in archive.namelist())


def unpack(data: bytes, table_types: tuple[str, ...], log: ReadingLog) -> tuple[bytes, bytes | None]:
    """The one table inside, and the SAS catalogue of value labels if one is packed beside it."""
    catalogue = None
    if data.startswith(_GZIP):
        table = _within_limit(gzip.GzipFile(fileobj=io.BytesIO(data)))
    else:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            files = _files(archive)
            chosen = _only_table(files, table_types)
            table = _member(archive, chosen)
            catalogues = [member for member in files if _extension(member) == "sas7bcat"]
            if len(catalogues) == 1:
                catalogue = _member(archive, catalogues[0])
        log.notes.append(f"Read {quote(chosen.filename)} from the zip file.")
    if is_packed(table) or table[257:263] in (b"ustar\0", b"ustar "):
        raise InputError("The file holds another archive. Unpack it, and choose the table inside.")
    return table, catalogue


def several_tables(data: bytes, table_types: tuple[str, ...]) -> list[tuple[str, bytes]]:
    """The names and contents of the tables in a zip file that has more than one."""
    if not (data.startswith(_ZIP) and is_packed(data)):
        return []
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if len(tables := _tables(_files(archive), table_types)) < 2:
            return []
        check_size(sum(member.file_size for member in tables), "Unpacked, the zip file")
        return [(member.filename, _member(archive, member)) for member in tables]


def _files(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    return [member for member in archive.infolist() if not member.is_dir() and not _is_hidden(member)]


def _tables(files: list[zipfile.ZipInfo], table_types: tuple[str, ...]) -> list[zipfile.ZipInfo]:
    tables = [member for member in files if _extension(member) in table_types] or files
    tables = [member for member in tables if not _DESCRIPTION.search(PurePosixPath(member.filename).stem)] or tables
    # Beside a larger table of another type, a .txt file is its description too.
    largest = max((member.file_size for member in tables if _extension(member) != "txt"), default=0)
    return [member for member in tables if _extension(member) != "txt" or member.file_size >= largest]


def _only_table(files: list[zipfile.ZipInfo], table_types: tuple[str, ...]) -> zipfile.ZipInfo:
    if not (tables := _tables(files, table_types)):
        raise InputError("The zip file is empty. Choose a file with a table in it.")
    if len(tables) > 1:
        raise InputError(
            f"The zip file holds {counted(len(tables), 'file')} that could be the table: "
            f"{quoted(member.filename for member in tables)}. Unpack it, and choose one."
        )
    return tables[0]


def _extension(member: zipfile.ZipInfo) -> str:
    return PurePosixPath(member.filename).suffix[1:].lower()


def _is_hidden(member: zipfile.ZipInfo) -> bool:
    return PurePosixPath(member.filename).name.startswith(".")


def _member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    check_size(member.file_size, f"Unpacked, {quote(member.filename)}")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # Python unpacks the other methods without a bound on the memory taken.
        raise InputError("The zip file is packed by an unusual method. Unpack it, and choose the table inside.")
    return _within_limit(archive.open(member))


def _within_limit(stream: IO[bytes] | gzip.GzipFile) -> bytes:
    unpacked = io.BytesIO()
    with stream:
        while unpacked.write(stream.read(_CHUNK)):
            check_unpacked_so_far(unpacked.tell())
    return unpacked.getvalue()
