"""CSV that a spreadsheet opens as it was meant."""

import re

import pandas as pd

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def csv_text(table: pd.DataFrame) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers are left alone."""
    safe = table.copy()
    for position, dtype in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, table.iloc[:, position].map(_as_text))
    return safe.to_csv(index=False, header=[_as_text(str(name)) for name in table.columns], lineterminator="\r\n")


def csv_bytes(table: pd.DataFrame) -> bytes:
    """UTF-8, with the byte-order mark that Excel needs whenever there is more than ASCII."""
    text = csv_text(table)
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
