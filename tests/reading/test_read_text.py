"""Delimited text as people save it, and as they get it wrong."""

import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from mkl_core.errors import InputError
from mkl_core.reading.files import read_table
from mkl_core.reading.options import ReadOptions

CLEAN = "town,größe,count\nZürich,1.5,1200\nSão Paulo,-2.25,7\nZürich,1034.5,35\n"
EXPECTED = pd.DataFrame(
    {"town": ["Zürich", "São Paulo", "Zürich"], "größe": [1.5, -2.25, 1034.5], "count": [1200, 7, 35]}
)
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
HEADER, ROWS = CLEAN.split("\n", 1)
SAVINGS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "comma and space": CLEAN.replace(",", ", "),
    "aligned with spaces": "  " + CLEAN.replace(",", " \t  ").replace("São Paulo", '"São Paulo"'),
    "decimal commas": SEMICOLONS,
    "quoted decimal commas": 'town,größe,count\nZürich,"1,5",1200\nSão Paulo,"-2,25",7\nZürich,"1034,5",35\n',
    "grouped by commas": CLEAN.replace("1200", '"1,200"').replace("1034.5", '"1,034.5"'),
    "grouped by points": SEMICOLONS.replace("1200", "1.200").replace("1034", "1.034"),
    "grouped by spaces": SEMICOLONS.replace("1200", "1\u00a0200").replace("1034", "1 034"),
    "grouped by apostrophes": CLEAN.replace("1200", "1'200").replace("1034", "1’034"),
    "typographic minus": CLEAN.replace("-", "−"),
    "sep line": "sep=;\n" + SEMICOLONS,
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "title": "Survey of towns\n\n" + CLEAN,
    "padded title": "Survey;;\nExported:;12;\n;;\n" + SEMICOLONS,
    "title with a comma": "Survey, spring\n" + CLEAN,
    "comments": "# made by a logger, v2, at home\n" + CLEAN,
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n") + ",,\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "separator ending the header": f"{HEADER},\n{ROWS}",
    "separator ending the rows": HEADER + "\n" + ROWS.replace("\n", ",\n"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "write.csv": "".join(f'"{row or ""}",{line}\n' for row, line in enumerate(CLEAN.splitlines())),
    "write.table": HEADER + "\n" + "".join(f"{row},{line}\n" for row, line in enumerate(ROWS.splitlines(), 1)),
    "pandas index": EXPECTED.to_csv(),
    "repeated header": CLEAN.replace("São", f"{HEADER}\nSão"),
    "units row": f"{HEADER}\n,cm,people\n{ROWS}",
    "dashes for units": f"{HEADER}\n,-,-\n{ROWS}",
    "one unit": f"{HEADER}\n,[cm],\n{ROWS}",
    "ledger brackets": CLEAN.replace("-2.25", "(2.25)"),
    "trailing minus": CLEAN.replace("-2.25", "2.25-"),
    "full-width digits": CLEAN.replace("1.5", "１．５"),
    "total row": CLEAN + "Total,1033.75,1242\n",
    "summary rows": CLEAN + ",,\nMean,344.6,414\nSD,597.5,680.8\n",
    "note under the table": CLEAN + "\nSource: town halls\n",
}


def read(text, **overrides):
    return read_table(text.encode(), **overrides)


@pytest.mark.parametrize("saving", SAVINGS)
def test_ordinary_savings_give_the_same_table(saving):
    assert_frame_equal(read(SAVINGS[saving]).frame, EXPECTED)


@pytest.mark.parametrize("saving", SAVINGS)
def test_guesses_given_back_as_overrides_change_nothing(saving):
    overrides = {guess.option: guess.value for guess in read(SAVINGS[saving]).guesses}
    assert set(overrides) == {"encoding", "separator", "decimal", "thousands", "header", "skip_rows"}
    again = read(SAVINGS[saving], **overrides)
    assert_frame_equal(again.frame, EXPECTED)
    assert again.guesses == ()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_accents_survive_each_encoding(encoding):
    assert_frame_equal(read_table(CLEAN.encode(encoding)).frame, EXPECTED)


