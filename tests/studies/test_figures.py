"""The figures for a paper and the reliability of risks, from plain arrays."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from sklearn import metrics

from mkl_core.presentation.findings.performance import reliability_title
from mkl_core.stats import metrics as figures
from mkl_core.stats.bootstrap import Resampling
from mkl_core.stats.reliability import reliability


def cases(rows=200, seed=0, shift=0.0):
    """Outcomes, and their true risks."""
    generator = np.random.default_rng(seed)
    risks = expit(2 * generator.normal(size=rows) + shift)
    return generator.random(rows) < risks, risks


def test_values_and_every_weighting_match_scikit_learn():
    (actual, risks), resampling = cases(), Resampling.of(np.arange(200) // 2)
    risks, truth = risks.round(1), np.arange(200.0)
    called, guess = risks > 0.5, truth + 90 * risks
    found = figures.diagnostic_figures(actual, called, np.ones(200, bool), resampling)
    found |= {"auc": figures.auc(actual, risks, resampling), "brier": figures.brier(actual, risks, resampling)}
    found |= figures.quantity_figures(truth, guess, resampling)
    peers = {
        "sensitivity": (metrics.recall_score, actual, called),
        "specificity": (metrics.recall_score, ~actual, ~called),
        "ppv": (metrics.precision_score, actual, called),
        "npv": (metrics.precision_score, ~actual, ~called),
        "auc": (metrics.roc_auc_score, actual, risks),
        "brier": (metrics.brier_score_loss, actual, risks),
        "rmse": (metrics.root_mean_squared_error, truth, guess),
        "mae": (metrics.mean_absolute_error, truth, guess),
        "r2": (metrics.r2_score, truth, guess),
    }
    for key, (peer, *arrays) in peers.items():
        assert found[key].low < found[key].value == pytest.approx(peer(*arrays)), key
        assert found[key].value < found[key].high
        weights = resampling.weights[1, resampling.units]
        assert found[key].draws[0] == pytest.approx(peer(*arrays, sample_weight=weights)), key


def test_auc_compares_scores_within_a_fit_and_is_the_area_under_the_curve():
    (actual, risks), fits = cases(), np.arange(200) % 2
    area = figures.auc(actual, risks, resampling := Resampling.of(np.arange(200)), fits).value
    assert figures.auc(actual, risks + 5 * fits, resampling, fits).value == pytest.approx(area)
    assert metrics.auc(*figures.roc_curve(actual, risks + 5 * fits, fits)) == pytest.approx(area, abs=0.004)


def test_rows_that_are_tested_again_do_not_narrow_an_interval():
    (actual, risks), again = cases(), np.tile(np.arange(200), 5)
    for figure in (figures.auc, figures.brier):
        once = figure(actual, risks, Resampling.of(np.arange(200)))
        repeated = figure(actual[again], risks[again], Resampling.of(again))
        assert (repeated.low, repeated.high) == pytest.approx((once.low, once.high))


def test_a_perfect_score_keeps_an_exact_interval_and_no_cases_give_no_figure():
    everyone, resampling = np.ones(8, bool), Resampling.of(np.arange(8))
    found = figures.diagnostic_figures(everyone, everyone, everyone, resampling)
    assert found["sensitivity"].low == pytest.approx(stats.binomtest(8, 8).proportion_ci(method="exact").low)
    assert np.isnan([found["specificity"].value, figures.auc(everyone, np.arange(8), resampling).value]).all()


def test_only_a_single_label_is_a_clear_answer():
    sets = np.array([[1, 0, 0], [0, 1, 0], [0, 1, 1], [0, 0, 0], [1, 0, 0]], dtype=bool)
    found = figures.clear_figures(np.zeros(5, int), sets, Resampling.of(np.arange(5)))
    assert (found["clear"].value, found["wrong_when_clear"].value) == pytest.approx((3 / 5, 1 / 3))


@pytest.mark.simulation
@pytest.mark.parametrize("shift", [0, -4])
def test_intervals_cover_the_truth_when_splits_reuse_rows(shift):
    def measured(actual, risks, resampling):
        found = figures.diagnostic_figures(actual, risks > 0.3, np.ones(len(risks), bool), resampling)
        return [figures.auc(actual, risks, resampling), figures.brier(actual, risks, resampling), found["sensitivity"]]

    actual, risks = cases(200_000, 999, shift)
    truth = [metrics.roc_auc_score(actual, risks), np.mean((risks - actual) ** 2), np.mean(risks[actual] > 0.3)]
    covered = []
    for seed in range(150):
        (actual, risks), rows = cases(200, seed, shift), np.random.default_rng([seed, 1]).integers(200, size=400)
        found = measured(actual[rows], risks[rows], Resampling.of(rows))
        covered.append([own.low <= true <= own.high for own, true in zip(found, truth, strict=True)])
    assert np.mean(covered, axis=0).min() >= 0.9


def title(actual, risks, units=None):
    return reliability_title(reliability(actual, risks, units), "ill")


def test_the_reliability_title_tells_right_risks_from_wrong_ones_and_from_too_few():
    actual, risks = cases(1_000)
    assert title(actual, risks**3).startswith("The risks are off")
    assert title(np.arange(100) < 60, np.full(100, 0.3)).endswith("of 100 cases given about 30%, 60% were “ill”")
    assert title(np.arange(100) < 30, np.full(100, 0.3)) == "The risks match what happened, within luck"
    assert title(np.arange(300) < 3, np.full(300, 0.01)).startswith("Inconclusive")
    assert title(actual[:30], risks[:30]).startswith("Inconclusive")


@pytest.mark.simulation
@pytest.mark.parametrize(("shift", "copies"), [(0, 1), (-4, 1), (0, 6)])
def test_right_risks_are_seldom_called_off(shift, copies):
    rows = np.repeat(np.arange(360 // copies), copies)
    titles = [title(*(part[rows] for part in cases(360, seed, shift)), rows) for seed in range(60)]
    assert sum("are off" in said for said in titles) <= 6
