"""What decides a check's verdict beyond the promise: a missed class, groups, the mix of classes and seen rows."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mkl_core as mkl
from mkl_core.data.origin import ClassRecord, Origin
from mkl_core.presentation import findings
from mkl_core.presentation.check_report import check_report
from mkl_core.studies.check.promise import tally
from mkl_core.studies.check.recalibration import recalibration_study
from tests.studies.test_recalibration import reloaded

ORIGIN = Origin("y", None, 0.95, ())


def cases(count, seed, ill=0.5, gap=1.5, visits=1):
    """A patient's visits are much alike, and have one outcome."""
    generator, who = np.random.default_rng(seed), np.repeat(np.arange(count), visits)
    sick = (generator.random(count) < ill)[who]
    x, warmth = (generator.normal(size=(count, 2))[who] + 0.1 * generator.normal(size=(len(who), 2))).T
    frame = pd.DataFrame({"x": x + gap * sick, "temp": 37 + warmth / 2, "y": np.where(sick, "ill", "well")})
    return frame.assign(patient_id=who + 101) if visits > 1 else frame


def fitted(frame, per_class=True, **origin):
    model = mkl.CrossConformalClassifier(cv=2, per_class=per_class)
    model.fit(frame[["x", "temp"]], frame["y"], groups=frame.get("patient_id"))
    return model.with_origin(replace(ORIGIN, **origin))


@pytest.fixture(scope="module")
def model():
    return fitted(cases(300, 0))


def test_a_model_that_misses_most_of_a_class_is_never_fine():
    past, later = cases(600, 0, ill=0.04, gap=0.5), cases(600, 1, ill=0.04, gap=0.5)
    overall = fitted(past, per_class=False)
    check = mkl.check_model(overall, later, "y")
    assert not check.outcomes.overall.beyond_sampling_error
    assert check.finding.startswith("Do not rely on it. The model misses most of “ill”")
    assert "By its own risks, the model misses most of “ill”" in mkl.check_model(overall, later).finding
    assert mkl.check_model(fitted(past), later, "y").verdict == "fine"


def test_what_the_fit_found_stands_until_outcomes_rule_it_out(model):
    record = ClassRecord("ill", 40, 0.9, 0.9, 0.0, 4, 1.0)
    marked, later = (
        model.with_origin(replace(ORIGIN, tested=(record, replace(record, label="well", missed=0)))),
        cases(100, 1),
    )
    assert mkl.check_model(marked, later).finding.startswith("Look into it. When it was made, the model missed most")
    assert mkl.check_model(marked, later, "y").verdict == "fine"


def test_one_missed_case_is_inconclusive_but_one_site_of_them_is_not(model):
    later = cases(400, 1).query("y == 'well'")
    odd = later.assign(y=np.where(later["x"] == later["x"].min(), "ill", "well")).nsmallest(3, "x")
    assert mkl.check_model(model, odd, "y").neglected[0].severity == 0
    turned = cases(400, 1, gap=-3).assign(site="north")
    assert mkl.check_model(model, turned, "y", groups="site").neglected[0].severity > 0


def test_an_empty_set_is_a_referral_and_several_wrong_labels_are_both():
    missed, sizes = np.array([False, False, True, True, True]), np.array([1, 2, 0, 1, 2])
    own = tally(None, missed, np.ones(5, dtype=bool), [], 0.05, labels=sizes)
    assert (own.misses, own.right, own.wrong, own.referred) == (3, 1, 2, 3)


def test_groups_are_found_stated_and_undone(model):
    later = cases(6, 1, visits=10)
    check = mkl.check_model(model, later, "y")
    assert (check.groups.column, check.outcomes.overall.n_units, check.verdict) == ("patient_id", 6, "inconclusive")
    assert "Too few groups" in check.finding
    assert "Rows that share a value of “patient_id” count as one" in findings.check.notes(check)[0]
    assert mkl.check_model(model, later, "y", find_groups=False).outcomes.overall.n_units == 60
    own = model.with_origin(replace(ORIGIN, group="ward"))
    assert mkl.check_model(own, later.assign(ward=later.index % 3)).groups.count == 3
    for groups, said in (("y", "is the outcome"), ("nobody", "no column “nobody”")):
        with pytest.raises(mkl.InputError, match=said):
            mkl.check_model(model, later, "y", groups=groups)


@pytest.mark.parametrize("doubled", ["y != ''", "y == 'ill'"])
def test_copies_change_nothing(model, doubled):
    later = cases(80, 1)
    longer = pd.concat([later, later.query(doubled)], ignore_index=True)
    once, twice = (mkl.check_model(model, rows, "y") for rows in (later, longer))
    assert twice.outcomes.by_class == once.outcomes.by_class
    pd.testing.assert_frame_equal(twice.table, once.table)
    np.testing.assert_array_equal(*(mkl.recalibrate(model, rows).predict_p(later) for rows in (later, longer)))


