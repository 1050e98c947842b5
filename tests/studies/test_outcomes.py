from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import mkl_core as mkl
from mkl_core.models.inputs import schema_of
from mkl_core.presentation.catalogue import charts_of, reported
from mkl_core.presentation.findings import outcomes as words
from mkl_core.presentation.plots.outcomes import alarm_chart
from mkl_core.studies.check import sequential
from mkl_core.studies.check.outcomes import check_outcomes
from mkl_core.studies.check.promise import Stratum, tally
from mkl_core.studies.check.truth import truth_of
from mkl_core.studies.deployment.prediction import predict_cases


def synthetic(n, seed, ill=0.5, gap=2.5):
    generator = np.random.default_rng(seed)
    sick = generator.random(n) < ill
    x = generator.normal(size=n) + gap * sick
    return pd.DataFrame({"x": x, "day": np.arange(n), "y": np.where(sick, "ill", "well")})


def rows_for(model):
    generator, schema = np.random.default_rng(0), schema_of(model)
    words = {name: schema.ids.get(name, "a")[0] for name, kind in schema.kinds.items() if kind != "number"}
    return pd.DataFrame({name: words.get(name) or generator.normal(size=30) for name in schema.kinds}, range(30))


def fitted(frame, **options):
    return mkl.CrossConformalClassifier(cv=2, **options).fit(frame[["x"]], frame["y"])


def checked(model, frame, target="y", **options):
    return check_outcomes(predict_cases(model, frame), frame, target, confidence_level=0.9, **options)


@pytest.fixture(scope="module")
def model():
    return fitted(synthetic(600, 0))


def test_like_rows_pass_and_a_change_in_mid_stream_is_found_after_it_happens(model):
    like = checked(model, synthetic(600, 1), order="day")
    assert like.severity == 0
    assert "within luck" in like.finding
    frame = synthetic(600, 1)
    frame.loc[300:, "x"] = synthetic(600, 1, gap=0)["x"]
    found = checked(model, frame.sort_values("y"), order="day")
    assert found.severity == 2
    assert 300 < found.watch.alarm_at < 350
    assert found.watch.alarm_when == str(found.watch.alarm_at - 1)
    assert "at most 1.25% of runs" in alarm_chart(found).reading
    sets = model.predict_set(frame, 0.9)
    assert found.overall.misses == np.where(frame["y"] == "ill", ~sets[:, 0], ~sets[:, 1]).sum()
    assert all(chart.figure.data for chart in reported(charts_of(found)))
    assert "AUC" in words.figures_table(found, "ill").iloc[0, 0]


def test_a_rare_class_that_fares_badly_breaks_only_a_promise_for_each_class():
    training, later = synthetic(900, 0, ill=0.06), synthetic(900, 1, ill=0.06)
    found = checked(fitted(training, per_class=False), later)
    assert found.severity == 0
    assert found.by_class[0].beyond_sampling_error
    assert found.by_class[0].rate > 0.5
    milder = checked(fitted(synthetic(600, 0, ill=0.25), per_class=False), synthetic(1_200, 1, ill=0.25))
    assert "breaks no promise" in milder.finding
    each = fitted(training, per_class=True)
    assert checked(each, later).severity == 0
    assert "broken for “ill”" in checked(each, synthetic(900, 1, ill=0.06, gap=0)).finding


def test_certain_is_told_from_large_and_few_rows_are_inconclusive(model):
    rows = np.ones(50_000, dtype=bool)
    found = [
        tally(None, np.arange(50_000) < m, rows, [Stratum(rows, 5_000, 0.95)], 0.025) for m in (2_700, 3_300, 6_000)
    ]
    assert [own.severity for own in found] == [0, 1, 2]
    assert checked(model, synthetic(10, 2)).finding.startswith("The misses are within luck, though inconclusive")


def test_blank_outcomes_are_counted_and_labels_are_matched_as_in_training(model):
    truth = truth_of(model, pd.DataFrame({"y": [" ILL", None, "We ll", ""]}, index=[7, 7, 3, 1]), "y")
    assert (truth.rows.tolist(), truth.values.tolist(), truth.n_blank) == ([0, 2], [0, 1], 2)
    frame = synthetic(40, 0)
    coded = fitted(frame.assign(y=frame["y"].map({"ill": "1", "well": "not 1"})))
    assert truth_of(coded, pd.DataFrame({"y": [1.0, 2.0, 0.0]}), "y").values.tolist() == [0, 1, 1]
    assert truth_of(coded, pd.DataFrame({"y": ["1.0", "not 1"]}), "y").values.tolist() == [0, 1]
    with pytest.raises(mkl.InputError, match="“2”, which the model does not know"):
        truth_of(coded, pd.DataFrame({"y": ["2", "not 1"]}), "y")


