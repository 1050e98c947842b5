from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import lsq_linear
from sklearn.linear_model import ElasticNet

import mkl_core as mkl
from mkl_core.solvers.sparse.bounded_step import low_rank_step
from tests import oracles, planted
from tests.solvers.problems import KERNELS, stated, stated_quantity


@pytest.mark.parametrize("ratio", [0.01, 0.5, 0.999999])
def test_a_quantity_matches_cvxpy(ratio):
    X, y, roots, Y = stated_quantity()
    path = mkl.SparseMKLRegressor(KERNELS, penalty="elastic", l1_ratio=ratio).path(X, y, [0.3, 0.02])
    expected = [oracles.sparse_objective(roots, Y, e, "squared", "elastic", ratio) for e in path.epsilons]
    np.testing.assert_allclose(path.objectives, expected, atol=1e-6, rtol=0)


@pytest.mark.parametrize("loss", ["squared", "logistic"])
def test_more_kernels_than_columns_match_cvxpy(loss):
    X, generator = planted.measurements(50, 10)
    y = X.sum(axis=1) + generator.normal(size=50) > 0
    Z = oracles.standardised(X.to_numpy())
    roots = [Z[:, pair] / np.sqrt(2) for pair in combinations(range(10), 2)]
    model = mkl.SparseMKLClassifier(
        mkl.on_pairs(mkl.Linear()), epsilon=0.05, loss=loss, penalty="elastic", l1_ratio=0.2
    )
    expected = oracles.sparse_objective(roots, np.where(y, 1.0, -1.0)[:, None], 0.05, loss, "elastic", 0.2)
    assert model.fit(X, y).objective_ == pytest.approx(expected, abs=1e-6)
    assert (model.weights_ > 0).sum() > 20


def test_linear_kernels_on_each_column_are_scikit_learns_elastic_net():
    X, y, _, Y = stated_quantity()
    model = mkl.SparseMKLRegressor(mkl.on_each(mkl.Linear()), epsilon=0.1, penalty="elastic", l1_ratio=0.3, tol=1e-12)
    peer = np.abs(ElasticNet(0.1, l1_ratio=0.3, tol=1e-12).fit(oracles.standardised(X.to_numpy()), Y[:, 0]).coef_)
    np.testing.assert_allclose(model.fit(X, y).weights_, peer / peer.sum(), atol=1e-6)


@pytest.mark.parametrize("loss", ["squared", "logistic"])
def test_a_loose_fit_is_within_its_gap_of_the_optimum(loss):
    X, y, roots, Y = stated(("n", "y"))
    model = mkl.SparseMKLClassifier(KERNELS, epsilon=0.02, loss=loss, penalty="elastic", tol=0.1).fit(X, y)
    assert 1e-7 < model.objective_ - oracles.sparse_objective(roots, Y, 0.02, loss, "elastic") <= model.dual_gap_


def test_a_ratio_of_one_is_the_lasso():
    X, y, _, _ = stated(("n", "y"))
    lasso, elastic = (mkl.SparseMKLClassifier(KERNELS, penalty=p, l1_ratio=1).path(X, y) for p in ("lasso", "elastic"))
    np.testing.assert_allclose(elastic.weights, lasso.weights, atol=1e-9)


@pytest.mark.parametrize("loss", ["squared", "logistic", pytest.param("hinge", marks=pytest.mark.simulation)])
def test_epsilon_max_is_the_lassos_over_the_ratio(loss):
    X, y, _, _ = stated(("n", "y"))
    models = (mkl.SparseMKLClassifier(KERNELS, loss=loss, penalty=p, l1_ratio=0.25) for p in ("lasso", "elastic"))
    lasso, elastic = (model.path(X, y, [100]).epsilon_max for model in models)
    assert elastic == pytest.approx(4 * lasso, rel=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_it_keeps_look_alikes_together_where_the_lasso_picks_one(seed):
    X, generator = planted.measurements(300, seed=seed)
    X = X.assign(b=X["a"] + 0.1 * X["b"], c=X["a"] + 0.1 * X["c"])
    y = X["a"] + 0.05 * generator.normal(size=300)
    models = (mkl.SparseMKLRegressor(mkl.on_each(mkl.Linear()), epsilon=0.4, penalty=p) for p in ("lasso", "elastic"))
    lasso, elastic = (model.fit(X, y).weights_.to_numpy() for model in models)
    assert lasso[0] > 0.9
    np.testing.assert_allclose(elastic, [1 / 3, 1 / 3, 1 / 3, 0, 0], atol=0.02)


@pytest.mark.parametrize("ratio", [0, -0.1, 1.1, float("nan"), "0.5", None, True])
def test_a_ratio_out_of_range_is_refused(ratio):
    with pytest.raises(mkl.InputError, match=r"l1_ratio is .* above 0 and at most 1"):
        mkl.ConformalMKLRegressor(penalty="elastic", l1_ratio=ratio).fit(*planted.split(planted.quantity()))


@pytest.mark.parametrize("ridge", [1, 1e-3, 1e-9])
@pytest.mark.parametrize("seed", range(3))
def test_the_low_rank_step_is_bounded_least_squares(seed, ridge):
    generator = np.random.default_rng(seed)
    root, diagonal = generator.normal(size=(30, 4)), ridge * generator.uniform(0.5, 2, 30)
    gradient, current = generator.normal(size=30) + 1, np.maximum(generator.normal(size=30), 0)
    upper = np.linalg.cholesky(root @ root.T + np.diag(diagonal)).T
    expected = lsq_linear(upper, -np.linalg.solve(upper.T, gradient), (-current, np.inf), "bvls", tol=1e-14).x
    step = low_rank_step(root, diagonal, gradient, current)
    assert (current + step >= 0).all()
    ours, best = (gradient @ d + ((upper @ d) ** 2).sum() / 2 for d in (step, expected))
    # A diagonal near rounding is damped, which shortens the step.
    assert ours <= best * (1 - 1e-9 if ridge > 1e-6 else 0.5)


def test_a_small_l1_ratio_does_not_underfit():
    X, y = planted.split(planted.quantity())
    lasso, elastic = (
        mkl.SparseMKLRegressor(mkl.on_each(mkl.Linear()), penalty="elastic", l1_ratio=r).fit(X, y) for r in (1, 0.001)
    )
    assert elastic.score(X, y) > lasso.score(X, y) - 0.05
