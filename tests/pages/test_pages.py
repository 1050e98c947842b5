"""Every page, tab and button, without a browser, on tables of each kind."""

import hashlib

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from benchmarks.sources import sites
from mkl_core.presentation.story import telling
from pages.common.loading import Upload
from pages.common.stopping import Stopped
from tests import planted
from tests.conftest import ROOT

SPARSITY = "Sparsity (ε)"
FOLDS = ("evidence", "sizes", "script")
TABS = [
    ("overview", "", [""]),
    ("data", "data_tab", ["Preview", "Columns", "Sources", "How it was read"]),
    ("kernels", "kernel_tab", ["Look-alikes", "Spectra", "All kernels"]),
    # The views of a tab follow it, since they lie inside it.
    ("relevance", "tab", ["Evidence", "Smallest panel", "Class tightening (λ)"]),
    ("relevance", "tightening_tab", ["As λ moves", "The search"]),
    ("relevance", "tab", [SPARSITY]),
    ("relevance", "defence_tab", ["One kernel"]),
    ("relevance", "defence_tab", ["Each measurement", "As ε moves", "Is it stable?", "Look-alikes", "Why this ε?"]),
    ("calibration", "closer_tab", ["Each class", "The highest risks", "Figures for a paper", "Inside the blend"]),
    ("calibration", "closer_tab", ["Online run", "One case's neighbours", "The published protocol"]),
    ("present", "step", range(1, 12)),
    ("predict", "predict_tab", ["A file of cases", "Type one case", "Take it away"]),
]


def opened(frame, **choices):
    app, content = (
        AppTest.from_string("import app; app.main()", default_timeout=120),
        frame.to_csv(index=False).encode(),
    )
    app.session_state["upload"] = Upload("mine.csv", content, hashlib.sha256(content).hexdigest())
    app.session_state["source"] = "upload"
    app.session_state["choices"] = {"upload": {"repeats": 2, "half_samples": 3, **choices}}
    return app.run()


def said(app):
    assert not app.exception
    text = " ".join(element.proto.body for element in app.get("html"))
    assert "Kernelscope failed" not in text
    return text


def curves_arrive(app):
    jobs = app.session_state["results"].get("job:epsilon_sweep", {}).values()
    while waiting := [job for job in jobs if job.wanted and not job.finished]:
        waiting[0].thread.join(2)
        app.run()


def tour(app):
    for page, name, values in TABS:
        app.switch_page(str(ROOT / "pages" / f"{page}.py"))
        for value in values:
            app.session_state["choices"]["upload"][name] = value
            app.run()
            if costly := [button for button in app.button if (button.key or "").startswith("ask-")]:
                costly[0].click().run()
            curves_arrive(app)
            yield page, said(app)


TABLES = {
    "messy": planted.messy(48, labels=list("pqr")).assign(target=lambda frame: frame["target"].mask(frame.index > 44)),
    "quantity": planted.quantity(60),
}


@pytest.mark.parametrize("name", TABLES)
def test_every_page_answers(name):
    for page, text in tour(opened(TABLES[name], epsilon=0.05, unfolded=FOLDS)):
        assert 'class="ks-problem"' not in text, page
        assert 'class="ks-lead"' in text or 'class="ks-slide' in text, page


def test_a_tiny_table_of_noise_gives_results_or_sentences():
    frame = planted.classes(9)[["c", "target"]].assign(target=list("aaaaaabbb"))
    assert "too few rows for 95%" in " ".join(text for _, text in tour(opened(frame)))


def test_a_single_class_is_explained_on_every_page():
    for page, text in tour(opened(planted.classes(30).assign(target="same"), target="target")):
        assert 'class="ks-problem"' in text, page
        assert "“same”" in text


def test_free_text_can_be_the_only_source():
    frame = planted.classes(60)[["target"]]
    frame["note"] = [
        f"visit number {row} went {'badly' if sick else 'well'} all told"
        for row, sick in enumerate(np.array(frame["target"] == "yes"))
    ]
    assert "heaviest kernel looks at note" in said(opened(frame, target="target", text_sources=("note",), epsilon=0.05))


def test_nonsense_in_the_url_is_dropped():
    app = AppTest.from_string("import app; app.main()", default_timeout=120)
    app.query_params.update(
        sample="spectf", epsilon="nan", loss="cubic", k="-1", method="oracle", preset="pairs", lam="3"
    )
    assert "from 44 measurements" in said(app.run())
    assert {"epsilon", "loss", "k"}.isdisjoint(app.query_params)
    app.session_state["choices"]["spectf"]["tab"] = SPARSITY
    assert "of 946 kernels" in said(app.switch_page(str(ROOT / "pages" / "relevance.py")).run())


def test_a_source_whose_column_is_gone_is_dropped():
    app = opened(planted.classes(40), text_sources=("gone", "target"), epsilon=0.05)
    assert "are expected to be there by chance" in said(app)
    assert "heaviest kernel" in said(app.switch_page(str(ROOT / "pages" / "relevance.py")).run())


def test_a_stopped_save_offers_to_save_again(monkeypatch):
    def stopped(_):
        raise Stopped

    monkeypatch.setattr(telling, "every_slide", stopped)
    app = opened(planted.classes(40), method="knn").switch_page(str(ROOT / "pages" / "present.py")).run()
    app.button("ask-story").click().run()
    assert "A new case" in said(app)
    assert {"Save as a file", "Run it again"} & {button.label for button in app.button} == {"Save as a file"}


def test_one_click_adjusts_for_a_site_and_a_source_keeps_its_price():
    frame, sources = sites(0, "quantity", width=8)
    app = opened(frame, target="y", sources=sources, prices={"echo": 5.0})
    assert "differ by “site”" in said(app)
    next(button for button in app.button if button.label.startswith("Adjust for")).click().run()
    assert "Adjusted for “site”. Of the 2 sources, “true” is needed" in said(app)
    assert app.session_state["choices"]["upload"]["prices"] == {"echo": 5.0}


def test_a_page_names_no_option_of_the_command_line_but_leaves_a_column_its_name():
    risk = np.random.default_rng(0).random(120)
    frame = pd.DataFrame({"risk (--raw), new": risk, "event": np.random.default_rng(1).random(120) < risk})
    text = said(opened(frame))
    assert "“risk (--raw), new” may be the output of an existing model" in text
    assert "as the score." in text
