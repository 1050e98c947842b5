"""After Stop, nothing on screen belongs to other settings."""

from playwright.sync_api import expect

from tests import planted


def stop(visit):
    visit.page.locator(".st-key-working").get_by_role("button", name="Stop").click()
    expect(visit.page.get_by_text("You stopped this computation")).to_be_visible()
    visit.wait_for_run_after(None)


def pick_hinge(visit):
    visit.page.get_by_role("button", name="Loss and penalty").click()
    visit.page.locator("label").filter(has_text="Hinge").click()
    visit.page.keyboard.press("Escape")


def test_a_refused_file_or_a_stop_loses_nothing_and_epsilon_still_moves(visit, tmp_path):
    before = visit.open().bars("weights")
    (tmp_path / "empty.csv").touch()
    visit.upload(tmp_path / "empty.csv")
    assert "“empty.csv” was not opened" in visit.text()
    visit.go("Calibration")
    visit.tab("The methods")
    visit.tab("Compare every method")
    visit.page.get_by_role("button", name="Compare every method").click()
    stop(visit)
    visit.go("Relevance")
    assert visit.bars("weights") == before

    pick_hinge(visit)
    stop(visit)
    assert "heaviest kernel" not in visit.text() or "Loss: Hinge" in visit.text()  # the path itself may have finished
    visit.click("Undo the last change")
    assert visit.bars("weights") == before
    visit.slide("Sparsity", 3)
    assert visit.bars("weights") != before
    assert "Let the data choose ε" in visit.text()


def test_a_change_of_target_then_stop(visit, tmp_path):
    frame = planted.classes(1_500)
    frame.insert(0, "other", planted.classes(1_500, seed=1)["target"])
    frame.to_csv(tmp_path / "two.csv", index=False)
    visit.open("data").upload(tmp_path / "two.csv")
    visit.go("Relevance")
    assert "“target”" in visit.text()
    visit.go("Data")
    visit.choose("Column to predict", "other")
    visit.page.get_by_test_id("stTopNavLink").filter(has_text="Calibration").click()
    stop(visit)
    assert visit.page.locator(".ks-lead, .st-key-working").count() == 0
