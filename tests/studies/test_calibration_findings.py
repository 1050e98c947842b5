"""What Calibration says, on planted truths, noise and rare classes."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import mkl_core as mkl
from mkl_core.presentation import findings
from mkl_core.presentation.plots import ambiguity, performance
from mkl_core.studies.calibration.held_out import method_study
from mkl_core.studies.calibration.performance import performance_study
from tests import planted

BLEND = mkl.Settings("target", repeats=3)
KNN = replace(BLEND, method="knn")


def noise(rows, **rare):
    labels = [name for name, count in rare.items() for _ in range(count)]
    return planted.measurements(rows)[0].assign(target=labels + ["usual"] * (rows - len(labels)))


def test_the_counts_follow_the_chosen_level_and_method():
    frame = planted.classes(120, noise=2)
    first, chosen = (method_study(frame, replace(KNN, method=key)) for key in ("gaussian_knn", "knn"))
    unsure = np.mean([(sets.sum(axis=1) > 1).sum() for sets in chosen.sets(0.87)])
    title = ambiguity.set_counts([first, chosen], chosen, 0.87).title
    assert title.endswith(f"“Plain k-NN” is not sure of {unsure:.0f} at 87%")


def test_a_count_is_printed_only_where_its_bar_has_room():
    result = method_study(planted.classes(400, noise=2), KNN)
    levels = np.arange(60, 100) / 100
    traces = [trace for at in levels for trace in ambiguity.set_counts([result], result, at).traces]
    bars = [bar for trace in traces for bar in zip(np.divide(trace["x"], result.n_test), trace["text"], strict=True)]
    assert {text for share, text in bars if 0.005 < share < 0.035} == {""}
    assert all(text for share, text in bars if share > 0.12)


def test_the_rival_is_logistic_regression_on_the_same_rows_and_knn_has_no_risk():
    frame, settings = planted.classes(), replace(KNN, repeats=1)
    study, (X, y) = performance_study(frame, settings), planted.split(frame)
    tested = X.index.isin(study.rows)
    peer = make_pipeline(StandardScaler(), LogisticRegression()).fit(X[~tested], y[~tested])
    actual, risks, found = y[tested] == "yes", peer.predict_proba(X[tested])[:, 1], study.rival.figures("yes")
    assert found["auc"].value == pytest.approx(roc_auc_score(actual, risks))
    assert found["brier"].value == pytest.approx(brier_score_loss(actual, risks), rel=0.01)
    assert "gives no risk" in findings.performance.readable_table(study, "yes")["Plain k-NN"].tolist()
    assert len(performance.charts(study, "yes")) == 1


def test_several_classes_get_a_mean_even_if_one_is_never_tested():
    frame = planted.classes(91, labels=list("pqr"))
    frame.loc[:1, "target"] = "s"
    study = performance_study(frame, replace(KNN, repeats=1))
    assert not {0, 1} & set(study.rows)
    each = [study.chosen.figures(name)["auc"].value for name in "pqr"]
    assert study.chosen.figures(study.usual_class)["auc"].value == pytest.approx(np.mean(each))
    assert "no such cases" in findings.performance.headline(study, "s")


@pytest.mark.simulation
def test_the_blend_is_called_better_only_where_it_is():
    def said(frame):
        study = performance_study(frame, BLEND)
        return findings.performance.standing(study, study.usual_class), performance.roc_chart(study, study.usual_class)

    assert "better than logistic regression" in said(planted.xor(300))[0]
    standing, curve = said(noise(240, half=120))
    assert "inconclusive" in standing
    assert curve.title.startswith("Inconclusive")
    assert "too few cases" in said(noise(240, event=6))[0]


def test_a_method_that_sees_only_some_measurements_is_named():
    settings = mkl.Settings("target", mkl.on_all(mkl.Linear(), columns=["a", "b"]), methods=["svm", "knn"], repeats=1)
    said = findings.calibration.how_tested(mkl.calibration_study(planted.classes(60), settings))
    assert any("(λ)” sees only the 2 of 5 measurements" in note for note in said)


def test_the_kernels_page_says_whether_the_chosen_method_uses_them():
    assert findings.kernels.used_by("classification", "knn").endswith("“Plain k-NN”, does not use them.")
    assert "join the recommended blend" in findings.kernels.used_by("classification", None)
    assert findings.kernels.used_by("classification", "own_blend").endswith(", uses them too.")


def test_a_setting_that_the_chosen_method_does_not_read_is_named():
    asked = mkl.Settings("target", penalty="elastic", lam=3)
    assert findings.calibration.settings_ignored(asked, "classification") == [
        "“Recommended blend” ignores lam and penalty. For that, choose the method svm or sparse."
    ]
    assert not findings.calibration.settings_ignored(mkl.Settings("target", method="svm", lam=3), "classification")


def test_luck_seldom_names_one_of_many_classes():
    result, generator = method_study(noise(400, half=200), replace(KNN, repeats=1)), np.random.default_rng(0)
    truth, names = np.arange(1_600) % 40, tuple(map(str, range(40)))
    splits = [replace(result.splits[0], test=np.arange(1_600))]
    many = replace(result, splits=splits, truth=[truth], strata=[truth], stratum_names=names)
    many = replace(many, n_calibration_by_class=np.full(40, 4_999))
    fair = (replace(many, p=[generator.random((1_600, 40))]) for _ in range(30))
    assert sum(each.by_stratum(0.9)["short"].any() for each in fair) <= 4
