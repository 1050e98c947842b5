from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from scipy.special import expit
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

import mkl_core as mkl
from mkl_core.conformal.calibration_set import row_weights
from mkl_core.ensemble.exact_ridge import _inverted
from mkl_core.models.splits import fold_numbers
from tests import oracles, planted


def margins(X, y, new, preparing, groups=None, machines=oracles.default_blend_machines, balanced=False):
    """Under each candidate label, the labels and the margins of all n + 1 rows."""
    build, groups = partial(machines, np.vstack([X, new]), preparing), None if groups is None else np.append(groups, -1)
    worth = None if groups is None else np.append(row_weights(y, groups[:-1]), 1)
    for label in range(y.max() + 1):
        yield (
            np.append(y, label),
            oracles.blend_margins(build, np.append(y, label), y.max() + 1, groups, worth, balanced),
        )


def brute_force(
    X, y, new, preparing, in_calibration, per_class=False, groups=None, machines=oracles.default_blend_machines
):
    return [
        oracles.p_value(-leads[np.arange(len(labels)), labels], in_calibration & ((y == labels[-1]) | (not per_class)))
        for labels, leads in margins(X, y, new, preparing, groups, machines, per_class)
    ]


@pytest.mark.parametrize(
    ("n_classes", "ties", "per_class", "grouped"),
    [(2, 0, 0, 0), (2, 1, 0, 0), (3, 0, 1, 0), (3, 1, 0, 0), (2, 0, 0, 1), (3, 1, 1, 1), (2, 0, 1, 0)],
)
def test_p_values_match_brute_force(n_classes, ties, per_class, grouped):
    generator = np.random.default_rng(n_classes)
    y = np.minimum(generator.permutation(30) % (n_classes + 2 * per_class), n_classes - 1)
    X = (generator.integers(2, size=(30, 3)) if ties else generator.normal(size=(30, 3))) + np.outer(y, [1.0, 0, 0])
    groups = generator.integers(6, size=26) + 3 * y[:26] if grouped else None
    model = mkl.ConformalMKLClassifier(per_class=bool(per_class)).fit(X[:26], y[:26], groups)
    p, in_calibration = model.predict_p(X[26:]), model._blend.in_calibration
    cells = np.column_stack([groups if grouped else np.arange(26), per_class * y[:26]])
    assert sorted(cells[in_calibration].tolist()) == np.unique(cells, axis=0).tolist()
    np.testing.assert_allclose(
        p, [brute_force(X[:26], y[:26], new, slice(None), in_calibration, per_class, groups) for new in X[26:]]
    )


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.simulation
def test_the_scales_follow_the_candidate_label_and_an_older_files_range_is_venn_abers(n_classes):
    generator = np.random.default_rng(0)
    y = np.arange(33) % n_classes
    X = generator.normal(size=(33, 8)) + np.outer(y, np.linspace(0.5, 1.5, 8))
    model, new = mkl.ConformalMKLClassifier(per_class=False).fit(X[:30], y[:30]), X[30:]
    blend = model._blend
    patterns = np.vstack(list(blend._committee.scales_with(model._rows(model.matched(new)), blend._candidates)))
    assert len(np.unique(patterns, axis=0)) > 1
    expected = [brute_force(X[:30], y[:30], row, slice(None), np.ones(30, dtype=bool)) for row in new]
    np.testing.assert_allclose(model.predict_p(new), expected)
    model._blend = replace(blend, venn_abers=True)
    for row, risks, found in zip(new, model.predict_proba(new), model.predict_proba_range(new), strict=True):
        shares = [
            [IsotonicRegression().fit_transform(leads[:, k], 1.0 * (labels == k))[-1] for k in range(n_classes)]
            for labels, leads in margins(X[:30], y[:30], row, slice(None))
        ]
        np.testing.assert_allclose(found.T, [np.min([*shares, risks], axis=0), np.max([*shares, risks], axis=0)])


def test_the_blend_leans_on_what_matters_and_its_risks_are_near_the_truth():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(500, 60))
    truth = expit(2 * X[:, 0] - 2 * X[:, 1])
    model = mkl.ConformalMKLClassifier().fit(X[:400], (generator.random(500) < truth)[:400])
    assert set(model.leans_on_.index[:2]) == {"x0", "x1"}
    assert model.weights_.sum() == pytest.approx(1)
    assert model.weights_.filter(like="focused").sum() > 0.5
    assert np.abs(model.predict_proba(X[400:])[:, 1] - truth[400:]).mean() < 0.08


