"""A model that exists already: as a column of scores, or as a scikit-learn object."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn import metrics
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC

import mkl_core as mkl
from mkl_core.data.roles import suggest_target
from mkl_core.presentation.report import html_report
from mkl_core.presentation.story.words import Words
from mkl_core.studies.calibration.performance import performance_study
from mkl_core.studies.dataset import dataset_of
from mkl_core.studies.deployment.prediction import fit_predictor


def scored(rows, seed=0):
    """The model ranks as well as can be, and its risks are far too high."""
    generator = np.random.default_rng(seed)
    x, other = generator.normal(size=(2, rows))
    y = np.where(generator.random(rows) < expit(2.5 * x - 1.5), "ill", "well")
    return pd.DataFrame({"x": x, "other": other, "sex": generator.choice(["f", "m"], rows), "y": y}).assign(
        risk=expit(x + 1)
    )


def figures(frame, **asked):
    study = performance_study(frame, mkl.Settings("y", **asked))
    return {key: own.value for key, own in study.chosen.figures(study.usual_class).items()}, study


@pytest.mark.parametrize("rows", [300, 5_500])
def test_the_figures_are_scikit_learns_on_the_scores(rows):
    frame = scored(rows)[["y", "risk"]]
    own, study = figures(frame, score="risk")
    assert own["auc"] == pytest.approx(metrics.roc_auc_score(frame["y"] == "ill", frame["risk"]))
    assert own["brier"] == pytest.approx(metrics.brier_score_loss(frame["y"] == "ill", frame["risk"]))
    assert own["sensitivity"] == pytest.approx(metrics.recall_score(frame["y"] == "ill", frame["risk"] > 0.5))
    assert study.reliability(study.chosen, "ill")["beyond luck"].any()


def test_any_score_is_ranked_whichever_way_it_runs_and_gets_no_brier_score():
    frame = scored(400).assign(points=lambda own: (700 - 80 * own["x"]).round())[["y", "points"]]
    own, study = figures(frame, score="points")
    assert own["auc"] == pytest.approx(metrics.roc_auc_score(frame["y"] == "well", frame["points"]))
    assert "brier" not in own
    assert "clearly lower for “ill”" in study.dataset.scores.note
    assert figures(frame, score="ill=points")[0]["auc"] == pytest.approx(1 - own["auc"])


def test_several_classes_are_matched_by_name_and_a_quantity_keeps_its_estimates():
    generator = np.random.default_rng(0)
    risks = softmax(2 * generator.normal(size=(300, 3)), axis=1)
    y = np.array(list("abc"))[(risks.cumsum(axis=1) < generator.random((300, 1))).sum(axis=1)]
    frame = pd.DataFrame(risks, columns=["p_a", "p_b", "p_c"]).assign(y=y)
    auc = figures(frame, score=["p_c", "p_a", "p_b"])[0]["auc"]
    assert auc == pytest.approx(metrics.roc_auc_score(y, risks, multi_class="ovr"))
    frame = pd.DataFrame({"guess": risks[:, 0], "y": risks[:, 0] + 0.3 + generator.normal(0, 0.1, 300)})
    assert figures(frame, score="guess")[0]["rmse"] == pytest.approx(metrics.root_mean_squared_error(*frame.T.values))


def test_an_estimate_that_runs_low_is_told_and_the_outcome_is_found_among_measurements():
    frame = scored(300).assign(guess=lambda own: own["x"] + own["other"] - 3)
    assert (
        "On average it is 3" in mkl.calibration_study(frame[["x", "guess"]], mkl.Settings("x", score="guess")).finding
    )
    assert suggest_target(frame[["y", "risk", "x", "sex"]].rename(columns={"y": "relapse"})) == "relapse"


def test_ours_stands_beside_it_and_does_not_see_the_score():
    frame = scored(200)
    leaking = frame.assign(risk=(frame["y"] == "ill") * 0.9, x=frame["other"] ** 2)
    study = mkl.calibration_study(leaking, mkl.Settings("y", score="risk"))
    assert list(study.results) == ["score", "blend"]
    assert study.results["blend"].cost(0.9) > 0.5 > study.results["score"].cost(0.9)


@pytest.mark.parametrize(
    "asked",
    [{}, {"per_class": False}, {"per_class": False, "score": "points"}, {"by": "sex", "per_subgroup": True}],
)
def test_a_saved_model_keeps_the_promise_and_refers_a_case_without_a_score(asked, tmp_path):
    past, new = (own.assign(points=500 + 90 * own["x"]) for own in (scored(3_000), scored(6_000, seed=1)))
    mkl.save(fit_predictor(past, mkl.Settings("y", **{"score": "risk"} | asked)), tmp_path / "model.kscope")
    model = mkl.load(tmp_path / "model.kscope")
    sets = model.predict_set(new[["risk", "points", "sex"]], 0.9)
    assert sets[np.arange(len(new)), (new["y"] == "well") * 1].mean() == pytest.approx(0.9, abs=0.02)
    assert (sets.sum(axis=1) == 1).mean() > 0.65
    assert model.predict_set(new[:1].assign(risk=np.nan, points=np.nan), 0.9).all()
    if "score" not in asked:
        assert model.predict_proba(new)[:, 0] == pytest.approx(new["risk"])


def test_check_finds_that_its_risks_are_off_and_recalibrating_mends_them():
    model, later = fit_predictor(scored(500), mkl.Settings("y", score="risk")), scored(800, seed=1)
    assert "risks are off" in mkl.check_model(model, later, "y").finding
    assert mkl.check_model(mkl.recalibrate(model, scored(800, seed=2)), later, "y").verdict == "fine"


@pytest.mark.parametrize("asked", [{"costs": {"miss": 9, "false_alarm": 3, "referral": 1}}, {"max_error": 0.1}])
@pytest.mark.simulation
def test_a_file_of_scores_alone_gets_a_report_and_a_story(asked):
    frame = scored(300)[["y", "risk"]]
    page = html_report(frame, mkl.Settings("y", score="risk", **asked), "scores", story=Words())
    assert "none of these rows trained the model" in page
    assert "We leave our model as it is" in page
    assert "Which kernels" not in page
    assert "Here the ordinary model" not in page


def test_the_finding_and_the_first_chart_are_the_models_own():
    frame = scored(300)[["y", "risk"]]
    study = mkl.calibration_study(frame, mkl.Settings("y", score="risk"))
    auc, brier = (own(frame["y"] == "ill", frame["risk"]) for own in (metrics.roc_auc_score, metrics.brier_score_loss))
    assert study.finding.startswith(f"Your model has AUC {auc:.3f} and Brier score {brier:.3f}. The risks are off")
    assert study.plot().layout.title.text.startswith("The risks are off")


@pytest.mark.parametrize("asked", [{"confidence_level": 0.8}, {"max_error": 0.2}])
@pytest.mark.filterwarnings("ignore:Recalibrated on")
def test_a_blank_or_impossible_risk_is_referred_with_no_reason_after_recalibrating_too(asked):
    model = fit_predictor(scored(600), mkl.Settings("y", score="risk", **asked))
    for own in (model, mkl.recalibrate(model, scored(600, seed=1))):
        answers = mkl.predict(own, [{"risk": value} for value in (0.2, None, 5, -1)], reasons=1)
        assert list(answers["answer"]) == ["clear", *["not sure"] * 3]
        assert list(answers["reason 1"] != "") == [True, False, False, False]
        assert list(answers["flags"].str.endswith("nothing is ruled out")) == [False, True, True, True]


def test_a_recalibrated_estimate_that_is_blank_gets_no_interval():
    frame = scored(200).assign(y=lambda own: own["x"] + own["other"])[["x", "y"]]
    local = mkl.recalibrate(fit_predictor(frame[:100], mkl.Settings("y", score="x")), frame[100:])
    assert list(np.isfinite(mkl.predict(local, [{"x": 0}, {"x": None}])["upper"])) == [True, False]


@pytest.mark.parametrize(
    ("names", "offered"),
    [
        ({"risk": "risk"}, "risk"),
        ({"x": "y_pred", "other": "age"}, "y_pred"),
        ({"x": "pain score", "other": "age"}, None),
        ({"risk": "share of fat", "x": "age"}, None),
    ],
)
def test_a_models_output_is_offered_and_a_measurement_is_not(names, offered):
    frame = scored(100)[["y", *names]].rename(columns=names | {"y": "event"})
    remedies = dict(remedy for own in dataset_of(frame, mkl.Settings("event")).pitfalls for remedy in own.remedies)
    assert remedies.get("score") == offered
    assert offered is None or suggest_target(frame) == "event"


@pytest.mark.parametrize(
    ("score", "said"),
    [
        ("sex", "A score is a number"),
        ("y", "both the outcome"),
        (["x", "other", "risk"], "needs one"),
        ("a=x", "no class"),
    ],
)
def test_a_wrong_score_is_refused(score, said):
    with pytest.raises(mkl.InputError, match=said):
        mkl.calibration_study(scored(40), mkl.Settings("y", score=score))


def test_any_scikit_learn_model_is_checked_and_recalibrated():
    past, site, new = (scored(rows, seed).drop(columns="risk") for seed, rows in enumerate((300, 1_500, 4_000)))
    coding = make_column_transformer((OneHotEncoder(), ["sex"]), remainder="passthrough")
    pipeline = make_pipeline(coding, LogisticRegression()).fit(past.drop(columns="y"), past["y"])
    auc = mkl.check_model(pipeline, site[site.columns[::-1]], "y").outcomes.scored.figures("ill")["auc"].value
    assert auc == pytest.approx(metrics.roc_auc_score(site["y"] == "ill", pipeline.predict_proba(site)[:, 0]))
    for model, columns in ((pipeline, [*site]), (LinearSVC().fit(past[["x"]].to_numpy(), past["y"]), ["x", "y"])):
        sets = mkl.recalibrate(model, site[columns], "y").predict_set(new, 0.9)
        assert sets[np.arange(len(new)), (new["y"] == "well") * 1].mean() == pytest.approx(0.9, abs=0.03)
    line = mkl.recalibrate(LinearRegression().fit(past[["x"]], past["other"]), site, "other")
    assert new["other"].between(*line.predict_interval(new, 0.9).T).mean() == pytest.approx(0.9, abs=0.03)
    with pytest.raises(mkl.InputError, match="not fitted"):
        mkl.recalibrate(LogisticRegression(), site, "y")
    with pytest.raises(mkl.InputError, match="lacks “sex”"):
        mkl.check_model(pipeline, site.drop(columns="sex"), "y")
