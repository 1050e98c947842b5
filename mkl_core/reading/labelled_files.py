"""SPSS, Stata and SAS files, with their value labels and declared gaps."""

import io
import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from mkl_core.errors import InputError
from mkl_core.phrases import listing, quote, quoted
from mkl_core.reading.cells import Body
from mkl_core.reading.limits import check_shape, check_unpacked_so_far, most_rows
from mkl_core.reading.numerals import NumberStyle
from mkl_core.reading.options import Findings, ReadOptions
from mkl_core.reading.typed_files import number_cells, typed_cells

# How a file starts: the program that wrote it, and pyreadstat's function for it.
_FORMATS = {
    rb"\$FL[23]@\(#\)": ("SPSS", "read_sav"),
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01": ("Stata", "read_dta"),
    rb"\0{12}\xc2\xea\x81\x60": ("SAS", "read_sas7bdat"),
    rb"HEADER RECORD\*{7}LIB": ("SAS", "read_xport"),
}


def labelled_format(data: bytes) -> tuple[str, str] | None:
    """The program that wrote the file and the function that reads it, if it is one of these."""
    return next((found for start, found in _FORMATS.items() if re.match(start, data)), None)


def read_labelled(
    data: bytes, function: str, catalogue: bytes | None, options: ReadOptions, findings: Findings
) -> Body:
    """The columns of the file. SAS keeps its value labels apart, in a `catalogue`."""
    import pyreadstat

    def read(**how: Any) -> tuple[pd.DataFrame, Any]:
        return getattr(pyreadstat, function)(io.BytesIO(data), encoding=options.encoding, **how)

    _, about = read(metadataonly=True, **({"user_missing": True} if function == "read_sav" else {}))
    row_bytes = sum(about.variable_storage_width.values())
    declared_rows, most = max(about.number_rows or 0, 0), most_rows(row_bytes)
    check_shape(declared_rows, about.number_columns)
    check_unpacked_so_far(declared_rows * row_bytes)
    # Some files do not say how many rows they have.
    frame, about_rows = read(row_limit=0 if declared_rows else most + 1)
    if len(frame) > most:
        raise InputError(f"The file has more than {most:,} rows, the limit at its width. Keep a sample of the rows.")
    if about.missing_ranges:
        findings.notes.append(f"Kept the gaps that the file declares in {quoted(about.missing_ranges)}.")
    labels = about_rows.variable_value_labels
    if catalogue and function == "read_sas7bdat":
        formats = pyreadstat.read_sas7bcat(io.BytesIO(catalogue))[1].value_labels
        labels = {name: formats[used] for name, used in about_rows.variable_to_label.items() if used in formats}

    columns, text_names, relabelled = [], set(), []
    for name, column in frame.items():
        cells = _cells(column, options)
        if (words := _labels(name, column, cells, labels.get(name, {}), options, findings)) is not None:
            relabelled.append(name)
        if words is not None or about_rows.readstat_variable_types[name] == "string":
            text_names.add(name)
        columns.append(cells if words is None else words)
    if relabelled:
        findings.notes.append(f"Read the value labels of {quoted(relabelled)} in place of their codes.")
    file_rows = np.arange(1, len(frame) + 1)
    return Body(list(frame.columns), columns, file_rows, style=NumberStyle(), declared_text=frozenset(text_names))


def _cells(column: pd.Series, options: ReadOptions) -> pa.Array:
    cells = pa.array(column, from_pandas=True)
    if isinstance(cells, pa.ChunkedArray):
        cells = cells.combine_chunks()
    if pa.types.is_floating(cells.type):
        return number_cells(column.to_numpy(float), options)
    return typed_cells(cells, options)


def _labels(
    name: str, column: pd.Series, cells: pa.Array, labels: dict[Any, str], options: ReadOptions, findings: Findings
) -> pa.Array | None:
    """The column in words, unless it is a measurement with labels on only some of its values."""
    if not labels:
        return None
    codes = cells.cast(pa.large_string()).to_pandas().fillna("")
    present = ~codes.isin(["", *options.missing])
    words = column.map(labels).where(present).astype("str").str.strip().replace("", None)
    has_label = words.notna()
    if not has_label.any():
        return None
    if (present & ~has_label).any() and name not in options.text_columns and not isinstance(column.iloc[0], str):
        used = dict(zip(codes[has_label], words[has_label], strict=True))
        findings.warnings.append(
            f"{quote(name)} keeps its numbers, as only some have a label: "
            f"{listing(f'{code} is {quote(word)}' for code, word in used.items())}. "
            "List any that stands for a gap as a missing value, or keep the column as text to use the labels."
        )
        return None
    return pa.array(words.fillna(codes.where(present, "")).tolist(), pa.large_string())
