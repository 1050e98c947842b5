"""The curve beside the weights has the real predictor's figures, and its title says only what they allow."""

from dataclasses import replace

import numpy as np
import pytest

import mkl_core as mkl
from mkl_core.presentation import findings
from mkl_core.presentation.plots.playing import played_path
from mkl_core.presentation.plots.tradeoff import played_tradeoff, tradeoff_chart
from mkl_core.studies.calibration.held_out import method_study
from mkl_core.studies.calibration.sweep import epsilon_sweep, lambda_sweep
from mkl_core.studies.promise import Promise
from tests import planted

EACH = mkl.Settings("target", mkl.on_each(mkl.Linear()))
LONE = planted.messy(60).assign(target=lambda frame: frame["target"].mask(frame.index < 2, "lone"))
WARDS = {"ward": lambda frame: frame.index // 3}


def at(study, epsilon, **changes):
    return replace(study, weighed=study.weighed.at(epsilon), settings=replace(study.settings, **changes))


@pytest.mark.parametrize(
    ("frame", "changes"),
    [
        (LONE, {"loss": "logistic"}),
        (planted.classes(90).assign(**WARDS), {"group": "ward", "per_class": False, "kernels": None, "seed": 3}),
        (planted.quantity(120).assign(**WARDS), {"group": "ward", "penalty": "elastic"}),
    ],
)
@pytest.mark.simulation
def test_each_point_is_the_method_on_calibration(frame, changes):
    settings = replace(EACH, method="sparse", repeats=1, **changes)
    sweep, promise = epsilon_sweep(frame, settings, 0.0, 0.05, 0.2, 9.0), Promise(0.8)
    for point in (0, 1, 3):
        real, row = method_study(frame, replace(settings, epsilon=sweep.values[point])), sweep.table(promise).loc[point]
        np.testing.assert_allclose(sweep.results[point].prices(promise), real.prices(promise), rtol=1e-3)
        assert row["error"] == real.error(promise)
        assert row.iloc[1] == pytest.approx(real.counts((promise,)).loc[0, row.index[1]], rel=1e-3)


@pytest.mark.simulation
def test_each_lambda_is_the_method_svm():
    frame, settings = planted.classes(60), mkl.Settings("target", mkl.on_all(mkl.Linear()), method="svm", repeats=1)
    none, tight = lambda_sweep(frame, settings, 0.0, 30.0).results
    np.testing.assert_array_equal(tight.p, method_study(frame, replace(settings, lam=30)).p)
    assert not np.array_equal(none.p, tight.p)
    unmoved = mkl.tradeoff_study(frame, replace(EACH, repeats=1, confidence_level=0.8), "lam")
    assert unmoved.finding.startswith("λ changes nothing")


@pytest.fixture(scope="module")
def two_matter():
    return mkl.tradeoff_study(planted.classes(1_000), replace(EACH, epsilon=0.1))


@pytest.mark.simulation
def test_dropping_noise_is_free_and_dropping_a_cause_is_not(two_matter):
    assert two_matter.finding.startswith("2 of 5 kernels, and no more referrals than with all. At 95% for each class")
    none_kept = at(two_matter, 9)
    assert none_kept.verdict == "more"
    assert "0 of 5 kernels, and" in none_kept.finding
    assert at(two_matter, 0).finding.startswith("No sparsity")


def test_another_level_is_read_off_the_same_fits(two_matter):
    stricter = at(two_matter, 0.1, confidence_level=0.99).table
    assert (stricter["multiple"] > two_matter.table["multiple"])[: two_matter.point].all()


def test_the_film_and_the_point_open_at_the_slider(two_matter):
    film, curve = played_path(two_matter.weighed), played_tradeoff(two_matter)
    now = str(two_matter.point)
    assert sorted(film.traces[0]["x"])[-2:] == sorted(two_matter.weighed.table["weight"])
    assert film.layout["updatemenus"][0]["buttons"][0]["args"][0][-1] == now
    assert [frame["name"] for frame in film.frames] == [frame["name"] for frame in curve.frames]
    assert curve.frames[two_matter.point]["data"] == tradeoff_chart(two_matter).traces[-3:]


def test_too_few_rows_or_groups_are_inconclusive():
    few_rows = mkl.tradeoff_study(planted.quantity(30), replace(EACH, epsilon=0.1, repeats=2))
    assert tradeoff_chart(few_rows).title == "Inconclusive: there are too few rows for this promise"
    frame = planted.quantity(300).assign(site=lambda frame: frame.index % 6)
    few_sites = mkl.tradeoff_study(frame, replace(EACH, epsilon=0.1, group="site", panel=["a"]))
    assert few_sites.verdict == "inconclusive"
    assert "without the panel" in str(findings.tradeoff.cautions(few_sites))


@pytest.mark.simulation
def test_noise_and_a_rare_class_earn_no_saving():
    verdicts = []
    for seed in range(2):
        frame, generator = planted.measurements(200, seed=seed)
        frame["target"] = generator.permutation(np.arange(200) < (100, 14)[seed % 2])
        study = mkl.tradeoff_study(frame, replace(EACH, epsilon=0))
        verdicts += [at(study, epsilon).verdict for epsilon in study.sweep.values[1::3]]
    assert verdicts.count("less") <= 0.05 * len(verdicts)
    assert "inconclusive" in verdicts
