"""The largest file and table that are read."""

from mkl_core.errors import InputError
from mkl_core.limits import MAX_FILE_ROWS

MEGABYTE = 2**20
MAX_BYTES = 200 * MEGABYTE
MAX_COLUMNS = 20_000
# Titles, footers and trailing separators may surround a table that is itself within the limits.
MARGIN = 100


def check_size(size: int, what: str = "The file") -> None:
    """Refuse more than `MAX_BYTES` bytes."""
    if size > MAX_BYTES:
        raise InputError(
            f"{what} takes {-(-size // MEGABYTE):,} MB and the limit is {MAX_BYTES // MEGABYTE} MB. "
            "Keep a sample of the rows, or fewer columns."
        )


def check_unpacked_so_far(size: int) -> None:
    """Refuse more than `MAX_BYTES` bytes, where the whole size is not known."""
    if size > MAX_BYTES:
        raise InputError(
            f"Unpacked, the file takes more than the limit of {MAX_BYTES // MEGABYTE} MB. "
            "Keep a sample of the rows, or fewer columns."
        )


def most_rows(row_bytes: int) -> int:
    """How many rows of that size are within the limits."""
    return min(MAX_FILE_ROWS, MAX_BYTES // max(row_bytes, 1))


def check_shape(rows: int, columns: int, *, roughly: bool = False) -> None:
    """Refuse a table with too many rows or columns; `roughly` is for counts that include its surroundings."""
    margin = MARGIN if roughly else 0
    if rows > MAX_FILE_ROWS + margin:
        raise InputError(f"The file has {rows:,} rows and the limit is {MAX_FILE_ROWS:,}. Keep a sample of the rows.")
    if columns > MAX_COLUMNS + margin:
        raise InputError(
            f"The file has {columns:,} columns and the limit is {MAX_COLUMNS:,}. "
            "Keep fewer columns, and check that each case is a row."
        )
    check_cells(rows, columns)


def check_cells(rows: int, columns: int) -> None:
    """Refuse a rectangle too large to hold, however few of its cells are filled."""
    # A full table within the size limit has fewer cells than this; a nearly blank one could fill the memory.
    if rows * columns > MAX_BYTES:
        raise InputError(
            f"The file spans {rows:,} rows by {columns:,} columns and the limit is {MAX_BYTES:,} cells. "
            "Delete stray cells far from the table, or keep a sample of the rows."
        )
