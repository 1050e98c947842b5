"""A random table written in a random dialect reads back as it was."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from mkl_core.errors import InputError
from mkl_core.reading.files import read_table

NAMES = ["age", "größe", "blood pressure", "dose (mg)", "a,b", "x;y", "=1+1", "café", "p.value"]
WORDS = ["red", "None", "São Paulo", "a, b", "c;d", 'say "hi"', "naïve", "<b>x</b>", "it's"]
CELLS = [
    st.integers(-(10**7), 10**7),
    st.integers(-(10**9), 10**9).map(lambda cents: cents / 100),
    st.sampled_from(WORDS),
]


@st.composite
def tables(draw):
    rows = draw(st.integers(1, 12))
    # The first column has a fraction, which settles the decimal mark.
    columns = [[whole + 0.25 for whole in draw(st.lists(CELLS[0], min_size=rows, max_size=rows))]]
    for cells in draw(st.lists(st.sampled_from(CELLS), min_size=1, max_size=5)):
        columns.append([draw(cells), *draw(st.lists(st.none() | cells, min_size=rows - 1, max_size=rows - 1))])
    return dict(zip(draw(st.permutations(NAMES)), columns, strict=False))


@st.composite
def savings(draw, table):
    separator = draw(st.sampled_from(",;\t| "))
    decimal, thousands = draw(st.sampled_from([(".", ""), (",", ""), (".", ","), (",", "."), (",", "\u00a0")]))
    gap = draw(st.sampled_from(["?", "NA"] + [""] * (separator != " ")))
    trailing = [""] * (separator != " " and draw(st.booleans()))
    line_end = draw(st.sampled_from(["\n", "\r\n", "\r"]))

    def written(cell):
        if isinstance(cell, int | float):
            return f"{cell:,}".translate({ord(","): thousands, ord("."): decimal})
        return gap if cell is None else cell

    buffer = io.StringIO()
    buffer.write(draw(st.sampled_from(["", line_end, f"Results{line_end}{line_end}"])))
    quoting = draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    writer = csv.writer(buffer, delimiter=separator, lineterminator=line_end, quoting=quoting)
    writer.writerow([*table, *trailing])
    writer.writerows([*map(written, row), *trailing] for row in zip(*table.values(), strict=True))
    return buffer.getvalue().encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))


@pytest.mark.simulation
@settings(max_examples=80)
@given(tables(), st.data())
def test_text_round_trip(table, data):
    assert_frame_equal(read_table(data.draw(savings(table))).frame, pd.DataFrame(table), check_exact=True)


@settings(max_examples=15)
@given(tables())
def test_workbook_and_parquet_round_trip(table):
    frame, buffer = pd.DataFrame(table).rename(columns={"=1+1": "sum"}), io.BytesIO()
    frame.to_excel(buffer, index=False)
    assert_frame_equal(read_table(buffer.getvalue()).frame, frame, check_dtype=False)
    assert_frame_equal(read_table(frame.to_parquet()).frame, frame, check_exact=True)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=20))
def test_floats_are_read_to_the_last_bit(values):
    text = "x,y\n" + "".join(f"{value!r},a\n" for value in values)
    assert read_table(text.encode()).frame["x"].tolist() == values


@settings(max_examples=120)
@given(st.binary(max_size=40) | st.text('01,;.\t "\n\nab?-#%', max_size=40).map(str.encode))
@pytest.mark.simulation
def test_any_bytes_give_a_well_formed_table_or_a_message(data):
    try:
        frame = read_table(data).frame
    except InputError:
        return
    assert frame.size > 0
    assert frame.columns.is_unique
    assert all(dtype in (np.int64, np.float64, "str") for dtype in frame.dtypes)
