"""Weighted rows in the sparse and margin estimators, against repeated rows and against cvxpy."""

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest

import mkl_core as mkl
from mkl_core.models.validation import CrossValidation
from mkl_core.solvers.sparse.losses import Loss

GENERATOR = np.random.default_rng(0)
X = pd.DataFrame(GENERATOR.normal(size=(50, 3)), columns=["a", "b", "c"])
Y = (X["a"] + X["b"] ** 2 + GENERATOR.normal(size=50)).to_numpy()
COUNTS = GENERATOR.integers(0, 3, 50) + 3 * (X["a"] > 0.5).to_numpy()
REPEATED = np.repeat(np.arange(50), COUNTS)
MESSY = X.assign(
    b=X["b"].mask(np.arange(50) % 7 == 0),
    c=X["c"].mask(np.arange(50) == np.argmax(COUNTS == 1), 1e4),
    kind=GENERATOR.choice(np.array(["p", "q", "r", None]), 50, p=[0.4, 0.3, 0.2, 0.1]),
)


class Absolute(Loss):
    """As written before rows had weights."""

    name, label, summary = "absolute", "Absolute", "Charges a miss by its size."
    for_quantities, smooth = True, False

    def values(self, targets, fitted):
        return np.abs(targets - fitted)

    def derivative(self, targets, fitted):
        return np.sign(fitted - targets)

    def dual_values(self, targets, residuals):
        return residuals * targets

    def conic(self, cp, targets, fitted):
        return cp.sum(cp.abs(targets - fitted))

    def best_constant(self, targets):
        return np.median(targets, axis=1)


def assert_as_repeated(model, frame, y, tolerance=3e-3):
    def outcome(fitted):
        answers = getattr(fitted, "decision_function", fitted.predict)(frame[COUNTS > 0])
        return np.concatenate([[fitted.objective_], fitted.weights_, answers.ravel()])

    expected = outcome(model.fit(frame.iloc[REPEATED], y[REPEATED]))
    assert outcome(model.fit(frame, y, sample_weight=COUNTS)) == pytest.approx(expected, rel=tolerance, abs=tolerance)
    assert model.weights_.any()


@pytest.mark.parametrize("loss", ["squared", "logistic", "hinge"])
@pytest.mark.parametrize(("penalty", "epsilon"), [("lasso", 0.05), ("elastic", 0.05), ("double", 0.2), ("lasso", 0)])
def test_whole_weights_are_repeated_rows(loss, penalty, epsilon):
    model = mkl.SparseMKLClassifier(epsilon=epsilon, loss=loss, penalty=penalty)
    assert_as_repeated(model, MESSY, np.digitize(Y, [0.3] if loss == "hinge" else [0, 1.5]))


@pytest.mark.parametrize("options", [{}, {"solver": "cvxpy"}, {"loss": Absolute()}], ids=["newton", "cvxpy", "own"])
def test_so_they_are_for_a_quantity(options):
    assert_as_repeated(mkl.SparseMKLRegressor(epsilon=0.05, **options), MESSY, np.where(MESSY["c"] > 99, 1e3, Y))


@pytest.mark.parametrize(
    "model", [mkl.SparseMKLClassifier(epsilon=0.02), mkl.MarginMKLClassifier(tol=1e-4)], ids=["sparse", "margin"]
)
def test_so_they_are_with_text_a_lacking_source_and_an_indefinite_kernel(model):
    frame = X.assign(note=np.where(Y > 1, "dry cough", np.where(X["c"] > 0, "sore knee", "sore dry knee")))
    frame.loc[::4, ["a", "b"]] = np.nan
    kernels = mkl.on_sources(mkl.Linear(), mkl.Gaussian(), mkl.Sigmoid(1), sources={"lab": ["a", "b"]})
    assert_as_repeated(model.set_params(kernels=kernels + mkl.on_each(mkl.Text(), columns=["note"])), frame, Y > 0.3)


def test_shares_are_those_of_repeated_rows():
    model = mkl.SparseMKLRegressor(epsilon=0.02)
    model.fit(X.iloc[REPEATED], Y[REPEATED])
    expected = [*model.shares_, *model.feature_importances_]
    model.fit(X, Y, sample_weight=COUNTS)
    assert [*model.shares_, *model.feature_importances_] == pytest.approx(expected, abs=1e-3)


def test_any_weights_give_the_weighted_lasso():
    weights, signs = np.exp(X["c"].to_numpy()), np.sign(Y - 0.3)
    centred = X.to_numpy() - np.average(X, axis=0, weights=weights)
    scaled = centred / np.sqrt(np.average(centred**2, axis=0, weights=weights))
    slopes, intercept = cp.Variable(3), cp.Variable()
    loss = weights @ cp.logistic(-cp.multiply(signs, scaled @ slopes + intercept)) / weights.sum()
    least = cp.Problem(cp.Minimize(loss + 0.03 * cp.norm1(slopes))).solve()
    path = mkl.SparseMKLClassifier(mkl.on_each(mkl.Linear()), loss="logistic").path(X, signs, [0.03], weights)
    assert path.objectives[0] == pytest.approx(least, abs=1e-5)


def test_cross_validation_scores_the_population():
    """The slope shows only in the rows that stand for nearly everyone."""
    x = np.random.default_rng(1).normal(size=(200, 1))
    side = np.tile([1, -1], 100)
    model, y = mkl.SparseMKLRegressor(mkl.on_each(mkl.Linear())), side * x[:, 0]
    assert not model.fit(x, y).weights_.any()
    model.fit(x, y, groups=np.arange(200) // 2, sample_weight=np.where(side > 0, 1, 0.01 * (np.arange(200) > 9)))
    assert model.predict([[1]]) == pytest.approx(1, abs=0.25)


def test_large_weights_are_no_more_evidence():
    folds, weights = list(np.random.default_rng(0).random((5, 3, 10))), 1.0 + COUNTS
    small, large = (CrossValidation.of(np.array([2, 1]), folds, np.arange(50), k * weights) for k in (1, 1000))
    assert [large.p_value, *large.errors] == pytest.approx([small.p_value, *small.errors])
    assert small.losses == pytest.approx(np.average(np.hstack(folds)[1:], axis=1, weights=weights))


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (np.ones(49), "50 rows but"),
        (np.r_[1, -1, np.ones(48)], "-1 in row 2"),
        (np.r_[np.nan, np.ones(49)], "nan in row 1"),
        (["heavy"] * 50, "other than numbers"),
        (np.zeros(50), "zero in every row"),
        (Y > 0, "only one class"),
    ],
)
def test_bad_weights_are_named(weights, message):
    for model in (mkl.SparseMKLClassifier(), mkl.MarginMKLClassifier()):
        with pytest.raises(mkl.InputError, match=message):
            model.fit(X, Y > 0, sample_weight=weights)
