"""Follow-up, sampling weights and prevalence, against scikit-survival and planted truths."""

import numpy as np
import pandas as pd
import pytest
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.nonparametric import kaplan_meier_estimator
from sksurv.util import Surv

import mkl_core as mkl
from mkl_core.data.horizon import likely_event
from mkl_core.presentation.plots.survival import kaplan_meier
from mkl_core.stats.survival import cox_survival
from mkl_core.studies.dataset import dataset_of


def cohort(rows, leaving=lambda frame: 1.0, seed=0):
    """With each row's true outcome at 20 months. Whole months give many ties."""
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(generator.normal(size=(rows, 2)), columns=["size", "other"])
    event, left = (np.ceil(generator.exponential(30 / rate, rows)) for rate in (np.exp(frame["size"]), leaving(frame)))
    return frame.assign(months=np.minimum(event, left), status=np.where(event <= left, "dead", "alive")), event <= 20


def at(frame, horizon=20, **asked):
    return dataset_of(frame, mkl.Settings("status", **{"time": "months", "horizon": horizon} | asked))


def risk(dataset):
    return np.average(dataset.y == dataset.positive, weights=dataset.weights)


def test_the_weighted_share_of_events_is_kaplan_and_meiers_and_dropping_the_censored_is_not():
    frame, _ = cohort(500)
    times, free = kaplan_meier_estimator(frame["status"] == "dead", frame["months"])
    for horizon in (5, 20, 20.5):
        assert risk(at(frame, horizon)) == pytest.approx(1 - free[times <= horizon][-1])
    dataset = at(frame)
    assert np.mean(dataset.y == "dead") > risk(dataset) + 0.08
    assert list(dataset.X) == ["size", "other"]
    drawn = kaplan_meier(dataset).table.set_index("time").loc[20]
    assert drawn["free of the event"] == pytest.approx(1 - risk(dataset))
    assert drawn["at risk"] == (frame["months"] >= 20).sum()


def test_coxs_model_is_scikit_survivals():
    frame, _ = cohort(200)
    X, dead, months = frame[["size", "other"]].to_numpy(), (frame["status"] == "dead").to_numpy(), frame["months"]
    curves = CoxPHSurvivalAnalysis(alpha=0.5).fit(X, Surv.from_arrays(dead, months)).predict_survival_function(X)
    ours = cox_survival(X, months.to_numpy(), dead, np.ones(200), np.full(200, 10.5))
    assert ours == pytest.approx([curve(10) for curve in curves], abs=1e-3)


def test_leaving_that_goes_with_a_measurement_is_allowed_for():
    frame, truth = cohort(8_000, lambda own: np.exp(0.6 * own["size"].clip(-1.5, 1.5)))
    dataset = at(frame)
    assert dataset.censoring.allowed_for == ("size",)
    assert risk(dataset) == pytest.approx(truth.mean(), abs=0.015)
    assert 1 - dataset.censoring.hazard.survival(20) < truth.mean() - 0.03


def test_the_year_of_entry_is_no_measurement_and_can_be_had_back():
    frame, _ = cohort(600, lambda own: 1e-6)
    frame["year"] = np.random.default_rng(1).integers(2015, 2021, 600)
    open_for = 6 + 6 * (2020 - frame["year"])
    frame.loc[frame["months"] > open_for, "status"] = "alive"
    frame["months"] = np.minimum(frame["months"], open_for)
    assert "year" not in at(frame).X
    assert "year" in at(frame, include=["year"]).X


def test_dates_of_entry_and_exit_are_offered_and_give_the_same_question():
    frame, _ = cohort(200)
    entry = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(200), "D")
    dates = {"enrolled": entry, "last seen": entry + pd.to_timedelta(frame["months"].to_numpy(), "D")}
    dated = frame.drop(columns="months").assign(**{name: own.strftime("%d/%m/%Y") for name, own in dates.items()})
    assert dataset_of(dated, mkl.Settings("status")).pitfalls[0].remedies == (("time", "enrolled\nlast seen"),)
    assert at(dated, time=[*dates]).weights == pytest.approx(at(frame).weights)


@pytest.mark.parametrize(
    ("status", "classes", "event"),
    [
        ("status", ("alive", "dead"), "dead"),
        ("status", ("1", "2"), "2"),
        ("os", ("0:LIVING", "1:DECEASED"), "1:DECEASED"),
        ("outcome", ("N", "R"), "R"),
        ("relapse", ("no relapse", "relapse"), "relapse"),
        ("censored", ("0", "1"), "0"),
        ("alive", ("no", "yes"), "no"),
    ],
)
def test_the_event_is_told_by_its_word_however_common_it_is(status, classes, event):
    assert likely_event(status, classes, classes[0]) == event


@pytest.mark.parametrize(
    ("change", "asked", "said"),
    [
        ({}, {"horizon": 500}, "No row is followed for 500 months .* Choose a horizon under"),
        ({}, {"horizon": 0.5}, "Fewer than two rows have “dead” by 0.5 months"),
        ({"months": -1}, {}, "“months” is negative in 1 row, first in row 4"),
        ({"status": "lost"}, {}, "Competing events are not covered.*--against-rest"),
        ({}, {"time": ()}, "A horizon needs"),
        ({}, {"weights": "other"}, "A weight is a number, 0 or more"),
    ],
)
def test_what_cannot_be_asked_gets_its_cause_and_a_way_on(change, asked, said):
    frame, _ = cohort(100)
    for name, value in change.items():
        frame.loc[3, name] = value
    with pytest.raises(mkl.InputError, match=said):
        at(frame, **asked)


def test_every_horizon_on_the_slider_can_be_asked():
    frame, _ = cohort(60)
    assert len(horizons := at(frame, None).horizons) > 10
    assert all(at(frame, own).follow_up.horizon == own for own in (horizons[0], horizons[-1]))


def test_weights_are_no_measurement_a_bodys_weight_is_and_a_prevalence_keeps_their_ratios():
    frame = (
        cohort(200)[0].drop(columns="months").assign(sample_weight=[1, 3, 0, 2] * 50, weight=np.linspace(50, 90, 200))
    )
    plain = dataset_of(frame, mkl.Settings("status"))
    assert ("sample_weight" in plain.X, "weight" in plain.X, plain.weights) == (False, True, None)
    both = dataset_of(frame, mkl.Settings("status", positive="dead", weights="sample_weight", prevalence=0.06))
    assert (len(both), risk(both)) == (150, pytest.approx(0.06))
    ratios = pd.Series(both.weights / frame["sample_weight"].to_numpy()[both.places]).round(9)
    assert ratios.groupby(both.y).nunique().max() == 1
