import numpy as np
import pandas as pd

import mkl_core as mkl
from tests import planted
from tests.browser.test_dashboard import saved


def test_from_fitting_through_an_alarm_to_the_recalibrated_models_answer(visit, tmp_path):
    verdict, later = visit.page.locator(".ks-verdict"), planted.turned()
    visit.open("data").upload(saved(planted.classes(150), tmp_path / "past.csv"))
    visit.go("Check")
    visit.upload(saved(later, tmp_path / "later.csv"))
    assert "Do not rely on it" in verdict.inner_text()
    visit.choose("In time order of", "seen")
    assert "The alarm went off at case 1" in visit.chart("check-2").inner_text()

    visit.tab("Recalibrate")
    assert "needs at least 19 rows" in visit.text()
    path = visit.download("Download the recalibrated model").replace(tmp_path / "new.kscope")
    fresh = planted.turned(2_000, seed=2)
    sets = mkl.load(path).predict_set(fresh, 0.95)
    assert 0.91 < sets[np.arange(len(fresh)), (fresh["target"] == "yes").astype(int)].mean() < 0.99

    visit.click("Use it for new cases")
    visit.upload(saved(fresh[:5], tmp_path / "cases.csv"))
    visit.page.reload()
    visit.wait_for_run_after(None)
    assert "was recalibrated on “later.csv”" in visit.text()
    answers = pd.read_csv(visit.download(visit.page.locator(".st-key-csv-predictions button")), keep_default_na=False)
    columns = ["answer", "p(yes)", "reason 1"]
    pd.testing.assert_frame_equal(
        answers[columns], mkl.predict(mkl.load(path), fresh[:5], 1)[columns].reset_index(drop=True)
    )

    visit.go("Check")
    assert "cannot test it" in visit.text()
    visit.upload(saved(fresh[:200].drop(columns="seen"), tmp_path / "fresh.csv"))
    assert "Fine" in verdict.inner_text()
    visit.click("Back to the study's model")
    assert "Do not rely on it" in verdict.inner_text()
