"""What a promise is worth, and the levels that it recommends. All data is synthetic."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

import mkl_core as mkl
from mkl_core.presentation.findings import decision as words
from mkl_core.stats.bootstrap import Resampling
from mkl_core.studies.decision.search import GRID, cheapest_levels, cross_fitted_sets, offered_levels
from mkl_core.studies.decision.tariff import Tariff
from mkl_core.studies.decision.worth import mean_interval
from mkl_core.studies.deployment.prediction import fit_predictor, predict_cases

COSTS = {"miss": 20, "false_alarm": 4, "referral": 1}
PRICED = mkl.Settings("y", positive="ill", costs=COSTS, method="knn", repeats=2)


def clinic(rows, gap, share=0.4, seed=0):
    generator = np.random.default_rng(seed)
    ill = generator.permutation(rows) < share * rows
    return pd.DataFrame({"x": generator.normal(gap * ill), "y": np.where(ill, "ill", "well")})


def p_values(n_classes, seed, rows=60):
    generator = np.random.default_rng(seed)
    truth = generator.integers(n_classes, size=rows)
    return generator.random((rows, n_classes)) ** np.where(np.eye(n_classes)[truth], 1, 6), truth


def by_hand(p, truth, levels):
    """Class 0 is positive. The search charges an empty set as two referrals."""
    total = 0
    for row, true in zip(p.tolist(), truth, strict=True):
        kept = [code for code, level in enumerate(levels) if row[code] > 1 - level]
        if len(kept) != 1:
            total += 1 if kept else 2
        elif kept != [true]:
            total += 4 if kept == [0] else 20
    return total


@pytest.mark.parametrize("seed", range(3))
def test_two_classes_get_the_cheapest_pair_that_their_rows_support(seed):
    p, truth = p_values(2, seed)
    pairs = list(product(offered_levels(30), offered_levels(2_000)))
    found = cheapest_levels(p, truth, Tariff.of(COSTS, 2, 0), np.array([30, 2_000]))
    assert tuple(found) == min(pairs, key=lambda pair: by_hand(p, truth, pair))
    assert offered_levels(30)[:2].tolist() == [0.999, 0.96]


def test_three_classes_beat_any_common_level():
    p, truth = p_values(3, 0)
    found = cheapest_levels(p, truth, Tariff.of(COSTS, 3, 0), np.full(3, 2_000))
    assert by_hand(p, truth, found) < min(by_hand(p, truth, [level] * 3) for level in GRID)


def test_a_units_outcomes_never_choose_the_levels_that_price_it():
    (p, truth), units = p_values(2, 0), np.arange(60) % 6
    tariff, ranked = Tariff.of(COSTS, 2, 0), np.full(2, 2_000)
    before, after = (cross_fitted_sets(p, y, units, tariff, ranked, 0) for y in (truth, truth ^ (units == 0)))
    assert (before == after)[units == 0].all()
    assert (before != after).any()


def test_a_dear_miss_that_never_occurred_still_widens_the_interval():
    """With no event in n rows, the exact bound on its rate is 1 − 0.025^(1/n)."""
    low, high = mean_interval(np.zeros(100), Resampling.of(np.arange(100)), -1_000, 0)
    assert (low, high) == pytest.approx((-1_000 * (1 - 0.025**0.01), 0), rel=0.25)


@pytest.mark.simulation
def test_a_planted_signal_saves_and_the_bills_add_up():
    today = {"miss": 0.1, "false_alarm": 0.2, "referral": 0.3}
    study = mkl.decision_study(clinic(400, 4), replace(PRICED, cases_a_year=5_000, current_practice=today))
    table = study.table.set_index("policy")
    assert table["cost"].to_numpy() == pytest.approx(table[["misses", "false_alarms", "referrals"]] @ [20, 4, 1])
    assert table.loc["refer", "cost"] == 5_000
    assert table.loc["current", "cost"] == pytest.approx(5_000 * (0.4 * 0.1 * 20 + 0.6 * 0.2 * 4 + 0.3), rel=0.05)
    rivals = table.dropna()
    assert rivals["saving"].to_numpy() == pytest.approx(rivals["cost"] - table.loc["recommended", "cost"])
    assert set(table.loc[["refer", "current", "blind"], "verdict"]) == {"saves"}
    assert "a year" in study.finding


@pytest.mark.simulation
def test_the_dearer_mistake_gets_the_higher_level():
    frame = clinic(400, 2)
    for dear, cheap, costs in (("ill", "well", (50, 2)), ("well", "ill", (2, 50))):
        priced = replace(PRICED, repeats=5, costs=dict(zip(COSTS, (*costs, 1), strict=True)))
        levels = mkl.decision_study(frame, priced).levels
        assert levels[dear] > levels[cheap]


@pytest.mark.simulation
@pytest.mark.parametrize("share", [0.4, 0.04])
def test_noise_saves_nothing(share):
    study = mkl.decision_study(clinic(300, 0, share), PRICED)
    assert study.recommended.verdict != "saves"
    assert study.finding.startswith(("Nothing is saved", "No saving was found", "Inconclusive"))
    assert any("of “ill” could be tested" in said for said in words.cautions(study)) == (share < 0.1)


@pytest.mark.simulation
def test_nothing_is_saved_against_a_flawless_practice():
    study = mkl.decision_study(clinic(300, 1), replace(PRICED, current_practice=dict.fromkeys(COSTS, 0)))
    assert study.finding.startswith("Nothing is saved: current practice costs about")


@pytest.mark.simulation
def test_the_recommendation_never_costs_more_than_the_level_in_use_and_applying_it_changes_no_row():
    kept = set()
    for gap, level in ((2.5, 0.95), (4, 0.6)):
        frame, priced = clinic(200, gap), replace(PRICED, confidence_level=level)
        before = mkl.decision_study(frame, priced)
        after = mkl.decision_study(frame, replace(priced, class_levels=before.levels))
        assert before.recommended.bill.cost <= before.standing.bill.cost
        assert after.followed
        assert after.in_use.bill == before.recommended.bill
        pd.testing.assert_frame_equal(after.table, before.table)
        kept.add(before.followed)
    assert kept == {False, True}


def test_levels_are_saved_and_then_used_by_predict_and_check(tmp_path):
    settings = replace(PRICED, class_levels={"ill": 0.98, "well": 0.7}, cases_a_year=10, by="x", order="day")
    assert mkl.Settings.from_json(settings.to_json()) == settings
    mkl.save(fit_predictor(clinic(300, 1.5), replace(settings, order=None)), tmp_path / "model.kscope")
    model, new = mkl.load(tmp_path / "model.kscope"), clinic(300, 1.5, seed=1)
    answers = predict_cases(model, new)
    table, check = answers.at().table, mkl.check_model(model, new, target="y")
    for own, (name, allowed) in zip(check.outcomes.by_class, (("ill", 0.02), ("well", 0.3)), strict=True):
        kept = table[f"p({name})"] > allowed + 1e-9
        assert table["set"].str.contains(name).equals(kept.rename("set"))
        assert own.rate == pytest.approx(1 - kept[new["y"] == name].mean())
    assert check.outcomes.severity == 0
    assert answers.at(0.9).table["set"].str.contains("well").tolist() == (table["p(well)"] > 0.1 + 1e-9).tolist()


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"costs": {}}, "No costs are given"),
        ({"costs": {"miss": 1}}, "lacks “false_alarm” and “referral”"),
        ({"costs": COSTS | {"miss": -1}}, "costs"),
        ({"current_practice": COSTS}, "current_practice"),
        ({"current_practice": {"miss": 0.1, "false_alarm": 0, "referral": 1}}, "cannot refer 100% of all cases"),
        ({"target": "x", "positive": None, "method": None}, "“x” is a quantity"),
    ],
)
def test_bad_costs_get_a_sentence(changes, said):
    with pytest.raises(mkl.InputError, match=said):
        mkl.decision_study(clinic(60, 1), replace(PRICED, **changes))
