"""Held-out figures describe the population that the rows' weights stand for."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn import metrics

import mkl_core as mkl
from mkl_core.data.subgroups import Subgroups
from mkl_core.presentation import findings
from mkl_core.presentation.plots.ambiguity import set_sizes
from mkl_core.presentation.story.facts import Facts
from mkl_core.presentation.story.telling import ONE_CASE, STEPS, slide
from mkl_core.presentation.story.words import Words
from mkl_core.stats import metrics as figures
from mkl_core.stats.bootstrap import Resampling
from mkl_core.stats.reliability import reliability
from mkl_core.stats.weights import at_prevalence
from mkl_core.studies.audience.rehearsal import rehearsal_study
from mkl_core.studies.audience.standing import beats_guessing
from mkl_core.studies.calibration.capture import capture_study
from mkl_core.studies.calibration.performance import performance_study
from mkl_core.studies.calibration.subgroups import subgroup_errors
from mkl_core.studies.calibration.trial import Trial, trial_of
from mkl_core.studies.decision.study import promise_worth
from mkl_core.studies.dependencies import remembering
from mkl_core.studies.deployment.levels import model_promise
from tests import planted

COSTS = {"miss": 5_000, "false_alarm": 1_000, "referral": 200}


def screened(rows, share, seed=0, apart=2.0):
    generator = np.random.default_rng(seed)
    ill = generator.permutation(rows) < share * rows
    return pd.DataFrame({"x": generator.normal(apart * ill), "target": np.where(ill, "ill", "well")})


def test_whole_weights_give_the_figures_of_repeated_rows():
    frame = planted.classes(200, labels=("a", "b", "c"))
    plain = trial_of(frame, mkl.Settings("target", method="logistic", class_levels={"a": 0.8}))
    result, counts = plain.result, np.random.default_rng(0).integers(1, 6, 200)
    again = [np.repeat(np.arange(len(split.test)), counts[split.test]) for split in result.splits]
    longer = {
        name: [own[rows] for own, rows in zip(getattr(result, name), again, strict=True)]
        for name in ("p", "truth", "strata")
    }
    splits = [replace(split, test=split.test[rows]) for split, rows in zip(result.splits, again, strict=True)]
    weighted = Trial(replace(result, sample_weight=counts), plain.promise)
    repeated = Trial(replace(result, splits=splits, **longer), plain.promise)

    def every_figure(trial):
        own, at, column = trial.result, trial.promise, pd.Series(np.arange(200) % 2, name="ward")
        wards = Subgroups.of(column, None)
        codes, known = wards.codes(column)[own.rows], {"truth": trial.truth, "classes": own.stratum_names}
        cells = subgroup_errors(wards, codes, trial.missed, trial.prices, at.levels, 50, **known, weights=own.sampling)
        found = [
            [*trial.shares.values(), own.error(at), own.cost(at), own.allowed(at)],
            own.set_counts(at) / own.set_counts(at).sum(),
            own.confusion(at),
            set_sizes(own, at).table,
            trial.by_class[["error", "cost", "right", "wrong", "referred"]],
            [(record.missed, record.wrong, record.referred, record.right) for record in trial.records()],
            cells.table[["error", "cost", "wrong", "allowed"]],
        ]
        return np.concatenate([np.ravel(part) for part in found])

    assert every_figure(weighted) == pytest.approx(every_figure(repeated))
    assert weighted.finding == repeated.finding != plain.finding
    assert findings.promise.results(weighted).split("wrong for ")[1].split()[0] in findings.promise.on_record(
        weighted.records(), weighted.promise
    )
    assert weighted.result.band(0.9)[1] > result.band(0.9)[1]


def test_the_figures_for_a_paper_are_scikit_learns_with_sample_weight():
    frame = screened(300, 0.4).assign(w=np.random.default_rng(1).lognormal(size=300))
    settings = mkl.Settings("target", positive="ill", weights="w", method="knn", repeats=1)
    study = performance_study(frame, settings)
    actual, risks, weights = study.truth == 0, study.rival.scores[:, 0], frame["w"].to_numpy()[study.rows]
    peers = {
        "auc": (metrics.roc_auc_score, actual, risks),
        "brier": (metrics.brier_score_loss, actual, risks),
        "ppv": (metrics.precision_score, actual, risks > 0.5),
        "npv": (metrics.precision_score, ~actual, risks < 0.5),
        "sensitivity": (metrics.recall_score, actual, risks > 0.5),
    }
    for key, (peer, *arrays) in peers.items():
        assert study.rival.figures("ill")[key].value == pytest.approx(peer(*arrays, sample_weight=weights)), key
    area = metrics.roc_auc_score(actual, risks, sample_weight=weights)
    assert metrics.auc(*study.roc_curve(study.rival, "ill")) == pytest.approx(area, abs=0.004)


def test_the_highest_risks_are_cut_by_weight():
    actual, risks = np.array([True, False, True, False]), np.array([4.0, 3, 2, 1])
    resampling = Resampling.of(np.arange(4), sampling=np.array([1.0, 2, 3, 14]))
    caught = figures.cumulative_gains(actual, risks, [0.05, 0.15, 0.2], resampling)
    assert [own.value for own in caught] == pytest.approx([0.25, 0.25, 0.5])


@pytest.mark.simulation
def test_a_case_control_sample_tells_of_its_population():
    frame, population = screened(800, 0.5), screened(20_000, 0.06, seed=1)
    settings = mkl.Settings("target", positive="ill", prevalence=0.06, method="logistic", costs=COSTS)
    model, ill = mkl.fit_model(frame, settings, test=False), (population["target"] == "ill").to_numpy()
    sets = model_promise(model).sets(model.predict_p(population[["x"]]))
    clear = sets.sum(axis=1) == 1
    with remembering(frame):
        found, worth = performance_study(frame, settings).chosen.figures("ill"), promise_worth(frame, settings)
        facts = Facts(frame, settings, Words())
        card, match = slide(facts, ONE_CASE), facts.match
        assert not rehearsal_study(frame, settings).sound.check.alarm
        assert capture_study(frame, settings).prevalence == pytest.approx(0.06)
    truths = {
        "ppv": ill[population["x"] > 1 + np.log(94 / 6) / 2].mean(),
        "ppv_when_clear": ill[clear & sets[:, 0]].mean(),
        "clear": clear.mean(),
    }
    for key, truth in truths.items():
        assert found[key].low < truth < found[key].high, key
    cost = np.select([~clear, ill & sets[:, 1], ~ill & sets[:, 0]], [200, 5_000, 1_000]).mean()
    assert worth.savings["refer"].low < 1_000 * (200 - cost) < worth.savings["refer"].high
    assert worth.savings["blind"].rival.misses == pytest.approx(60)
    assert (match.verdict, match.wrong) == ("as good", pytest.approx(0.05, abs=0.01))
    assert "Among all cases it is 6 in 100" in card.lines[0]


@pytest.mark.simulation
def test_controls_that_weigh_much_and_happen_to_be_absent_mislead_no_interval():
    alarms = missed = 0
    for seed in range(40):
        frame = screened(200, 0.5, seed)
        ill = (frame["target"] == "ill").to_numpy()
        risks, weights = expit(2 * frame["x"].to_numpy() - 2 + np.log(6 / 94)), at_prevalence(None, ill, 0.06)
        alarms += reliability(ill, risks, weights=weights)["beyond luck"].any()
        resampling = Resampling.of(np.arange(200), sampling=weights)
        ppv = figures.diagnostic_figures(ill, risks > 0.5, np.ones(200, bool), resampling)["ppv"]
        missed += not ppv.low < 0.72 < ppv.high  # of normal classes two apart, beyond 2.38
    assert max(alarms, missed) <= 4
    assert reliability(ill, expit(2 * frame["x"].to_numpy() - 2), weights=weights)["beyond luck"].any()


@pytest.mark.simulation
def test_a_link_that_only_the_sampling_made_is_inconclusive():
    """In the population x is noise. Rows where it agrees with the outcome were drawn four times as often."""
    frame = screened(1_000, 0.5, apart=0)
    agrees = (frame["x"] > 0) == (frame["target"] == "ill")
    frame = frame.assign(w=np.where(agrees, 1, 4))[agrees | (frame.index % 4 == 0)].reset_index(drop=True)
    settings = mkl.Settings("target", positive="ill", method="logistic", weights="w")
    assert beats_guessing(trial_of(frame, replace(settings, weights=None, exclude=("w",))))
    with remembering(frame):
        assert not beats_guessing(trial_of(frame, settings))
        assert "inconclusive" in capture_study(frame, settings).finding.lower()
        assert performance_study(frame, settings).chosen.figures("ill")["auc"].low < 0.5


@pytest.mark.simulation
def test_the_story_asks_about_the_event_by_the_horizon():
    frame = pd.read_csv(Path(__file__).parents[2] / "sample_data" / "wpbc.csv")
    facts = Facts(frame, mkl.Settings("status", time="months followed", horizon=24, method="logistic"), Words())
    with remembering(frame):
        problem, kept, card = (slide(facts, step) for step in (1, STEPS.index("Was it kept?") + 1, ONE_CASE))
    for text in (problem.title, kept.heading, card.title, facts.trial.finding):
        assert "by 24 months" in text
    left = len(frame) - len(facts.dataset.y)
    assert f"only approximate: {left} cases left follow-up before 24 months" in kept.cautions[0]
