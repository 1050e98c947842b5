"""Files that cannot be read, and files over the limits."""

import gzip
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from mkl_core.errors import InputError
from mkl_core.limits import MAX_FILE_ROWS
from mkl_core.reading import limits
from mkl_core.reading.files import read_table
from mkl_core.reading.limits import MAX_BYTES, MAX_COLUMNS

SMALL = pd.DataFrame({"x": [1.5, 2.5], "y": ["a", "b"]})


def as_workbook(frame):
    buffer = io.BytesIO()
    frame.to_excel(buffer, index=False)
    return buffer.getvalue()


def zipped(name, content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


BAD_FILES = {
    "empty": (b"", "empty"),
    "white space": (b" \n\r\n", "empty"),
    "only a byte-order mark": (b"\xef\xbb\xbf", "empty"),
    "only separators": (b",,\n,,\n", "blank"),
    "only a header": (b"a,b,c\n", "no rows"),
    "binary": (bytes(range(256)) * 4, "not text"),
    "cut gzip": (gzip.compress(b"a,b\n1,2\n", mtime=0)[:-9], "cut short"),
    "document": (zipped("[Content_Types].xml", "<Types/>"), "not a workbook"),
    "json": (b'{\n"rows": [{"a": 1, "b": 2}]\n}', "JSON"),
    "web page": (b"<!DOCTYPE html>\n<html>", "web page"),
    "unclosed quote": (b'a,b\n1,2\n3,"x\n5,6\n', "line 3"),
    "cut workbook": (as_workbook(SMALL)[:900], "damaged"),
    "cut old workbook": (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "damaged"),
    "cut parquet": (SMALL.to_parquet()[:200], "damaged"),
    "parquet without rows": (SMALL[:0].to_parquet(), "no rows"),
    "cut arff": (b"@relation r\n@attribute a real\n", "@data"),
    "arff without rows": (b"@relation r\n@attribute a real\n@data\n", "no rows"),
}


@pytest.mark.parametrize("kind", BAD_FILES)
def test_a_bad_file_gets_a_message_that_names_the_cause(kind):
    data, cause = BAD_FILES[kind]
    with pytest.raises(InputError, match=cause):
        read_table(data)


def test_a_missing_path_and_a_folder(tmp_path):
    with pytest.raises(InputError, match="There is no file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="is a folder"):
        read_table(str(tmp_path))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"seperator": ";"}, "Did you mean “separator”"),
        ({"separator": "::"}, "one character"),
        ({"encoding": "klingon"}, "“klingon”"),
        ({"encoding": "ascii"}, "“ascii”"),
        ({"decimal": ",", "thousands": ","}, "cannot be both"),
        ({"skip_rows": -1}, "from 0 up"),
        ({"skip_rows": 9}, "leaves nothing"),
    ],
)
def test_bad_overrides(overrides, message):
    with pytest.raises(InputError, match=message):
        read_table("é,b\n1,2\n".encode(), **overrides)


def test_too_many_bytes(tmp_path):
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(InputError, match="201 MB and the limit is 200 MB"):
        read_table(tmp_path / "large.csv")


@pytest.mark.parametrize("save", [as_workbook, pd.DataFrame.to_parquet])
def test_the_size_limit_holds_once_unpacked(save, monkeypatch):
    data = save(pd.DataFrame({"note": ["words " * 200] * 300, "x": 1.5}))
    monkeypatch.setattr(limits, "MAX_BYTES", 2 * len(data))
    with pytest.raises(InputError, match="Unpacked"):
        read_table(data)


def test_too_many_rows():
    for data in (b"1,2\n" * (2 * MAX_FILE_ROWS), pd.DataFrame({"x": np.zeros(MAX_FILE_ROWS + 1)}).to_parquet()):
        with pytest.raises(InputError, match="rows and the limit is 1,000,000"):
            read_table(data)


def test_too_many_columns():
    with pytest.raises(InputError, match="40,000 columns and the limit is 20,000"):
        read_table((b",".join([b"1"] * 2 * MAX_COLUMNS) + b"\n") * 2)


def test_a_stray_cell_in_the_far_corner_of_a_sheet():
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD20000"] = 1
    book.save(buffer)
    with pytest.raises(InputError, match="stray cells"):
        read_table(buffer.getvalue())
