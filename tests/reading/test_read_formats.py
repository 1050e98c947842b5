"""Workbooks, Parquet, ARFF, kernel matrices and files as they are published."""

import datetime
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from mkl_core.data.roles import suggest_roles, suggest_target
from mkl_core.errors import InputError
from mkl_core.reading import limits
from mkl_core.reading.files import read_table
from mkl_core.reading.kernel_matrix import read_kernel_matrix

ARFF = """% a comment
@RELATION plants
@attribute 'leaf size' NUMERIC
@attribute seeds integer
@attribute sown date "yyyy-MM-dd"
@attribute class {0,1}
@data
1.5,3,2024-01-02,0
?,4.5,2024-01-03,1
"""


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def test_the_most_table_like_sheet_is_the_default():
    data = workbook(about=[["A study"], [], [None, None, "by us"]], data=[["x", "y"], [1.5, "a"], [2, "b"]], blank=[])
    table = read_table(data)
    assert table.sheets == ("about", "data", "blank")
    assert (table.guesses[0].option, table.guesses[0].value) == ("sheet", "data")
    assert table.frame.to_dict("list") == {"x": [1.5, 2], "y": ["a", "b"]}
    with pytest.raises(InputError, match="Did you mean “data”"):
        read_table(data, sheet="dat")
    with pytest.raises(InputError, match="“blank” is empty"):
        read_table(data, sheet="blank")


def test_a_sheet_with_a_title_margin_stray_cell_and_totals():
    rows = [["Results"], [], ["id", "x", "day"]]
    rows += [[f"00{i}", x, datetime.date(2024, 1, i)] for i, x in enumerate([1.5, "n.d.", 2.5, 4], 1)]
    rows += [[], [None, 8]]
    table = read_table(workbook(results=[[], *([None, *row] for row in rows)]))
    assert table.frame["id"].tolist() == ["001", "002", "003", "004"]
    assert table.frame["day"][0] == "2024-01-01"
    np.testing.assert_array_equal(table.frame["x"], [1.5, np.nan, 2.5, 4])
    assert "row 10" in table.warnings[0]
    assert "“n.d.” in row 6" in table.warnings[1]


def test_numbers_typed_as_text_do_not_change_the_real_ones():
    frame = read_table(workbook(data=[["x", "y"], ["1,5", 1.234], [2.125, 5.678], ["1.000,5", 1e-9]])).frame
    assert frame.to_dict("list") == {"x": [1.5, 2.125, 1000.5], "y": [1.234, 5.678, 1e-9]}


def test_parquet_columns_become_numbers_or_text():
    original = pd.DataFrame(
        {
            "x": np.array([0.5, np.inf], dtype="float32"),
            "n": [1, 2],
            "long": pd.array([1234567890123456789, None], dtype="Int64"),
            "kind": pd.Categorical(["None", None]),
            "code": ["1.50", "2"],
            "flag": [True, False],
            "day": pd.to_datetime(["2024-01-02", None]),
        },
        index=pd.Index(["a", "b"], name="key"),
    )
    expected = {
        "key": ["a", "b"],
        "x": [0.5, np.nan],
        "n": [1, 2],
        "long": ["1234567890123456789", None],
        "kind": ["None", None],
        "code": ["1.50", "2"],
        "flag": ["True", "False"],
        "day": ["2024-01-02", None],
    }
    assert_frame_equal(read_table(original.to_parquet()).frame, pd.DataFrame(expected))


def test_a_stored_index_is_never_a_measurement():
    part = pd.DataFrame({"x": np.arange(30) / 4, "y": ["a", "b"] * 15})
    assert list(read_table(pd.concat([part, part]).to_parquet()).frame) == ["x", "y"]
    shuffled = part.sample(frac=1, random_state=0)
    for stored, name in [(shuffled, "row id"), (shuffled.rename_axis("bed"), "bed"), (part.rename_axis("bed"), "bed")]:
        frame = read_table(stored.to_parquet()).frame
        assert frame[name].tolist() == [str(label) for label in stored.index]
        assert suggest_roles(frame, "y")[name].kind == "id"


@pytest.mark.simulation
def test_the_levels_of_a_parquet_category_count_once(monkeypatch):
    levels = [f"level {i:040}" for i in range(5000)]
    frame = pd.DataFrame(np.zeros((5000, 499), "int8")).add_prefix("x").assign(kind=pd.Categorical(levels))
    monkeypatch.setattr(limits, "MAX_BYTES", 4_000_000)
    assert read_table(frame.to_parquet()).frame["kind"].tolist() == levels


