import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mkl_core as mkl
from mkl_core.presentation.story.document import story_page
from mkl_core.presentation.story.facts import Facts
from mkl_core.presentation.story.slides import Grid, Segment
from mkl_core.presentation.story.telling import STEPS, every_slide
from mkl_core.presentation.story.words import Words, sentence_case
from mkl_core.studies.audience.standing import matched
from mkl_core.studies.calibration.baselines import Rival, strongest_rival
from mkl_core.studies.calibration.trial import trial_of
from mkl_core.studies.dependencies import remembering
from tests import planted

COSTS = {"miss": 5_000, "false_alarm": 1_000, "referral": 200}


def told(frame, words=None, **options):
    """The slides by their step's name, and the facts behind them."""
    facts = Facts(frame, mkl.Settings("target", **{"repeats": 2} | options), words or Words("patient"))
    with remembering(frame):
        return dict(zip(STEPS, every_slide(facts), strict=True)), facts


def plain_text(slides):
    page = story_page(list(slides.values()))
    return re.sub("<.*?>", " ", page[page.index("<body>") : page.index("<nav>")])


@given(st.lists(st.integers(0, 5_000), min_size=4, max_size=4).filter(any))
def test_a_grid_has_a_hundred_figures_and_draws_each_kind_at_about_its_share(counts):
    kinds = [Segment("right", str(place), count / sum(counts)) for place, count in enumerate(counts)]
    grid = Grid(kinds, people=False)
    assert len(grid.figures) == 100
    assert [kind for kind, _ in grid.key] == [kind for kind in kinds if kind.share]
    assert all(abs(count - 100 * kind.share) <= 4 for kind, count in grid.counts.items())


def test_a_rare_mistake_is_not_drawn_as_one_in_a_hundred():
    grid = Grid(
        [Segment("right", "right", 0.808), Segment("not-sure", "referred", 0.19), Segment("wrong", "wrong", 0.002)],
        False,
    )
    assert [number for _, number in grid.key] == ["81", "19", "2 in 1,000"]
    assert "wrong" not in {kind.style for kind, _ in grid.figures}
    assert [rare.share for _, rare in grid.figures if rare] == [0.002]


@pytest.mark.parametrize(
    ("row", "rows"),
    [
        ("diagnosis", "diagnoses"),
        ("FNA biopsy", "FNA biopsies"),
        ("day", "days"),
        ("batch", "batches"),
        ("young woman", "young women"),
    ],
)
def test_plurals(row, rows):
    assert Words(row).rows == rows


def test_the_presenters_words_are_kept_as_typed():
    assert sentence_case("FNA biopsy") == "FNA biopsy"
    assert Words("sheep", plural="sheep").rows == "sheep"
    assert [Words(row).people for row in ("new patient", "wine")] == [True, False]
    assert Words(target="churn", class_names={"no": "stays"}).name("no") == "stays"
    assert Words(target="churn").name("yes") == "churn: yes"


@pytest.mark.parametrize("per_class", [False, True])
def test_the_rival_keeps_the_same_promise_and_pays_what_theory_says(per_class):
    """The rival's risks are true ones, for normal classes two apart. At 95% it must refer 31%, and errs for 5%."""
    generator = np.random.default_rng(0)
    ill = generator.random(2_000) < 0.5
    frame = pd.DataFrame({"x": generator.normal(2 * ill - 1.0), "target": np.where(ill, "yes", "no")})
    trial = trial_of(frame, mkl.Settings("target", method="logistic", per_class=per_class))
    risk = 1 / (1 + np.exp(-2 * frame["x"].to_numpy()[trial.result.rows]))
    match = matched(trial, Rival("truth", "the truth", np.column_stack([1 - risk, risk])))
    assert (match.price, match.wrong) == (pytest.approx(0.31, abs=0.05), pytest.approx(0.05, abs=0.005))
    assert match.verdict == "as good"
    assert matched(trial, Rival("noise", "noise", generator.dirichlet([1, 1], 2_000))).verdict == "worse"


