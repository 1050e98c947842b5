"""One censored table, from the offer on Data to a check of later rows."""

import numpy as np
import pandas as pd

from tests.conftest import ROOT
from tests.pages.test_check import rows
from tests.pages.test_pages import opened, said


def cohort(count, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(count, 2)), columns=["a", "b"])
    event, leaving = random.exponential(30 * np.exp(-1.5 * frame["a"])), random.uniform(0, 70, count)
    return frame.assign(months=np.minimum(event, leaving).round(1), death=(event < leaving).astype(int))


def left_early(frame):
    return int(((frame["months"] < 24) & (frame["death"] == 0)).sum())


def test_every_page_asks_about_the_event_by_the_horizon():
    past, later = cohort(160, 0), cohort(120, 1)
    app = opened(past, method="logistic", check_rows=rows(later))

    def at(page, **choices):
        app.session_state["choices"]["upload"].update(choices)
        return said(app.switch_page(str(ROOT / "pages" / f"{page}.py")).run())

    at("data")
    next(button for button in app.button if button.label == "Allow for follow-up").click().run()
    left, asked = f"{left_early(past)} rows left follow-up before 24 months", "“1” by 24 months"
    for page in ("data", "overview", "calibration"):
        text = at(page, horizon=24.0)
        assert (text.count(left), asked in text) == (1, True), page
    assert f"Needed to predict {asked}: a." in at("relevance")
    assert "by 24 months, or not?" in at("present")
    text = at("predict")
    assert f"predicts {asked}" in text
    assert f"All {len(past) - left_early(past)} past rows whose outcome" in text
    assert "who left follow-up fared like" in text
    assert f"{left_early(later)} rows left follow-up before then" in at("check")
