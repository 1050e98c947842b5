"""With the recommended levels applied, the slides, the story, the report and the command agree with Calibration."""

import html
import json
import re

import pytest

import mkl_core as mkl
from mkl_core.presentation.report import html_report
from mkl_core.presentation.story.telling import STEPS
from mkl_core.presentation.story.words import Words
from tests import planted
from tests.conftest import ROOT
from tests.pages.test_pages import opened, said

COSTS = {"miss": 9_000.0, "false_alarm": 700.0, "referral": 600.0}


def plain(page):
    return " ".join(html.unescape(re.sub(r"<(script|style).*?</\1>|<.*?>", " ", page, flags=re.DOTALL)).split())


def press(app, label):
    return next(button for button in app.button if button.label == label).click().run()


def test_every_telling_agrees_with_calibration(kernelscope):
    frame, chosen = planted.classes(300), {"costs": COSTS, "repeats": 5, "method": "knn", "methods": ("knn",)}
    app = opened(frame, closer_tab="What is it worth?", **chosen)
    press(app.switch_page(str(ROOT / "pages" / "calibration.py")).run(), "Use the recommended levels")
    calibration, levels = plain(said(app)), app.session_state["choices"]["upload"]["class_levels"]
    headline = re.search(
        r"At \S+ for “no” and \S+ for “yes”, it was right .*? wrong for (\S+)% and referred (\S+)%\.", calibration
    )
    wrong, referred = map(float, headline.groups())
    cost = re.search(r"The cheapest promise found is the one in use, .*? at about (\S+) per", calibration)[1]
    saving = re.search(r"Referring everyone(?: \S+){4} (\S+) \((\S+) to (\S+)\) ", calibration).groups()
    assert app.title[0].value == "Does each class get its promise?"
    assert not app.select_slider or "Confidence promised" not in [slider.label for slider in app.select_slider]

    app.switch_page(str(ROOT / "pages" / "present.py"))
    app.session_state["choices"]["upload"]["story_case"] = 7
    slides = []
    for step in range(1, len(STEPS) + 1):
        app.session_state["choices"]["upload"]["step"] = step
        slides.append(plain(re.search('<section class="ks-slide.*</section>', said(app.run()), re.DOTALL)[0]))
        assert not app.select_slider
    assert not re.search(r"\b95%", " ".join(slides))
    assert all(f"{100 * (1 - own):.3g} in 100 “outcome: {name}” cases" in slides[1] for name, own in levels.items())
    for slide in (slides[2], slides[10]):
        assert abs(int(re.search(r"It refers (\d+) in 100", slide)[1]) - referred) <= 0.5
    for slide in (slides[3], slides[10]):
        count, base = re.search(r"It was wrong for (\d+) in (100|1,000)", slide).groups()
        assert 100 * int(count) / int(base.replace(",", "")) == pytest.approx(wrong, abs=0.5)
    assert f"Our model {cost}" in slides[8]
    assert "Against referring everyone, it saves about {} (between {} and {})".format(*saving) in slides[8]

    press(app, "Save as a file")
    (story,) = app.session_state["results"]["story"].values()
    settings = mkl.Settings("target", class_levels=levels, **chosen)
    report = plain(html_report(frame, settings, "mine.csv", story=Words(), story_case=7, with_rows=True))
    assert [slide for slide in slides if slide not in plain(story) or slide not in report] == []

    frame.to_csv("mine.csv", index=False)
    with open("settings.json", "w", encoding="utf-8") as file:
        file.write(settings.to_json())
    command = json.loads(kernelscope("calibrate mine.csv --settings settings.json --json")[1])
    for finding in (command["methods"]["knn"]["finding"], command["worth"]["finding"]):
        assert finding in calibration
        assert finding in report