@pytest.mark.simulation
def test_a_planted_truth_is_told_and_proposed():
    slides, facts = told(planted.classes(400), costs=COSTS, cases_a_year=2_000, repeats=5)
    assert re.fullmatch("Hardest to do without: “[ab]”", slides["What matters"].title)
    drawn = {(bar.label,): bar.value for bar in slides["What matters"].picture.bars}
    assert drawn == mkl.evidence_study(facts.frame, facts.settings).importance.to_dict()
    assert "logistic regression" in slides["The problem"].lines[1]
    assert facts.match.verdict == "as good"
    assert "may be as good as ours" in slides["Its price"].lines[-1]
    assert [panel.alarm for panel in slides["When it fails"].picture.panels] == [False, True]
    assert slides["The decision"].title == "We ask you to approve a monitored trial of our model"
    assert "example" not in plain_text(slides)


@pytest.mark.simulation
def test_the_rival_is_a_forest_where_a_line_cannot_work():
    assert strongest_rival(planted.xor(300), mkl.Settings("target", repeats=1)).name == "a random forest"


@pytest.mark.simulation
@pytest.mark.parametrize("table", [planted.classes, planted.quantity])
def test_noise_is_not_proposed(table):
    frame = table(200)
    slides, _ = told(frame.assign(target=np.random.default_rng(1).permutation(frame["target"])))
    assert slides["What matters"].title.endswith("Inconclusive")
    assert slides["The decision"].lines == ["It is not shown to do better than guessing."]


@pytest.mark.simulation
def test_a_rare_class_is_named_until_it_has_a_promise_of_its_own():
    frame, generator = planted.measurements(700)
    frame["target"] = np.where(frame["a"] + generator.normal(size=700) > 1.9, "ill", "well")
    options = {"confidence_level": 0.9, "positive": "ill", "method": "knn"}
    before, after = (told(frame, per_class=apart, **options)[0] for apart in (False, True))
    assert ["for each" in slides["The promise"].title for slides in (before, after)] == [False, True]
    assert before["For whom?"].title.endswith("Not for “ill” patients")
    assert "Not for" not in after["For whom?"].title
    refers = re.search(r"refers (\d+)", after["Its price"].title)[1]
    assert f"and it refers {refers} in 100" in " ".join(before["For whom?"].lines)


@pytest.mark.simulation
def test_a_wrong_multiple_answer_is_both_a_referral_and_a_mistake():
    slides, facts = told(planted.classes(300, labels=list("pqrs"), noise=1.5), confidence_level=0.8, method="knn")
    result = facts.trial.result
    assert any("lacks the truth" in kind.name for kind, _ in slides["Its price"].picture.key)
    sizes, missed = result.sizes(0.8), np.concatenate(result.misses(0.8))
    assert (facts.referred, facts.wrong) == ((sizes != 1).mean(), (missed & (sizes > 0)).mean())


@pytest.mark.simulation
@pytest.mark.parametrize(
    ("frame", "options"),
    [
        (planted.messy(200), {"by": "site", "class_levels": {"yes": 0.98, "no": 0.8}}),
        (planted.messy(120)[["site", "target"]], {}),
        (planted.quantity(), {"by": "a"}),
        (planted.quantity(14), {}),
        (planted.classes(12), {}),
    ],
    ids=["class levels", "no numbers", "quantity", "tiny quantity", "tiny"],
)
def test_the_story_is_in_plain_words_about_one_set_of_cases(frame, options):
    slides, _ = told(frame, **options)
    assert not re.search(r"[α-ω]|p-value|kernel|\bnan\b|\binf\b|\btarget\b", plain_text(slides), re.IGNORECASE)
    grids = [slide.picture for slide in slides.values() if isinstance(slide.picture, Grid)]
    assert {len(grid.figures) for grid in grids} == {100}
    assert len({slide.footer for slide in slides.values()}) == 1


@pytest.mark.simulation
def test_a_method_without_a_guarantee_is_not_proposed():
    slides, _ = told(planted.classes(160), method="margin", protocol="in_sample", confidence_level=0.8)
    assert "This method carries no guarantee." in slides["The promise"].cautions
    assert "not to adopt" in slides["The decision"].title


