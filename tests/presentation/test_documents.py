import csv
import io
import re
from dataclasses import replace

import pandas as pd
import pytest

import mkl_core as mkl
from mkl_core.presentation.report import html_report
from mkl_core.presentation.script import python_script
from mkl_core.presentation.spreadsheet import csv_bytes
from mkl_core.presentation.story.words import Words
from mkl_core.reading.options import ReadOptions
from mkl_core.studies.dataset import digest
from tests import planted

PAIRS = mkl.on_pairs(mkl.Linear())


def test_a_spreadsheet_sees_text_as_text_and_numbers_as_numbers():
    table = pd.DataFrame({"=1+1": ["=2+2", " @x", "+cmd", "-3.5", "é\n=x"], "n": [-1.0, 2, 3, 4, 5]})
    rows = list(csv.reader(io.StringIO(csv_bytes(table).decode("utf-8-sig"), newline="")))
    assert [row[0] for row in rows] == ["'=1+1", "'=2+2", "' @x", "'+cmd", "-3.5", "é\n=x"]
    assert rows[1][1] == "-1.0"


def test_the_script_reproduces_the_study(tmp_path, monkeypatch):
    name, odd = 'it\'s "mine".csv', "'); raise SystemExit('\\"
    frame = planted.hostile().rename(columns={"e": odd})
    frame.to_csv(tmp_path / name, sep=";", index=False)
    kernels = mkl.on_pairs(mkl.Linear(), columns=planted.HOSTILE) + mkl.on_sources(
        mkl.Gaussian(stretch=2), sources={odd: [odd]}
    )
    settings = mkl.Settings(
        "target", kernels, epsilon=0.07, methods=["knn"], seed=4, reading=ReadOptions(separator=";")
    )
    monkeypatch.chdir(tmp_path)
    exec(python_script(settings, name), names := {})
    assert replace(names["settings"], reading=settings.reading) == settings
    pd.testing.assert_series_equal(names["relevance"].weights, mkl.relevance_study(frame, settings).weights)


@pytest.mark.simulation
def test_the_report_states_its_basis_and_keeps_text_as_text():
    frame = planted.hostile()
    page = html_report(
        frame,
        mkl.Settings("target", PAIRS, seed=7, repeats=2),
        "</title><i>",
        story=Words("<u>row", subject="<img src=x>"),
    )
    body = page[page.index("<body>") :]
    assert all(
        text in body
        for text in (
            digest(frame),
            "seed 7",
            "The limits of the guarantee",
            "&lt;b&gt;x&lt;/b&gt;",
            "The safeguard",
        )
    )
    assert not re.search(r"<b>x|<img|<u>|u003cb\\u003ex|u003cimg", body)
    assert "</title><i>" not in page