def test_on_noise_the_risk_stays_near_the_share_of_the_class():
    gaps = []
    for seed in range(5):
        X = np.random.default_rng(seed).normal(size=(300, 5))
        gaps.append(mkl.ConformalMKLClassifier().fit(X[:200], np.arange(200) < 20).predict_proba(X[200:])[:, 1] - 0.1)
    assert np.abs(gaps).mean() < 0.04


@pytest.mark.parametrize("blank", [np.nan, None])
def test_a_gap_that_tells_the_outcome_is_used(blank):
    X, generator = planted.measurements(150)
    X["scan"] = X.pop("e") if blank is not None else generator.choice(["left", "right"], 150)
    y = generator.random(150) < 0.4
    X.loc[y, "scan"] = blank
    model = mkl.ConformalMKLClassifier().fit(X[:100], y[:100])
    assert model.leans_on_.index[0] == "scan"
    assert (model.predict_set(X[100:]).sum(axis=1) <= 1).all()
    assert (model.predict(X[100:]) == y[100:]).all()


@pytest.mark.simulation
@pytest.mark.parametrize(("columns", "n_ranked"), [(2, 32), (40, 24)])
def test_past_the_joint_range_chosen_rows_prepare(monkeypatch, columns, n_ranked):
    monkeypatch.setattr("mkl_core.conformal.preparation.JOINT_BELOW", 10)
    X, y = np.random.default_rng(0).lognormal(0, 0.3, size=(35, columns)), np.arange(32) % 2
    model = mkl.ConformalMKLClassifier(per_class=False).fit(X[:32], y)
    preparing, in_calibration = np.append(model._blend.preparing, False), model._blend.in_calibration
    assert in_calibration.sum() == n_ranked
    np.testing.assert_allclose(
        model.predict_p(X[32:]), [brute_force(X[:32], y, new, preparing, in_calibration) for new in X[32:]]
    )


def test_a_users_member_is_the_mean_over_its_scope():
    def machines(X, preparing, Y, worth):
        Z = oracles.standardised(X)
        curves = [oracles.prepared(np.exp(-oracles.distances(Z[:, [j]], 2) / 2)) for j in range(3)]
        return [(K, ridge) for K in (np.mean(curves, axis=0), oracles.prepared(Z @ Z.T)) for ridge in (0.2, 10)]

    X, y = np.random.default_rng(1).normal(size=(28, 3)), np.arange(25) % 2
    p = (
        mkl.ConformalMKLClassifier(mkl.on_each(mkl.Gaussian(2.0)) + mkl.on_pairs(mkl.Linear()), per_class=False)
        .fit(X[:25], y)
        .predict_p(X[25:])
    )
    np.testing.assert_allclose(
        p, [brute_force(X[:25], y, new, slice(None), np.ones(25, dtype=bool), machines=machines) for new in X[25:]]
    )


@pytest.mark.parametrize("rows", [40, 220])
@pytest.mark.parametrize("smooth", [False, True])
@pytest.mark.parametrize("kind", [mkl.ConformalMKLClassifier, mkl.ConformalKNNClassifier, mkl.CrossConformalClassifier])
def test_a_rows_p_values_do_not_depend_on_its_batch(kind, smooth, rows):
    X, y = planted.split(planted.messy(rows + 6))
    model = kind(smooth=smooth, per_class=False).fit(X[:rows], y[:rows])
    p = model.predict_p(X[rows:])
    np.testing.assert_array_equal(p, np.vstack([model.predict_p(X.iloc[[row]]) for row in range(rows, rows + 6)]))
    assert np.allclose(p * (rows + 1), np.round(p * (rows + 1))) != smooth


@pytest.mark.simulation
def test_a_big_table_holds_calibration_rows_out_and_loses_little():
    X, y = planted.split(planted.classes(6_000, labels=("p", "q", "r"), noise=0.3))
    model = mkl.ConformalMKLClassifier().fit(X[:2_600], y[:2_600])
    sets = model.predict_set(X[2_600:], 0.9)
    assert f"holds {model.n_ranked_.sum()} rows out" in model.notes_[0]
    np.testing.assert_allclose(model.n_ranked_, y[:2_600].value_counts().sort_index() / 4, atol=0.5)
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
        mkl.CrossConformalClassifier(estimator, per_class=False).fit(X[:60], y[:60]).predict_p(X[60:]), counts / 61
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
