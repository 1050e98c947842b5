"""A bookmark holds the settings that were loaded, or says that it could not."""

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import mkl_core as mkl
from pages.common.bookmark import as_query
from pages.common.loading import Upload
from tests.conftest import ROOT
from tests.pages.test_pages import said


def visited(page, query, **state):
    app = AppTest.from_string("import app; app.main()", default_timeout=120)
    app.query_params.update(query)
    app.run()
    for name, value in state.items():
        app.session_state[name] = value
    return app.switch_page(str(ROOT / "pages" / f"{page}.py")).run() if page else app


@pytest.mark.parametrize(("widths", "fits"), [(2, True), (80, False)])
def test_loaded_settings_reach_the_address_at_once(widths, fits):
    kernels = mkl.on_all(*(mkl.Gaussian(1.0 + step) for step in range(widths)))
    file = Upload("settings.json", mkl.Settings("cultivar", kernels, method="knn", k=7).to_json().encode(), "")
    query = visited("predict", {"sample": "wine"}, **{"arrived:settings": file}).query_params
    assert "7" in query["k"]
    reloaded = visited("", query)
    assert (reloaded.session_state["choices"]["wine"].get("kernels") == kernels) == fits
    assert ("could not hold" in said(reloaded)) != fits


def test_the_address_of_a_sample_quotes_no_file_that_was_added_to_it():
    kinship = mkl.Precomputed(pd.DataFrame([[1.0]], index=["Ann"], columns=["Ann"]))
    named = {"k": 7, "check_by": "ward", "cases_id": "patient"}
    added = {"check_rows": Upload("later.csv", b"", ""), "kernels": mkl.on_each(kinship, columns=["id"])}
    assert as_query(named).keys() == named.keys()
    assert as_query(named | added) == {"k": "7"}
