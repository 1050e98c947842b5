"""Undoing a guess on the Data page."""

import numpy as np
import pandas as pd
import pytest

from tests import planted
from tests.browser.test_dashboard import QUICK_OVERVIEW
from tests.browser.test_nothing_is_lost import chosen

pytestmark = pytest.mark.browser
ROWS = 120


@pytest.fixture
def ward(tmp_path):
    random = np.random.default_rng(0)
    days = random.permutation(600)[:ROWS]
    frame = pd.DataFrame(
        {
            "tube": 10_000 + random.permutation(90_000)[:ROWS],
            "dose": np.where(np.arange(ROWS) < 9, -1, random.normal(20, 3, ROWS).round(1)),
            "visit": (pd.Timestamp("2022-01-01") + pd.to_timedelta(days, unit="D")).strftime("%d/%m/%Y"),
            "sort": [f"kind {chr(65 + row % 11)}{chr(65 + row % 5)}" for row in range(ROWS)],
            "outcome": np.where(days > 300, "yes", "no"),
        }
    )
    frame.to_csv(tmp_path / "ward.csv", index=False)
    return tmp_path / "ward.csv"


def test_warnings_are_settled_and_types_set_and_taken_back(visit, ward):
    visit.open("data").upload(ward)
    visit.click("Count -1 as missing")
    visit.click("It is an id")
    assert "looks like" not in visit.text()
    assert "9 gaps in “dose”" in visit.text()

    visit.tab("Columns")
    visit.choose("Column", "visit")
    visit.choose("Its type", "number")
    assert "“visit” cannot be read as numbers" in visit.text()
    visit.choose("Its type", "date, used")
    assert "Its dates, read day first, are used as days" in visit.text()
    visit.click("Go back to the guessed types")
    assert "“tube” looks like an id" in visit.text()

    visit.choose("Column to predict", "sort")
    assert "set one class against the rest" in visit.text()
    visit.tick("This against the rest")
    assert "one of 2 classes" in visit.text()


def test_a_warning_has_its_remedy_beside_it(visit, ward, tmp_path):
    frame = planted.classes(40).round(2)
    frame.rename(columns={"a": "yaş"}).to_csv(tmp_path / "turkish.csv", index=False, encoding="cp1254")
    frame.rename(columns={"a": "年齢、性別"}).to_csv(tmp_path / "japanese.csv", index=False, encoding="cp932")
    visit.open(QUICK_OVERVIEW).upload(tmp_path / "turkish.csv")
    assert "it has “yaþ”" in visit.text()
    visit.choose("Encoding: which reads right?", "yaş (Turkish)")
    assert "yaþ" not in visit.text()
    visit.upload(tmp_path / "japanese.csv")
    visit.choose("Encoding", "Japanese")
    assert chosen(visit, "Table") == "japanese.csv"

    visit.upload(ward)
    visit.click("Count -1 as missing")
    assert "code for a gap" not in visit.text()

    planted.classes(20).round(2).rename("S{}".format).T.to_csv(tmp_path / "turned.csv", index_label="name")
    visit.go("Data")
    visit.upload(tmp_path / "turned.csv")
    assert "was not opened" in visit.text()
    assert "Each column may be a case" in visit.text()
    visit.tick("Transpose")
    assert "20 rows and 7 columns" in visit.text()


def test_what_was_acted_on_is_undone_and_redone_across_a_reload(visit, tmp_path):
    frame = planted.visits(20, 3).round(2).assign(entry=np.arange(1, 61))
    frame.loc[:4, "m0"] = -999
    frame.to_csv(tmp_path / "visits.csv", index=False)
    acted = ("60 rows in 20 groups", "Read -999 as a gap in 5 cells", "Set aside “entry”")
    visit.open("data").upload(tmp_path / "visits.csv")
    assert all(said in visit.text() for said in acted)
    for undo in ("Treat as unrelated", "Keep as numbers", "Use it"):
        visit.click(undo)
    visit.page.reload()
    visit.wait_for_run_after(None)
    assert not any(said in visit.text() for said in acted)
    for redo in ("Keep them together", "Read as gaps", "Set it aside"):
        visit.click(redo)
    assert all(said in visit.text() for said in acted)