@pytest.mark.parametrize("name", ["σ²", "µg/m³", "°C", "±×÷", "日本語", "é", "€", "Привет", "ÀÉÎÕÜ", "😀"])
def test_utf8_is_not_taken_for_another_encoding(name):
    assert list(read(f"{name},y\n1,2\n").frame) == [name, "y"]


def test_any_encoding_can_be_named():
    assert list(read_table("вес,рост\n1,2\n".encode("cp1251"), encoding="cp1251").frame) == ["вес", "рост"]


def test_without_a_header_columns_are_numbered_and_keep_their_place():
    frame = read("1.5,,a\n2.5,,b\n").frame
    assert list(frame) == ["column 1", "column 2", "column 3"]
    assert frame["column 1"].tolist() == [1.5, 2.5]


@pytest.mark.parametrize(
    ("text", "first_name", "rows"),
    [
        ("x,s,p\nb,s,e\nx,y,e\nb,y,p\n", "column 1", 4),
        ("cap,skin,class\nb,s,e\nx,y,e\n", "cap", 2),
        ("country,2019,2020\nPeru,3.5,4\nChad,1,0.5\n", "country", 2),
        ("0,1,2,3\n5.1,3.5,1.4,0\n4.9,3,1.4,1\n", "0", 2),
        ("<0.5,?,a\n1.5,2,b\n2.5,3,a\n", "column 1", 3),
        ("# dose effect\n1.5 2\n2.5 3\n", "dose", 2),
        ("age;sex;bp\n61;;120,5\n", "age", 1),
        ("colour,shape\nred,round\n", "colour", 1),
        ("61,m,120.5\n", "column 1", 1),
        ("name\nAnn Lee\nBo Li\n", "name", 2),
    ],
)
def test_header_is_told_from_data(text, first_name, rows):
    frame = read(text).frame
    assert (frame.columns[0], len(frame)) == (first_name, rows)


def test_overrides_win():
    frame = read(
        "junk\na:b\n1,5:-999.0\n2:x\n".replace(".", ","),
        separator=":",
        skip_rows=2,
        header=False,
        missing=("-999", "x"),
    ).frame
    assert frame["column 1"].tolist() == [1.5, 2]
    assert frame["column 2"].isna().all()


def test_options_survive_json():
    options = ReadOptions(separator=";", missing=("-999",), text_columns=("id",))
    assert {ReadOptions(**json.loads(json.dumps(asdict(options))))} == {options}


def test_repeated_names_are_numbered():
    assert list(read("a,a,a (2),\n1,2,3,4\n").frame) == ["a", "a (3)", "a (2)", "column 4"]


def test_row_names_are_kept():
    frame = read('"mpg" "cyl"\n"Mazda RX4" 21 6\n"Valiant" 18.1 6\n').frame
    assert frame.to_dict("list") == {"row id": ["Mazda RX4", "Valiant"], "mpg": [21, 18.1], "cyl": [6, 6]}


def test_quoted_cells_may_hold_separators_quotes_and_line_ends():
    assert read('a,b\n"x, ""y""\nz",1\nw,2\n').frame["a"].tolist() == ['x, "y"\nz', "w"]


def test_rows_swallowed_by_stray_quotes_are_pointed_out():
    table = read('x,note\n1,a\n2,"b\n3,c\n4,d"\n5,e\n')
    assert "row 3 runs over several lines" in table.warnings[0]


def test_a_first_case_without_measurements_is_not_taken_for_units():
    assert read("id,x,y\np1,BDL,BDL\np2,1.5,2.5\np3,2.5,1.5\np4,1,2\n").frame["id"][0] == "p1"


def test_a_long_file_whose_header_is_its_widest_line():
    frame = read_table(("x,town,\n" + "1.5,Bern\n" * 140_000 + "2.5,Zürich\n").encode("cp1252")).frame
    assert frame.shape == (140_001, 2)
    assert frame.iloc[-1].tolist() == [2.5, "Zürich"]


