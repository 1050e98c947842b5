"""Read a kernel matrix that was computed elsewhere."""

import re
from dataclasses import replace
from os import PathLike

import numpy as np
import pandas as pd
import pyarrow as pa

from mkl_core.errors import InputError
from mkl_core.phrases import quote
from mkl_core.reading.options import ReadingLog, ReadOptions
from mkl_core.reading.table import number_style, read_body


def read_kernel_matrix(source: str | PathLike[str] | bytes, *, name: str | None = None) -> pd.DataFrame:
    """Read a matrix whose header row and first column hold row ids.

    Parameters
    ----------
    source : str, path or bytes
        A file in any format that `read_table` takes.
    name : str, optional
        What to call the file in messages.

    Returns
    -------
    DataFrame
        Floats, labelled by the ids as written. Shape, symmetry and repeated ids are not checked.

    Raises
    ------
    InputError
        If an id or a value is blank, or a value is not a finite number.
    """
    options, log = ReadOptions(header=True), ReadingLog()
    try:
        body = read_body(source, name, options, log)
    except InputError as error:
        # The reader's remedies include options that a matrix does not have.
        cause = re.split(r"(?<=\.) (?=[A-Z])", str(error))[0]
        if re.search("separator|encoding|header|skip|transpos", str(error).removeprefix(cause)):
            raise InputError(f"{cause} Save the kernel matrix as plain CSV in UTF-8, with ids in row 1.") from error
        raise
    if len(body.columns) < 2:
        raise InputError("The kernel matrix has one column. Put the row ids first, then one column for each id.")
    row_ids, column_ids = body.columns[0].cast(pa.large_string()).to_pylist(), body.names[1:]
    if not all(row_ids) or not all(column_ids):
        place = "its header" if all(row_ids) else f"row {body.file_rows[[*map(bool, row_ids)].index(False)]}"
        raise InputError(f"The kernel matrix lacks an id in {place}. Put ids in the first row and the first column.")
    style = number_style(replace(body, names=column_ids, columns=body.columns[1:]), options, log)
    values = np.column_stack([style.parse(cells.cast(pa.large_string())) for cells in body.columns[1:]])
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0].tolist()
        cell = body.columns[column + 1][row].as_py()
        raise InputError(
            f"The kernel matrix {'is blank' if cell in ('', None) else f'holds {quote(cell)}'} in row "
            f"{body.file_rows[row]}, under {quote(column_ids[column])}. Every cell needs a finite number."
        )
    return pd.DataFrame(values, index=pd.Index(row_ids, dtype="str"), columns=pd.Index(column_ids, dtype="str"))
