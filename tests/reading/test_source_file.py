import pytest

from mkl_core import InputError
from mkl_core.reading.source_file import read_sources

COLUMNS = ["a", "b, c", "007"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("s.csv", 'source,column\nblood,a\nblood,"b, c"\nscan,007\nscan,a\nscan,x\nurine,y\nblood,a\n'),
        ("s.csv", "\ufeffa;blood\r\nb, c;blood\r\n007;scan\r\na;scan\r\nx;scan\r\ny;urine\r\nz;\r\n;\r\n"),
        ("s.gmt", "blood\t\ta\tb, c\t\nscan\ta\t007\ta\tx\nurine\tna\ty\n"),
        ("s.txt", "blood\tna\ta\tb, c\nscan\tna\t007\ta\tx\nurine\tna\ty"),
    ],
)
def test_every_form_gives_the_same_sources_and_names_what_was_skipped(name, text):
    sources, (_, members, emptied) = read_sources(text.encode(), name, COLUMNS)
    assert sources == {"blood": ["a", "b, c"], "scan": ["007", "a"]}
    assert members.endswith(": “x” and “y”.")
    assert emptied.endswith(": “urine”.")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("s.csv", b"\n", "is empty"),
        ("s.csv", b"PK\x03\x04\0\0", "not text"),
        ("s.csv", b"blood,a\n\nblood,a,007", "Line 3"),
        ("s.csv", b"blood,A\nblood,B", "none of the measurements"),
        ("s.gmt", b"blood a 007", "Line 1"),
        ("s.gmt", b"blood\ta", "after its description"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(name, content, cause):
    with pytest.raises(InputError, match=cause):
        read_sources(content, name, COLUMNS)
