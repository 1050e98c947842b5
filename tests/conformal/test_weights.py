"""Sampling weights: against counting by hand, and against a planted population."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import isotonic_regression
from scipy.special import expit

import mkl_core as mkl
from mkl_core.conformal.along_path import IntervalsAlongPath, SetsAlongPath
from mkl_core.conformal.blend import classifier
from mkl_core.conformal.given_scores import ScoreClassifier, ScoreRegressor
from mkl_core.conformal.learn_then_test import error_bounds
from mkl_core.conformal.quantity import regressor
from mkl_core.conformal.recalibrated.classifier import RecalibratedClassifier
from mkl_core.conformal.recalibrated.regressor import RecalibratedRegressor
from mkl_core.conformal.venn_abers import venn_abers
from mkl_core.stats.weights import at_prevalence, effective_size


def cases(rows, share, seed):
    generator = np.random.default_rng(seed)
    y = (generator.random(rows) < share).astype(int)
    return pd.DataFrame(generator.normal(size=(rows, 2)) + np.outer(y, [1.8, 0]), columns=["a", "b"]), y


def amounts(rows, seed, sampled=False):
    """If ``sampled``, a row that lies above the line is likelier to be kept. Also the weights that undo that."""
    generator = np.random.default_rng(seed)
    X, noise = generator.normal(size=(2 * rows, 2)), generator.normal(size=2 * rows)
    chance = 0.15 + 0.7 * expit(3 * noise) if sampled else np.full(2 * rows, 0.5)
    kept = generator.random(2 * rows) < chance
    return pd.DataFrame(X[kept], columns=["a", "b"]), (X[:, 0] + noise)[kept], 1 / chance[kept]


def reloaded(model, tmp_path):
    mkl.save(model, tmp_path / "model.kscope")
    return mkl.load(tmp_path / "model.kscope")


@pytest.fixture
def classifier_of(monkeypatch):
    def build(kind, per_class=True):
        if kind == "split":
            monkeypatch.setattr(classifier, "BLEND_EXACT_ROWS", 100)
        if kind == "recalibrated":
            return RecalibratedClassifier(mkl.CrossConformalClassifier().fit(*cases(200, 0.5, 9)), per_class=per_class)
        kinds = {"knn": mkl.ConformalKNNClassifier, "cross": mkl.CrossConformalClassifier}
        return kinds.get(kind, mkl.ConformalMKLClassifier)(per_class=per_class)

    return build


@pytest.mark.parametrize("kind", ["full", "split", "cross", "recalibrated"])
@pytest.mark.simulation
def test_a_prevalence_moves_the_risks_and_leaves_each_classs_promise_exact(classifier_of, kind, tmp_path):
    (X, y), (new, truth) = cases(500, 0.43, 0), cases(10_000, 0.06, 1)
    plain, model = classifier_of(kind).fit(X, y), classifier_of(kind)
    model.fit(X, y, sample_weight=at_prevalence(None, y == 1, 0.06))
    assert (model.guarantee_, list(model.n_ranked_)) == (plain.guarantee_, list(plain.n_ranked_))
    np.testing.assert_array_equal(model.predict_p(new[:20]), plain.predict_p(new[:20]))
    before, after = (truth.mean() / own.predict_proba(new)[:, 1].mean() for own in (plain, model))
    assert before < 0.4
    assert after == pytest.approx(1, abs=0.2)
    for method in {"predict_proba", "predict_proba_range"} & set(dir(model)):
        np.testing.assert_allclose(*(getattr(own, method)(new[:9]) for own in (model, reloaded(model, tmp_path))))


@pytest.mark.parametrize("per_class", [True, False])
@pytest.mark.parametrize("kind", ["full", "split", "knn", "cross", "recalibrated"])
@pytest.mark.simulation
def test_the_error_is_that_of_the_population_when_hard_cases_are_seldom_sampled(
    classifier_of, kind, per_class, tmp_path
):
    (X, y), (new, truth) = cases(2_400 if kind == "split" else 900, 0.5, 2), cases(500, 0.5, 3)
    chance = np.where((X["a"] > 0.9) == y, 0.6, 0.15)
    kept = np.random.default_rng(0).random(len(y)) < chance
    model = classifier_of(kind, per_class).fit(X[kept], y[kept], sample_weight=1 / chance[kept])
    p = model.predict_p(new)
    assert np.mean(p[np.arange(len(truth)), truth] <= 0.15) == pytest.approx(0.15, abs=0.08)  # unweighted, about 0.28
    assert model.guarantee_ == "weighted"
    assert p.max() <= 1
    again = reloaded(model, tmp_path)
    np.testing.assert_allclose(again.predict_p(new[:9]), p[:9])
    assert list(again.n_ranked_) == list(model.n_ranked_)


def test_p_values_and_sizes_agree_with_counting_in_each_class_of_each_subgroup(tmp_path):
    (X, y), generator = cases(120, 0.4, 4), np.random.default_rng(4)
    ward, weights = pd.Series(generator.choice(["x", "z"], 120), name="ward"), generator.lognormal(size=120)
    risks = expit(X[["a"]])
    model = ScoreClassifier(("1",)).fit(risks, y.astype(str), subgroups=ward, sample_weight=weights)
    p = reloaded(model, tmp_path).predict_p(pd.DataFrame({"a": 0.6, "ward": ["x", "z"]}))
    for (place, label), found in np.ndenumerate(p):
        peers = (ward == "xz"[place]).to_numpy() & (y == label)
        own, stranger = np.average(weights[peers], weights=weights[peers]), (risks["a"] < 0.6) == label
        assert found == pytest.approx((weights[peers & stranger].sum() + own) / (weights[peers].sum() + own))
        assert model.within_.sizes[place, label] == int(effective_size(weights[peers]))


@pytest.mark.parametrize("kind", ["full", "split", "line", "recalibrated", "score"])
@pytest.mark.simulation
def test_estimates_and_intervals_are_for_the_population_when_sampling_follows_the_outcome(kind, monkeypatch, tmp_path):
    (X, y, weights), (new, truth, _) = amounts(900, 5, sampled=True), amounts(2_000, 6)
    model = mkl.ConformalBlendRegressor()
    if kind == "split":
        monkeypatch.setattr(regressor, "BLEND_EXACT_ROWS", 100)
    elif kind == "score":
        model, X, new = ScoreRegressor(), X[["a"]] + 0.5, new[["a"]] + 0.5
    elif kind != "full":
        model = mkl.ConformalMKLRegressor(mkl.on_all(mkl.Linear()), epsilon=0)
        model = RecalibratedRegressor(model.fit(*amounts(200, 7)[:2])) if kind == "recalibrated" else model
    model.fit(X, y, sample_weight=weights)
    low, high = (ends := model.predict_interval(new, 0.8)).T
    assert np.mean((truth < low) | (truth > high)) == pytest.approx(0.2, abs=0.06)
    assert kind == "score" or abs(np.mean(truth - model.predict(new))) < 0.2  # unweighted, about 0.5
    again = reloaded(model, tmp_path)
    np.testing.assert_allclose(again.predict_interval(new[:9], 0.8), ends[:9])
    assert (again.n_ranked_, again.guarantee_) == (model.n_ranked_, "weighted")
    assert model.n_ranked_ < 0.8 * model._n_scores


def test_weights_that_barely_differ_give_the_plain_intervals_in_each_subgroup():
    X, y, _ = amounts(150, 8)
    model, side = mkl.ConformalBlendRegressor().fit(X, y, subgroups=(side := (X["b"] > 0).rename("side"))), side
    new, levels = X[:20].assign(side=side), [0.51, 0.83, 0.999]
    plain = model.predict_intervals(new, levels)
    model._rank_weights = 1 + 1e-12 * np.arange(model.n_ranked_)
    np.testing.assert_array_equal(model.predict_intervals(new, levels), plain)


def test_a_path_gives_the_weighted_answers_of_single_fits():
    (X, y, weights), lines = amounts(120, 9, sampled=True), mkl.on_each(mkl.Linear())
    sparse = mkl.SparseMKLClassifier(lines, epsilon=0.02)
    single, path = mkl.CrossConformalClassifier(sparse, cv=3), SetsAlongPath(sparse, [0.02], 3)
    one, many = (model.fit(X, y > 0.5, sample_weight=weights).predict_p(X[:30] + 0.1) for model in (single, path))
    np.testing.assert_allclose(many[..., 0], one)
    single = mkl.ConformalMKLRegressor(lines, epsilon=0.02).fit(X, y, sample_weight=weights)
    path = IntervalsAlongPath(mkl.SparseMKLRegressor(lines), [0.02]).fit(X, y, sample_weight=weights)
    np.testing.assert_allclose(path.calibrators_[0].quantiles([0.8]), single.half_widths([0.8]), rtol=1e-4)


def test_weighted_venn_abers_ranges_agree_with_refitting():
    generator = np.random.default_rng(0)
    scores, weights, new = generator.normal(size=60), generator.lognormal(size=60), generator.normal(size=25)
    hits = generator.random(60) < expit(2 * scores)
    for (row, hit), found in np.ndenumerate(venn_abers(scores, hits, new, weights)):
        order, own = np.argsort(np.append(scores, new[row])), weights[hits == hit]
        worth = np.append(weights, np.average(own, weights=own))
        fit = isotonic_regression(np.append(hits, hit)[order], weights=worth[order]).x
        assert found == pytest.approx(fit[order == 60][0])


def test_an_error_that_would_weigh_much_is_allowed_for_though_none_was_seen():
    right = np.arange(200) < 100
    leads = np.where(right, 0.99, -0.99)
    plain = error_bounds(leads, right, 100)
    weighted = error_bounds(leads, right, 100, np.where(right, 1.0, 12.0))
    np.testing.assert_allclose(weighted[-1] / (1 - weighted[-1]), 12 * plain[-1] / (1 - plain[-1]))
