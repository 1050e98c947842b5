"""Parquet, and the cells of any file whose columns come with names and types."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mkl_core.phrases import quote
from mkl_core.reading.cells import Body
from mkl_core.reading.limits import check_shape, check_size, check_unpacked_so_far
from mkl_core.reading.numerals import NumberStyle
from mkl_core.reading.options import Findings, ReadOptions


def read_parquet(data: bytes, options: ReadOptions, findings: Findings) -> Body:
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
        size += sum(map(_unpacked_size, batch.columns))
        check_unpacked_so_far(size)
        batches.append([cells.dictionary_decode() if _is_coded(cells) else cells for cells in batch.columns])

    from_pandas = schema.pandas_metadata or {}
    pandas_types = {entry.get("field_name"): str(entry.get("numpy_type")) for entry in from_pandas.get("columns", [])}
    index = from_pandas.get("index_columns", [])
    stored, counted = [], []
    for j, field in enumerate(schema):
        cells = pa.concat_arrays([batch[j] for batch in batches] or [pa.nulls(0)])
        if period := re.fullmatch(r"period\[(.+)\]", pandas_types.get(field.name, "")):
            cells = _periods(cells, period[1])
        elif pa.types.is_duration(cells.type):
            cells = pa.array(cells.to_pandas() / pd.Timedelta(days=1))
            findings.notes.append(f"Read the durations in {quote(field.name)} as numbers of days.")
        stored.append((re.sub(r"^__index_level_\d+__$", "", field.name), typed_cells(cells, options)))
    # An evenly spaced index is stored as its start and step alone.
    for entry in index:
        if isinstance(entry, dict) and entry["name"] is not None:
            steps = range(entry["start"], entry["stop"], entry["step"])
            if len(steps) == metadata.num_rows:
                counted.append((str(entry["name"]), typed_cells(pa.array(steps), options)))
    in_index = [column for column, name in zip(stored, schema.names, strict=True) if name in index]
    others = [column for column, name in zip(stored, schema.names, strict=True) if name not in index]
    named = [*counted, *in_index, *others]
    return Body(
        [name for name, _ in named],
        [cells for _, cells in named],
        np.arange(1, metadata.num_rows + 1),
        style=NumberStyle(),
        declared_text=frozenset(field.name for field in schema if _is_text(field.type)),
        index_columns=len(named) - len(others),
    )


def _is_coded(cells: pa.Array) -> bool:
    return pa.types.is_dictionary(cells.type)


def _unpacked_size(cells: pa.Array) -> int:
    """Every batch carries all the levels of a category, but only those that it uses count."""
    if not _is_coded(cells):
        return cells.nbytes
    lengths = pc.binary_length(cells.dictionary).take(cells.indices)
    return cells.indices.nbytes + (pc.sum(lengths).as_py() or 0)


def _is_text(kind: pa.DataType) -> bool:
    return pa.types.is_dictionary(kind) or kind in (pa.string(), pa.large_string(), pa.string_view())


def _periods(cells: pa.Array, frequency: str) -> pa.Array:
    """Each period as the moment at which it starts."""
    ordinals = pc.cast(cells, pa.int64()).fill_null(pd.NaT.value).to_numpy()
    return pa.array(pd.PeriodIndex.from_ordinals(ordinals, freq=frequency).to_timestamp())


def typed_cells(column: pa.Array, options: ReadOptions) -> pa.Array:
    """A column of any type as float64 or as text."""
    if pa.types.is_floating(column.type):
        column = pc.cast(column, pa.float64())
        if not options.missing:
            return column
        # In single precision, a marker such as -99.9 is stored as a slightly different number.
        markers = NumberStyle().parse(pa.array([marker.strip() for marker in options.missing]))
        rounded = pa.array(markers).cast(pa.float32()).cast(pa.float64())
        return pc.if_else(pc.is_in(column, rounded), None, column)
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


def number_cells(values: np.ndarray, options: ReadOptions) -> pa.Array:
    """Cells for a format that stores every number as a float, so that whole ones are read as in a CSV file."""
    cells = pa.array(values, from_pandas=True)
    known = values[~np.isnan(values)]
    whole = (np.abs(known) < 2**53).all() and (known == np.rint(known)).all()
    return typed_cells(cells.cast(pa.int64()) if whole else cells, options)
