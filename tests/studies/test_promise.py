"""The promise for each class, a small class's level, and the three results. All data is synthetic."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mkl_core as mkl
from mkl_core.phrases import a_promise, percent
from mkl_core.presentation import findings
from mkl_core.presentation.plots import ambiguity
from mkl_core.presentation.story.card import card_for
from mkl_core.presentation.story.words import Words
from mkl_core.stats.coverage import rows_needed
from mkl_core.studies.calibration.trial import Trial, trial_of
from mkl_core.studies.dataset import dataset_of
from mkl_core.studies.deployment.cases import FittedSplit, case_card
from mkl_core.studies.deployment.levels import model_levels
from mkl_core.studies.deployment.prediction import fit_and_test, fit_predictor, predict_cases
from mkl_core.studies.promise import Promise, highest_level
from mkl_core.studies.splits import Split
from tests import planted

KNN = mkl.Settings("target", method="knn")


def rare(rows, events, shift=2.0, seed=0):
    frame = planted.measurements(rows, seed=seed)[0]
    frame.loc[: events - 1, "a"] += shift
    return frame.assign(target=["event"] * events + ["usual"] * (rows - events))


@given(st.integers(1, 5_000))
def test_the_highest_level_is_supported_and_the_next_step_is_not(rows):
    found, step = highest_level(rows), 0.01 if rows < 99 else 0.001
    assert rows_needed(found) <= rows
    assert found + step > 0.9999 or rows_needed(round(found + step, 3)) > rows


def test_a_level_takes_its_article():
    assert [a_promise(level) for level in (0.8, 0.95)] == ["an 80% promise", "a 95% promise"]


def test_an_empty_set_is_a_referral_and_no_mistake():
    result = trial_of(planted.classes(40), replace(KNN, repeats=1)).result
    p = [[0.9, 0.01]] * 6 + [[0.01, 0.9]] + [[0.5, 0.5]] + [[0.02, 0.01]] * 2
    result = replace(result, p=[np.array(p)], truth=[np.zeros(10, dtype=int)], strata=[np.zeros(10, dtype=int)])
    trial = Trial(result, result.promise(0.9))
    assert "right for 60% of held-out cases, wrong for 10% and referred 30%" in trial.finding
    assert (result.error(0.9), result.set_counts(0.9).tolist()) == (0.3, [2, 7, 1])


def test_a_rare_class_is_kept_by_default_and_named_under_the_promise_over_all_cases():
    frame = rare(500, 30, shift=1)
    each, overall = (trial_of(frame, replace(KNN, per_class=apart)) for apart in (True, False))
    missed = [trial.missed[trial.truth == 0].mean() for trial in (each, overall)]
    assert missed[0] <= 0.1 < 0.5 < missed[1]
    worst = max(each.wrong[each.truth == label].mean() for label in (0, 1))
    assert "The promise held" in each.finding
    assert f" {percent(worst)} of " in each.finding.partition("The promise held")[2]
    assert f"it was wrong for {overall.wrong[overall.truth == 0].mean():.0%} of “event”" in overall.finding


def test_a_small_class_gets_the_highest_level_that_its_rows_support_and_everything_says_so(tmp_path):
    frame = rare(300, 10, shift=4)
    trial = trial_of(frame, KNN)
    assert trial.promise.levels == {"event": 0.88, "usual": 0.95}  # a fold trains on 8 of them
    assert "“event” has too few rows for 95%, so it gets 88%" in trial.finding
    assert trial.result.cost(0.95) > 0.9 > 0.5 > trial.referred.mean()
    counts = ambiguity.set_counts([trial.result], trial.result, Promise.asked(KNN)).table.set_index("confidence")
    assert counts.loc["in use", "single"] / 60 == pytest.approx(1 - trial.referred.mean())

    mkl.save(fit_and_test(frame, KNN), tmp_path / "model.kscope")
    model, said = mkl.load(tmp_path / "model.kscope"), "“event” has too few rows for 95%, so it gets 90%"
    predictions = predict_cases(model, rare(50, 5, seed=1)).at()
    assert (predictions.table["answer"] == "clear").mean() > 0.5
    assert predictions.table["promise"].str.contains(said).all()
    assert said in findings.prediction.summary(predictions)
    assert said in " ".join(card_of(frame, model, frame[:1]).lines)


def test_a_level_that_was_set_or_saved_earlier_is_never_lowered():
    frame = rare(300, 10)
    assert model_levels(fit_predictor(frame, replace(KNN, class_levels={"event": 0.95})))["event"] == 0.95
    model = fit_predictor(frame, KNN)
    assert model_levels(model.with_origin(replace(model.origin_, capped=False)))["event"] == 0.95
    assert model_levels(model, 0.99) == {"event": 0.9, "usual": 0.99}


def test_a_row_with_no_measurement_gets_no_clear_answer():
    frame = rare(200, 40, shift=4)
    new = frame[-2:].copy()
    new.iloc[0, :5] = np.nan
    table = predict_cases(fit_predictor(frame, KNN), new).at().table
    assert table["answer"].tolist() == ["not sure", "clear"]


def card_of(frame, model, case):
    dataset = dataset_of(frame, KNN)
    return card_for(case_card(FittedSplit(dataset, Split.everything(dataset), model, case), case, None), "1", Words())


@pytest.mark.simulation
def test_a_card_says_how_a_clear_answer_fits_a_risk_under_a_half():
    frame, settings = rare(600, 60), mkl.Settings("target")
    model, trial = fit_and_test(frame, settings), trial_of(frame, settings)
    table = predict_cases(model, new := rare(200, 100, seed=1)).at().table
    row = table[table["set"] == "event"]["risk %(event)"].idxmin()
    card, named = card_of(frame, model, new.loc[[row]]), trial.sets[:, 0] & ~trial.sets[:, 1]
    assert (card.answer, table["risk %(event)"][row] < 50) == ("event", True)
    assert card.figures[0][1].endswith("the usual risk is 10 in 100")
    assert card.lines[0].startswith("So as not to miss “event” cases")
    assert f"proved right {100 * (trial.truth[named] == 0).mean():.0f} times in 100" in card.lines[1]
