"""Every result has a short repr, displays its finding and table, and plots the dashboard's charts."""

import html
import inspect
import re
from dataclasses import is_dataclass, replace
from typing import get_type_hints

import pytest

import mkl_core as mkl
from mkl_core.display import Displayed
from mkl_core.presentation.catalogue import charts_of
from mkl_core.studies.dependencies import remembering
from tests import planted

SETTINGS = mkl.Settings("target", mkl.on_pairs(mkl.Linear()), epsilon=0.1, method="knn", methods=["knn"], repeats=1)
MARKUP = re.compile(r"<b>x|<img|u003cb\\u003ex|u003cimg")


def plain(text):
    return html.unescape(text.replace("<br>", " "))


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    frame, file = planted.hostile(), tmp_path_factory.mktemp("notebook") / "t.csv"
    frame.to_csv(file, index=False)
    X, y = planted.split(frame)
    with remembering(frame):
        calibration, relevance = mkl.calibration_study(frame, SETTINGS), mkl.relevance_study(frame, SETTINGS)
        costs = {"miss": 20, "false_alarm": 4, "referral": 1}
        found = {
            "evidence": mkl.evidence_study(frame, SETTINGS),
            "panel": mkl.panel_study(frame, SETTINGS),
            "tradeoff": mkl.tradeoff_study(frame, replace(SETTINGS, kernels=mkl.on_all(mkl.Linear())), "lam"),
            "decision": mkl.decision_study(frame, replace(SETTINGS, costs=costs)),
        }
    check = mkl.check_model(mkl.ConformalKNNClassifier().fit(X, y), planted.hostile(120), "target")
    strict = mkl.fit_model(frame, replace(SETTINGS, max_error=0.001))
    numbered = frame.assign(id=range(len(frame)))
    return found | {
        "calibration": calibration,
        "method": calibration.results["knn"],
        "dataset": calibration.dataset,
        "quantity": mkl.calibration_study(planted.quantity(), mkl.Settings("target", methods=["line"], repeats=1)),
        "relevance": relevance,
        "nothing kept": relevance.at(99),
        "check": check,
        "outcomes": check.outcomes,
        "none decided": mkl.check_model(strict, planted.hostile(40), "target"),
        "table": mkl.read_table(file),
        "joined": mkl.join_tables({"<b>x</b>": numbered.iloc[:50, [0, -1]], "b": numbered.iloc[:, 1:]}, on="id"),
        "path": mkl.SparseMKLClassifier(SETTINGS.kernels).path(X, y, [0.05, 0, 0.2, 9]),
        "one point": mkl.SparseMKLClassifier(SETTINGS.kernels).path(X, y, [0]),
    }


def test_whatever_a_public_function_returns_displays_itself():
    returned = [get_type_hints(call)["return"] for call in vars(mkl).values() if inspect.isfunction(call)]
    kinds = {kind for kind in returned if is_dataclass(kind)} - {mkl.Dictionary}
    assert len(kinds) >= 9
    assert all(issubclass(kind, Displayed) for kind in kinds)


@pytest.mark.simulation
def test_a_display_is_short_and_keeps_text_as_text(results):
    for name, result in results.items():
        shown, finding = result._repr_html_(), getattr(result, "finding", "")
        assert len(repr(result)) < 550, name
        assert finding[:100] in repr(result)
        assert finding in html.unescape(shown)
        assert "<table" in shown or name == "nothing kept"
        assert not MARKUP.search(shown), name
    assert "&lt;b&gt;x&lt;/b&gt;" in results["table"]._repr_html_()
    assert "The first 10 of 80 rows" in results["table"]._repr_html_()


@pytest.mark.simulation
def test_every_chart_is_drawn_under_its_finding(results):
    for result in results.values():
        for name, entry in charts_of(result).items():
            figure = result.plot(name)
            assert plain(figure.layout.title.text) == entry.draw().title
            assert not MARKUP.search(figure.to_json()), name


@pytest.mark.simulation
def test_plot_follows_the_result_and_lists_its_choices(results):
    relevance = results["relevance"]
    assert relevance.plot().data[0].x[0] == pytest.approx(relevance.weights.max())
    assert results["nothing kept"].plot().layout.title.text.startswith("0 of 10 kernels kept")
    assert results["one point"].plot().layout.title.text.endswith("kept at ε = 0")
    with pytest.raises(mkl.InputError, match="Choose from “calibration”, “cost”, “set counts”"):
        results["calibration"].plot("roc")
