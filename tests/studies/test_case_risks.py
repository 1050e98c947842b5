"""Risks and ranges for new cases, as the table and the card give them."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.svm import LinearSVC

import mkl_core as mkl
from mkl_core.phrases import in_a_hundred
from mkl_core.presentation.findings import prediction as words
from mkl_core.presentation.story.card import card_for
from mkl_core.presentation.story.words import Words
from mkl_core.studies.dataset import dataset_of
from mkl_core.studies.deployment.cases import FittedSplit, case_card, typed_case, typical_case
from mkl_core.studies.deployment.prediction import fit_predictor, predict_cases
from mkl_core.studies.splits import Split
from tests import planted
from tests.conftest import ROOT
from tests.saving import models


def card_of(frame, model, case, level=0.9):
    dataset = dataset_of(frame, mkl.Settings("target"))
    explained = case_card(FittedSplit(dataset, Split.everything(dataset), model, case), case, level)
    return card_for(explained, "1", Words())


@pytest.mark.parametrize(
    ("share", "ends", "said"),
    [
        (0.3, (0.226, 0.374), "about 30 in 100 (22 to 38)"),
        (0.3, (0.29, 0.55), "about 30 in 100 (29 to 55)"),
        (0.0, (0.0, 0.031), "under 1 in 100 (under 1 to 4)"),
        (0.996, (0.96, 1.0), "over 99 in 100 (96 to over 99)"),
        (1.0, (0.0, 1.0), "inconclusive (under 1 to over 99 in 100)"),
        (0.994, None, "about 99 in 100"),
    ],
)
def test_a_risk_in_words_is_never_none_or_all(share, ends, said):
    assert in_a_hundred(share, ends) == said


@pytest.mark.parametrize("labels", [("no", "yes"), ("a", "b", "c")])
def test_risks_follow_the_released_columns_and_reach_the_card(labels):
    frame = planted.classes(90, labels=labels)
    model = fit_predictor(frame, mkl.Settings("target"))
    new = pd.DataFrame({"a": [1.5, -1.5], "b": [1.5, -1.5], "c": 0.0, "d": 0.0, "e": 0.0})
    table, top = predict_cases(model, new).at(0.9).table, labels[-1]
    released = ["row", "answer", "set", "prediction", "flags", "confidence", "credibility"]
    released += [f"p({label})" for label in labels]
    assert list(table)[: len(released)] == released
    assert table[f"risk %({top})"][0] > 80 > 20 > table[f"risk %({top})"][1]
    ends = table[[f"risk % low({top})", f"risk % high({top})"]]
    np.testing.assert_allclose(ends / 100, model.predict_proba_range(new)[:, -1])
    card = card_of(frame, model, new[:1])
    assert card.figures[0] == (
        f"Risk of “{top}”",
        f"{table[f'risk of {top}'][0]}; the usual risk is {100 // len(labels)} in 100",
    )
    assert len(card.figures) == (1 if len(labels) == 2 else 3)
    assert "with no guarantee. Its range shows how loosely" in card.small_print[0]


def test_cross_conformal_gives_its_models_risk_or_one_from_its_margins():
    X, y = planted.measurements(50)[0], np.arange(50) < 10
    risks = mkl.CrossConformalClassifier(DummyClassifier()).fit(X, y).predict_proba(X[:2])
    np.testing.assert_allclose(risks, [[0.8, 0.2]] * 2)
    lonely = mkl.CrossConformalClassifier().fit(X, np.append(y[:-1], 2))
    np.testing.assert_allclose(lonely.predict_proba(X).sum(axis=1), 1)
    linked = mkl.CrossConformalClassifier(LinearSVC()).fit(X, np.append(y[:-1], 2)).predict_proba(X)
    np.testing.assert_allclose(linked.mean(axis=0), [0.78, 0.2, 0.02], atol=0.06)


@pytest.mark.parametrize("name", ["blend", "split_blend", "cross", "knn"])
def test_a_version_1_model_gives_a_risk_or_says_why_not(name):
    model = mkl.load(ROOT / "tests" / "fixtures" / "version-1" / f"{name}.kscope")
    predictions = predict_cases(model, models.NEW[:2]).at(0.8)
    risks, said = predictions.table.filter(regex="^risk of"), " ".join(words.how_to_read(predictions))
    assert risks.empty == ("gives no risk" in said)
    assert all(re.match(r"(about|under|over) [1-9]\d? in 100|inconclusive", cell) for cell in risks.to_numpy().ravel())
    assert name != "blend" or not risks.empty


def test_an_unusual_case_is_not_simply_clear():
    frame = planted.messy()
    model = fit_predictor(frame, mkl.Settings("target", method="logistic"))
    new = frame.iloc[[0, 0]].assign(a=1.5, b=[np.nan, 1.5], site=["north", "west"])
    predictions = predict_cases(model, new).at(0.9)
    assert predictions.table["answer"].tolist() == ["clear", "clear"]
    assert "1 clear and 1 clear but unusual" in words.summary(predictions)
    assert card_of(frame, model, new[1:]).answer == "yes (but unlike any past case)"
    assert words.BLANKS in card_of(frame, model, new[:1]).small_print


def test_lopsided_and_endless_intervals_are_told_as_they_are(monkeypatch):
    frame = planted.quantity(45)
    model = mkl.ConformalMKLRegressor(mkl.on_all(mkl.Linear()), epsilon=0.01).fit(*planted.split(frame))
    assert "each to within ±" in words.summary(predict_cases(model, frame).at(0.8))
    assert "no finite range" in words.summary(predict_cases(model, frame).at(0.99))
    assert card_of(frame, model, frame[:1], 0.99).answer == "No range at this level"
    monkeypatch.setattr(model, "predict_intervals", lambda X, levels: np.array([[[0, 125e3], [10, 90]][: len(X)]]))
    assert "with ranges from 80 to 125,000 wide" in words.summary(predict_cases(model, frame[:2]).at())
    assert card_of(frame, model, frame[:1]).answer == "Between 0 and 125,000"
    assert words.interval(100_001.2, 100_003.4) == "Between 100,001.2 and 100,003.4"


def test_a_typical_case_is_not_pushed_by_rounding():
    frame = planted.quantity(60).eval("target = target * 1e6")
    model = fit_predictor(frame, mkl.Settings("target"))
    assert card_of(frame, model, typed_case(model, typical_case(model))).measurements.empty
