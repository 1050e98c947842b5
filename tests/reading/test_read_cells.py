"""A cell means what its author meant: bounds, units, per cents, durations and dates, in every format."""

import datetime
import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from pandas.testing import assert_frame_equal

from mkl_core.data.assembly import make_dataset
from mkl_core.errors import InputError
from mkl_core.reading import limits
from mkl_core.reading.encoding import iconv_name
from mkl_core.reading.files import read_table
from tests.reading.test_more_formats import CSV, TRIAL, zipped
from tests.reading.test_read_categories import read

WEIGHTS = list(range(60, 90))


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["<15", "53", ">90", "≥ 60", "<=0.5"], [15, 53, 90, 60, 0.5]),
        (["<0,5", "1,25", "2"], [0.5, 1.25, 2]),
        (["78 kg", "81kg", "-2.5 KG", "<40 kg"], [78, 81, -2.5, 40]),
        (["1 day", "12 days"] * 5, [1, 12] * 5),
        (["5,4 mmol/L", "11 mmol/l"], [5.4, 11]),
        (["37.5 °C", "39°C"], [37.5, 39]),
        (["0.5 widgets", "7 widgets"], [0.5, 7]),
        (["36:00", "12:00", "0:00:54"], [1.5, 0.5, 54 / 86_400]),
        (["1 days 12:00:00", "-1 days +18:00:00", "0 days 06:00:00"], [1.5, -0.25, 0.25]),
        (["7.0 x10^9/L", "9.8 x10^9/L"], [7, 9.8]),
        (["<5", *map(str, range(5, 13))] * 3, [5, *range(5, 13)] * 3),
        (["5.4%", "6%", "2.1%", "0.5"], [5.4, 6, 2.1, 0.5]),
        (["46%", "0.72", "24 %", "50%"], [46, 72, 24, 50]),
    ],
)
def test_what_is_written_round_a_number_is_read(cells, values):
    table = read(cells)
    assert table.frame["x"].tolist() == values
    assert table.notes


@pytest.mark.parametrize(
    "cells",
    [
        ["<=50K", ">50K"] * 5,
        ["<30", ">30"] * 5,
        ["0", "1", "2", ">2"] * 5,
        ["<30", "30-40", ">40"] * 4,
        ["1st", "2nd", "3rd"] * 4,
        [f"{seat}A" for seat in WEIGHTS],
        *([form.format(number) for number in WEIGHTS] for form in ("0{}L", "{} Berlin", "19{}s", "{} A", "{} pm")),
        ["6.4 MW", "8.9 mW", "1.5 MW", "2.5 mW"],
        ["3 star", "4 star"] * 5,
        ["09:30", "14:05", "23:59"],
        ["05Jan2020", "17Jan2020"],
    ],
)
def test_levels_codes_and_times_of_day_stay_text(cells):
    assert read(cells).frame["x"].tolist() == cells


def test_a_bound_keeps_its_side_in_the_notes():
    lower, higher = read(["<15", "20.5", ">90", ">90"]).notes
    assert ("“<15”" in lower, "lower" in lower, "2 bounds" in higher, "higher" in higher) == (True,) * 4


@pytest.mark.parametrize("odd", [2, 12])
def test_two_units_in_one_column_are_never_one_scale(odd):
    cells = [f"{weight} {'lb' if row < odd else 'kg'}" for row, weight in enumerate(WEIGHTS)]
    table = read(cells)
    assert "mixes the units “kg” and “lb”" in table.warnings[0]
    assert table.frame["x"].tolist() == cells if odd > 2 else table.frame["x"].isna().sum() == odd


def test_a_cell_without_the_columns_unit_is_pointed_out():
    table = read(["60", *(f"{weight} kg" for weight in WEIGHTS[1:])])
    assert (table.frame["x"].tolist(), "no unit in row 2" in table.warnings[0]) == (WEIGHTS, True)