def test_missing_markers_and_the_category_none():
    frame = read("x,pain\n?,None\nNA,mild\n,?\n-,None\n1.5,NA\n").frame
    assert frame["x"].isna().tolist() == [True, True, True, True, False]
    assert frame["pain"].fillna("gap").tolist() == ["None", "mild", "gap", "None", "gap"]


def test_points_taken_for_grouping_are_mentioned():
    table = read("a;b\n1.234;1,5\n")
    assert table.frame["a"][0] == 1234
    assert "“1.234” for a thousands separator" in table.notes[0]


def test_a_decimal_comma_does_not_become_two_columns():
    assert read("x\n1,5\n2,25\n").frame.to_dict("list") == {"x": [1.5, 2.25]}
    assert read("1,5;2,5\n3,5;4,5\n").frame.to_numpy().tolist() == [[1.5, 2.5], [3.5, 4.5]]
    assert read("1,5 2,5\n3,5 4,5\n").frame.to_numpy().tolist() == [[1.5, 2.5], [3.5, 4.5]]
    assert read("x,y\n1,5\n2,25\n").frame.to_dict("list") == {"x": [1, 2], "y": [5, 25]}
    assert "one number or two" in read("1,5\n2,25\n").warnings[0]


@pytest.mark.parametrize(
    ("text", "row"),
    [
        ("x,y\n1,5,2,5\n3,5,4,5\n", 2),
        ("x,y,z\n1,5,2,5,a\n3,5,4,5,b\n", 2),
        ("x,y,z,w\n1,5,2,5,3,5,4,5\n3,5,4,5,1,5,7,5\n", 2),
        ("x,y\n7,5,a\n3,5,b\n", 2),
        ("x,y\n1,a\n2,5,b\n3,a\n", 3),
        ("x,y,\n1,a,\n2,5,b,\n3,a,\n", 3),
        ("x y z\n1 2 3\n4 5\n6 7 8\n", 3),
    ],
)
def test_rows_whose_cells_have_shifted_are_refused(text, row):
    with pytest.raises(InputError, match=f"Row {row} has"):
        read(text)


def test_a_short_row_is_pointed_out():
    table = read("x,y,z\n1,2,3\n4,5,6\n7,8")
    assert table.frame["z"].isna().tolist() == [False, False, True]
    assert "row 4" in table.warnings[0]


@pytest.mark.parametrize(
    ("text", "value", "other"),
    [("x;y\n1,234;a\n", 1.234, 1234), ('x,y\n"1,234",a\n', 1234, 1.234), ("x;y\n1.234;a\n", 1.234, 1234)],
)
def test_an_ambiguous_number_is_explained_and_can_be_settled(text, value, other):
    table = read(text)
    assert table.frame["x"][0] == value
    assert f"could mean {value} or {other}" in table.warnings[0]
    decimal = next(guess.value for guess in table.guesses if guess.option == "decimal")
    settled = read(text, decimal="," if decimal == "." else ".")
    assert (settled.frame["x"][0], settled.warnings) == (other, ())


@pytest.mark.parametrize("stray", ["n.d.", "#DIV/0!", "2,5", "7 lb"])
def test_a_stray_cell_is_pointed_out_by_its_row_in_the_file(stray):
    table = read(f"Title\n\nx;y\n1.5;a\n\n{stray};b\n3.5;a\n")
    np.testing.assert_array_equal(table.frame["x"], [1.5, np.nan, 3.5])
    assert f"“{stray}” in row 6" in table.warnings[0]


def test_levels_that_are_mostly_digits_stay_categories():
    assert read("doors,y\n" + "2,a\n3,b\n4,a\n5+,b\n" * 5).frame["doors"].tolist()[:4] == ["2", "3", "4", "5+"]


def test_infinities_become_missing():
    table = read("x,y\n1,a\n-inf,b\n1e999,a\n")
    assert table.frame["x"].isna().tolist() == [False, True, True]
    assert "rows 3 and 4" in table.warnings[0]


