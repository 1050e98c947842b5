"""The kernels that an upload opens on, and sources from files."""

import mkl_core as mkl
from pages.common.loading import Upload
from tests import planted
from tests.conftest import ROOT
from tests.pages.test_pages import opened, said


def go(app, page, **choices):
    app.session_state["choices"]["upload"].update(choices)
    text = said(app.switch_page(str(ROOT / "pages" / f"{page}.py")).run())
    assert 'class="ks-problem"' not in text
    return text


def test_an_upload_opens_on_the_librarys_kernels_with_pairs_a_click_away():
    frame = planted.classes(60)
    app = opened(frame, epsilon=0.1)
    go(app, "predict", predict_tab="Take it away", unfolded=("script",))
    assert "mkl.on_" not in app.code[0].value
    go(app, "kernels", kernel_tab="All kernels")
    weights = mkl.relevance_study(frame, mkl.Settings("target", epsilon=0.1)).weights
    assert app.dataframe[0].value.iloc[:, 0].tolist() == weights.index.tolist()
    go(app, "relevance")
    next(button for button in app.button if button.label == "Look at pairs").click().run()
    go(app, "kernels")
    assert "Linear: a + b" in app.dataframe[0].value.iloc[:, 0].tolist()


def test_sources_from_a_file_become_the_kernels():
    app = opened(planted.classes(60), epsilon=0.1)
    app.session_state["arrived:sources"] = Upload("s.gmt", b"signal\t\ta\tb\tz\nrest\t\tc\td\te", "")
    assert "“z”" in go(app, "data", data_tab="Sources")
    go(app, "kernels", kernel_tab="All kernels")
    assert app.dataframe[-1].value.iloc[:, 0].tolist() == ["Gaussian: signal", "Gaussian: rest"]


def test_a_settings_files_sources_are_shown_and_survive_the_loss_of_columns():
    kernels = mkl.on_sources(mkl.Linear(), sources={"signal": ["a", "b"], "rest": ["c"]})
    settings = mkl.Settings("target", kernels + mkl.on_pairs(mkl.Linear(), columns=["c", "d"]), epsilon=0.1)
    app = opened(planted.classes(60))
    app.session_state["arrived:settings"] = Upload("s.json", settings.to_json().encode(), "")
    go(app, "predict")
    go(app, "data", data_tab="Sources")
    assert app.dataframe[0].value["Source"].tolist() == ["signal", "rest"]
    assert "without “b” and “c”" in go(app, "kernels", exclude=("b", "c"), kernel_tab="All kernels")
    assert app.dataframe[-1].value.iloc[:, 0].tolist() == ["Linear: signal", "Linear: d"]
    for page in ("relevance", "predict"):
        go(app, page)
