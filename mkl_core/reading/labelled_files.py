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
from mkl_core.reading.display_formats import as_displayed
from mkl_core.reading.encoding import iconv_name
from mkl_core.reading.limits import check_shape, check_unpacked_so_far, most_rows
from mkl_core.reading.numerals import NumberStyle
from mkl_core.reading.options import ReadingLog, ReadOptions
from mkl_core.reading.typed_files import as_typed, number_cells, typed_cells

_SAMPLE_SHARE = 20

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
    data: bytes, program: str, function: str, catalogue: bytes | None, options: ReadOptions, log: ReadingLog
) -> Body:
    """The columns of the file. SAS keeps its value labels apart, in a `catalogue`."""
    import pyreadstat

    def read(**how: Any) -> tuple[pd.DataFrame, Any]:
        how |= {"encoding": iconv_name(options.encoding), "disable_datetime_conversion": True}
        return getattr(pyreadstat, function)(io.BytesIO(data), **how)

    _, about = read(metadataonly=True, **({"user_missing": True} if function == "read_sav" else {}))
    declared_rows, row_bytes = max(about.number_rows or 0, 0), sum(about.variable_storage_width.values())
    check_shape(declared_rows, about.number_columns)
    if declared_rows > most_rows(row_bytes):  # a wide text field is often nearly empty
        some = read(row_limit=most_rows(_SAMPLE_SHARE * row_bytes) + 1)[0]
        row_bytes = int(some.memory_usage(deep=True, index=False).sum()) // len(some)
    check_unpacked_so_far(declared_rows * row_bytes)
    # Some files do not say how many rows they have.
    frame, about_rows = read(row_limit=0 if declared_rows else most_rows(row_bytes) + 1)
    if len(frame) > (most := most_rows(row_bytes)):
        raise InputError(f"The file has more than {most:,} rows, the limit at its width. Keep a sample of the rows.")
    if about.missing_ranges:
        log.notes.append(f"Kept the gaps that the file declares in {quoted(about.missing_ranges)}.")
    declared = about_rows.variable_value_labels
    if catalogue and function == "read_sas7bdat":
        formats = pyreadstat.read_sas7bcat(io.BytesIO(catalogue))[1].value_labels
        declared = {name: formats[used] for name, used in about_rows.variable_to_label.items() if used in formats}
    labels = {
        name: {_code(code): word.strip() for code, word in own.items() if word.strip()}
        for name, own in declared.items()
    }

    columns, relabelled, types = [], list[str](), about_rows.readstat_variable_types
    for name, column in frame.items():
        if types[name] == "string":
            cells = typed_cells(pa.array(column.tolist(), pa.large_string(), from_pandas=True))
        else:
            values = column.to_numpy(float)
            values = as_typed(values) if types[name] == "float" else values
            displayed = as_displayed(values, program, about_rows.original_variable_types[name])
            cells = number_cells(values) if displayed is None else displayed
        if name in labels and (words := _words(name, cells, labels[name], types[name], options, log)) is not None:
            cells, relabelled = words, [*relabelled, name]
        columns.append(cells)
    if relabelled:
        log.notes.append(f"Read the value labels of {quoted(relabelled)} in place of their codes.")
    return Body(
        list(frame.columns),
        columns,
        np.arange(1, len(frame) + 1),
        style=NumberStyle(),
        strings=frozenset(name for name in frame if types[name] == "string"),
        categories=frozenset(relabelled),
        labels=labels,
    )


def _code(value: float | str) -> str:
    return value.strip() if isinstance(value, str) else f"{value:.15g}"


def _words(
    name: str, cells: pa.Array, labels: dict[str, str], kind: str, options: ReadOptions, log: ReadingLog
) -> pa.Array | None:
    """The column in words, unless it is a measurement with labels on only some of its values."""
    codes = cells.cast(pa.large_string()).to_pandas().fillna("")
    present = ~codes.isin(["", *options.missing])
    words = codes.map(labels).where(present)
    has_label = words.notna()
    if not has_label.any():
        return None
    if (present & ~has_label).any() and name not in options.text_columns and kind != "string":
        used = dict(zip(codes[has_label], words[has_label], strict=True))
        log.warnings.append(
            f"{quote(name)} keeps its numbers, as only some have a label: "
            f"{listing(f'{code} is {quote(word)}' for code, word in used.items())}. "
            "List any that stands for a gap as a missing value, or keep the column as text to use the labels."
        )
        return None
    return pa.array(words.fillna(codes.where(present, "")).tolist(), pa.large_string())
