import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import Ridge

import mkl_core as mkl
from mkl_core.ensemble.low_rank_ridge import LowRankRidge, nystroem, on_landmarks
from mkl_core.ensemble.members import Term
from mkl_core.ensemble.trees import Trees, boosted
from mkl_core.models.splits import random_part


@pytest.fixture(autouse=True)
def held_out_from_few_rows(monkeypatch):
    monkeypatch.setattr("mkl_core.conformal.blend.classifier.BLEND_EXACT_ROWS", 10)


@pytest.mark.parametrize(("present", "n_outputs"), [([0, 1], 1), ([0, 1, 2], 3), ([0, 2, 3], 4), ([0, 2], 3)])
def test_the_kept_trees_agree_with_scikit_learn(present, n_outputs):
    X = np.random.default_rng(0).normal(size=(400, 5)).round(1)
    codes, positions = np.take(present, (3 * np.abs(X[:, 1] + X[:, 4])).astype(int) % len(present)), np.array([1, 2, 4])
    booster = boosted(X[:300, positions], codes[:300], 5, 0.3, 10, 0)
    theirs = booster.decision_function(X[:, positions]).reshape(400, -1)
    ours = Trees.of([booster], positions, n_outputs)((X, X))
    used = ours[:, present[-theirs.shape[1] :]] if n_outputs > 1 else ours
    assert used - used[0] == pytest.approx(theirs - theirs[0])
    assert np.abs(ours).sum() == pytest.approx(np.abs(used).sum())


def test_a_fit_on_landmarks_is_ridge_regression_on_nystroem_features():
    generator, kernel = np.random.default_rng(0), mkl.Laplace(3.0)
    X, targets, folds = generator.normal(size=(90, 3)), generator.normal(size=(2, 90)), [slice(0, 20), slice(20, 35)]
    basis = on_landmarks(Term(kernel, [0, 1, 2], False), X, X[40:60])
    fit = LowRankRidge.of(basis, X, targets, folds).leave_folds_out((0.5,))
    expansion, left_out = fit.weighted(np.ones(1)).features, fit.left_out[0]
    features = np.linalg.solve(np.linalg.cholesky(kernel(X[40:60], X[40:60])), kernel(X[40:60], X)).T
    peer = Ridge(0.5 * (1 - kernel(X, X).mean()))
    assert expansion(X) == pytest.approx(peer.fit(features, targets.T).predict(features), abs=1e-6)
    for fold in folds:
        peer.fit(np.delete(features, fold, axis=0), np.delete(targets.T, fold, axis=0))
        assert pytest.approx(peer.predict(features[fold]), abs=1e-6) == left_out[:, fold].T


def test_leaving_one_row_out_of_a_low_rank_fit_is_a_refit_without_it():
    generator, ridges = np.random.default_rng(0), (0.1, 5.0)
    X, targets = generator.normal(size=(50, 3)), generator.normal(size=(2, 50))
    basis = nystroem(Term(mkl.Laplace(3.0), [0, 1, 2], False), X[:20], 20)
    features = basis.design(X)
    outputs, _ = LowRankRidge.of(basis, X, targets, [slice(10)]).leave_one_out(ridges, features, targets)
    for ridge, left_out in zip(ridges, outputs, strict=True):
        peer = Ridge(ridge, fit_intercept=False).fit(features[1:], targets.T[1:])
        assert left_out[:, 0] == pytest.approx(peer.predict(features[:1])[0])


@pytest.mark.simulation
def test_a_planted_interaction_is_found_among_noise_and_survives_saving(tmp_path):
    generator = np.random.default_rng(0)
    X = pd.DataFrame(generator.normal(size=(3_000, 60))).add_prefix("x")
    risk = expit(2 * X["x0"] + 3 * X["x0"] * X["x1"])
    y = generator.random(3_000) < risk
    model = mkl.ConformalMKLClassifier().fit(X[:2_000], y[:2_000])
    assert set(model.leans_on_.index[:2]) == {"x0", "x1"}
    assert len(model.leans_on_) < 8
    assert np.abs(model.predict_proba(X[2_000:])[:, 1] - risk[2_000:]).mean() < 0.08
    assert "boosted trees" in model.notes_[0]
    assert "Boosted trees" in model.weights_
    mkl.save(model, tmp_path / "model")
    assert np.array_equal(mkl.load(tmp_path / "model").predict_proba(X[:50]), model.predict_proba(X[:50]))


@pytest.mark.simulation
def test_pure_noise_is_seldom_leaned_on_and_gets_the_base_rate():
    generator, leaned = np.random.default_rng(0), 0
    for _ in range(5):
        X, y = generator.normal(size=(900, 20)), generator.random(900) < 0.3
        model = mkl.ConformalMKLClassifier().fit(X[:700], y[:700])
        leaned += len(model.leans_on_)
        assert np.abs(model.predict_proba(X[700:])[:, 1] - 0.3).mean() < 0.07
    assert leaned <= 4


def test_the_held_out_labels_change_nothing_that_is_learned():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(120, 3))
    y, held_out = X[:, 0] > 0, random_part(120, 0.25, 0)
    first, second = (mkl.ConformalMKLClassifier(per_class=False).fit(X, labels)._blend for labels in (y, y ^ held_out))
    assert np.array_equal(first.codes, 1 - second.codes)
    assert np.array_equal(first.outputs, second.outputs)


@pytest.mark.simulation
@pytest.mark.parametrize("kind", ["a class of one", "a class of two", "gaps", "constant", "two groups", "a wild cell"])
def test_awkward_tables(kind):
    generator = np.random.default_rng(1)
    X, groups = generator.normal(size=(200, 3)), np.arange(200) % 2 if kind == "two groups" else None
    y = (X[:, 0] > 0).astype(int)
    if kind == "a class of one":
        y[0] = 2
    elif kind == "a class of two":
        y = (np.arange(200) < 2).astype(int)
    elif kind == "gaps":
        X[:, 0] = np.where(y, np.nan, generator.normal(size=200))
    elif kind == "constant":
        X[:], y = 1.0, (np.arange(200) < 10).astype(int)
    elif kind == "a wild cell":
        X[::40, 1] = 1e12
    model = mkl.ConformalMKLClassifier(standardize=kind != "a wild cell").fit(X, y, groups)
    assert (model.predict_proba(X).argmax(axis=1) == y).mean() > 0.9


def test_a_model_file_cannot_hold_a_tree_that_leads_back(tmp_path):
    X = np.random.default_rng(0).normal(size=(120, 2))
    model = mkl.ConformalMKLClassifier().fit(X, X[:, 0] > 0)
    model._blend.stack.parts[-1].rights[0] = 0
    with pytest.raises(mkl.InputError, match="leads back"):
        mkl.save(model, tmp_path / "model")
