"""The promise itself, on data that is unkind to it: no more errors than promised, and no fewer.

Ties make plain p-values rightly cautious. So the simulations smooth them, which makes the error exactly the level, and
the plain ones, which are never smaller, are checked as exact ranks.
"""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import mkl_core as mkl
from mkl_core.conformal.pvalues import prediction_sets

pytestmark = [pytest.mark.simulation, pytest.mark.filterwarnings("ignore:A confidence level of")]

BLEND = partial(mkl.ConformalMKLClassifier, per_class=False)
KNN = partial(mkl.ConformalKNNClassifier, per_class=False)
CROSS = partial(mkl.CrossConformalClassifier, per_class=False)
METRIC = mkl.MarginMKLClassifier(mkl.on_all(mkl.Gaussian(), mkl.Linear()), lam=30, tol=0.05)
SPARSE = mkl.SparseMKLClassifier(mkl.on_all(mkl.Linear()), epsilon=0.02)
SCENARIOS = ["few rows", "wide and heavy-tailed", "nearly constant", "heavy ties", "rare class"]
TRIALS = 20  # enough to catch the published protocol, below
PURE_NOISE = ("wide and heavy-tailed", "nearly constant")


def draw(scenario, generator, rows):
    y = (generator.random(rows) < (0.12 if scenario == "rare class" else 0.5)).astype(int)
    if scenario == "wide and heavy-tailed":
        return generator.lognormal(0, 2, (rows, 120)), y
    if scenario == "nearly constant":
        return (generator.random((rows, 120)) < 0.02) * 1.0, y
    X = generator.normal(size=(rows, 3)) + y[:, None]
    return (X > 0.5) * 1.0 if scenario == "heavy ties" else X, y


def miss_rate(sets, y):
    return 1 - sets[np.arange(len(y)), y].mean()


def errors_of(model, scenario, trials, new_rows, only_rare=False):
    """The error at 80% on each of several independent tables."""
    generator, errors, rows = np.random.default_rng(0), [], 19 if scenario == "few rows" else 39
    while len(errors) < trials:
        X, y = draw(scenario, generator, rows + new_rows)
        judged = rows + np.flatnonzero((y[rows:] == 1) | (not only_rare))
        if np.ptp(y[:rows]) and len(judged):
            fitted = clone(model).set_params(smooth=True, random_state=len(errors)).fit(X[:rows], y[:rows])
            errors.append(miss_rate(fitted.predict_set(X[judged], 0.8), y[judged]))
    return errors


def verdict(errors, level, least=None):
    """How the mean error stands to the level, or to the range from `least` up to it, allowing three standard errors."""
    error, noise, least = np.mean(errors), 3 * np.std(errors, ddof=1) / np.sqrt(len(errors)), least or level
    if error > level + noise:
        return "too many errors"
    if error < least - noise:
        return "too few errors"
    return "as promised" if noise < 0.75 * least else "too noisy to tell"


@pytest.mark.parametrize("scenario", SCENARIOS)
@pytest.mark.parametrize(
    "model",
    [BLEND(), KNN(), KNN(metric=mkl.Sigmoid())],
    ids=["blend", "euclidean", "sigmoid"],
)
def test_with_few_rows_the_guarantee_is_exact(model, scenario):
    """Hold out each row of one table in turn: the true labels' p-values are then ranks, with no luck involved."""
    X, y = draw(scenario, np.random.default_rng(1), 25)
    y[:4] = [0, 0, 1, 1]
    p = np.array([clone(model).fit(np.delete(X, i, 0), np.delete(y, i)).predict_p(X[[i]])[0, y[i]] for i in range(25)])
    np.testing.assert_allclose(p, (p <= p[:, None]).mean(axis=1))  # tied rows share the highest of their ranks
    errors = (~prediction_sets(p, 0.8)).sum()
    assert 0 < errors <= 5 if scenario in ("nearly constant", "heavy ties") else errors == 5, "too few errors"


@pytest.mark.parametrize("scenario", SCENARIOS)
@pytest.mark.parametrize(
    "model",
    [KNN(metric=METRIC), CROSS(), CROSS(SPARSE)],
    ids=["margin", "logistic", "sparse"],
)
def test_error_is_within_chance_of_the_promise(model, scenario):
    # Cross-conformal p-values are a mean over folds. Where each fold's model fits other noise, that is seldom extreme.
    averages_noise = isinstance(model, mkl.CrossConformalClassifier) and scenario in PURE_NOISE
    assert verdict(errors_of(model, scenario, TRIALS, 60), 0.2, 0.1 if averages_noise else None) == "as promised"


@pytest.mark.parametrize("scenario", SCENARIOS)
@pytest.mark.parametrize("regime", ["preparation.JOINT_BELOW", "blend.classifier.BLEND_EXACT_ROWS"])
def test_the_blends_larger_regimes_keep_the_promise(monkeypatch, regime, scenario):
    monkeypatch.setattr(f"mkl_core.conformal.{regime}", 10)
    assert verdict(errors_of(BLEND(), scenario, TRIALS, 60), 0.2) == "as promised"


