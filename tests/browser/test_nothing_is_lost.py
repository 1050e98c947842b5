"""Reloads, bookmarks and bad uploads, in a real browser."""

import pandas as pd
import pytest

from tests import planted
from tests.browser import driver

pytestmark = pytest.mark.browser


def chosen(visit, label):
    return visit.page.get_by_role("combobox", name=label, exact=True).input_value()


@pytest.fixture
def working(visit, tmp_path):
    planted.classes(60).assign(target=list("pqr") * 20).to_csv(tmp_path / "good.csv", index=False)
    visit.open("data").upload(tmp_path / "good.csv")
    visit.choose("Positive class", "q")
    return visit


def test_a_copied_address_opens_the_upload_only_in_the_browser_that_made_it(working, browser, address):
    link, other = working.page.url.removeprefix(f"{address}/"), driver.Visit(browser, address)
    assert "good" not in link
    assert "kernelscope" not in working.page.evaluate("document.cookie")
    assert "made in another browser" in other.open(link).text()
    assert chosen(other, "Table") != "good.csv"
    other.context.close()
    working.page = working.context.new_page()
    assert (chosen(working.open(link), "Table"), chosen(working, "Positive class")) == ("good.csv", "q")


def test_bad_uploads_and_a_reload_leave_the_good_one_and_its_choices(working, tmp_path):
    good = pd.read_csv(tmp_path / "good.csv")
    good.to_csv(tmp_path / "headless.csv", index=False, header=False)
    good.drop(columns="target").to_csv(tmp_path / "aimless.csv", index=False)
    good[1:].to_json(tmp_path / "right.jsonl", orient="records", lines=True)
    (tmp_path / "photo.png").write_bytes(working.page.screenshot())
    (tmp_path / "letter.txt").write_text("Dear all,\nthe table\nwill follow\non Monday.")
    for name, said in {
        "aimless.csv": "which you were predicting",
        "photo.png": "nor a table in a known format",
        "letter.txt": "“letter.txt” was not opened",
    }.items():
        working.upload(tmp_path / name)
        assert said in working.text()
        assert (chosen(working, "Table"), chosen(working, "Positive class")) == ("good.csv", "q")

    planted.classes(40).round(2).to_csv(tmp_path / "tilde.csv", index=False, sep="~")
    working.upload(tmp_path / "tilde.csv")
    working.choose("Separator", "~")
    assert "40 rows" in working.text()
    assert "has no class “q”" in working.text()
    working.click("Bring back")
    assert (chosen(working, "Table"), chosen(working, "Positive class")) == ("good.csv", "q")

    working.upload(tmp_path / "headless.csv")
    assert "starts afresh, predicting “column 6”" in working.text()
    working.go("Kernels")
    working.page.reload()
    working.wait_for_run_after(None)
    assert "Kept for this browser" in working.text()
    working.go("Data")
    assert chosen(working, "Table") == "headless.csv"
    working.upload(tmp_path / "right.jsonl")
    assert [chosen(working, label) for label in ("Table", "Column to predict", "Positive class")] == [
        "right.jsonl",
        "target",
        "q",
    ]
