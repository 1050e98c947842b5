"""The share of events caught among the highest risks."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import mkl_core as mkl
from mkl_core.presentation.plots.capture import gains_chart
from mkl_core.stats.bootstrap import Resampling
from mkl_core.stats.metrics import cumulative_gains
from mkl_core.studies.calibration.capture import capture_study
from tests import planted

PLAIN = mkl.Settings("target", method="logistic", positive="yes", capacity=0.2)


def test_ties_count_as_the_mean_over_every_way_to_break_them():
    scores, fits = np.array([3, 2, 2, 2, 1, 1, 9, 9, 9, 9, 8, 7.0]), np.repeat([0, 1], 6)
    actual = np.array([0, 1, 0, 1, 0, 1, 1, 0, 0, 0, 1, 0], dtype=bool)
    found = cumulative_gains(actual, scores, np.arange(1, 7) / 6, Resampling.of(np.arange(12)), fits)
    caught = np.zeros(6)
    for rows in (range(6), range(6, 12)):
        orders = [sorted(order, key=lambda row: -scores[row]) for order in permutations(rows)]
        caught += actual[orders].cumsum(axis=1).mean(axis=0)
    assert [own.value for own in found] == pytest.approx(caught / actual.sum())


@pytest.mark.parametrize(("copies", "offset"), [(1, -1), (5, -1), (1, -4)], ids=["plain", "groups", "rare"])
@pytest.mark.simulation
def test_the_interval_covers_the_truth(copies, offset):
    random = np.random.default_rng(0)

    def drawn(rows):
        scores = random.normal(size=rows).round()  # few values, so the cut falls in a tie
        return random.random(rows) < expit(1.5 * scores + offset), scores

    actual, scores = drawn(200_000)
    truth = actual[np.argsort(-scores)[:40_000]].sum() / actual.sum()
    resampling, found = Resampling.of(np.repeat(np.arange(150), copies)), []
    for _ in range(100):
        found += cumulative_gains(*(np.repeat(part, copies) for part in drawn(150)), [0.2], resampling)
    assert np.mean([own.low <= truth <= own.high for own in found]) >= 0.9
    assert np.mean([own.high - own.low for own in found]) < 6 * np.nanstd([own.value for own in found])


def test_a_planted_truth_is_found_and_a_straight_rival_is_beaten():
    frame = planted.measurements(300, 2)[0]
    frame["target"] = np.where(frame["a"].abs() > frame["a"].abs().quantile(0.85), "yes", "no")
    study = capture_study(frame, mkl.Settings("target", method="knn", capacity=0.2))
    assert study.event == "yes"
    assert study.caught.value > 0.9
    assert "against 20% by chance. That is more than logistic regression" in study.finding
    assert gains_chart(study).title.startswith("Looking at the top 20% of cases catches")
    assert (study.table["caught"] <= study.table["perfect"] + 1e-9).all()


@pytest.mark.simulation
def test_noise_and_a_rare_class_are_inconclusive():
    for seed in range(3):
        study = capture_study(planted.classes(150, seed, noise=1e6), PLAIN)
        assert study.finding.startswith("Inconclusive: looking at")
        assert gains_chart(study).title.startswith("Inconclusive")
    frame = planted.measurements(200)[0]
    rare = capture_study(frame.assign(target=np.where(frame["a"].rank() > 194, "yes", "no")), PLAIN)
    assert rare.finding.startswith("Inconclusive: “yes” was tested in only 6 rows.")
    assert rare.caught.low < 0.6


def test_a_patient_counts_once():
    frame = planted.visits(14, 10)
    study = capture_study(frame, mkl.Settings("y", method="logistic", positive="yes", group="patient_id"))
    assert f"only {frame[frame['y'] == 'yes']['patient_id'].nunique()} groups" in study.finding


def test_a_given_models_scores_are_ranked_as_one_list():
    frame = planted.classes(200)
    frame = pd.DataFrame({"target": frame["target"], "points": 10 * (frame["a"] + frame["b"])})
    study = capture_study(frame, mkl.Settings("target", score="points", positive="yes", capacity=0.4))
    assert study.caught.value == pytest.approx((frame.nlargest(80, "points")["target"] == "yes").sum() / 100)
