import re

import pytest

HEART = "sample=heart&repeats=2&methods=blend"


def title(visit):
    return visit.page.locator(".ks-slide h2").inner_text()


def press(visit, key):
    with visit.redrawn():
        visit.page.keyboard.press(key)


def bars(visit):
    texts = visit.page.locator(".ks-bar").evaluate_all("all => all.map(b => [...b.children].map(c => c.innerText))")
    return {label: text for label, text, _ in texts}


def number(pattern, text):
    found = re.search(pattern, text)
    return float(found[1].replace(",", "")) if found else 0


def close_to(figure):
    """A slide has whole numbers, and Calibration may have tenths."""
    return pytest.approx(figure, abs=0.6)


def test_each_slide_has_calibrations_numbers(visit):
    visit.open(f"calibration?{HEART}&confidence_level=0.9")
    said = visit.page.locator(".ks-lead").first.inner_text()
    wrong, sent_on = (number(rf"{lead} ([\d.]+)%", said) for lead in ("wrong for", "referred"))
    visit.tab("Each class")
    by_class = visit.bars("class-errors")
    visit.tab("For whom")
    by_sex = visit.text()
    visit.tab("What is it worth?")
    worth = visit.text()
    visit.go("Present")
    slides = []
    for step in range(11):
        if step:
            press(visit, "PageDown")
        slides.append((visit.page.locator(".ks-slide").inner_text(), bars(visit)))
        assert not re.search("[α-ω]|p-value|kernel", slides[-1][0], re.IGNORECASE)
    problem, promise, price, kept, clear, for_whom, _, _, saves, limits, decision = (text for text, _ in slides)
    assert "at most 10 mistakes in 100" in promise
    assert "for each diagnosis" in promise
    referred = number(r"refers (\d+) in 100", price)
    assert referred == close_to(sent_on)
    assert number(r"wrong for (\d+)", kept) == close_to(wrong)
    assert number(r"answers, (\d+) in 100", clear) == pytest.approx(100 * wrong / (100 - referred), abs=1)
    assert number(r"wrong for (\d+)", problem) == number(r"always answers\s+(\d+)", clear) > 0
    assert len(by_class) == 2
    for label, error in by_class.items():
        assert number(rf"“{label.partition(' (')[0]}” patients\s+(\d+)", for_whom) == close_to(100 * error)
    for sex in ("female", "male"):
        assert number(rf"Sex: {sex}\s+(\d+)", for_whom) == close_to(number(rf"\n{sex}\t.*?([\d.]+)%", by_sex))
    assert number(r"Our model\s+([\d,]+)", saves) == number(r"in use\)\t([\d,]+)", worth) > 0
    assert "Alarm:" in limits
    assert f"refers {referred:.0f} in 100" in decision


def test_the_clicker_turns_the_page_wherever_the_focus_is(visit):
    visit.open(f"present?{HEART}&step=3&confidence_level=0.9")
    visit.slide("Try another promise", -1)
    press(visit, "PageDown")
    assert "The promise allows 11" in visit.text()
    visit.choose("Step", "The promise")
    press(visit, "PageUp")
    assert title(visit).startswith("A new patient")
    visit.click("Start presenting")
    assert not visit.page.get_by_test_id("stTopNavLink").first.is_visible()
    press(visit, "ArrowRight")
    assert "at most 11 mistakes" in title(visit)
    for key in ("PageUp", "PageUp", "PageDown", "PageDown", "PageDown"):
        visit.page.keyboard.press(key)
    visit.page.get_by_text("The promise allows 11").wait_for()
    press(visit, "Escape")
    visit.go("Calibration")
    assert "At 89% for each class" in visit.text()


def test_a_bookmark_keeps_the_wording_and_the_file_works_offline(visit, tmp_path):
    visit.open(f"present?{HEART}")
    visit.page.get_by_role("button", name="Wording").click()
    for label, text in (("Call disease", "ill & <b>frail"), ("One row is a", "ECG study"), ("The subject", "Ward 7")):
        with visit.redrawn():
            box = visit.page.get_by_role("textbox", name=re.compile(label.replace(" ", r"\W+")))
            box.fill(text)
            box.press("Enter")
    visit.open(visit.page.url.removeprefix(f"{visit.address}/"))
    question = "A new ECG study: “ill & <b>frail” or “no disease”?"
    assert title(visit) == question
    assert "in 100 ECG studies" in visit.text()
    visit.click("Save as a file")
    (file := tmp_path / "story.html").write_bytes(visit.download("Download the story").read_bytes())
    visit.context.set_offline(True)
    visit.requests.clear()
    visit.page.goto(file.as_uri())
    shown = visit.page.locator(".ks-slide:visible")
    assert shown.inner_text().split("\n")[:2] == ["Ward 7", question]
    for _ in range(12):
        visit.page.keyboard.press("PageDown")
    assert "We ask you" in shown.inner_text()
    assert [url for url in visit.requests if not url.startswith(("file:", "data:"))] == []
    assert len(re.findall(rb"/Type\s*/Page\b", visit.page.pdf(prefer_css_page_size=True))) == 11