def test_parquet_durations_periods_and_single_precision_markers():
    original = {
        "stay": pd.to_timedelta(["36h", None]),
        "month": pd.PeriodIndex(["2024-03", None], freq="M"),
        "x": np.array([0.5, -99.9], "float32"),
    }
    table = read_table(pd.DataFrame(original).to_parquet(), missing=["-99.9"])
    expected = {"stay": [1.5, np.nan], "month": ["2024-03-01", None], "x": [0.5, np.nan]}
    assert_frame_equal(table.frame, pd.DataFrame(expected))
    assert "days" in table.notes[0]


def test_arff_with_tabs_weights_comments_and_quotes():
    head = "@relation r\n@attribute\ta\treal % cm\n@attribute b {'x, y',\t'5%', 'it\\'s'} % kinds\n@data\n"
    table = read_table((head + "1\t'x, y'\n2, '5%', {0.5}\n3,'it\\'s' % checked\n{0 4}, {2}\n").encode())
    assert table.frame.to_dict("list") == {"a": [1, 2, 3, 4], "b": ["x, y", "5%", "it's", "x, y"]}
    assert "weights in rows 6 and 8" in table.warnings[0]


def test_arff_keeps_nominal_digits_as_text():
    expected = {
        "leaf size": [1.5, np.nan],
        "seeds": [3, 4.5],
        "sown": ["2024-01-02", "2024-01-03"],
        "class": ["0", "1"],
    }
    assert_frame_equal(read_table(ARFF.encode()).frame, pd.DataFrame(expected))


def test_sparse_arff():
    text = "@relation r\n@attribute a real\n@attribute b real\n@data\n{1 2.5}\n{0 1.5}\n"
    assert read_table(text.encode()).frame.to_dict("list") == {"a": [0, 1.5], "b": [2.5, 0]}


def test_a_bad_arff_line_is_named():
    with pytest.raises(InputError, match="Line 10"):
        read_table((ARFF + "1,2,2024-01-04,7\n").encode())


@pytest.mark.parametrize("ids", [["007", "1.50", "NA"], ["1", "2", "3"], ["a", "b", "c"]])
@pytest.mark.parametrize(
    "save",
    [
        lambda matrix: matrix.to_csv().encode(),
        lambda matrix: matrix.to_csv(sep=";", decimal=",", index_label="id").encode(),
        lambda matrix: matrix.to_csv(sep=" ", index_label=False).encode(),
        lambda matrix: matrix.to_csv(index_label=False).encode(),
        lambda matrix: matrix.to_parquet(),
    ],
)
def test_kernel_matrix_keeps_ids_as_written(ids, save):
    matrix = pd.DataFrame([[1, 0.5, 0], [0.5, 1, 0.25], [0, 0.25, 1]], index=ids, columns=ids)
    assert_frame_equal(read_kernel_matrix(save(matrix)), matrix)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",a,b\na,1,x\nb,0,1\n", "holds “x” in row 2, under “b”"),
        (",a,b\na,1,0\nb,,1\n", "is blank in row 3, under “a”"),
        (",a,b\na,1,0\nb,0,inf\n", "holds “inf” in row 3"),
        (",a,b\na,1,0\n,0,1\n", "lacks an id in row 3"),
        ("a\n1\n", "one column"),
    ],
)
def test_kernel_matrix_faults_are_located(text, message):
    with pytest.raises(InputError, match=message):
        read_kernel_matrix(text.encode())


@pytest.mark.parametrize(
    ("name", "shape", "target", "gaps"),
    [
        ("wdbc.data", (569, 32), "column 2", 0),
        ("processed.cleveland.data", (303, 14), "column 14", 6),
        ("heart.dat", (270, 14), "column 14", 0),
        ("winequality-white.csv", (4898, 12), "quality", 0),
        ("bank.csv", (4521, 17), "y", 0),
        ("adult.data", (32561, 15), "column 15", 4262),
        ("parkinsons.data", (195, 24), "status", 0),
        ("Folds5x2_pp.xlsx", (9568, 5), "PE", 0),
        ("CTG.xls", (2126, 40), "CLASS", 0),
    ],
)
@pytest.mark.simulation
def test_published_files(public_data, name, shape, target, gaps):
    table = read_table(public_data / "as_published" / name)
    assert table.frame.shape == shape
    assert table.frame.isna().sum().sum() == gaps
    assert table.warnings == ()
    assert suggest_target(table.frame) == target


def test_the_unnamed_id_of_wdbc_is_set_aside(public_data):
    roles = suggest_roles(read_table(public_data / "as_published" / "wdbc.data").frame, "column 2")
    assert [role.kind for role in roles.values()] == ["id", "target", *["number"] * 30]


def test_a_working_sheet_loses_its_numbering_row_and_totals(public_data):
    frame = read_table(public_data / "as_published" / "CTG.xls", sheet="Data").frame
    assert frame.shape == (2126, 42)
    assert frame["NSP"].dtype == np.int64