def test_a_measurement_that_was_often_not_made_is_numbers_by_the_files_mark():
    cells = [f"{weight},5" if weight % 3 else "n.b." for weight in WEIGHTS]
    values = [weight + 0.5 if weight % 3 else np.nan for weight in WEIGHTS]
    np.testing.assert_array_equal(read(cells).frame["x"], values)
    frame = pd.DataFrame({"x": cells, "y": ["a", "b"] * 15})
    np.testing.assert_array_equal(make_dataset(frame, target="y", types={"x": "number"}).X["x"], values)


def test_a_workbooks_formats_say_what_its_numbers_are():
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    formats = {"share": "0%", "fine": "0.0%;[Red]-0.0%", "ornament": '0"%"', "hours": "[h]:mm", "mass": '0.0" kg"'}
    book.active.append([])
    book.active.append([None, *formats])
    for row, value in enumerate([0.07, 1.5], 3):
        for column, code in enumerate(formats.values(), 2):
            book.active.cell(row, column, value).number_format = code
    book.active.row_dimensions[4].hidden = True
    book.save(buffer)
    table = read_table(buffer.getvalue())
    np.testing.assert_allclose(table.frame.T, [[7, 150], [7, 150], [0.07, 1.5], [0.07, 1.5], [0.07, 1.5]], rtol=1e-15)
    assert {name: form.unit for name, form in table.forms} == {"share": "%", "fine": "%", "hours": "days", "mass": "kg"}
    assert "row 4 too, which the sheet hides" in table.notes[0]


@pytest.mark.parametrize(
    ("writer", "display", "stored", "cell"),
    [
        (pyreadstat.write_dta, "%tdDD/NN/CCYY", 366, "1961-01-01"),
        (pyreadstat.write_dta, "%tcCCYY-NN-DD_HH:MM", 90_000_000, "1960-01-02 01:00:00"),
        (pyreadstat.write_dta, "%tm", 14, "1961-03-01"),
        (pyreadstat.write_dta, "%tq", 5, "1961-04-01"),
        (pyreadstat.write_dta, "%tw", 53, "1961-01-08"),
        (pyreadstat.write_dta, "%ty", 1999, 1999),
        (pyreadstat.write_sav, "MOYR8", 18 * 86_400, "1582-11-01"),
        (pyreadstat.write_sav, "TIME8", 129_600, 1.5),
        (pyreadstat.write_sav, "PCT5.1", 46, 46),
        (pyreadstat.write_xport, "MONYY7.", 31, "1960-02-01"),
        (pyreadstat.write_xport, "PERCENT8.", 0.25, 25),
        (pyreadstat.write_xport, "TIME8.", 129_600, 1.5),
        (pyreadstat.write_xport, "BEST12.", 31, 31),
    ],
)
def test_a_display_format_is_told_by_its_family(writer, display, stored, cell, tmp_path):
    writer(pd.DataFrame({"x": [stored, np.nan], "y": 1.5}), tmp_path / "t", variable_format={"x": display})
    first, gap = read_table(tmp_path / "t").frame["x"]
    assert (first, pd.isna(gap)) == (cell, True)


def test_single_precision_gives_the_decimals_that_were_typed(tmp_path):
    typed = pd.DataFrame({"x": [0.1, -99.9, 0, 123.4567, 3e-9, np.nan]})
    typed.astype("float32").to_stata(tmp_path / "t", write_index=False)
    for source in (tmp_path / "t", typed.astype("float32").to_parquet()):
        assert_frame_equal(read_table(source).frame, typed, check_exact=True)


def test_arff_dates_follow_their_declared_format():
    head = '@relation r\n@attribute a date "MM/dd/yyyy"\n@attribute b date "d MMM yyyy \'at\' HH.mm"\n@data\n'
    frame = read_table(f"{head}03/04/2021,'5 Feb 2020 at 09.30'\n".encode()).frame
    assert frame.iloc[0].tolist() == ["2021-03-04", "2020-02-05 09:30:00"]
    with pytest.raises(InputError, match="Line 5"):
        read_table(f"{head}13/04/2021,?\n".encode())


