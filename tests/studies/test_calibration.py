from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mkl_core as mkl
from mkl_core.presentation import findings
from mkl_core.stats.coverage import error_band, running_band
from mkl_core.stats.paired import mean_and_margin
from mkl_core.studies.calibration.comparison import comparison_study
from mkl_core.studies.calibration.held_out import method_study
from mkl_core.studies.calibration.online import online_study
from mkl_core.studies.dataset import dataset_of, digest
from mkl_core.studies.deployment.cases import case_card, first_split_study, neighbour_view
from mkl_core.studies.methods import METHODS
from mkl_core.studies.splits import splits_of
from tests import planted

KNN = mkl.Settings("target", mkl.on_pairs(mkl.Linear()), method="knn", epsilon=0.05)


def simulated_misses(runs=4_000, n_calibration=99, tested=60):
    scores = np.random.default_rng(5).random((runs, n_calibration + tested))
    return (1 + (scores[:, :n_calibration, None] >= scores[:, None, n_calibration:]).sum(axis=1)) / (
        n_calibration + 1
    ) <= 0.1


def test_the_chance_band_matches_simulated_splits():
    np.testing.assert_allclose(
        error_band(99, 60, 0.9), np.quantile(simulated_misses().mean(axis=1), [0.025, 0.975]), atol=1.01 / 60
    )


def test_the_running_band_holds_along_the_whole_run():
    (low, high), runs = running_band(99, 60, 0.9), simulated_misses().cumsum(axis=1)
    assert 0.93 < ((runs >= low) & (runs <= high)).all(axis=1).mean() < 0.985


def test_overlapping_repeats_do_not_shrink_the_noise_without_end():
    generator = np.random.default_rng(0)
    rows = generator.normal(size=400)
    margin = mean_and_margin([generator.permutation(rows)[:100] for _ in range(200)], 300)[1]
    assert margin == pytest.approx(1.96 / np.sqrt(400), rel=0.25)


def test_counts_are_those_of_the_predictor_on_the_same_split():
    frame = planted.classes(240)
    result, (X, y) = method_study(frame, replace(KNN, repeats=1)), planted.split(frame)
    split = result.splits[0]
    sets = mkl.ConformalKNNClassifier().fit(X.iloc[split.train], y[split.train]).predict_set(X.iloc[split.test], 0.7)
    counted = result.counts().iloc[0]
    assert counted[["empty", "single", "multiple"]].tolist() == np.bincount(sets.sum(axis=1), minlength=3).tolist()
    assert counted["empty"] > 0
    assert counted["error"] == pytest.approx(1 - sets[np.arange(60), (y[split.test] == "yes").astype(int)].mean())


@pytest.mark.parametrize("repeats", [4, 5, 10])
@pytest.mark.parametrize("table", [planted.classes, planted.quantity])
def test_every_row_is_tested_equally_often_and_never_trains_its_own_test(table, repeats):
    splits = splits_of(dataset_of(table(103), mkl.Settings("target")), repeats, 0)
    assert len(splits) == repeats
    assert np.bincount(np.concatenate([split.test for split in splits])).tolist() == [max(repeats // 5, 1)] * 103
    assert all(sorted([*split.train, *split.test]) == list(range(103)) for split in splits)


@pytest.mark.parametrize(("share", "tested"), [(0.5, 4_000), (0.01, 12_000), (0.002, 20_000)])
def test_a_long_table_is_tested_until_its_rarest_class_is(share, tested):
    frame = pd.DataFrame({"x": np.random.default_rng(0).random(20_000), "target": np.arange(20_000) < share * 20_000})
    assert sum(len(split.test) for split in splits_of(dataset_of(frame, mkl.Settings("target")), 5, 0)) == tested


def test_a_short_changed_class_is_flagged_and_per_class_calibration_mends_it():
    frame = planted.classes(600, labels=list("abcdefg"), noise=1.5)
    settings = replace(KNN, positive="g", against_rest=True, per_class=False)
    assert method_study(frame, settings).by_stratum(0.9).query("short")["class"].tolist() == ["g"]
    assert not method_study(frame, replace(settings, per_class=True)).by_stratum(0.9)["short"].any()


@pytest.mark.simulation
def test_groups_stay_on_one_side_and_the_promise_holds_for_new_groups():
    people = planted.classes(80, noise=2).assign(person=lambda frame: frame.index)
    frame = pd.concat([people] * 4, ignore_index=True)
    frame["c"] += np.random.default_rng(0).normal(0, 0.01, len(frame))
    for method in ("knn", "blend"):
        result = method_study(frame, replace(KNN, group="person", method=method, repeats=10))
        assert all(not set(frame["person"][s.train]) & set(frame["person"][s.test]) for s in result.splits)
        assert result.error(0.9) < 0.17
    said = findings.calibration.notes(
        mkl.calibration_study(frame, replace(KNN, group="person", methods=["knn"], repeats=1))
    )
    assert " ".join(said).count("only approximate") == 1


def test_too_few_rows_says_how_many_are_needed():
    result = method_study(planted.classes(40), replace(KNN, per_class=False))
    assert findings.calibration.too_few(result, 0.95) is None
    assert "at least 99 rows" in findings.calibration.too_few(result, 0.99)
    assert "about 124 rows" in findings.calibration.too_few(result, 0.99)


def test_the_online_run_predicts_each_case_from_those_before_it():
    frame = planted.classes(40)
    X, y = planted.split(frame.iloc[np.argsort(np.random.default_rng(0).permutation(40))])
    p = [
        mkl.ConformalKNNClassifier().fit(X[:i], y[:i]).predict_p(X[i : i + 1])[0, int(y.iloc[i] == "yes")]
        for i in range(10, 40)
    ]
    np.testing.assert_allclose(online_study(frame, KNN).true_p, p)


@pytest.mark.simulation
def test_the_comparison_holds_every_method_and_marks_the_published_protocol():
    entries = comparison_study(planted.classes(60), replace(KNN, repeats=2, protocol="in_sample"), (3,))
    table = findings.calibration.standings(entries, 0.95)[1]
    assert table["Method"].tolist() == [
        method.label for method in METHODS["classification"].values() if not method.reads_scores
    ]
    assert (table["At your promise"] == "fewest").sum() == 1
    assert table.loc[table["Guarantee"] == "none", "At your promise"].tolist() == ["no guarantee"] * 3


def test_a_cases_neighbours_make_its_score_and_p_value():
    fitted = first_split_study(planted.classes(), KNN)
    view = neighbour_view(fitted, 4)
    means = view.neighbours.groupby("class")["distance"].mean().to_numpy()
    np.testing.assert_allclose(view.steps["score"], means / means[::-1])
    np.testing.assert_allclose(view.steps["p-value"], fitted.model.predict_p(fitted.X_test.iloc[[4]])[0])


def test_a_card_credits_the_measurement_that_decided():
    fitted = first_split_study(planted.classes(300), mkl.Settings("target"))
    card = case_card(fitted, pd.DataFrame([{"a": 2.0, "b": 0.1, "c": 1.0, "d": -1.0, "e": 1.0}]), 0.9)
    assert (card.labels, card.reasons[0].names) == (["yes"], ("a",))
    assert (card.reasons[0].effect > 0) == (card.reasons[0].label == "yes")


def test_the_digest_sees_every_cell():
    frame = pd.DataFrame(np.zeros((708, 708)))
    edited = frame.copy()
    edited.iloc[351, 402] = 1e-9
    assert digest(frame) == digest(frame.copy()) != digest(edited)
