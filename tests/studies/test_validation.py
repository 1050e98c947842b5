"""An external validation: its figures against independent ones, and a verdict that rests on the outcomes."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from scipy.special import expit, logit
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score

import mkl_core as mkl
from mkl_core.presentation import findings
from mkl_core.presentation.check_report import check_report
from mkl_core.stats.calibration_line import of_risks
from mkl_core.stats.net_benefit import decision_curve
from mkl_core.studies.check.recalibration import recalibration_study
from mkl_core.studies.check.validation import Validation
from mkl_core.studies.deployment.prediction import fit_and_test, predict_cases

COLUMNS = ["x", "age"]


def cohort(count, seed, base=0.0, slope=1.5, older=0):
    """Age says nothing of the outcome."""
    generator = np.random.default_rng(seed)
    x, age = generator.normal(size=count), generator.normal(60 + older, 8, count)
    return pd.DataFrame(
        {"x": x, "age": age, "y": np.where(generator.random(count) < expit(base + slope * x), "ill", "well")}
    )


def followed(count, seed, leaving=1.0):
    """Half have the event by 12 months, and most of the others leave before then. ``truly`` is not censored."""
    generator, rows = np.random.default_rng([seed, 1]), cohort(count, seed)
    event, left = generator.exponential(17 * np.exp(-1.5 * rows["x"])), generator.exponential(12 / leaving, count)
    status, truly = (np.where(event <= end, "ill", "well") for end in (left, 12))
    return rows.assign(y=status, months=np.minimum(event, left), truly=truly)


def case_control(count, seed):
    return cohort(20 * count, seed, base=-3.5).groupby("y").head(count // 2)


def plain(actual, risks, units=None):
    return Validation("ill", actual, risks, np.arange(len(risks)) if units is None else units, np.ones(len(risks)))


@pytest.fixture(scope="module")
def logistic():
    past = cohort(2_000, 0)
    return LogisticRegression().fit(past[COLUMNS], past["y"])


@pytest.fixture(scope="module")
def model(logistic):
    return mkl.recalibrate(logistic, cohort(1_000, 1), "y")


def test_the_figures_are_those_of_independent_weighted_fits(logistic):
    later = cohort(500, 2, base=-1, slope=0.8).assign(w=np.resize([1, 2, 5], 500))
    outcomes = mkl.check_model(logistic, later, "y", weights="w").outcomes
    ill, risks, w = (
        (later["y"] == "ill").to_numpy(),
        logistic.predict_proba(later[COLUMNS])[:, 0],
        later["w"].to_numpy(),
    )
    expected = {
        "observed_expected": w @ ill / (w @ risks),
        "intercept": optimize.brentq(lambda a: w @ (ill - expit(a + logit(risks))), -5, 5),
        "slope": LogisticRegression(C=np.inf, tol=1e-9).fit(logit(risks)[:, None], ill, w).coef_.item(),
        "auc": roc_auc_score(ill, risks, sample_weight=w),
        "brier": brier_score_loss(ill, risks, sample_weight=w),
    }
    assert {key: outcomes.figures("ill")[key].value for key in expected} == pytest.approx(expected, rel=1e-4)
    assert "too high and too extreme" in findings.outcomes.validation_findings(outcomes, "ill")[0]


def test_net_benefit_by_hand():
    actual, risks = np.array([1, 1, 0, 0, 1], dtype=bool), np.array([0.9, 0.6, 0.5, 0.1, 0.15])
    curve = decision_curve(actual, risks, np.arange(5), np.array([1, 1, 4, 2, 2.0])).set_index("threshold")
    assert curve.loc[0.2, ["net_benefit", "treat_all"]].tolist() == pytest.approx([0.2 - 0.4 / 4, 0.4 - 0.6 / 4])
    assert curve.loc[[0.5, 0.51], "net_benefit"].tolist() == pytest.approx([0.2 - 0.4, 0.2])
    assert not curve["better"].any()


def test_a_quantity_has_its_bias_and_slope():
    past, later = (cohort(200, seed).eval("y = 50 + 4 * x + age / 8") for seed in (0, 1))
    line = LinearRegression().fit(past[["x"]], past["y"])
    later["y"] = 30 + later["y"] / 2
    outcomes, estimates = mkl.check_model(line, later, "y").outcomes, line.predict(later[["x"]])
    found, fit = outcomes.figures(None), stats.linregress(estimates, later["y"])
    assert (found["slope"].value, found["slope"].high - fit.slope) == pytest.approx(
        (fit.slope, 2 * fit.stderr), rel=0.2
    )
    ends = stats.ttest_rel(later["y"], estimates).confidence_interval()
    assert (found["intercept"].low, found["intercept"].high) == pytest.approx(ends)
    assert findings.outcomes.validation_findings(outcomes, None)[0].startswith("The estimates are too low and too ext")


@pytest.mark.parametrize(("base", "visits", "spread"), [(0, 1, 0), (-4.5, 1, 0), (0, 5, 0), (0, 1, 1)])
def test_intervals_cover_the_truth_for_a_rare_class_groups_and_weights(base, visits, spread):
    generator, missed, units = np.random.default_rng(0), [], np.arange(300).repeat(visits)
    for _ in range(150):
        risks = expit(base + generator.normal(size=300))
        actual, weights = generator.random(300) < risks, generator.lognormal(0, spread, len(units))
        found = of_risks(actual[units], risks[units], units, weights).values()
        missed.append([own.low > right or own.high < right for own, right in zip(found, (1, 0, 1), strict=True)])
    assert (np.mean(missed, axis=0) < 0.1).all()


@pytest.mark.simulation
def test_noise_is_seldom_useful_and_a_few_events_are_inconclusive():
    generator = np.random.default_rng(0)
    noise = [plain(generator.random(300) < 0.2, generator.random(300) / 2) for _ in range(30)]
    assert sum(own.useful is not None for own in noise) <= 3
    risks = expit(generator.normal(size=3_000))
    low, high = plain(generator.random(3_000) < risks, risks).useful
    assert low < 0.3 < 0.7 < high
    for events in (0, 1):
        said = findings.validation.finding(plain(np.arange(100) < events, risks[:100] / 50))
        assert "cannot rule one out" in said
        assert "is not shown to beat" in said


@pytest.mark.simulation
def test_another_mix_of_cases_is_described_once_the_outcomes_can_decide(model):
    older = cohort(600, 3, older=10)
    check = mkl.check_model(model, older, "y")
    assert (check.verdict, check.drifted, check.drift.case_mix) == ("fine", [], ["age"])
    assert "The mix of cases has changed: “age” is on average" in check.finding
    assert "beats treating all or none" in check.plot("net benefit").layout.title.text.replace("<br>", " ")
    assert all(words in check_report(check, older, "", "") for words in ("Calibration slope", "Treat all"))
    few, blank = older[:150], older.assign(y=older["y"][:280])
    assert all(mkl.check_model(model, rows, "y").drifted == ["age"] for rows in (few, blank))
    assert mkl.check_model(model, cohort(600, 3, slope=-1.5, older=10), "y").verdict == "do not rely on it"


def test_a_fault_in_the_data_is_never_fine_and_condemns_unless_the_outcomes_clear_it(model):
    later = cohort(1_500, 3).eval("age = age / 2.2")
    assert mkl.check_model(model, later, "y").verdict == "look into it"
    assert mkl.check_model(model, later[:150], "y").verdict == "do not rely on it"
    unsure = mkl.check_model(model, later[:230], "y", confidence_level=0.7)
    assert (unsure.outcomes.decisive, unsure.outcomes.severity, unsure.verdict) == (True, 0, "do not rely on it")


def test_risks_that_are_right_only_on_average_raise_the_alarm(logistic):
    assert "are far too extreme" in mkl.check_model(logistic, cohort(600, 3, slope=0), "y").finding
    assert mkl.check_model(logistic, cohort(600, 3), "y").verdict == "fine"


@pytest.fixture(scope="module")
def by_a_year():
    settings = mkl.Settings("y", time="months", horizon=12, method="logistic", positive="ill", repeats=1)
    return fit_and_test(followed(1_500, 0).drop(columns="truly"), settings)


def test_censored_rows_give_the_figures_of_full_follow_up(by_a_year):
    later = followed(3_000, 1)
    check, risks = mkl.check_model(by_a_year, later, "y"), by_a_year.predict_proba(later)[:, 0]
    found, ill = check.outcomes.figures("ill"), later["truly"] == "ill"
    assert found["observed_expected"].value == pytest.approx(ill.sum() / risks.sum(), abs=0.04)
    assert found["auc"].value == pytest.approx(roc_auc_score(ill, risks), abs=0.02)
    assert (check.verdict, check.drift.case_mix) == ("fine", [])
    assert not mkl.check_model(by_a_year, later.drop(columns=["y", "months"])).alarm
    assert "assumes that leaving says nothing" in " ".join(check.outcomes.notes)
    answers = predict_cases(by_a_year, later[:30].assign(months=range(101, 131))[["months", *COLUMNS]])
    assert answers.id_name == "row"
    assert "are of “ill” by 12 months" in findings.prediction.summary(answers.at())


def test_follow_up_that_cannot_judge_gets_a_way_on(by_a_year, logistic):
    later = followed(200, 1)
    for rows, said in ((later.drop(columns="months"), "lack “months”"), (later.query("months < 11"), "Only 0 rows")):
        with pytest.raises(mkl.InputError, match=f"{said}.*columns alone"):
            mkl.check_model(by_a_year, rows, "y")
    for given, asked, said in (
        (by_a_year, {"horizon": 6}, "Leave the horizon out"),
        (by_a_year, {"time": "days"}, "Give the time in months"),
        (logistic, {"time": "months"}, "Give both"),
        (logistic, {"prevalence": 1.5}, "prevalence"),
    ):
        with pytest.raises(mkl.InputError, match=said):
            mkl.check_model(given, later.assign(days=30 * later["months"]), "y", **asked)


def test_a_scikit_learn_model_is_recalibrated_for_a_horizon_and_remembers_it():
    past, site, later = (followed(2_000, seed).replace({"ill": "dead", "well": "alive"}) for seed in range(3))
    old = LogisticRegression().fit(past[COLUMNS].to_numpy(), past["y"])
    new = mkl.recalibrate(old, site.drop(columns="truly"), "y", time="months", horizon=12)
    assert new.predict_proba(later)[:, 1].mean() == pytest.approx(np.mean(later["truly"] == "dead"), abs=0.03)
    assert mkl.check_model(new, later, "y").outcomes.follow_up.by == "by 12 months"


def test_a_model_for_a_prevalence_is_judged_against_that_share():
    population, sample = cohort(2_000, 1, base=-3.5), case_control(400, 2)
    share = float(np.mean(cohort(50_000, 3, base=-3.5)["y"] == "ill"))
    settings = mkl.Settings("y", prevalence=share, positive="ill", method="logistic", repeats=1)
    model = fit_and_test(case_control(600, 0), settings)
    assert [mkl.check_model(model, population, target).verdict for target in ("y", None)] == ["fine", "fine"]
    assert "give their prevalence" in mkl.check_model(model, sample, "y").finding
    check = mkl.check_model(model, sample, "y", prevalence=share)
    assert (check.verdict, check.drift.case_mix) == ("fine", [])
    assert check.outcomes.figures("ill")["observed_expected"].value == pytest.approx(1, abs=0.25)
    assert "are now for the mix of classes in these rows" in " ".join(recalibration_study(model, sample, "y").notes)


def sampled_by_outcome(seed, each=200):
    """Right risks, with a mean of about 6%."""
    generator = np.random.default_rng(seed)
    risks = expit(generator.normal(-3.7, 1.5, 20_000))
    actual = generator.random(len(risks)) < risks
    rows = np.concatenate([np.flatnonzero(side)[:each] for side in (actual, ~actual)])
    weights = np.repeat([risks.mean(), 1 - risks.mean()], each)
    return Validation("ill", actual[rows], risks[rows], np.arange(2 * each), weights, case_control=True)


def test_a_case_control_sample_has_intervals_that_cover_and_are_not_needlessly_wide():
    found = [sampled_by_outcome(seed).figures for seed in range(100)]
    for name, right in (("observed_expected", 1), ("intercept", 0), ("slope", 1)):
        values, low, high = np.transpose([(own[name].value, own[name].low, own[name].high) for own in found])
        assert np.mean((low < right) & (right < high)) >= 0.9
        assert np.median(high - low) < 2 * 3.92 * values.std()


def test_no_benefit_is_claimed_from_a_lucky_lack_of_heavy_controls():
    actual, risks = np.arange(400) < 200, np.where(np.arange(400) < 15, 0.6, 0.05)
    curve = decision_curve(actual, risks, np.arange(400), np.where(actual, 0.06, 0.94)).set_index("threshold")
    # One control would outweigh all 15 cases at even odds, but not at 1 to 9.
    assert curve.loc[0.5, "low"] < 0 < curve.loc[0.1, "low"]
    assert not curve.loc[0.5, "better"]