def test_margin_mkls_own_machine_keeps_the_promise_where_the_published_protocol_does_not():
    assert verdict(errors_of(CROSS(METRIC), "wide and heavy-tailed", TRIALS, 30), 0.2, 0.1) == "as promised"


def test_the_published_protocol_fails_the_same_test():
    published = KNN(metric=METRIC, protocol="in_sample")
    assert verdict(errors_of(published, "wide and heavy-tailed", TRIALS, 60), 0.2) == "too many errors"
    assert published.fit(*draw("few rows", np.random.default_rng(0), 20)).guarantee_ == "none"


@pytest.mark.parametrize(("per_class", "expected"), [(False, "too many errors"), (True, "as promised")])
@pytest.mark.parametrize(
    "model",
    [BLEND(), KNN(metric=METRIC), CROSS()],
    ids=["blend", "margin", "cross"],
)
def test_only_per_class_calibration_protects_a_rare_class(model, per_class, expected):
    errors = errors_of(clone(model).set_params(per_class=per_class), "rare class", 60 if per_class else 30, 30, True)
    assert verdict(errors, 0.2) == expected


@pytest.mark.parametrize("scenario", SCENARIOS[:4])
def test_intervals_cover_as_promised(scenario):
    generator, misses = np.random.default_rng(0), []
    for _ in range(2 * TRIALS):
        X, y = draw(scenario, generator, 100)
        y = y + generator.standard_t(2, 100)
        model = mkl.ConformalMKLRegressor(mkl.on_all(mkl.Linear()), epsilon=0.01).fit(X[:42], y[:42])
        lower, upper = model.predict_interval(X[42:], 0.8).T
        misses.append(((y[42:] < lower) | (y[42:] > upper)).mean())
    assert verdict(misses, 0.2) == "as promised"


def errors_on_heavy_tails():
    errors = []
    for seed in range(60):
        generator = np.random.default_rng(seed)
        X, y = generator.lognormal(0, 2, (700, 133)), generator.integers(2, size=700)
        errors.append(miss_rate(KNN().fit(X[:399], y[:399]).predict_set(X[399:], 0.9), y[399:]))
    return errors


def test_heavy_tails_do_not_leak_through_the_scaling_of_a_longer_table():
    assert verdict(errors_on_heavy_tails(), 0.1) == "as promised"


def test_heavy_tails_would_leak_if_every_row_set_the_scaling(monkeypatch):
    monkeypatch.setattr("mkl_core.conformal.preparation.MAX_INFLUENCE", np.inf)
    assert verdict(errors_on_heavy_tails(), 0.1) == "too many errors"


def test_categories_do_not_leak_when_nothing_is_scaled():
    errors = []
    for seed in range(15):
        generator = np.random.default_rng(seed)
        X, y = pd.DataFrame(generator.integers(300, size=(500, 5))).astype(str), generator.integers(2, size=500)
        X["x"] = generator.normal(size=500)
        sets = KNN(standardize=False).fit(X[:200], y[:200]).predict_set(X[200:], 0.9)
        errors.append(miss_rate(sets, y[200:]))
    assert verdict(errors, 0.1) == "as promised"


@pytest.mark.parametrize(
    "check",
    [
        lambda patch: test_with_few_rows_the_guarantee_is_exact(KNN(), "few rows"),
        lambda patch: test_with_few_rows_the_guarantee_is_exact(KNN(), "heavy ties"),
        lambda patch: test_error_is_within_chance_of_the_promise(KNN(), "heavy ties"),
        lambda patch: test_the_blends_larger_regimes_keep_the_promise(patch, "preparation.JOINT_BELOW", "few rows"),
        lambda patch: test_only_per_class_calibration_protects_a_rare_class(KNN(), True, "as promised"),
        lambda patch: test_intervals_cover_as_promised("few rows"),
        lambda patch: test_heavy_tails_do_not_leak_through_the_scaling_of_a_longer_table(),
        lambda patch: test_categories_do_not_leak_when_nothing_is_scaled(),
    ],
    ids=["ranks", "tied ranks", "error", "regimes", "per class", "intervals", "heavy tails", "categories"],
)
def test_a_predictor_that_rules_nothing_out_fails(check, monkeypatch):
    for kind in (mkl.ConformalMKLClassifier, mkl.ConformalKNNClassifier):
        monkeypatch.setattr(kind, "predict_p", lambda self, X: np.ones((len(X), 2)))
    monkeypatch.setattr(
        mkl.ConformalMKLRegressor, "predict_interval", lambda self, X, level: np.tile([-np.inf, np.inf], (len(X), 1))
    )
    with pytest.raises(AssertionError, match="too few errors"):
        check(monkeypatch)