@pytest.mark.simulation
def test_a_model_that_misses_most_of_a_class_is_not_proposed():
    frame = planted.classes(300)
    frame["target"] = np.where(frame["a"].rank() + frame["b"].rank() / 2 > 400, "ill", "well")
    slides, _ = told(frame, confidence_level=0.8, method="knn", per_class=False)
    assert slides["The decision"].lines == ["It overlooks most “ill” patients."]
    slides, _ = told(frame, class_levels={"ill": 0.99}, method="knn")
    assert slides["Was it kept?"].title.endswith("Too few to tell")
    assert "?" not in " ".join(text for _, text in slides["The decision"].picture.entries)


@pytest.mark.simulation
def test_ranges_without_an_end_are_counted_and_not_compared():
    frame = planted.quantity(200).assign(site=["small"] * 12 + ["large"] * 188)
    slides, facts = told(frame, by="site", per_subgroup=True)
    share = np.mean(facts.trial.result.rows < 12)
    assert slides["Its price"].title == f"For {round(100 * share)} in 100 patients, its range has no end"
    assert "may be as good" not in plain_text(slides)
    assert "for every range to have an end" in slides["The decision"].lines[0]


@pytest.mark.simulation
def test_a_rival_that_is_spared_the_subgroups_does_not_decide_the_proposal():
    frame = planted.classes(300).assign(site=np.resize([*"pqrstuvw", *"z" * 12], 300))
    slides, facts = told(frame, by="site", per_subgroup=True, repeats=5)
    assert facts.match.verdict == "better"
    assert slides["Its price"].lines[-1] == "Unlike ours, the ordinary model is not held to each site group."
    assert "agree to prefer it although the rival does better" in slides["The decision"].lines[0]


@pytest.mark.simulation
def test_a_small_class_within_a_subgroup_is_not_hidden_behind_a_yes():
    frame = planted.classes(300, noise=0.2).assign(site=np.resize(["east", "west"], 300))
    frame.loc[frame["target"] == "yes", "site"] = "west"
    frame.loc[(frame["a"] + frame["b"]).nsmallest(3).index, ["site", "target"]] = "east", "yes"
    slides, _ = told(frame, by="site", method="knn", confidence_level=0.8)
    assert "“outcome: yes” patients (site: east)" in plain_text(slides)
    assert "? Yes" not in slides["For whom?"].title


@pytest.mark.simulation
def test_the_story_names_no_one_and_shows_a_real_case_only_if_asked():
    frame = planted.classes(120).round(4).assign(name=[f"Person Q{row}z" for row in range(120)])
    settings = mkl.Settings("target", repeats=2, exclude=["name"])
    with remembering(frame):
        usual, asked = (story_page(every_slide(Facts(frame, settings, Words(), case))) for case in (None, 3))
        row = trial_of(frame, settings).result.rows[3]
    cells = frame[list("abcde")].map("<td>{:.5g}</td>".format)
    assert "Person Q" not in usual + asked
    assert cells.map(usual.__contains__).sum(axis=1).max() < 2
    assert cells.map(asked.__contains__).sum(axis=1).idxmax() == row


@pytest.mark.simulation
def test_the_pass_mark_fails_a_model_that_misses_a_quarter_of_one_class():
    slides, _ = told(planted.classes(400), repeats=5, per_class=False)
    most, cases = re.search(r"more than (\d+) mistakes in the next (\d+) patients of any", plain_text(slides)).groups()
    assert 0.05 < int(most) / int(cases) < 0.15


@pytest.mark.simulation
def test_a_matrix_is_not_told_as_its_id():
    frame = planted.messy(120)
    points = planted.classes(120)[["a", "b"]].to_numpy()
    matrix = mkl.Precomputed(pd.DataFrame(points @ points.T, frame["id"], frame["id"]))
    slides, _ = told(frame[["id", "target"]], kernels=mkl.on_each(matrix, columns=["id"]), method="own_blend")
    assert slides["What matters"].title.endswith("Not tested")
    assert dict(slides["The decision"].picture.entries)["The rival"].startswith("No ordinary model")
