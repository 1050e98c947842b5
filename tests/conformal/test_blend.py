import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

import mkl_core as mkl
from mkl_core.conformal.blend.full import _inverted
from mkl_core.models.splits import fold_numbers
from tests import oracles, planted


def brute_force(X, y, new, preparing, ranked, per_class=False, groups=None, kernels=oracles.default_blend_kernels):
    grams, groups = kernels(np.vstack([X, new]), preparing), None if groups is None else np.append(groups, -1)
    scores = [oracles.blend_scores(grams, np.append(y, label), y.max() + 1, groups) for label in range(y.max() + 1)]
    return [oracles.p_value(by_row, ranked & ((y == label) | (not per_class))) for label, by_row in enumerate(scores)]


@pytest.mark.parametrize(
    ("n_classes", "ties", "per_class", "grouped"),
    [(2, 0, 0, 0), (2, 1, 0, 0), (3, 0, 1, 0), (3, 1, 0, 0), (2, 0, 0, 1), (3, 1, 1, 1)],
)
def test_p_values_match_brute_force(n_classes, ties, per_class, grouped):
    generator = np.random.default_rng(n_classes)
    y = generator.permutation(30) % n_classes
    X = (generator.integers(2, size=(30, 3)) if ties else generator.normal(size=(30, 3))) + np.outer(y, [1.0, 0, 0])
    groups = generator.integers(8, size=26) if grouped else None
    p = mkl.ConformalMKLClassifier(per_class=bool(per_class)).fit(X[:26], y[:26], groups).predict_p(X[26:])
    everyone = np.ones(26, dtype=bool)
    np.testing.assert_allclose(
        p, [brute_force(X[:26], y[:26], new, slice(None), everyone, per_class, groups) for new in X[26:]]
    )


@pytest.mark.parametrize(("columns", "n_ranked"), [(2, 32), (40, 24)])
def test_past_the_joint_range_chosen_rows_prepare(monkeypatch, columns, n_ranked):
    monkeypatch.setattr("mkl_core.conformal.preparation.JOINT_BELOW", 10)
    X, y = np.random.default_rng(0).lognormal(0, 0.3, size=(35, columns)), np.arange(32) % 2
    model = mkl.ConformalMKLClassifier().fit(X[:32], y)
    preparing, ranked = np.append(model._blend.preparing, False), model._blend.ranked
    assert ranked.sum() == n_ranked
    np.testing.assert_allclose(
        model.predict_p(X[32:]), [brute_force(X[:32], y, new, preparing, ranked) for new in X[32:]]
    )


def test_a_users_member_is_the_mean_over_its_scope():
    def kernels(X, preparing):
        Z = oracles.standardised(X)
        curves = [oracles.prepared(np.exp(-oracles.distances(Z[:, [j]], 2) / 2)) for j in range(3)]
        return [np.mean(curves, axis=0), oracles.prepared(Z @ Z.T)]

    X, y = np.random.default_rng(1).normal(size=(28, 3)), np.arange(25) % 2
    p = (
        mkl.ConformalMKLClassifier(mkl.on_each(mkl.Gaussian(2.0)) + mkl.on_pairs(mkl.Linear()))
        .fit(X[:25], y)
        .predict_p(X[25:])
    )
    np.testing.assert_allclose(
        p, [brute_force(X[:25], y, new, slice(None), np.ones(25, dtype=bool), kernels=kernels) for new in X[25:]]
    )


@pytest.mark.parametrize("rows", [40, 220])
@pytest.mark.parametrize("smooth", [False, True])
@pytest.mark.parametrize("kind", [mkl.ConformalMKLClassifier, mkl.ConformalKNNClassifier, mkl.CrossConformalClassifier])
def test_a_rows_p_values_do_not_depend_on_its_batch(kind, smooth, rows):
    X, y = planted.split(planted.messy(rows + 6))
    model = kind(smooth=smooth).fit(X[:rows], y[:rows])
    p = model.predict_p(X[rows:])
    np.testing.assert_array_equal(p, np.vstack([model.predict_p(X.iloc[[row]]) for row in range(rows, rows + 6)]))
    assert np.allclose(p * (rows + 1), np.round(p * (rows + 1))) != smooth


@pytest.mark.simulation
def test_a_big_table_holds_calibration_rows_out_and_loses_little():
    X, y = planted.split(planted.classes(6_000, labels=("p", "q", "r"), noise=0.3))
    model = mkl.ConformalMKLClassifier().fit(X[:2_600], y[:2_600])
    sets = model.predict_set(X[2_600:], 0.9)
    assert "holds 650 rows out" in model.notes_[0]
    assert sets[np.arange(3_400), np.searchsorted(model.classes_, y[2_600:])].mean() == pytest.approx(0.9, abs=0.035)
    assert (sets.sum(axis=1) > 1).mean() < 0.15


@pytest.mark.parametrize("estimator", [LogisticRegression(), LinearSVC()])
def test_cross_conformal_pools_the_folds_counts(estimator):
    X, y = planted.split(planted.classes(66))
    X, y, counts = X.to_numpy(), (y == "yes").to_numpy(dtype=int), np.ones((6, 2))
    folds = fold_numbers(60, 5, 0, y[:60])
    for fold in range(5):
        Z = oracles.standardised(X, X[:60][folds != fold])
        f = estimator.fit(Z[:60][folds != fold], y[:60][folds != fold]).decision_function(Z)
        scores = (f[:60] * (1 - 2 * y[:60]))[folds == fold]
        counts += (scores >= np.outer(f[60:], [1, -1])[..., None]).sum(axis=2)
    np.testing.assert_allclose(
        mkl.CrossConformalClassifier(estimator).fit(X[:60], y[:60]).predict_p(X[60:]), counts / 61
    )


def test_an_interval_reaches_to_the_conformal_order_statistic():
    X, y = planted.split(planted.quantity(150))
    model = mkl.ConformalMKLRegressor(epsilon=0.02).fit(X, y)
    lower, upper = model.predict_interval(X[:3], 0.9).T
    np.testing.assert_allclose((upper - lower) / 2, np.sort(np.abs(model._misses))[int(np.ceil(0.9 * 51)) - 1])
    np.testing.assert_allclose((upper + lower) / 2, model.predict(X[:3]))
    assert model.predict_interval(X[:1], 0.99).tolist() == [[-np.inf, np.inf]]


def test_a_large_triangle_is_inverted_by_halves():
    lower = np.asfortranarray(np.tril(np.random.default_rng(0).random((301, 301))) + 20 * np.eye(301))
    np.testing.assert_allclose(_inverted(lower.copy("F")) @ lower, np.eye(301), atol=1e-12)
