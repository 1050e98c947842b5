from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from plotly.offline import get_plotlyjs

from mkl_core.presentation.markup import Section, templates
from mkl_core.presentation.plots.weights import totals_bars
from tests.browser import driver

pytestmark = pytest.mark.browser

SVG = "{http://www.w3.org/2000/svg}"
RECORD_SECOND_BAR = """plot => {
    window.lengths = [];
    new MutationObserver(() => lengths.push(
        plot.querySelectorAll('.bars .point path')[1].getBBox().width / plot._fullLayout.xaxis._m
    )).observe(plot, { subtree: true, attributeFilter: ['d'] });
}"""
BETWEEN_FITS = "fits => lengths.some(length => fits.every(fit => Math.abs(length - fit) > 0.01))"


@pytest.fixture(scope="module")
def weights(browser, address):
    own = driver.Visit(browser, address, theme="dark").open("relevance?sample=wdbc&epsilon=0.05&repeats=1")
    own.chart("tradeoff").locator(".main-svg").first.wait_for()
    yield own
    own.context.close()


def texts_of(path):
    return {"".join(text.itertext()): text for text in ElementTree.parse(path).iter(f"{SVG}text")}


def assert_no_offer_to_upload(visit):
    buttons = visit.page.locator(".modebar-btn").evaluate_all("all => all.map(button => button.dataset.title)")
    assert any("PNG" in title for title in buttons)
    assert not any("Share" in title for title in buttons)


def test_no_chart_offers_to_upload_itself(weights):
    assert_no_offer_to_upload(weights)


def test_the_bars_and_the_curve_are_on_the_first_screen(weights):
    for key in ("weights", "tradeoff"):
        box = weights.chart(key).bounding_box()
        assert box["y"] + box["height"] <= 768


def test_nothing_overprints_from_a_phone_to_a_projector(weights):
    for view, keys in {"One kernel": ("component", "pair-map"), "As ε moves": ("path", "four-strengths")}.items():
        weights.tab(view)
        for key in ("weights", "tradeoff", *keys):
            weights.chart(key).locator(".ytick text").first.wait_for()
        for width in (390, 1920):
            weights.resize(width)
            assert weights.illegible() == [], width


def test_a_chart_saved_from_the_dark_theme_is_dark_on_white_with_its_finding(weights):
    chart = weights.chart("weights")
    path = weights.download(chart.get_by_role("button", name="SVG"))
    texts, bars = texts_of(path), weights.bars("weights")
    assert {chart.locator("h3").inner_text(), *bars, f"{max(bars.values()):.0%}"} <= set(texts)
    assert ElementTree.parse(path).find(f"{SVG}rect").get("fill") == "#fff"
    assert all("fill: rgb(28, 35, 48)" in texts[label].get("style") for label in bars)


def test_the_path_plays_between_its_fits_without_the_server(weights):
    assert weights.chart("played-path").count() == 0
    weights.tick("Play the path")
    chart = weights.chart("played-path")
    plot = chart.locator(".js-plotly-plot")
    weights.slide("Sparsity", 1)
    sent = weights.page.locator(".ks-done").get_attribute("data-run")
    opening = plot.evaluate("plot => plot.layout.sliders[0].active")
    assert f"It has {max(weights.bars('played-path').values()):.0%} of the kernel weight" in weights.text()
    table = pd.read_csv(weights.download(chart.get_by_role("button", name="CSV")), index_col=0)
    plot.evaluate(RECORD_SECOND_BAR)
    errors = []
    weights.page.on("pageerror", lambda error: errors.append(error))
    chart.locator(".updatemenu-button").first.click()
    weights.page.wait_for_function(BETWEEN_FITS, arg=table[table.sum().nlargest(2).index[1]].tolist())
    chart.locator(".updatemenu-button").last.click()
    weights.page.wait_for_timeout(400)
    step = plot.evaluate("plot => plot.layout.sliders[0].active")
    assert step != opening
    assert weights.chart("tradeoff").locator(".js-plotly-plot").evaluate("plot => plot.data.at(-1).x[0]") == step
    assert errors == []
    assert f"ε = {table.index[step]:.3g}: {np.count_nonzero(table.iloc[step])} kernel" in chart.inner_text()
    assert weights.page.locator(".ks-done").get_attribute("data-run") == sent


def test_a_reports_chart_downloads_with_a_users_text_as_text(visit, tmp_path):
    name = "<b>dose</b> & $5"
    chart = totals_bars(pd.Series([0.7, 0.3], pd.Index([name, "age"], name="feature")))
    sections = [Section("Weights", [], [], [chart], None)]
    page = templates().get_template("check.html").render(plotly_js=get_plotlyjs(), verdict="fine", sections=sections)
    (tmp_path / "report.html").write_text(page, encoding="utf-8")
    visit.page.goto((tmp_path / "report.html").as_uri())
    assert {name, "70%"} <= set(texts_of(visit.download("SVG")))
    visit.resize(390)
    assert visit.illegible() == []
    assert_no_offer_to_upload(visit)
    assert [url for url in visit.requests if not url.startswith("blob:")] == [(tmp_path / "report.html").as_uri()]
