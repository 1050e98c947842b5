import pandas as pd
import pytest

from tests.reading.test_joining import cohort, saved

pytestmark = pytest.mark.browser


def test_from_three_uploads_to_an_answer_for_a_case_that_lacks_a_source(visit, tmp_path):
    clinic, genes, blood = cohort(132)
    first, *more = saved(tmp_path, clinic[:120], genes[:120], blood[:80])
    visit.open("data").upload(first)
    visit.page.get_by_role("button", name="Join another file").click()
    visit.page.get_by_text("More measurements of the same cases").wait_for()
    visit.upload(more, box=1)
    visit.page.keyboard.press("Escape")
    assert "We predict “state”" in visit.text()
    assert "80 of 120 rows have every source" in visit.text()
    visit.go("Predict")
    (later := tmp_path / "later").mkdir()
    for path in saved(later, clinic[120:].drop(columns="state"), genes[120:], blood[120:])[:2]:
        visit.upload(path)
    assert "No file holds “blood”" in visit.text()
    answers = pd.read_csv(visit.download(visit.page.get_by_role("button", name="CSV").first))
    assert answers["id"].tolist() == clinic["id"][120:].tolist()
    assert (answers["prediction"] == clinic["state"][120:].to_numpy()).mean() > 0.7
