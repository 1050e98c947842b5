"""Work that begins with the request is taken up by the visit."""

import pytest
from streamlit.testing.v1 import AppTest

from mkl_core.studies.calibration import held_out
from pages.common import head_start, shared_results
from tests.conftest import ROOT

QUERY = {"sample": "wine", "method": "knn", "methods": "knn", "repeats": "1"}


@pytest.fixture(autouse=True)
def nothing_kept(monkeypatch):
    monkeypatch.setattr(shared_results, "_results", {})


def work_ahead(query):
    head_start.begin("calibration", query)
    with head_start._busy:
        return {name for name, *_ in shared_results._results}


def test_a_visit_does_not_fit_again(monkeypatch):
    assert "method_study" in work_ahead(QUERY)
    monkeypatch.delattr(held_out, "held_out")
    app = AppTest.from_string("import app; app.main()", default_timeout=60)
    app.query_params.update(QUERY)
    app.switch_page(str(ROOT / "pages" / "calibration.py")).run()
    assert any("of held-out cases, wrong for" in html.proto.body for html in app.get("html"))


def test_long_work_is_given_up_and_an_upload_is_never_shared(monkeypatch):
    assert work_ahead({"sample": "upload"}) == set()
    monkeypatch.setattr(head_start, "_MOST_SECONDS", -1)
    assert "method_study" not in work_ahead(QUERY)
