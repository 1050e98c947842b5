"""Parquet and ARFF, whose columns come with names and types."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mkl_core.errors import InputError
from mkl_core.phrases import quote
from mkl_core.reading.cells import Body
from mkl_core.reading.limits import check_shape, check_size
from mkl_core.reading.numerals import NumberStyle

_ARFF_START = re.compile(r"(?:\s|%[^\n]*)*+@relation\b", re.IGNORECASE)
_ARFF_DATA = re.compile(r"^[ \t]*@data\b.*\n?", re.IGNORECASE | re.MULTILINE)
_ARFF_ATTRIBUTE = re.compile(r"^[ \t]*@attribute\b", re.IGNORECASE | re.MULTILINE)
# liac-arff knows no dates, and cuts the fraction off a value declared as an integer.
_ARFF_TYPE = re.compile(
    r"""^[ \t]*@attribute[ \t]+('[^'\n]*'|"[^"\n]*"|[^\s{]+)[ \t]+(?:(date)|integer|real|numeric)\b.*$""",
    re.IGNORECASE | re.MULTILINE,
)


def read_parquet(data: bytes) -> Body:
    """The columns of a Parquet file, with any index that pandas stored put first."""
    import pyarrow.parquet as pq

    file = pq.ParquetFile(pa.BufferReader(data))
    metadata, schema = file.metadata, file.schema_arrow
    check_shape(metadata.num_rows, len(schema))
    declared = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
    check_size(declared, "Unpacked, the Parquet file")
    # Repeated values are stored once, so the declared size can be far below the real one.
    batches, size = [], 0
    for batch in file.iter_batches(batch_size=max(250_000 // max(len(schema), 1), 100)):
        size += batch.nbytes
        check_size(size, "Unpacked, the first part of the Parquet file already")
        batches.append(batch)
    table = pa.Table.from_batches(batches, schema)
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    order = sorted(range(len(schema)), key=lambda j: schema.names[j] not in index)
    names = [re.sub(r"^__index_level_\d+__$", "", schema.names[j]) for j in order]
    columns = [_numbers_or_text(table.column(j).combine_chunks()) for j in order]
    text_names = frozenset(field.name for field in schema if _is_text(field.type))
    return Body(names, columns, np.arange(1, len(table) + 1), style=NumberStyle(), declared_text=text_names)


def _is_text(kind: pa.DataType) -> bool:
    return pa.types.is_dictionary(kind) or kind in (pa.string(), pa.large_string(), pa.string_view())


def _numbers_or_text(column: pa.Array) -> pa.Array:
    if pa.types.is_floating(column.type):
        return pc.cast(column, pa.float64())
    if pa.types.is_boolean(column.type):
        return pc.if_else(column, "True", "False").fill_null("")
    if pa.types.is_timestamp(column.type):
        return pa.array(column.to_pandas().astype("str"), pa.large_string()).fill_null("")
    try:
        # Whole numbers go as text too: through floats, a long id would lose digits.
        text = pc.cast(column, pa.large_string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        text = pa.array([None if cell is None else str(cell) for cell in column.to_pylist()], pa.large_string())
    return pc.utf8_trim_whitespace(text.fill_null(""))


def is_arff(text: str) -> bool:
    """Whether the text opens as Weka's ARFF does."""
    return _ARFF_START.match(text) is not None


def read_arff(text: str) -> Body:
    """The columns of an ARFF file. Nominal attributes stay text even when their values are digits."""
    import arff

    marker = _ARFF_DATA.search(text)
    if marker is None:
        raise InputError("The ARFF file has no “@data” line. Check that the file is whole.")
    head, data = text[: marker.end()], text[marker.end() :]
    lines = enumerate(data.split("\n"), head.count("\n") + 1)
    file_rows = [number for number, line in lines if line.strip() and not line.lstrip().startswith("%")]
    check_shape(len(file_rows), len(_ARFF_ATTRIBUTE.findall(head)))
    head = _ARFF_TYPE.sub(lambda found: f"@attribute {found[1]} {'string' if found[2] else 'real'}", head)
    try:
        content = arff.loads(head.replace("\t", " ") + data)
    except arff.ArffException as error:
        line = [*text.split("\n"), ""][max(error.line - 1, 0)]
        raise InputError(
            f"Line {error.line} of the ARFF file, {quote(line)}, does not fit the format or the declared attributes. "
            "Correct it, or save the table as CSV."
        ) from error
    names = [name for name, _ in content["attributes"]]
    text_names = frozenset(name for name, kind in content["attributes"] if kind != "REAL")
    columns = [
        pa.array(values, pa.large_string()).fill_null("") if name in text_names else _arff_numbers(values)
        for name, values in zip(names, zip(*content["data"], strict=True), strict=False)
    ]
    return Body(names, columns, np.array(file_rows), style=NumberStyle(), declared_text=text_names)


def _arff_numbers(values: tuple[float | None, ...]) -> pa.Array:
    # As text, whole numbers are told from fractions just as in a CSV file.
    return pc.cast(pa.array(values, pa.float64()), pa.large_string()).fill_null("")
