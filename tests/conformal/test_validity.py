"""The promise itself, on data that is unkind to it."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import mkl_core as mkl

METRIC = mkl.MarginMKLClassifier(mkl.on_all(mkl.Gaussian(), mkl.Linear()), lam=30, tol=0.05)
SPARSE = mkl.SparseMKLClassifier(mkl.on_all(mkl.Linear()), epsilon=0.02)
SCENARIOS = ["few rows", "wide and heavy-tailed", "nearly constant", "heavy ties", "rare class"]


def draw(scenario, generator, rows):
    y = (generator.random(rows) < (0.12 if scenario == "rare class" else 0.5)).astype(int)
    if scenario == "wide and heavy-tailed":
        return generator.lognormal(0, 2, (rows, 120)), y
    if scenario == "nearly constant":
        return (generator.random((rows, 120)) < 0.02) * 1.0, y
    X = generator.normal(size=(rows, 3)) + y[:, None]
    return (X > 0.5) * 1.0 if scenario == "heavy ties" else X, y


def error_and_noise(model, scenario, trials, new_rows, only_rare=False):
    """The error at 80% over independent tables, and three standard errors."""
    generator, errors, rows = np.random.default_rng(0), [], 19 if scenario == "few rows" else 39
    while len(errors) < trials:
        X, y = draw(scenario, generator, rows + new_rows)
        judged = rows + np.flatnonzero((y[rows:] == 1) | (not only_rare))
        if np.ptp(y[:rows]) and len(judged):
            sets = clone(model).set_params(random_state=len(errors)).fit(X[:rows], y[:rows]).predict_set(X[judged], 0.8)
            errors.append(1 - sets[np.arange(len(judged)), y[judged]].mean())
    return np.mean(errors), 3 * np.std(errors, ddof=1) / np.sqrt(trials)


@pytest.mark.parametrize("scenario", SCENARIOS)
@pytest.mark.parametrize(
    "model",
    [mkl.ConformalMKLClassifier(), mkl.ConformalKNNClassifier(), mkl.ConformalKNNClassifier(metric=mkl.Sigmoid())],
    ids=repr,
)
def test_with_few_rows_the_guarantee_is_exact(model, scenario):
    """Hold out each row of one table in turn: the true labels' p-values are then ranks, with no luck involved."""
    X, y = draw(scenario, np.random.default_rng(1), 25)
    y[:4] = [0, 0, 1, 1]
    p = np.sort([clone(model).fit(np.delete(X, i, 0), np.delete(y, i)).predict_p(X[[i]])[0, y[i]] for i in range(25)])
    assert (p >= np.arange(1, 26) / 25 - 1e-12).all()
    assert p[0] < 0.5


@pytest.mark.parametrize("scenario", SCENARIOS)
@pytest.mark.parametrize(
    "model",
    [mkl.ConformalKNNClassifier(metric=METRIC), mkl.CrossConformalClassifier(), mkl.CrossConformalClassifier(SPARSE)],
    ids=["margin", "logistic", "sparse"],
)
def test_error_is_within_chance_of_the_promise(model, scenario):
    error, noise = error_and_noise(model, scenario, 30, 60)
    assert error <= 0.2 + noise


@pytest.mark.parametrize("scenario", SCENARIOS)
@pytest.mark.parametrize("regime", ["preparation.JOINT_BELOW", "blend.classifier.EXACT_ROWS"])
def test_the_blends_larger_regimes_keep_the_promise(monkeypatch, regime, scenario):
    monkeypatch.setattr(f"mkl_core.conformal.{regime}", 10)
    error, noise = error_and_noise(mkl.ConformalMKLClassifier(), scenario, 40, 60)
    assert error <= 0.2 + noise


def test_the_published_protocol_fails_the_same_test():
    published = mkl.ConformalKNNClassifier(metric=METRIC, protocol="in_sample")
    error, noise = error_and_noise(published, "wide and heavy-tailed", 30, 60)
    assert error > 0.2 + noise
    assert published.fit(*draw("few rows", np.random.default_rng(0), 20)).guarantee_ == "none"


@pytest.mark.parametrize(
    "model",
    [mkl.ConformalMKLClassifier(), mkl.ConformalKNNClassifier(metric=METRIC), mkl.CrossConformalClassifier()],
    ids=["blend", "margin", "cross"],
)
def test_only_per_class_calibration_protects_a_rare_class(model):
    error, noise = error_and_noise(model, "rare class", 30, 30, only_rare=True)
    assert error > 0.2 + noise
    error, noise = error_and_noise(clone(model).set_params(per_class=True), "rare class", 30, 30, only_rare=True)
    assert error <= 0.2 + noise


@pytest.mark.parametrize("scenario", SCENARIOS[:4])
def test_intervals_cover_as_promised(scenario):
    generator, misses = np.random.default_rng(0), []
    for _ in range(60):
        X, y = draw(scenario, generator, 100)
        y = y + generator.standard_t(2, 100)
        model = mkl.ConformalMKLRegressor(mkl.on_all(mkl.Linear()), epsilon=0.01).fit(X[:42], y[:42])
        lower, upper = model.predict_interval(X[42:], 0.8).T
        misses.append(((y[42:] < lower) | (y[42:] > upper)).mean())
    assert np.mean(misses) == pytest.approx(0.2, abs=3 * np.std(misses) / np.sqrt(60))


def test_heavy_tails_do_not_leak_through_the_scaling_of_a_longer_table(monkeypatch):
    def error_of_knn():
        errors = []
        for seed in range(60):
            generator = np.random.default_rng(seed)
            X, y = generator.lognormal(0, 2, (700, 133)), generator.integers(2, size=700)
            sets = mkl.ConformalKNNClassifier().fit(X[:399], y[:399]).predict_set(X[399:], 0.9)
            errors.append(1 - sets[np.arange(301), y[399:]].mean())
        return np.mean(errors) - 3 * np.std(errors) / np.sqrt(60)

    assert error_of_knn() <= 0.1
    monkeypatch.setattr("mkl_core.conformal.preparation.MAX_INFLUENCE", np.inf)
    assert error_of_knn() > 0.1


def test_categories_do_not_leak_when_nothing_is_scaled():
    errors = []
    for seed in range(15):
        generator = np.random.default_rng(seed)
        X, y = pd.DataFrame(generator.integers(300, size=(500, 5))).astype(str), generator.integers(2, size=500)
        X["x"] = generator.normal(size=500)
        sets = mkl.ConformalKNNClassifier(standardize=False).fit(X[:200], y[:200]).predict_set(X[200:], 0.9)
        errors.append(1 - sets[np.arange(300), y[200:]].mean())
    assert np.mean(errors) <= 0.1 + 3 * np.std(errors) / np.sqrt(15)
