"""Packed files, SPSS, Stata, SAS, LIBSVM, and tables with a case in each column."""

import datetime
import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from pandas.testing import assert_frame_equal
from sklearn.datasets import dump_svmlight_file

from mkl_core.data.roles import suggest_roles, suggest_target
from mkl_core.errors import InputError
from mkl_core.reading import limits
from mkl_core.reading.files import read_table

TRIAL = pd.DataFrame({"age": [48, 63, 43, 54], "dose": [1.5, np.nan, 2.25, 3], "outcome": ["no", "yes", "yes", "no"]})
CSV = TRIAL.to_csv(index=False).encode()
WRITERS = [pyreadstat.write_sav, pyreadstat.write_dta, pyreadstat.write_xport]


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def as_workbook(frame, **how):
    buffer = io.BytesIO()
    frame.to_excel(buffer, **how)
    return buffer.getvalue()


@pytest.fixture
def written(tmp_path):
    def write(writer, frame, **how):
        writer(frame, tmp_path / "table", **how)
        return (tmp_path / "table").read_bytes()

    return write


@pytest.mark.parametrize(
    "pack",
    [gzip.compress, lambda data: zipped({"a/t.csv": data, "README.txt": "About", "__MACOSX/a/._t.csv": "\0"})],
)
def test_a_packed_table_reads_as_the_table(pack):
    for data in (CSV, TRIAL.to_parquet(), as_workbook(TRIAL, index=False)):
        assert_frame_equal(read_table(pack(data)).frame, TRIAL)


def test_an_archive_without_one_table_is_refused():
    with pytest.raises(InputError, match=r"“a.csv” and “b.csv”"):
        read_table(zipped({"a.csv": CSV, "b.csv": CSV}))
    with pytest.raises(InputError, match="empty"):
        read_table(zipped({}))
    with pytest.raises(InputError, match="another archive"):
        read_table(gzip.compress(gzip.compress(CSV)))


def test_the_size_limit_counts_what_is_unpacked(written, monkeypatch):
    files = [
        gzip.compress(CSV * 2000),
        zipped({"t.csv": CSV * 2000}),
        written(pyreadstat.write_sav, pd.DataFrame({"x": np.zeros(5000)}), compress=True),
        b"1 1:0.5 5000:1\n0 2:1\n",
    ]
    monkeypatch.setattr(limits, "MAX_BYTES", 20_000)
    for data in files:
        with pytest.raises(InputError, match=r"(Unpacked|zeros filled in).* limit"):
            read_table(data)


@pytest.mark.parametrize("writer", WRITERS)
def test_numbers_text_and_dates_of_a_statistics_package(writer, written):
    frame = TRIAL.assign(code=["1", "2", "", "NA"], day=datetime.date(2024, 1, 2))
    expected = TRIAL.assign(code=["1", "2", None, "NA"], day="2024-01-02")
    assert_frame_equal(read_table(written(writer, frame)).frame, expected)


