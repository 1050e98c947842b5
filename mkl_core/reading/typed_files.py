"""Parquet and Feather, and the cells of any file whose columns come with names and types."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mkl_core.reading.cells import Body
from mkl_core.reading.limits import check_shape, check_size, check_unpacked_so_far
from mkl_core.reading.numerals import NumberStyle
from mkl_core.reading.quantities import DAYS, with_unit

_STRINGS = (pa.string(), pa.large_string(), pa.string_view())
_SAMPLE, _TYPED_DIGITS = 30, 7


def read_parquet(data: bytes) -> Body:
    import pyarrow.parquet as pq

    plain = pq.ParquetFile(pa.BufferReader(data), coerce_int96_timestamp_unit="us")  # nanoseconds end in 2262
    metadata, schema = plain.metadata, plain.schema_arrow
    check_shape(metadata.num_rows, len(schema))
    declared = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
    check_size(declared, "Unpacked, the Parquet file")
    # Repeated values are stored once, and the declared size can be far below the real one. So they stay coded.
    texts = [field.name for field in schema if field.type in (*_STRINGS, pa.binary(), pa.large_binary())]
    file = pq.ParquetFile(
        pa.BufferReader(data), metadata=metadata, read_dictionary=texts, coerce_int96_timestamp_unit="us"
    )
    return _from_arrow(schema, file.iter_batches(batch_size=max(250_000 // max(len(schema), 1), 100)))


def read_feather(data: bytes) -> Body:
    file = pa.ipc.open_file(data)
    check_shape(file.count_rows(), len(file.schema))
    return _from_arrow(file.schema, map(file.get_batch, range(file.num_record_batches)))


def _from_arrow(schema: pa.Schema, parts: Iterable[pa.RecordBatch]) -> Body:
    """The columns, with any index that pandas stored put first."""
    batches, size, n_rows = [], 0, 0
    for batch in parts:
        size, n_rows = size + sum(map(_unpacked_size, batch.columns)), n_rows + batch.num_rows
        check_unpacked_so_far(size)
        batches.append([cells.dictionary_decode() if _is_coded(cells) else cells for cells in batch.columns])

    from_pandas = schema.pandas_metadata or {}
    described = {entry.get("field_name"): entry for entry in from_pandas.get("columns", [])}
    index = from_pandas.get("index_columns", [])
    stored, counted, categories = [], [], set()
    for j, field in enumerate(schema):
        cells, own = pa.concat_arrays([batch[j] for batch in batches] or [pa.nulls(0)]), described.get(field.name, {})
        if period := re.fullmatch(r"period\[(.+)\]", str(own.get("numpy_type"))):
            cells = _periods(cells, period[1])
        if pa.types.is_dictionary(field.type) or own.get("pandas_type") == "categorical":
            categories.add(field.name)
        stored.append((re.sub(r"^__index_level_\d+__$", "", field.name), typed_cells(cells)))
    # An evenly spaced index is stored as its start and step alone.
    for entry in index:
        if isinstance(entry, dict) and entry["name"] is not None:
            steps = range(entry["start"], entry["stop"], entry["step"])
            if len(steps) == n_rows:
                counted.append((str(entry["name"]), typed_cells(pa.array(steps))))
    in_index = [column for column, name in zip(stored, schema.names, strict=True) if name in index]
    others = [column for column, name in zip(stored, schema.names, strict=True) if name not in index]
    named = [*counted, *in_index, *others]
    return Body(
        [name for name, _ in named],
        [cells for _, cells in named],
        np.arange(1, n_rows + 1),
        style=NumberStyle(),
        strings=frozenset(field.name for field in schema if field.type in _STRINGS),
        categories=frozenset(categories),
        index_columns=len(named) - len(others),
    )


def _is_coded(cells: pa.Array) -> bool:
    return pa.types.is_dictionary(cells.type)


def _unpacked_size(cells: pa.Array) -> int:
    """Every batch carries all the levels of a category, but only those that it uses count."""
    if not _is_coded(cells):
        return cells.nbytes
    if pa.types.is_primitive(cells.dictionary.type):
        return 8 * len(cells)
    lengths = pc.binary_length(cells.dictionary).take(cells.indices)
    return cells.indices.nbytes + (pc.sum(lengths).as_py() or 0)


def _periods(cells: pa.Array, frequency: str) -> pa.Array:
    """Each period as the moment at which it starts."""
    ordinals = pc.cast(cells, pa.int64()).fill_null(pd.NaT.value).to_numpy()
    return pa.array(pd.PeriodIndex.from_ordinals(ordinals, freq=frequency).to_timestamp())


def typed_cells(column: pa.Array) -> pa.Array:
    """A column of any type as float64 or as text."""
    if pa.types.is_floating(column.type):
        return (
            column
            if column.type == pa.float64()
            else pa.array(as_typed(column.to_numpy(zero_copy_only=False)), from_pandas=True)
        )
    if pa.types.is_boolean(column.type):
        return pc.if_else(column, "True", "False").fill_null("")
    if pa.types.is_timestamp(column.type):
        return moment_cells(column)
    if pa.types.is_duration(column.type):
        return with_unit((column.to_pandas() / pd.Timedelta(days=1)).to_numpy(), DAYS)
    try:
        # Whole numbers go as text too: through floats, a long id would lose digits.
        text = pc.cast(column, pa.large_string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        text = pa.array([None if cell is None else str(cell) for cell in column.to_pylist()], pa.large_string())
    return pc.utf8_trim_whitespace(text.fill_null(""))


def moment_cells(moments: pa.Array) -> pa.Array:
    """Year first, and without a time where that is midnight, as a workbook's dates are."""
    text = pa.array(moments.to_pandas().astype("str"), pa.large_string()).fill_null("")
    return pc.replace_substring_regex(text, r" 00:00:00(\.0+)?$", "")


def as_typed(singles: np.ndarray) -> np.ndarray:
    """The decimals that were typed, such as 0.1, for which single precision holds 0.10000000149."""
    values, narrow = singles.astype(float), singles.astype(np.float32, copy=False)

    def shortest(some: np.ndarray) -> pa.Array:
        return pa.array(some).cast(pa.string())

    # Writing every number out would be slow, and most have as few decimals as the first ones.
    sample = shortest(narrow[:_SAMPLE]).to_pylist()
    if np.median([len(cell.strip("-0.")) for cell in sample] or [0]) > _TYPED_DIGITS:
        return values
    rounded = values.round(
        max((len(cell.partition(".")[2]) for cell in sample if len(cell) < _TYPED_DIGITS), default=0)
    )
    others = np.flatnonzero(rounded.astype(np.float32) != narrow)
    rounded[others] = shortest(narrow[others]).cast(pa.float64()).to_numpy()
    return rounded


def number_cells(values: np.ndarray) -> pa.Array:
    """Cells for a format that stores every number as a float, so that whole ones are read as in a CSV file."""
    cells = pa.array(values, from_pandas=True)
    known = values[~np.isnan(values)]
    whole = (np.abs(known) < 2**53).all() and (known == np.rint(known)).all()
    return typed_cells(cells.cast(pa.int64()) if whole else cells)