@pytest.mark.parametrize(
    ("change", "options", "said"),
    [
        ({"y": "dead"}, {}, "does not know"),
        ({"y": None}, {}, "blank in every row"),
        ({}, {"target": "z"}, "no column “z”"),
        ({"day": "soon"}, {"order": "day"}, "cannot put the rows in order"),
        ({"day": np.nan}, {"order": "day"}, "blank in every row"),
        ({}, {"order": "y"}, "is the outcome"),
    ],
)
def test_bad_input_gets_a_sentence(model, change, options, said):
    with pytest.raises(mkl.InputError, match=said):
        checked(model, synthetic(5, 0).assign(**change), **options)


def test_dates_are_ordered_as_dates_and_one_days_rows_are_shuffled():
    assert sequential.in_time_order(pd.Series(["13/01/2024", None, "02/02/2023"])).tolist() == [2, 0]
    assert abs(stats.spearmanr(sequential.in_time_order(pd.Series(np.ones(400))), np.arange(400))[0]) < 0.2


def test_pooled_p_values_can_take_any_place_that_the_scores_could_give():
    scores = np.random.default_rng(0).normal(size=900)
    ranks = 1 + (scores[:300] >= scores[300:, None]).sum(axis=1)
    exact = np.array([np.mean(scores[: t + 1] >= scores[t]) for t in range(300, 900)])
    low, high = (sequential.pooled_p_values(ranks, 300, np.full(600, share)) for share in (0, 1))
    assert ((low < exact) & (exact < high + 1e-12)).all()
    assert np.mean(high - low) < 0.01


@pytest.mark.parametrize("decimals", [9, 0])
def test_pooled_p_values_are_independent_and_uniform_or_with_tied_scores_larger(decimals):
    generator = np.random.default_rng(0)
    streams = generator.normal(size=(1_500, 30)).round(decimals)
    ranks = 1 + (streams[:, None, :4] >= streams[:, 4:, None]).sum(axis=2)
    p = np.array([sequential.pooled_p_values(own, 4, generator.random(26)) for own in ranks])
    assert stats.kstest(p.ravel(), "uniform", alternative="greater" if decimals == 0 else "two-sided").pvalue > 0.01
    if decimals:
        assert np.abs(np.corrcoef(p.T) - np.eye(26)).max() < 0.11


def test_few_ranked_rows_do_not_silence_the_alarm_and_a_longer_file_keeps_its_past():
    few, later = fitted(synthetic(40, 0, gap=6)), synthetic(120, 1, gap=6)
    later["y"] = later["y"].map({"ill": "well", "well": "ill"})
    found = checked(few, later, order="day")
    assert found.overall.misses == 120
    assert found.watch.alarm_at < 20
    np.testing.assert_allclose(checked(few, later[:50], order="day").watch.evidence, found.watch.evidence[:50])


def test_the_martingale_is_a_fair_bet():
    grid = (np.arange(400) + 0.5) / 400
    capital = [10 ** sequential.log_martingale(np.array([0.02, 0.7, u**10])) for u in grid]
    assert np.mean([own[2] for own in capital] * (10 * grid**9)) == pytest.approx(capital[0][1], rel=1e-3)


@pytest.mark.simulation
def test_false_alarms_stay_rare_long_after_the_ranked_rows_are_outnumbered():
    generator, rows, pooled, naive, tallied = np.random.default_rng(0), np.ones(3_000, dtype=bool), [], [], []
    for _ in range(300):
        ranks = 1 + np.sort(generator.random(59)).searchsorted(generator.random(3_000))
        own = sequential.pooled_p_values(ranks, 59, sequential.tie_shares(3_000))
        for found, p in ((pooled, own), (naive, ranks / 60)):
            found.append(bool(sequential.first_alarm(sequential.log_martingale(p), 0.05)))
        tallied.append(tally(None, ranks <= 6, rows, [Stratum(rows, 59, 0.9)], 0.05).beyond_sampling_error)
    assert np.mean(pooled) <= 0.05 < np.mean(naive)
    assert 0.015 < np.mean(tallied) < 0.085


@pytest.mark.simulation
@pytest.mark.parametrize("path", sorted(Path("tests/fixtures/version-1").glob("*.kscope")), ids=lambda path: path.stem)
def test_every_version_1_model_is_checked(path):
    model = mkl.load(path)
    frame = rows_for(model)
    answers = predict_cases(model, frame)
    frame = frame.assign(outcome=model.predict(frame), time=range(len(frame)))
    found = check_outcomes(answers, frame, "outcome", confidence_level=0.8, order="time")
    assert found.severity == 0
    assert (found.overall is None) == ("no promise to check" in found.finding)
