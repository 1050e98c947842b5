"""LIBSVM's sparse text: a label, then ``index:value`` for each value that is not zero."""

import io
import re

import numpy as np
import pyarrow as pa

from mkl_core.errors import InputError
from mkl_core.reading.cells import Body
from mkl_core.reading.limits import check_shape, check_size
from mkl_core.reading.numerals import NumberStyle
from mkl_core.reading.options import ReadingLog
from mkl_core.reading.typed_files import number_cells

ZEROS_LEFT_OUT = "Read the file as LIBSVM, where a value that is left out is 0."
# No number starts with a needless zero, which sets these apart from times such as 09:05.
_NUMBER = r"[-+]?(?!0\d)[\d.]++(?:[eE][-+]?\d++)?+"
_LABELS = rf"{_NUMBER}(?:,{_NUMBER})*+"
_ROW = rf"[ \t]*+{_LABELS}(?:[ \t]++(?:qid|0|[1-9]\d*+):{_NUMBER})"
_END = r"[ \t]*+(?:#[^\n]*+)?+(?:\n|\Z)"
_START = re.compile(rf"(?:(?:[ \t]*+{_LABELS})?+{_END}){{0,200}}+{_ROW}++{_END}")
_CLOCK = re.compile(r"(?:[ \t]*+\S++(?:[ \t]++[012]?\d:[0-5]\d)++[ \t]*+(?:\n|\Z))++\s*+")


def is_libsvm(text: str) -> bool:
    """Whether the first row with more than a label is in this format, and the file is not one of clock times."""
    return _START.match(text) is not None and _CLOCK.fullmatch(text) is None


def read_libsvm(text: str, log: ReadingLog) -> Body:
    """A column for each index up to the largest, named by that index, then any query's id, and then the label."""
    from sklearn.datasets import load_svmlight_file

    check_shape(text.count("\n"), 1, roughly=True)
    try:
        how = {"zero_based": True, "multilabel": "," in re.sub("#.*", "", text), "query_id": True}
        matrix, labels, queries = load_svmlight_file(io.BytesIO(text.encode()), **how)
    except (ValueError, OverflowError) as error:
        raise InputError(
            "The file starts as LIBSVM, but not every line is a label followed by pairs such as “3:0.5” "
            "in rising order. Correct it, or set the separator to read it as a plain table."
        ) from error
    first = 0 if (matrix.indices == 0).any() else 1
    rows, width = matrix.shape
    check_shape(rows, width - first + 1)
    check_size(rows * width * 8, "With its zeros filled in, the LIBSVM file")
    log.notes.append(ZEROS_LEFT_OUT)
    columns = {
        f"feature {index}": number_cells(values)
        for index, values in enumerate(matrix.toarray(order="F").T)
        if index >= first
    }
    if len(queries) == rows:
        columns["query id"] = number_cells(queries)
    if how["multilabel"]:
        log.notes.append("Rows have several labels, so each combination of them is a class.")
        columns["label"] = pa.array([" + ".join(f"{label:g}" for label in own) for own in labels])
    else:
        columns["label"] = number_cells(labels)
    file_rows = [number for number, line in enumerate(text.split("\n"), 1) if line.partition("#")[0].strip()]
    return Body(
        [*columns],
        [*columns.values()],
        np.array(file_rows),
        style=NumberStyle(),
        categories=frozenset(["label"] * how["multilabel"]),
    )
