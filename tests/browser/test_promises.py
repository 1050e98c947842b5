"""From a subgroup's price and the costs to a downloaded model that keeps both promises."""

import pytest

import mkl_core as mkl
from mkl_core.studies.deployment.levels import model_promise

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
