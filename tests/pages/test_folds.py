"""A page sends what is in sight and no more, and an address opens the view that it names."""

import pytest

from tests import planted
from tests.conftest import ROOT
from tests.pages.test_pages import SPARSITY, curves_arrive, opened, said


@pytest.fixture(scope="module")
def app():
    return opened(planted.classes(60), epsilon=0.05, preset="pairs", method="knn", tab=SPARSITY)


def charts(app, page, **choices):
    app.session_state["choices"]["upload"].update(choices)
    said(app.switch_page(str(ROOT / "pages" / f"{page}.py")).run())
    return {chart.proto.id.split("plot-")[1].rsplit("-", 1)[0] for chart in app.get("plotly_chart")}


def test_relevance_sends_two_charts_until_more_are_opened(app):
    charts(app, "relevance")
    curves_arrive(app)
    first = {"weights", "tradeoff"}
    assert charts(app, "relevance") == first
    assert charts(app, "relevance", defence_tab="One kernel") == first | {"pair-map", "component"}
    assert charts(app, "relevance", defence_tab="As ε moves") == first | {"path", "four-strengths"}


@pytest.mark.parametrize(
    ("view", "more"),
    [
        (None, set()),
        ("No such view", set()),
        ("Each class", {"class-errors", "set-sizes"}),
        ("Compare every method", {"cost"}),
        ("Online run", {"running-errors"}),
    ],
)
def test_calibration_opens_the_view_named_whatever_its_group(app, view, more):
    assert charts(app, "calibration", closer_tab=view) == {"calibration", "set-counts"} | more


def test_the_counts_follow_the_slider_and_the_method(app):
    for level, method, label in ((0.83, "knn", "Plain k-NN"), (0.91, "blend", "Recommended blend")):
        charts(app, "calibration", closer_tab=None, confidence_level=level, method=method)
        title = next(e.proto.body for e in app.get("html") if "Counts in a split" in e.proto.body)
        assert f"{level:.0%}" in title
        assert label in title
        assert app.title[0].value == f"Does {level:.0%} mean {level:.0%}?"
