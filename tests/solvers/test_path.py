import warnings

import cvxpy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso, LinearRegression

import mkl_core as mkl
from mkl_core.solvers.sparse import newton
from mkl_core.solvers.sparse.losses import LOSSES
from tests import oracles, planted
from tests.solvers.problems import KERNELS, stated

EVERY_FORM = [
    (loss, penalty) for loss in ("squared", "logistic", "hinge") for penalty in ("lasso", "double", "elastic")
]


@pytest.mark.simulation
@pytest.mark.parametrize("labels", [("n", "y"), ("p", "q", "r")])
@pytest.mark.parametrize(("loss", "penalty"), EVERY_FORM)
def test_objectives_match_cvxpy(loss, penalty, labels):
    X, y, roots, Y = stated(labels)
    model = mkl.SparseMKLClassifier(KERNELS, loss=loss, penalty=penalty)
    top = model.path(X, y, [0]).epsilon_max
    path = model.path(X, y, top * np.array([0, 0.05, 0.4, 0.95, 1]))
    expected = [oracles.sparse_objective(roots, Y, epsilon, loss, penalty) for epsilon in path.epsilons]
    np.testing.assert_allclose(path.objectives, expected, atol=1e-6, rtol=0)
    assert (path.gaps <= 1e-6 * path.objectives[-1]).all()
    assert path.weights.sum(axis=1).tolist() == pytest.approx([1, 1, 1, 1, 0])
    reference = model.set_params(solver="cvxpy").path(X, y, path.epsilons[2:3])
    assert reference.objectives[0] == pytest.approx(expected[2], abs=1e-6)


def test_the_objective_is_that_of_the_predictions():
    X, y = planted.split(planted.classes(80))
    model = mkl.SparseMKLClassifier(KERNELS, epsilon=0.02).fit(X, y)
    loss = ((np.where(y == "yes", 1, -1) - model.decision_function(X)) ** 2).mean() / 2
    assert loss + 0.02 * model._fit.factored.layout.norms(model._fit.coefs[0]).sum() == pytest.approx(model.objective_)


def test_linear_kernels_on_each_column_are_the_plain_lasso():
    X, y = planted.split(planted.quantity())
    model = mkl.SparseMKLRegressor(mkl.on_each(mkl.Linear()), epsilon=0.03, tol=1e-12).fit(X, y)
    Z = oracles.standardised(X.to_numpy())
    peer = Lasso(0.03 * y.std(ddof=0), tol=1e-12).fit(Z, y)
    np.testing.assert_allclose(model.predict(X), peer.predict(Z), atol=1e-6)
    np.testing.assert_allclose(model.weights_, np.abs(peer.coef_) / np.abs(peer.coef_).sum(), atol=1e-6)


def test_a_loose_fit_is_within_its_gap_of_the_optimum():
    X, y, roots, Y = stated(("n", "y"))
    model = mkl.SparseMKLClassifier(KERNELS, epsilon=0.02, tol=0.1).fit(X, y)
    assert 1e-7 < model.objective_ - oracles.sparse_objective(roots, Y, 0.02, "squared", "lasso") <= model.dual_gap_


def test_stopping_short_warns(monkeypatch):
    monkeypatch.setattr(newton, "MAX_STEPS", 0)
    with pytest.warns(ConvergenceWarning, match="duality gap of .* tolerance"):
        mkl.SparseMKLClassifier(KERNELS, epsilon=0.02).fit(*planted.split(planted.classes()))


@pytest.mark.simulation
@given(st.integers(0, 10**6), st.integers(8, 50), st.integers(2, 7), st.sampled_from(EVERY_FORM[:6]), st.integers(2, 3))
def test_awkward_tables_still_get_a_certified_path(seed, rows, columns, form, n_classes):
    generator = np.random.default_rng(seed)
    draws = [
        generator.normal,
        generator.standard_cauchy,
        lambda size: generator.random(size) < 0.15,
        lambda size: np.ones(size),
    ]
    X = np.column_stack([draws[generator.integers(4)](size=rows) for _ in range(columns)]).astype(float)
    X, y = np.hstack([X, X[:, :1]]), generator.permutation(rows) % n_classes
    kernels = mkl.on_pairs(mkl.Linear()) + mkl.on_each(mkl.Gaussian()) + mkl.on_all(mkl.Polynomial(3, 1))
    path = mkl.SparseMKLClassifier(kernels, loss=form[0], penalty=form[1]).path(X, y)
    assert (path.gaps <= 1e-6 * path.objectives[0]).all()
    assert (np.diff(path.objectives) <= 1e-6).all()
    assert not path.weights.iloc[0].any()