@pytest.mark.parametrize("writer", WRITERS)
def test_the_row_limit_holds_for_a_statistics_package(writer, written, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_ROWS", 2)
    with pytest.raises(InputError, match=r"(4|more than 2) rows"):
        read_table(written(writer, TRIAL))


@pytest.mark.parametrize("writer", WRITERS[:2])
def test_a_file_that_is_cut_short_is_refused(writer, written):
    data = written(writer, pd.concat([TRIAL] * 100))
    with pytest.raises(InputError, match="damaged"):
        read_table(data[: len(data) // 2])


def test_spss_labels_and_declared_gaps(written):
    coded = pd.DataFrame({"dose": [1.5, -99, 950], "outcome": [0, 1, 9], "site": ["n", "s", "x"]})
    labels = {"dose": {-99: "not asked"}, "outcome": {0: "no", 1: "yes", 9: "refused"}, "site": {"n": "north"}}
    gaps = {"dose": [-99, {"lo": 900, "hi": 999}], "outcome": [9], "site": ["x"]}
    table = read_table(written(pyreadstat.write_sav, coded, variable_value_labels=labels, missing_ranges=gaps))
    expected = {"dose": [1.5, np.nan, np.nan], "outcome": ["no", "yes", None], "site": ["north", "s", None]}
    assert_frame_equal(table.frame, pd.DataFrame(expected))
    assert "declares in “dose”, “outcome” and “site”" in table.notes[0]
    assert table.warnings == ()


def test_stata_labels_and_lettered_gaps(written):
    coded = pd.DataFrame({"outcome": [0, 1, "a"]})
    labels = {"outcome": {0: "no", 1: "yes", "a": "refused"}}
    data = written(pyreadstat.write_dta, coded, variable_value_labels=labels, missing_user_values={"outcome": ["a"]})
    assert_frame_equal(read_table(data).frame, pd.DataFrame({"outcome": ["no", "yes", None]}))


def test_a_measurement_with_one_label_stays_numbers(written):
    data = written(pyreadstat.write_sav, pd.DataFrame({"age": [31, 99]}), variable_value_labels={"age": {99: "unsaid"}})
    table = read_table(data)
    assert table.frame["age"].tolist() == [31, 99]
    assert "99 is “unsaid”" in table.warnings[0]
    mended = read_table(data, missing=["99"])
    np.testing.assert_array_equal(mended.frame["age"], [31, np.nan])
    assert mended.warnings == ()
    assert read_table(data, text_columns=["age"]).frame["age"].tolist() == ["31", "unsaid"]


@pytest.mark.parametrize("first", [0, 1])
def test_libsvm_columns_are_named_by_their_index(first):
    values, buffer = np.array([[0, 0, 0], [1.5, 0, 2], [0, 0, -1e-7]]), io.BytesIO()
    dump_svmlight_file(values, [1, -1, 1], buffer, zero_based=not first, comment="synthetic")
    frame = read_table(buffer.getvalue()).frame
    assert list(frame) == [*(f"feature {first + j}" for j in range(3)), "label"]
    np.testing.assert_array_equal(frame, np.column_stack([values, [1, -1, 1]]))


def test_libsvm_that_is_wrong_or_too_wide():
    with pytest.raises(InputError, match="rising order"):
        read_table(b"1 1:2\n0 3:1 2:1\n")
    with pytest.raises(InputError, match="columns and the limit is 20,000"):
        read_table(b"1 1:2 2000000000:1\n")


def test_clock_times_are_not_libsvm():
    assert read_table(b"1 12:30\n2 9:05\n3 14:45\n").frame.iloc[:, 1].tolist() == ["12:30", "9:05", "14:45"]


def expression():
    values = np.random.default_rng(0).normal(8, 1, (12, 6)).round(2)
    frame = pd.DataFrame(values, [f"S{i}" for i in range(12)], [f"gene{j}" for j in range(6)])
    return frame.assign(outcome=["yes", "no"] * 6)


@pytest.mark.parametrize(
    "save",
    [
        lambda turned: turned.to_csv().encode(),
        lambda turned: b"A title\n\n" + turned.to_csv(sep=";").encode(),
        lambda turned: turned.to_csv(sep="\t", index_label=False).encode(),
        as_workbook,
        lambda turned: turned.astype(str).to_parquet(),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_cases_in_columns_are_transposed(save, order):
    frame = expression().iloc[:, ::order]
    table = read_table(save(frame.T), transpose=True)
    assert_frame_equal(table.frame, frame.reset_index(names="row id"))
    assert table.warnings == ()
    assert suggest_target(table.frame) == "outcome"
    assert suggest_roles(table.frame, "outcome")["row id"].kind == "id"


def test_one_warning_suggests_transposing():
    (warning,) = read_table(expression().T.to_csv().encode()).warnings
    assert "row 8, “outcome”" in warning
    assert "“transpose”" in warning
    for upright in (expression(), expression().iloc[:, :-1].T):
        assert read_table(upright.to_csv().encode()).warnings == ()


def test_a_short_row_is_not_transposed_in_silence():
    with pytest.raises(InputError, match="unlike row 3"):
        read_table(b"name,a,b,c\nx,1,2,3\ny,1,2\nz,4,5,6\n", transpose=True)
