import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import mkl_core as mkl
from tests import planted
from tests.browser.driver import Visit

QUICK_OVERVIEW = "?sample=wine&repeats=1"


def saved(frame, path):
    frame.to_csv(path, index=False)
    return path


def test_upload_change_kernels_then_move_epsilon_and_lambda(visit, tmp_path):
    visit.open("data").upload(saved(planted.xor(220), tmp_path / "xor.csv"))
    assert "220 rows and 6 columns" in visit.text()
    visit.go("Kernels")
    visit.tick("Pairs, curved")
    visit.click("Next: see which kernels matter")
    assert "looks at b with d" in visit.text()
    before = visit.bars("weights")
    assert next(iter(before)) == "b + d"
    with visit.redrawn():
        visit.slider("Sparsity").press("Home")
    assert len(visit.bars("weights")) == 10 > len(before)

    visit.point_at(visit.chart("weights").locator(".bars .point").nth(2))
    assert list(visit.bars("weights"))[2] in visit.chart("component").inner_text()
    visit.point_at(visit.chart("pair-map").locator(".scatterlayer .point").first)
    assert "a + b" in visit.chart("component").inner_text()
    visit.point_at(visit.chart("weights").locator(".bars .point").nth(2))
    assert list(visit.bars("weights"))[2] in visit.chart("component").inner_text()

    visit.tab("Class tightening")
    before = visit.bars("margin-weights")
    visit.slide("Class tightening", 3)
    assert "λ = 30" in visit.chart("margin-weights").inner_text()
    assert visit.bars("margin-weights") != pytest.approx(before, abs=1e-4)


def test_a_first_upload_through_to_model_report_and_predictions(visit, wdbc, tmp_path):
    frame = wdbc.iloc[:300, :6].rename(columns=lambda name: name.replace(" ", "_"))
    frame.insert(0, "diagnosis", wdbc["diagnosis"][:300].str[0].str.upper())
    frame.insert(0, "id", np.random.default_rng(0).choice(10**8, 300, replace=False))
    (tmp_path / "data.csv").write_text(frame.to_csv(index=False).replace("\n", ",\n", 1))
    visit.open(QUICK_OVERVIEW).upload(tmp_path / "data.csv")
    assert "Of 6 measurements" in visit.chart("evidence").inner_text()
    visit.go("Relevance")
    visit.tab("Sparsity")
    assert "of 12 kernels kept" in visit.text()
    assert not any(" + " in label for label in visit.bars("weights"))

    visit.go("Predict")
    visit.choose("Method", "Plain k-NN")
    new = frame.drop(columns="diagnosis").iloc[:12, ::-1]
    visit.upload(saved(new, tmp_path / "new.csv"))
    predictions = pd.read_csv(visit.download(visit.page.locator(".st-key-csv-predictions button")))
    visit.tab("Take it away")
    assert "holds training rows" in visit.text()
    model = mkl.load(visit.download("Download the model"))
    assert predictions["id"].tolist() == new["id"].tolist()
    np.testing.assert_allclose(predictions[["p(B)", "p(M)"]], model.predict_p(new))

    settings = mkl.Settings.from_json(visit.download("Download the settings").read_bytes())
    assert settings.kernels is None
    visit.click("Prepare the report")
    visit.download("Download the report").replace(tmp_path / "report.html")
    visit.requests.clear()
    visit.page.goto((tmp_path / "report.html").as_uri())
    expect(visit.page.locator(".chart .js-plotly-plot")).to_have_count(16)
    assert mkl.relevance_study(mkl.read_table(tmp_path / "data.csv").frame, settings).finding in visit.page.inner_text(
        "body"
    )
    assert visit.requests == [(tmp_path / "report.html").as_uri()]


def test_choices_survive_a_change_of_page_a_download_and_a_bookmark(visit):
    visit.open("kernels?repeats=1").choose("Measurements", "worst")
    visit.go("Relevance")
    visit.slide("Sparsity", 2)
    bars = visit.bars("weights")
    visit.go("Calibration")
    visit.choose("Method", "Plain k-NN")
    visit.slide("Confidence", -2)
    visit.tick("All cases")
    verdict = visit.page.locator(".ks-lead").first.inner_text()
    assert verdict.startswith("At 97%")
    assert len(pd.read_csv(visit.download(visit.page.locator(".st-key-csv-set-counts button")))) == 18
    assert re.search("“Plain k-NN” is not sure of .* at 97%", visit.chart("set-counts").inner_text())
    visit.chart("calibration").hover()
    assert visit.download(visit.chart("calibration").locator(".modebar-btn").first).read_bytes().startswith(b"\x89PNG")
    visit.go("Data")
    for arrive in (lambda: visit.go("Relevance"), lambda: visit.open("relevance?" + visit.page.url.split("?")[1])):
        arrive()
        assert visit.bars("weights") == bars
        assert all("worst" in label for label in bars)
        visit.go("Calibration")
        assert visit.page.locator(".ks-lead").first.inner_text() == verdict
        expect(visit.page.get_by_role("radio", name="All cases")).to_be_checked()


def test_a_users_text_stays_text(visit, tmp_path):
    visit.open("data").upload(saved(planted.hostile(270), tmp_path / "![x](y).csv"))
    for page in ("Overview", "Kernels", "Calibration", "Present", "Predict", "Relevance"):
        visit.go(page)
        assert visit.page.locator("[data-testid=stMain] :is(img, .katex)").count() == 0
    assert "Needed to predict “target”: =1+1 and <b>x</b>." in visit.text()
    visit.tab("Sparsity")
    visit.click("Look at pairs")
    assert "looks at =1+1 with <b>x</b>." in visit.text()
    visit.tab("One kernel")
    assert set(planted.HOSTILE) <= set(visit.chart("pair-map").locator(".ytick").all_text_contents())
    assert not [
        url
        for url in visit.requests
        if url.endswith(("/y", "nowhere")) or not url.startswith((visit.address, "blob:", "data:"))
    ]


def test_visitors_at_once_see_only_their_own_tables(browser, address, tmp_path):
    visits = [Visit(browser, address).open("data") for _ in range(2)]
    for number, own in enumerate(visits):
        (tmp_path / str(number)).mkdir()
        own.upload(
            saved(
                planted.classes(60 + number, number).rename(columns={"a": f"secret{number}"}),
                tmp_path / str(number) / "same.csv",
            )
        )
    for own in visits:
        own.page.get_by_test_id("stTopNavLink").filter(has_text="Relevance").click()
    for number, own in enumerate(visits):
        expect(own.chart("evidence").get_by_text(f"secret{number}")).to_be_visible()
        assert set(re.findall(r"secret\d", own.text())) == {f"secret{number}"}
        own.context.close()
