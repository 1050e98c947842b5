"""The Check page, without a browser."""

import hashlib

import numpy as np

from pages.common.loading import Upload
from pages.sections.model_in_use import ModelFile
from tests import planted
from tests.conftest import ROOT
from tests.pages.test_pages import opened, said
from tests.saving import models


def upload(name, content):
    return Upload(name, content, hashlib.sha256(content).hexdigest())


def rows(frame):
    return upload("later.csv", frame.to_csv(index=False).encode())


def checking(past, later, **choices):
    app = opened(past, check_rows=rows(later), **choices)
    return app.switch_page(str(ROOT / "pages" / "check.py")).run()


def after(app, **choices):
    app.session_state["choices"]["upload"].update(choices)
    return said(app.run())


def problem(text):
    return text.split('class="ks-problem"')[1].split("</div>")[0]


def test_later_rows_are_weighted_and_followed_as_asked():
    later = planted.classes(300, seed=1).assign(w=np.resize([1, 3], 300), months=np.resize(np.arange(1, 31), 300))
    app = checking(planted.classes(120), later, method="logistic", check_tab="Outcomes", check_weights="w")
    assert all(words in said(app) for words in ("weighted by “w”", "the calibration slope is"))
    assert "Give both" in problem(after(app, check_time=("months",)))
    assert "“yes” by 12 months" in after(app, check_horizon=12.0)
    assert "weighted so that it is 10%" in after(app, check_prevalence=0.1, check_tab="Recalibrate")


def test_every_tab_answers_for_a_quantity_and_only_when_opened():
    later = planted.quantity(120, seed=1)
    app = checking(planted.quantity(240), later.assign(target=later["target"] + 25), check_by="c", check_order="d")
    assert "Do not rely on it" in said(app)
    assert len(app.get("plotly_chart")) == 2
    assert {"recalibration", "check_report"}.isdisjoint(app.session_state["results"])
    expected = {
        "Columns": "shows no shift beyond luck",
        "Outcomes": "The median interval is",
        "Subgroups": "get less than the promise",
        "Over time": "The alarm went off at case",
        "Recalibrate": "Recalibrated on 120 rows",
        "Report": "Do not rely on it",
    }
    for tab, words in expected.items():
        assert words in (text := after(app, check_tab=tab))
        assert 'class="ks-problem"' not in text


def test_a_bad_file_gets_a_sentence_and_the_next_one_a_verdict():
    later = planted.classes(60, seed=1)
    app = checking(planted.classes(60), later, method="knn", check_tab="Recalibrate")
    faults = {"“b”": later.drop(columns="b"), "“perhaps”": later.replace({"yes": "perhaps"}), "no rows": later[:0]}
    for words, frame in faults.items():
        assert words in problem(text := after(app, check_rows=rows(frame)))
        assert 'role="status"' not in text
    assert "It needs their outcomes" in after(app, check_rows=rows(later.drop(columns="target")))
    assert "</span> Fine" in said(app)


def test_an_uploaded_model_takes_the_place_of_the_current_one():
    saved = upload("old.kscope", (models.FIXTURES / "version-1" / "joint_blend.kscope").read_bytes())
    app = checking(planted.classes(40), models.FRAME.assign(a=models.FRAME["a"] + 9), model_file=ModelFile(saved))
    assert "Checked the model from “old.kscope” on 36 rows" in said(app)
    assert "Do not rely on it" in said(app)
    app.session_state["arrived:model_file"] = upload("notes.kscope", b"no model")
    assert "“notes.kscope”" in problem(said(app.run()))
    assert "Model in use: “old.kscope”" in said(app.switch_page(str(ROOT / "pages" / "predict.py")).run())


def test_the_studys_model_brings_what_its_test_found():
    def rare(seed):
        frame = planted.classes(300, seed)
        return frame.assign(target=np.where(frame.index % 25, "no", "yes"))

    app = checking(rare(0), rare(1).drop(columns="target"), method="knn", per_class=False)
    assert "When it was made, the model missed most of “yes”" in said(app)


def test_groups_are_found_and_can_be_undone():
    later = planted.classes(40, seed=1).assign(patient_id=101 + np.arange(40) // 4)
    app = checking(planted.classes(60), later, method="knn")
    assert "</span> Inconclusive" in said(app)
    assert "</span> Fine" in after(app, check_group="(none)")
