"""Predict's answers belong to the file, the reading and the model on screen."""

import hashlib

import mkl_core as mkl
from pages.common.loading import Upload
from tests import planted
from tests.conftest import ROOT
from tests.pages.test_pages import opened, said


def predicting(content):
    cases = Upload("new.csv", content, hashlib.sha256(content).hexdigest())
    app = opened(planted.classes(60)[["a", "b", "target"]], method="knn", cases=cases)
    return app.switch_page(str(ROOT / "pages" / "predict.py")).run()


def test_a_marker_added_on_data_changes_the_answers_and_each_case_has_its_card():
    app = predicting(b"id,a,b\nX,-999,0.5\n,0.5,0.5\nX,0.1,0.5\n")
    assert "“a” is -999" in app.dataframe[0].value["Flags"][0]
    app.session_state["choices"]["upload"]["reading"] = mkl.ReadOptions(missing=["-999"])
    assert app.run().dataframe[0].value["Flags"][0] == "1 of 2 values filled in"
    for case, name in ((1, "Case in row 2"), (2, "Case X (row 3)")):
        assert name in said(app.selectbox("widget:explained").set_value(case).run())


def test_a_refused_file_keeps_the_controls_that_mend_it():
    app = predicting(b"a:b\n0.5:0.1\n")
    assert "lack 2 columns" in said(app)
    app.toggle("widget:cases_controls").set_value(True).run()
    app.session_state["choices"]["upload"]["cases_reading"] = mkl.ReadOptions(separator=":")
    assert len(app.run().dataframe[0].value) == 1
    assert app.selectbox("widget:cases_read_separator").value == ":"


def test_a_typed_case_offers_its_categories_and_gets_its_reasons():
    app = opened(planted.messy(), predict_tab="Type one case").switch_page(str(ROOT / "pages" / "predict.py")).run()
    assert app.selectbox("widget:typed:site").options == ["east", "north", "south", "(not known)"]
    assert "towards yes" in said(app.text_input("widget:typed:b").set_value("2.5").run())
    assert "The case typed in gets “yes”" in said(app.selectbox("widget:typed:site").set_value("north").run())