@pytest.mark.simulation
def test_repeat_visits_raise_few_false_alarms_and_a_broken_promise_still_shows():
    alarms = []
    for seed in range(3):
        model = fitted(cases(150, seed, visits=10))
        for batch in (cases(20, [seed, place + 1], visits=10) for place in range(6)):
            alarms.append([mkl.check_model(model, batch, "y", find_groups=find).alarm for find in (True, False)])
    grouped, ungrouped = np.sum(alarms, axis=0)
    assert grouped <= 2 < ungrouped
    assert mkl.check_model(model, cases(40, 9, gap=-3, visits=10), "y").verdict == "do not rely on it"


def test_recalibrating_ranks_one_row_of_each_group(model):
    study = recalibration_study(model, cases(60, 1, visits=5))
    new = reloaded(study.model)
    assert (new.n_ranked_.sum(), new.n_groups_, new.origin_.group) == (60, 60, "patient_id")
    assert "300 rows in 60 groups" in study.finding


def test_the_figures_are_for_the_class_named_at_fit():
    past, later = cases(200, 0, ill=0.7), cases(200, 1, ill=0.7)
    named, unnamed = (mkl.check_model(fitted(past, positive=name), later, "y").outcomes for name in ("ill", None))
    assert [findings.outcomes.usual_class(own) for own in (named, unnamed)] == ["ill", "well"]


@pytest.mark.simulation
def test_a_case_control_model_is_told_why_its_risks_are_off_and_no_column_is_blamed(model):
    later = cases(800, 1, ill=0.05)
    check = mkl.check_model(model, later, "y")
    assert (check.verdict, check.drifted) == ("look into it", [])
    assert re.match(r"Look into it. The mix of classes has changed: “ill” is .* So the risks are off", check.finding)
    assert check.outcomes.prevalence.mean_risk[0] == pytest.approx(model.predict_proba(later)[:, 0].mean())
    assert mkl.check_model(model, later.assign(temp=later["temp"] + 1), "y").drifted == ["temp"]
    assert not mkl.check_model(mkl.recalibrate(model, later), cases(400, 2, ill=0.05), "y").alarm


def test_another_unit_is_refused_unless_trusted(model):
    fahrenheit = cases(100, 1).eval("temp = 1.8 * temp + 32")
    with pytest.raises(mkl.InputError, match="“temp” seems to be in °F"):
        mkl.recalibrate(model, fahrenheit)
    assert mkl.recalibrate(model, fahrenheit, trust_units=True).n_ranked_.sum() == 100
    rows = cases(200, 0).eval("y = 35 + 5 * x + 4 * (temp - 37)")
    old = mkl.ConformalMKLRegressor(mkl.on_each(mkl.Linear()), epsilon=0.02).fit(rows[["x"]][:100], rows["y"][:100])
    with pytest.raises(mkl.InputError, match=r"The outcome “y” is 1[45]0 times higher"):
        mkl.recalibrate(old, rows[100:].eval("y = 145 * y"), "y")
    assert not recalibration_study(old, rows[100:].eval("y = y + 8"), "y").other_units


def test_a_few_training_rows_are_named_and_left_out_and_many_are_no_test(model):
    fresh = cases(100, 1)
    mixed = pd.concat([fresh, cases(300, 0)[:3]], ignore_index=True)
    study = recalibration_study(model, mixed)
    assert (study.severity, study.n_rows) == (0, 100)
    assert "rows 101, 102 and 103" in study.finding
    assert mkl.check_model(model, mixed, "y").outcomes.overall == mkl.check_model(model, fresh, "y").outcomes.overall
    for target in ("y", None):
        assert mkl.check_model(model, cases(300, 0), target).finding.startswith("Look into it. This is no test")


@pytest.mark.simulation
def test_the_report_holds_a_name_or_a_rows_value_only_if_asked():
    past, later = (cases(150, seed).assign(ward=np.resize(["north", "south"], 150)) for seed in (0, 1))
    model = mkl.CrossConformalClassifier(cv=2).fit(past.drop(columns="y"), past["y"])
    later = later.assign(temp=np.r_[4321.0, later["temp"][1:] + 2], doctor=["Dr Okafor", *["many"] * 149])
    later.loc[:59, "ward"] = "Ada Byron"
    check = mkl.check_model(model, later, "y", by="doctor")
    plain, full = (check_report(check, later, "later.csv", "", with_rows=asked) for asked in (False, True))
    for private in ("Ada Byron", "Dr Okafor", "4,321"):
        assert (private in plain, private in full) == (False, True), private