def test_unit_signs_are_dropped_with_a_note():
    table = read('rate,price\n12.5%,"$1,200"\n3%,-$4\n')
    assert table.frame.to_dict("list") == {"rate": [12.5, 3], "price": [1200, -4]}
    assert len(table.notes) == 2


def test_codes_are_not_altered():
    frame = read("a,b,c\n007,1234567890123456789,0.5\n12,,00.25\n").frame
    assert frame["a"].tolist() == ["007", "12"]
    assert frame["b"][0] == "1234567890123456789"
    assert frame["c"].tolist() == [0.5, 0.25]


def test_text_columns_stay_as_written():
    frame = read("code,x\n1.50,1\nNA,2\n,3\n", text_columns=("code", "absent")).frame
    assert frame["code"].fillna("gap").tolist() == ["1.50", "NA", "gap"]


@pytest.mark.parametrize("last", ["average,3,4", "good,,", "very good,,"])
def test_a_last_row_of_data_is_not_taken_for_a_footer(last):
    assert len(read(f"grade,x,y\ngood,1,2\npoor,2,3\ngood,5,1\n{last}\n").frame) == 4


def test_the_rows_of_questions_in_a_survey_export_are_left_out():
    top = 'Q1,Q2,Q3\nYour age,Daily dose,Did it help\n"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}",QID3\n'
    table = read(top + "77,21.9,yes\n40,16.4,no\n" * 5)
    assert table.frame.to_dict("list") == {"Q1": [77, 40] * 5, "Q2": [21.9, 16.4] * 5, "Q3": ["yes", "no"] * 5}
    assert "rows 2 and 3" in table.warnings[0]


@pytest.mark.parametrize("labels", ["ÉN", "✓✗", "αβ", "是否", "дн", "👍👎", "±°"])
@pytest.mark.parametrize("rows", [2, 60, 2000])
def test_valid_utf8_is_read_as_utf8(labels, rows):
    text = "x,y\n" + "".join(f"{row / 4},{labels[row % 2]}\n" for row in range(rows))
    assert set(read_table(text.encode()).frame["y"]) == set(labels)


@pytest.mark.parametrize(
    ("word", "encoding", "shown"),
    [("здоров", "cp1251", "çäîðîâ"), ("yaş", "cp1254", "yaþ"), ("Größe", "cp1252", "Größe")],
)
def test_text_that_is_not_unicode_shows_its_first_doubtful_word(word, encoding, shown):
    content = f"x,y\n1,{word}\n2,b\n".encode(encoding)
    (warning,) = read_table(content).warnings
    assert f"“{shown}”" in warning
    assert read_table(content).doubtful_word.decode(encoding) == word
    named = read_table(content, encoding=encoding)
    assert (named.frame["y"][0], named.warnings) == (word, ())


def test_text_in_no_usual_encoding_is_refused_with_a_word_and_a_way_on():
    content = "年齢,性別\n44,女性\n55,男性\n".encode("cp932")
    with pytest.raises(InputError, match=r"in which it has “.+”.*“cp932” for Japanese"):
        read_table(content)
    assert list(read_table(content, encoding="cp932").frame) == ["年齢", "性別"]


def test_a_stray_byte_in_utf8_is_shown_and_can_be_read_past():
    content = CLEAN.encode().replace(b"Paulo", b"Paul\xf6")
    assert "“grÃ¶ÃŸe”" in read_table(content).warnings[0]
    for table in (read_table(content, encoding="utf-8"), read_table(b"\xef\xbb\xbf" + content)):
        assert (list(table.frame), "line 3" in table.warnings[0]) == (list(EXPECTED), True)


def test_a_very_long_cell():
    sequence = "ACGT" * 50_000
    assert read(f'x,y\n1,"{sequence}"\n2,b\n3,{sequence}\n').frame["y"].tolist() == [sequence, "b", sequence]


@pytest.mark.parametrize(("above", "below"), [("```csv\n", "```\n"), ("", "-----\n")])
def test_a_line_drawn_under_the_table_is_no_case(above, below):
    assert_frame_equal(read(above + CLEAN + below).frame, EXPECTED)
