"""The promise about the clear answers."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mkl_core as mkl
from mkl_core.conformal.learn_then_test import ASSURANCE, THRESHOLDS, error_bounds
from mkl_core.presentation.report import html_report
from mkl_core.presentation.story.facts import Facts
from mkl_core.presentation.story.telling import every_slide
from mkl_core.presentation.story.words import Words
from mkl_core.studies.calibration.temporal_validation import time_study
from mkl_core.studies.calibration.trial import trial_of
from mkl_core.studies.deployment.prediction import fit_predictor

COSTS = {"miss": 500, "false_alarm": 100, "referral": 20}


def planted(rows, gap=3.0, share=0.4, seed=0):
    generator = np.random.default_rng(seed)
    ill = generator.random(rows) < share
    x, other = generator.normal(size=(2, rows))
    site = generator.choice(["north", "south"], rows)
    return pd.DataFrame({"x": x + gap * ill, "other": other, "site": site, "y": np.where(ill, "ill", "well")})


def wrong_by_answer(model, frame, error):
    sets = model.predict_set(frame, 1 - error)
    clear = sets.sum(axis=1) == 1
    said = pd.Series(model.classes_[sets.argmax(axis=1)])[clear]
    return (said != frame["y"].to_numpy()[clear]).groupby(said).mean(), clear.mean()


def test_a_bound_is_that_of_binomial_tests_in_sequence():
    generator = np.random.default_rng(0)
    leads = generator.uniform(-0.3, 1, 150)
    right = generator.random(150) < np.clip(0.8 + leads, 0, 0.99)
    bounds = error_bounds(leads, right, expected=100)
    for error in (0.03, 0.05, 0.08, 0.15):
        passed = []
        for threshold in THRESHOLDS[THRESHOLDS <= 0.3]:
            wrong = ~right[leads > threshold]
            if stats.binomtest(wrong.sum(), len(wrong), error, alternative="less").pvalue > 1 - ASSURANCE:
                break
            passed.append(threshold)
        assert min(THRESHOLDS[bounds <= error], default=None) == min(passed, default=None)


@pytest.mark.parametrize("rows", [120, 900])
def test_a_bound_fails_at_most_one_time_in_ten_where_every_threshold_just_breaks_it(rows):
    generator, runs = np.random.default_rng(1), 400
    failed = sum(
        error_bounds(generator.random(rows), generator.random(rows) > 0.1001, rows).min() <= 0.1 for _ in range(runs)
    )
    assert runs / 50 < failed <= stats.binom.isf(0.001, runs, 1 - ASSURANCE)


@pytest.mark.simulation
def test_each_answer_keeps_the_promise_where_the_promise_for_each_class_does_not():
    past, new = planted(8_000, 2.5, 0.15), planted(20_000, 2.5, 0.15, seed=1)
    wrong, decided = wrong_by_answer(fit_predictor(past, mkl.Settings("y", max_error=0.1, method="logistic")), new, 0.1)
    assert list(wrong.index) == ["ill", "well"]
    assert wrong.max() <= 0.11
    assert decided > 0.75
    assert wrong_by_answer(fit_predictor(past, mkl.Settings("y", method="logistic")), new, 0.1)[0]["ill"] > 0.25


def test_a_common_class_does_not_take_in_the_rare_one():
    """Always saying "well" would be wrong only 3% of the time."""
    model = fit_predictor(planted(3_000, 3, 0.03), mkl.Settings("y", max_error=0.05, method="logistic"))
    ill = planted(2_000, 3, 1, seed=1)
    assert (model.predict_set(ill, 0.95) == [False, True]).all(axis=1).mean() < 0.2


@pytest.mark.simulation
def test_noise_gets_no_answer_and_every_sentence_says_so():
    frame, settings = (
        planted(300, 0),
        mkl.Settings("y", max_error=0.05, method="logistic", by="site", costs=COSTS, repeats=2),
    )
    trial = trial_of(frame, settings)
    assert trial.referred.all()
    assert "decided no held-out case" in trial.finding
    assert "No useful promise is near" in trial.finding
    assert every_slide(Facts(frame, settings, Words()))[-1].title.startswith("We ask you not to adopt")
    assert time_study(frame, replace(settings, order="other")).finding.endswith("it referred every later row.")
    check = mkl.check_model(fit_predictor(frame, settings), planted(200, 0, seed=1), "y", by="site", order="other")
    assert check.verdict == "inconclusive"
    assert check.finding.startswith("Inconclusive. No case got a clear answer")
    assert check.outcomes.overall.allowed == 0.05


def test_the_nearest_promise_that_is_named_can_be_reached():
    frame = planted(300, 4)
    strict = fit_predictor(frame, mkl.Settings("y", max_error=0.005, method="logistic"))
    nearest = mkl.studies.deployment.levels.model_promise(strict).out_of_reach["ill"]
    said = [
        (strict.predict_set(frame, 1 - own) == [True, False]).all(axis=1).any() for own in (nearest, nearest - 0.01)
    ]
    assert said == [True, False]


@pytest.mark.simulation
def test_a_saved_model_is_checked_and_recalibrated_on_its_own_promise(tmp_path):
    model = fit_predictor(planted(4_000), mkl.Settings("y", max_error=0.05, method="logistic"))
    mkl.save(model, tmp_path / "model.kscope")
    loaded, like, rare = mkl.load(tmp_path / "model.kscope"), planted(1_500, seed=1), planted(6_000, 3, 0.05, seed=2)
    assert (loaded.predict_p(like) == model.predict_p(like)).all()
    assert mkl.check_model(loaded, like, "y", by="site", order="other").verdict == "fine"
    broken = mkl.check_model(loaded, rare, "y")  # each class fares as before, but most alarms are now false
    assert "The promise is broken for the answer “ill”" in broken.finding
    mkl.save(mkl.recalibrate(loaded, planted(20_000, 3, 0.05, seed=3)), tmp_path / "local.kscope")
    assert wrong_by_answer(mkl.load(tmp_path / "local.kscope"), rare, 0.05)[0].max() < 0.08


@pytest.mark.simulation
def test_the_report_follows_the_promise():
    frame = planted(500).assign(day=np.arange(500))
    asked = {"by": "site", "order": "day", "costs": COSTS, "methods": ["logistic"], "epsilon": 0.1, "repeats": 2}
    page = html_report(frame, mkl.Settings("y", max_error=0.1, **asked), "planted", story=Words())
    assert "With at most 10% of each clear answer wrong" in page
    assert "at most 10 mistakes in 100 clear answers" in page
    assert "Guaranteed on average" not in page
    assert "It holds within each class" not in page


@pytest.mark.parametrize(
    ("asked", "said"),
    [({"target": "x"}, "max_error is for classes"), ({"target": "y", "class_levels": {"ill": 0.9}}, "different")],
)
def test_promises_that_do_not_fit_are_refused(asked, said):
    with pytest.raises(mkl.InputError, match=said):
        mkl.calibration_study(planted(60), mkl.Settings(max_error=0.05, **asked))
