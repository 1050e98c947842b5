"""Sheets laid out for people: merged cells, headings over headings, errors and notes."""

import io
import zipfile

import openpyxl
import pytest
from openpyxl.styles import Font

from mkl_core.reading.files import read_table

CASES = [[30 + 3 * row, 10.5 + row, ["yes", "no"][row % 2]] for row in range(12)]
NAMES = ["age", "dose", "outcome"]


def saved(rows, merges=(), formatted=None):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = "=1/0"  # on a sheet that is not read
    sheet = book.create_sheet("data")
    for row in rows:
        sheet.append(row)
    for cells in merges:
        sheet.merge_cells(cells)
    if formatted:
        sheet[formatted].font = Font(bold=True)
    book.save(buffer)
    return buffer.getvalue()


def test_a_merged_cell_fills_its_rows_and_a_merged_title_stays_a_title():
    sites = ["A", *[None] * 4, None, "B", *[None] * 5]
    rows = [
        [],
        [None, "Trial"],
        [None, "site", *NAMES],
        *([None, s, *case] for s, case in zip(sites, CASES, strict=True)),
    ]
    table = read_table(saved(rows, ["B2:E2", "B4:B8", "B10:B15"]))
    assert table.frame["site"].fillna("gap").tolist() == ["A"] * 5 + ["gap"] + ["B"] * 6
    assert any("2 merged cells" in note for note in table.notes)


@pytest.mark.parametrize(
    ("upper", "lower", "merges", "names"),
    [
        ("Before,,After,,y", "kg,mg,kg,mg,", ["A1:B1", "C1:D1", "E1:E2"], "Before kg,Before mg,After kg,After mg,y"),
        ("Before,,After,,", "kg,mg,kg,mg,y", [], "Before kg,Before mg,After kg,After mg,y"),
        ("age,kg,,mg,y", ",old,new,,", ["A1:A2", "B1:C1", "D1:D2", "E1:E2"], "age,kg old,kg new,mg,y"),
        ("Body,,Blood,,", "a,b,c,d,y", [], "a,b,c,d,y"),
        ("Exported:,,today,,", "a,b,a,b,y", [], "a,b,a (2),b (2),y"),
    ],
)
def test_two_rows_are_joined_where_neither_names_the_columns_alone(upper, lower, merges, names):
    rows = [upper.split(","), lower.split(","), *([age, dose, dose + 7, age - 9, y] for age, dose, y in CASES)]
    text = "\n".join(",".join(map(str, row)) for row in rows).encode()
    for content in (text, saved([[cell or None for cell in row] for row in rows], merges)):
        table = read_table(content)
        assert (list(table.frame), len(table.frame), table.warnings) == (names.split(","), 12, ())
        assert read_table(content, **{guess.option: guess.value for guess in table.guesses}).frame.equals(table.frame)


def test_errors_and_formulas_without_a_value_are_named():
    table = read_table(saved([NAMES, [1, "#DIV/0!", "no"], ["#N/A", 2.5, "no"], [3, "=A4*2", "yes"], *CASES]))
    errors, formulas = table.warnings
    assert "2 cells" in errors
    assert "B2 and A3" in errors
    assert "1 formula" in formulas
    assert "B4" in formulas
    assert table.frame.isna().sum().tolist() == [1, 2, 0]


@pytest.mark.parametrize("stored", [b'<c r="B2"><f>A2*2</f><v>6</v></c>', b'<c r="B2" t="str"><f>""</f><v></v></c>'])
def test_a_formula_with_a_stored_value_gets_no_warning(stored):
    buffer = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(saved([NAMES, [3, 777, "yes"], *CASES]))) as old,
        zipfile.ZipFile(buffer, "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'<c r="B2" t="n"><v>777</v></c>', stored))
    table = read_table(buffer.getvalue())
    assert not table.warnings
    assert table.frame["dose"][0] != 777


def test_a_far_cell_that_is_only_formatted_does_not_count():
    assert read_table(saved([NAMES, *CASES], formatted="IV1048576")).frame.shape == (12, 3)


def test_notes_scattered_under_the_table_are_left_out():
    table = read_table(saved([NAMES, *CASES, ["Figures"], [None, "checked by"], [None, "the", "ward"]]))
    assert table.frame.to_numpy().tolist() == CASES
    assert "rows 14, 15 and 16" in table.warnings[0]


@pytest.mark.parametrize(
    "last", [[None, "refused", "yes"], [None, "NA", "maybe"], [44, "lost", None], [None, None, "new"]]
)
def test_an_incomplete_last_case_is_not_a_note(last):
    assert len(read_table(saved([NAMES, *CASES, last])).frame) == 13