def test_tied_pairings_do_not_depend_on_column_order():
    X, generator = planted.measurements(200, 6)
    y = X[list("abcd")] @ [1.0, 0.9, 0.8, 0.7] + generator.normal(size=200)

    def weights(order, **options):
        path = mkl.SparseMKLRegressor(mkl.on_pairs(mkl.Linear()), **options).path(X[list(order)], y, [0.1])
        return {frozenset(name[8::4]): weight for name, weight in path.weights.iloc[0].items()}, path.tied[0]

    forwards, tied = weights("abcdef")
    assert tied
    assert weights("fcadbe")[0] == pytest.approx(forwards, abs=1e-4)
    assert weights("abcdef", solver="cvxpy")[0] == pytest.approx(forwards, abs=1e-4)


@pytest.mark.simulation
@pytest.mark.parametrize("epsilon", [1e-9, 1e-13])
@pytest.mark.parametrize(("loss", "penalty"), EVERY_FORM)
def test_a_tiny_epsilon_is_certified_or_warns(loss, penalty, epsilon):
    X, y = planted.split(planted.classes(40, noise=1.5))
    model = mkl.SparseMKLClassifier(mkl.on_pairs(mkl.Linear()), loss=loss, penalty=penalty)
    empty, moderate = model.path(X, y, [1e3, 1e-3]).objectives
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model.set_params(epsilon=epsilon).fit(X, y)
    assert [w.category for w in caught] == [ConvergenceWarning] * int(model.dual_gap_ > 1e-6 * empty)
    losses = LOSSES[loss]().values(np.where(y == "yes", 1, -1), model.decision_function(X))
    assert losses.mean() - 1e-9 <= model.objective_ <= moderate


def test_at_a_tiny_epsilon_linear_pairs_are_least_squares():
    X, y = planted.split(planted.quantity())
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = mkl.SparseMKLRegressor(mkl.on_pairs(mkl.Linear()), epsilon=1e-13).fit(X, y)
    np.testing.assert_allclose(model.predict(X), LinearRegression().fit(X, y).predict(X), atol=1e-3)


def test_a_failed_factorisation_warns_with_a_true_gap(monkeypatch):
    def failing(systems, penalty, *rest):
        if penalty.epsilon < 0.05:
            raise np.linalg.LinAlgError
        return newton.minimise(systems, penalty, *rest)

    monkeypatch.setattr("mkl_core.solvers.sparse.path.minimise", failing)
    X, y, roots, Y = stated(("n", "y"))
    with pytest.warns(ConvergenceWarning, match="Raise tol or ε"):
        model = mkl.SparseMKLClassifier(KERNELS, epsilon=0.02).fit(X, y)
    assert 0 < model.objective_ - oracles.sparse_objective(roots, Y, 0.02, "squared", "lasso") <= model.dual_gap_


def test_an_epsilon_lost_in_rounding_is_refused():
    with pytest.raises(mkl.InputError, match=r"1e-300 is too small .* or 0 for no sparsity"):
        mkl.SparseMKLClassifier(epsilon=1e-300).fit(*planted.split(planted.classes()))


@pytest.mark.parametrize("gives_up", [True, False])
def test_a_failure_of_cvxpy_is_a_sentence(monkeypatch, gives_up):
    def solve(*_, **__):
        if gives_up:
            raise cvxpy.SolverError

    monkeypatch.setattr(cvxpy.Problem, "solve", solve)
    with pytest.raises(mkl.InputError, match="The cvxpy solver failed"):
        mkl.SparseMKLClassifier(epsilon=0.1, loss="hinge").fit(*planted.split(planted.classes(20)))
