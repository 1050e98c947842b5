"""From a subgroup's price and the costs to a downloaded model that keeps both promises."""

import pytest
from playwright.sync_api import expect
from sklearn.metrics import brier_score_loss

import mkl_core as mkl
from mkl_core.studies.deployment.levels import model_promise
from tests.studies.test_given_models import scored

pytestmark = pytest.mark.browser


def test_subgroups_and_levels_survive_a_reload_and_reach_the_model_file(visit):
    visit.open("calibration?sample=heart&repeats=2&closer_tab=For+whom")
    assert "Make the promise for each subgroup" not in visit.text()
    visit.click("Price a promise for each subgroup")
    assert "With a promise for each subgroup, the share referred" in visit.text()
    visit.click("Make the promise for each subgroup")
    visit.tab("What is it worth?")
    visit.click("Use the recommended levels")
    visit.page.reload()
    visit.wait_for_run_after(None)
    assert "Use the recommended levels" not in (said := visit.text())
    visit.go("Predict")
    visit.tab("Take it away")
    model = mkl.load(visit.download("Download the model"))
    assert model.within_.subgroups.names == ("female", "male")
    assert f"The cheapest promise found is the one in use, {model_promise(model).name}" in said


def test_a_file_of_scores_is_offered_audited_and_told_under_a_promise_about_the_clear_answers(visit, tmp_path):
    frame = scored(800)[["y", "risk"]]
    frame.to_csv(tmp_path / "scores.csv", index=False)
    visit.open("data").upload(tmp_path / "scores.csv")
    visit.click("Test that model")
    visit.go("Calibration")
    assert f"Brier score {brier_score_loss(frame['y'] == 'ill', frame['risk']):.3f}" in visit.text()
    assert "The risks are off" in visit.text()
    expect(visit.page.get_by_text("for clear answers,")).to_be_visible()
    visit.tick("Clear answers")
    visit.slide("Clear answers that must be right", -1)
    assert "Are 94% of its clear answers right?" in visit.text()
    visit.go("Present")
    visit.click("Save as a file")
    story = visit.download("Download the story").read_text(encoding="utf-8")
    assert "at most 6 mistakes in 100 clear answers" in story
    assert "did not learn from these cases" in story
