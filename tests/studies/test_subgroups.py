"""For whom the promise holds, the promise for each subgroup, and the test on later rows. All data is synthetic."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mkl_core as mkl
from mkl_core.conformal.blend import classifier
from mkl_core.conformal.quantity import regressor
from mkl_core.data.subgroups import UNSEEN, Subgroups
from mkl_core.presentation.findings.prediction import standing_cautions
from mkl_core.studies.calibration.for_whom import subgroup_price, subgroup_study
from mkl_core.studies.calibration.subgroups import KEPT, SHORT, TOO_FEW, subgroup_errors
from mkl_core.studies.calibration.temporal_validation import split_in_time, time_study
from mkl_core.studies.dataset import dataset_of
from mkl_core.studies.dependencies import remembering
from mkl_core.studies.deployment.prediction import fit_predictor, predict_cases


def clinic(rows, seed=0, quantity=False):
    """The measurement says little about ward b, and the model is not told the ward."""
    generator = np.random.default_rng(seed)
    ward, x = generator.choice(["a", "b"], rows, p=[0.7, 0.3]), generator.normal(size=rows)
    y = x + np.where(ward == "b", 3, 0.1) * generator.normal(size=rows)
    return pd.DataFrame({"x": x, "ward": ward, "y": y if quantity else np.where(y > 0, "ill", "well")})


APART = mkl.Settings("y", exclude=["ward"], by="ward", per_subgroup=True, confidence_level=0.9, repeats=2)


def test_numbers_are_cut_at_round_values_and_gaps_are_a_subgroup():
    ages = Subgroups.of(pd.Series([*np.linspace(21, 79, 300), np.nan], name="age"))
    assert ages.names == ("under 40", "40 to under 60", "60 and over", "(blank)")
    assert ages.codes(pd.Series([39.9, 40, 200, None, "old"])).tolist() == [0, 1, 2, 3, UNSEEN]
    assert Subgroups.of(pd.Series([0] * 90 + list(range(1, 11)), name="visits")).names == ("under 1", "1 and over")


def test_rare_levels_are_pooled_and_ids_refused():
    towns = Subgroups.of(pd.Series([*"aabbccddeeffggg", *"hijk"], name="town"))
    assert towns.names == (*"abcdefg", "(all others)")
    assert towns.codes(pd.Series(["g", "z", None])).tolist() == [6, 7, UNSEEN]
    with pytest.raises(mkl.InputError, match="differs in every row"):
        Subgroups.of(pd.Series(list("abcdefghijk"), name="id"))


def test_a_few_rows_tell_nothing_unless_they_are_all_missed():
    wards, codes = Subgroups("ward", levels=("a", "b")), np.repeat([0, 1], 10)
    errors = subgroup_errors(wards, codes, codes == 1, np.ones(20), 0.95, 500)
    assert errors.table["verdict"].tolist() == [TOO_FEW, SHORT]
    assert "“b” gets less" in errors.finding
    assert "Too few rows to tell for “a”" in errors.finding


@pytest.mark.parametrize(("misses", "rows", "verdict"), [(0, 53, KEPT), (12, 100, TOO_FEW), (25, 100, SHORT)])
def test_a_subgroup_is_cleared_only_if_its_interval_rules_out_a_large_gap(misses, rows, verdict):
    wards, missed = Subgroups("ward", levels=("a",)), np.arange(rows) < misses
    errors = subgroup_errors(wards, np.zeros(rows, dtype=int), missed, np.ones(rows), 0.95, 100, budget=0.005)
    assert errors.table["verdict"].tolist() == [verdict]
    assert ("12% of “a” (100 tested, too few to tell)" in errors.finding) == (verdict == TOO_FEW)


@pytest.mark.simulation
def test_a_class_level_that_one_subgroup_cannot_support_is_named():
    """Ward a has some 35 ill rows and ward b some 15, where 95% needs 19."""
    settings = replace(APART, class_levels={"ill": 0.95, "well": 0.7})
    said = standing_cautions(fit_predictor(clinic(100), settings))[-1]
    assert said.startswith("In “b” of “ward”, too few rows of “ill”")
    found = mkl.decision_study(clinic(100), replace(settings, costs={"miss": 9, "false_alarm": 9, "referral": 1}))
    ranked = found.recommendation.within[1] / pd.crosstab(clinic(100)["ward"], clinic(100)["y"]).to_numpy()
    assert ((ranked > 0.4) & (ranked < 0.9)).all()  # a split trains on three quarters


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("per_class", [True, False])
def test_subgroups_share_out_the_ranked_rows(exact, per_class, monkeypatch):
    """A case that is tried in each ward finds, in all, the stranger rows that it finds with no subgroups."""
    monkeypatch.setattr(classifier, "BLEND_EXACT_ROWS", 1_500 * exact)
    frame, new = clinic(80), clinic(4, 1)
    pooled = mkl.ConformalMKLClassifier(per_class=per_class).fit(frame[["x"]], frame["y"])
    apart = mkl.ConformalMKLClassifier(per_class=per_class).fit(frame[["x"]], frame["y"], subgroups=frame["ward"])
    each = [apart._rank_counts(new.assign(ward=ward)) for ward in "ab"]
    assert (sum(each) == pooled._rank_counts(new)).all()
    assert [counts[..., 2].min() for counts in each] == apart.within_.n_ranked.tolist()


@pytest.mark.parametrize("quantity", [False, True])
def test_a_saved_model_keeps_its_subgroups(quantity, tmp_path):
    model = fit_predictor(clinic(120, quantity=quantity), replace(APART, confidence_level=0.8))
    mkl.save(model, tmp_path / "model.kscope")
    new = pd.DataFrame({"x": 2.0, "ward": ["a", "b", "c"]})
    table = predict_cases(loaded := mkl.load(tmp_path / "model.kscope"), new).at().table
    pd.testing.assert_frame_equal(table, predict_cases(model, new).at().table)
    assert table["flags"].str.contains("no such subgroup").tolist() == [False, False, True]
    assert table["upper"][2] == np.inf if quantity else table["set"][2] == "ill | well"
    with pytest.raises(mkl.InputError, match="each subgroup of “ward”"):
        predict_cases(loaded, new[["x"]]).at()


def test_looking_at_subgroups_refits_nothing_and_other_methods_refuse_to_promise():
    frame, settings = clinic(80), replace(APART, method="knn", per_subgroup=False)
    with remembering(frame):
        assert (
            subgroup_study(frame, settings).trial.result
            is subgroup_study(frame, replace(settings, by="x")).trial.result
        )
    with pytest.raises(mkl.InputError, match="Choose the recommended blend"):
        fit_predictor(frame, replace(APART, method="knn"))


@pytest.mark.simulation
@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("quantity", [False, True])
def test_a_short_changed_ward_is_found_and_then_gets_its_promise(quantity, exact, monkeypatch):
    monkeypatch.setattr(regressor if quantity else classifier, "BLEND_EXACT_ROWS", 1_500 * exact)
    price = subgroup_price(clinic(500 if exact else 1_500, quantity=quantity), replace(APART, confidence_level=0.8))
    assert "b" in set(price.before.errors.short["subgroup"])
    assert SHORT not in set(price.after.errors.overall["verdict"])
    assert price.after.errors.overall["error"].between(0.08, 0.32).all()


def test_equal_times_stay_together_and_known_groups_are_not_tested():
    frame = clinic(40).assign(patient=[*range(39), 0])
    times = np.append(np.nan, np.repeat([1.0, 2, 3], 13))
    times[0], times[1] = 1, np.nan
    split, start, returning = split_in_time(dataset_of(frame, mkl.Settings("y", group="patient")), times, "day", 0)
    assert (start, returning) == (3, 1)
    assert split.train.tolist() == [0, *range(2, 27)]
    assert sorted(split.test) == list(range(27, 39))


@pytest.mark.parametrize("drifts", [False, True])
def test_a_drift_in_time_is_found(drifts):
    frame = clinic(400).drop(columns="ward").assign(seen=pd.date_range("2020-01-01", periods=400).astype(str))
    frame.loc[300:, "x"] *= -1 if drifts else 1
    study = time_study(
        frame.sample(frac=1, random_state=0), mkl.Settings("y", order="seen", method="knn", confidence_level=0.8)
    )
    assert study.later.start == "2020-10-27"
    assert ("did not hold" in study.finding) == drifts


def test_the_order_is_a_measurement_only_on_request():
    frame, settings = clinic(40).assign(year=np.tile([2001, 2005, 2003, 2009], 10)), mkl.Settings("y", order="year")
    assert "year" not in dataset_of(frame, settings).X
    assert "year" in dataset_of(frame, replace(settings, include=["year"])).X
