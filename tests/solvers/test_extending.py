"""A loss and two penalties written as an outside author would, with no edit to the package."""

from dataclasses import dataclass

import cvxpy as cp
import numpy as np
import pytest

import mkl_core as mkl
from mkl_core.solvers.sparse.losses import LOSSES, Loss
from mkl_core.solvers.sparse.penalties import PENALTIES, Lasso, Penalty
from tests import oracles
from tests.solvers.problems import KERNELS, stated, stated_quantity

PRICES = np.array([3, 1, 0.8, 1.2, 2, 0.5, 1, 0.7, 1.5])


class Priced(Lasso):
    name, label, summary = "priced", "Priced", "Charges each kernel its price."

    def strengths(self):
        return self.epsilon * PRICES[self.kernels]


class FromScratch(Penalty):
    name, label, summary = "scratch", "From scratch", "The priced lasso again, with nothing for cvxpy."

    def values(self, squares):
        return self.epsilon * PRICES[self.kernels] * np.sqrt(self.layout.by_kernel(squares))

    def profile(self, mix):
        return (self.epsilon * PRICES[self.kernels])[self.layout.owner] ** -2

    def dual_norms(self, squared_correlations, mix, exact=True):
        return np.sqrt(self.layout.by_kernel(squared_correlations)) / (self.epsilon * PRICES[self.kernels]), mix


@dataclass(frozen=True)
class Huber(Loss):
    name, label, summary = "huber", "Huber", "Charges a large miss by its size, not its square."
    for_quantities = True

    delta: float = 0.5

    def values(self, targets, fitted):
        slope = self.derivative(targets, fitted)
        return slope * (fitted - targets - slope / 2)

    def derivative(self, targets, fitted):
        return np.clip(fitted - targets, -self.delta, self.delta)

    def curvature(self, targets, fitted):
        return 1.0 * (np.abs(fitted - targets) <= self.delta)

    def dual_values(self, targets, residuals):
        return residuals * (targets - residuals / 2)


@pytest.fixture(autouse=True)
def registered():
    added = [(PENALTIES, Priced), (PENALTIES, FromScratch), (LOSSES, Huber)]
    for registry, entry in added:
        registry.add(entry)
    yield
    for registry, entry in added:
        registry.remove(entry.name)


@pytest.mark.parametrize(
    ("penalty", "loss"),
    [
        *((penalty, loss) for penalty in ("priced", "scratch") for loss in ("squared", "logistic")),
        pytest.param("priced", "hinge", marks=pytest.mark.simulation),
    ],
)
def test_an_outside_penalty_matches_cvxpy(penalty, loss):
    X, y, roots, Y = stated(("p", "q", "r"))
    model = mkl.SparseMKLClassifier(KERNELS, epsilon=0.03, loss=loss, penalty=penalty).fit(X, y)
    expected = oracles.sparse_objective(roots, Y, 0.03, loss, "lasso", weights=list(PRICES))
    assert model.objective_ == pytest.approx(expected, abs=1e-6)
    ends = model.path(X, y, model.epsilon_max_ * np.array([1, 0.95]))
    assert ends.weights.sum(axis=1).tolist() == pytest.approx([0, 1])
    assert not ends.tied.any()


@pytest.mark.simulation
@pytest.mark.parametrize("delta", [0.05, 0.5])
@pytest.mark.parametrize("penalty", ["lasso", "double", "elastic"])
def test_an_outside_loss_matches_cvxpy(penalty, delta):
    X, y, roots, Y = stated_quantity()
    model = mkl.SparseMKLRegressor(KERNELS, loss=Huber(delta), penalty=penalty)
    path = model.path(X, y, model.path(X, y, [100]).epsilon_max * np.array([0, 0.05, 0.5, 1]))
    expected = [
        oracles.sparse_objective(roots, Y, epsilon, lambda Y, f: cp.huber(Y - f, delta) / 2, penalty)
        for epsilon in path.epsilons
    ]
    np.testing.assert_allclose(path.objectives, expected, atol=1e-6, rtol=0)


@pytest.mark.simulation
def test_both_together_are_cross_validated():
    X, y, _, _ = stated_quantity()
    assert mkl.SparseMKLRegressor(KERNELS, loss="huber", penalty="scratch").fit(X, y).score(X, y) > 0.7


@pytest.mark.parametrize(
    ("options", "lacking"),
    [
        ({"penalty": "scratch", "solver": "cvxpy"}, "penalty “scratch”"),
        ({"penalty": "scratch", "loss": "hinge"}, "penalty “scratch”"),
        ({"loss": "huber", "solver": "cvxpy"}, "loss “huber”"),
    ],
)
def test_cvxpy_is_refused_clearly_where_it_was_not_provided_for(options, lacking):
    with pytest.raises(mkl.InputError, match=f"{lacking} has no `conic` method.* solver “auto”"):
        mkl.SparseMKLClassifier(KERNELS, epsilon=0.03, **options).fit(*stated(("n", "y"))[:2])


def test_a_loss_says_what_it_suits():
    with pytest.raises(mkl.InputError, match="Use “squared” or “huber”"):
        mkl.SparseMKLRegressor(loss="logistic").fit(*stated_quantity()[:2])
    assert [name for name in LOSSES if hasattr(mkl.SparseMKLClassifier(loss=name), "predict_proba")] == ["logistic"]