def test_parquet_keeps_far_dates_and_categories_of_numbers():
    buffer = io.BytesIO()
    until = pa.table({"until": [datetime.datetime(9999, 12, 31)]})
    pq.write_table(until, buffer, use_deprecated_int96_timestamps=True, store_schema=False)
    assert read_table(buffer.getvalue()).frame["until"].tolist() == ["9999-12-31"]
    assert read_table(pd.DataFrame({"ward": pd.Categorical([3, 1])}).to_parquet()).frame["ward"].tolist() == ["3", "1"]


@pytest.mark.parametrize(
    ("name", "cells", "years"),
    [
        ("born", ["25/12/45", "13/01/20"], [1945, 2020]),
        ("DOB", ["25/12/68", "13/01/99"], [1968, 1999]),
        ("joined", ["25/12/65", "13/01/05"], [1965, 2005]),
        ("maturity", ["25/12/65", "13/01/05"], [2065, 2005]),
    ],
)
def test_a_year_of_two_digits_is_in_the_century_that_was_meant(name, cells, years):
    days = make_dataset(pd.DataFrame({name: cells * 5, "y": ["a", "b"] * 5}), target="y", include=[name]).X[name]
    assert pd.to_datetime(days[:2], unit="D").dt.year.tolist() == years


def test_json_lines_flatten_objects_and_keep_ids_whole():
    records = [{"id": 1234567890123456789, "code": "7", "lab": {"na": 140, "k": "<3"}}, {"id": 2, "lab": {"k": 4.5}}]
    text = "\n\n".join(map(json.dumps, records))
    expected = {"id": ["1234567890123456789", "2"], "code": ["7", None], "lab.na": [140, np.nan], "lab.k": [3, 4.5]}
    assert_frame_equal(read_table(text.encode()).frame, pd.DataFrame(expected))
    with pytest.raises(InputError, match="Line 4"):
        read_table(f"{text}\n[1]".encode())


@pytest.mark.parametrize("save", [pd.DataFrame.to_feather, pd.DataFrame.to_parquet, "jsonl"])
@pytest.mark.parametrize(("limit", "message"), [("MAX_FILE_ROWS", "rows"), ("MAX_BYTES", "limit")])
def test_the_limits_hold_for_each_new_format(save, limit, message, monkeypatch):
    frame, buffer = pd.DataFrame({"note": ["words " * 200] * 300, "x": 1.5}), io.BytesIO()
    frame.to_json(buffer, orient="records", lines=True) if save == "jsonl" else save(frame, buffer)
    monkeypatch.setattr(limits, limit, 100 if limit == "MAX_FILE_ROWS" else 100_000)
    with pytest.raises(InputError, match=message):
        read_table(buffer.getvalue())


def test_wide_text_fields_count_by_what_they_hold(tmp_path, monkeypatch):
    frame = pd.DataFrame({"x": np.arange(400.0), "note": ["a"] * 399 + ["b" * 2_000]})
    pyreadstat.write_sav(frame, tmp_path / "t", row_compress=True)
    monkeypatch.setattr(limits, "MAX_BYTES", 200_000)
    assert read_table(tmp_path / "t").frame.shape == (400, 2)


@pytest.mark.parametrize("encoding", ["latin-1", "utf_8", "cp1252"])
def test_pythons_names_for_encodings_serve_for_sas(encoding, tmp_path):
    pyreadstat.write_xport(TRIAL, tmp_path / "t")
    assert_frame_equal(read_table(tmp_path / "t", encoding=encoding).frame, TRIAL)
    assert "é".encode(iconv_name(encoding)) == "é".encode(encoding)


def test_libsvm_keeps_queries_and_several_labels():
    frame = read_table(b"1,2 qid:7 1:0.5\n3 qid:8 2:1\n").frame
    assert frame.to_dict("list") == {
        "feature 1": [0.5, 0],
        "feature 2": [0, 1],
        "query id": [7, 8],
        "label": ["1 + 2", "3"],
    }


@pytest.mark.parametrize("other", ["codebook.csv", "columns.csv"])
def test_a_zips_table_is_not_its_codebook(other):
    packed = zipped({"data.txt": CSV, other: "name,meaning\nage,years\n"})
    if other == "codebook.csv":
        assert_frame_equal(read_table(packed).frame, TRIAL)
    else:
        with pytest.raises(InputError, match="choose one"):
            read_table(packed)
