"""Rare events, wild cells and extreme scales, on synthetic tables with a planted truth."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

import mkl_core as mkl
from mkl_core.data.assembly import make_dataset
from mkl_core.models import sparse_path
from mkl_core.models.validation import CrossValidation
from mkl_core.stats import wild
from mkl_core.studies.relevance.curves import curve_of

LINES = mkl.on_each(mkl.Linear())


def table(rows=200, seed=0):
    generator = np.random.default_rng(seed)
    X = pd.DataFrame(generator.normal(10, 1, size=(rows, 4)), columns=list("abcd"))
    return X, X["a"] + 0.7 * X["b"] + generator.normal(size=rows)


def test_the_p_value_is_that_of_a_paired_t_test_and_copies_of_a_row_add_nothing():
    losses = np.random.default_rng(0).normal([[1], [1], [0.7]], size=(3, 60))
    expected = ttest_rel(losses[0], losses[2], alternative="greater").pvalue
    for copies in (1, 4):
        folds, units = np.split(losses.repeat(copies, axis=1), 5, axis=1), np.arange(60).repeat(copies)
        assert CrossValidation.of(np.array([2, 1]), folds, units).p_value == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_rare_events_do_not_empty_the_model(seed):
    X, y = table(800, seed)[0], np.arange(800) < 33
    X["a"] += 2 * y
    assert mkl.SparseMKLClassifier(LINES).fit(X, y).weights_.idxmax() == "Linear: a"


@pytest.mark.simulation
def test_noise_seldom_beats_a_constant():
    targets = (np.arange(200) < 10, np.arange(200) < 100)
    fits = [mkl.SparseMKLClassifier(LINES).fit(table(seed=seed)[0], y) for seed in range(10) for y in targets]
    assert sum(fit.weights_.any() for fit in fits) <= 2


@pytest.mark.parametrize("cells", [{"a": [1e3]}, {"a": [-999, -999, 1e6]}, {"y": [1e4]}, {"y": [-1e300], "b": [1e9]}])
def test_wild_cells_leave_about_the_same_model_and_it_is_saved(cells, tmp_path):
    X, y = table()
    spoiled = X.assign(y=y)
    for name, values in cells.items():
        spoiled.loc[: len(values) - 1, name] = values
    clean = mkl.SparseMKLRegressor(LINES).fit(X, y)
    model = mkl.SparseMKLRegressor(LINES).fit(spoiled[X.columns], spoiled["y"])
    assert np.corrcoef(model.predict(X), clean.predict(X))[0, 1] > 0.95
    assert model.score(X, y) > clean.score(X, y) - 0.15
    mkl.save(model, tmp_path / "model")
    assert np.array_equal(mkl.load(tmp_path / "model").predict(spoiled), model.predict(spoiled))


def test_a_wild_cell_is_named_by_its_row_in_the_table():
    X, y = table()
    frame = X.assign(y=y)
    assert not make_dataset(frame, target="y").warnings
    frame.loc[0, "y"], frame.loc[6, "c"], frame.loc[11, "y"] = np.nan, 1234.5, -876
    first, second = make_dataset(frame, target="y").warnings
    assert first.startswith("“y” is -876 in row 12,")
    assert second.startswith("“c” is 1234.5 in row 7,")
    frame.loc[11, "y"] = -999  # an evident code is read as a gap, so it is not wild
    dataset = make_dataset(frame, target="y")
    assert (-999 in dataset.y, any("999" in warning for warning in dataset.warnings)) == (False, False)


def test_skewed_rare_and_two_humped_columns_are_not_wild():
    generator, rows = np.random.default_rng(0), np.arange(500)
    humps, rare = generator.normal(size=500) + 100 * (rows < 25), np.pad([1.0, 10, 100, 1000], (0, 496))
    for values in (generator.exponential(size=500), generator.lognormal(size=500), humps, rare, rows * np.nan):
        assert wild.bounds(values) == (-np.inf, np.inf)


def test_calibration_labels_do_not_reach_the_fit_and_wild_ones_count_as_misses():
    X, y = table()
    clean = mkl.ConformalMKLRegressor(LINES, epsilon=0.05).fit(X, y)
    row = np.isclose(y - clean.predict(X), clean._misses[0]).argmax()
    spoiled = mkl.ConformalMKLRegressor(LINES, epsilon=0.05).fit(X, y.mask(y.index == row, 1e6))
    assert np.array_equal(spoiled.predict(X), clean.predict(X))
    assert spoiled._misses[0] > 9e5


@pytest.mark.parametrize(("features", "target"), [(1e-170, 1), (1, 1e300), (1e90, 1e-300)])
def test_extreme_scales_give_the_ordinary_answer(features, target):
    X, y = table(80)
    usual, scaled = (
        mkl.relevance_study((X * f).assign(y=y * t), mkl.Settings("y", epsilon=0.1))
        for f, t in ((1, 1), (features, target))
    )
    assert scaled.finding == usual.finding
    assert np.allclose(scaled.weights, usual.weights, atol=1e-4)
    model = mkl.ConformalMKLRegressor(LINES, epsilon=0.1)
    expected = model.fit(X, y).predict_interval(X, 0.9)
    assert np.allclose(model.fit(X * features, y * target).predict_interval(X * features, 0.9) / target, expected)


def test_a_scale_too_small_to_use_unstandardised_is_refused():
    X, y = table()
    with pytest.raises(mkl.InputError, match="“a” varies by only"):
        mkl.SparseMKLRegressor(LINES, standardize=False).fit(X * 1e-170, y)


def test_a_curve_keeps_its_units_beside_wild_cells():
    X, y = table()
    frame = X.assign(y=y)
    frame.loc[0, "y"], frame.loc[1, "a"] = 1e6, -1e6
    curve = curve_of(mkl.relevance_study(frame, mkl.Settings("y", LINES, epsilon=0.01)), "a")
    assert np.polyfit(curve.grid, curve.values, 1)[0] == pytest.approx(1, abs=0.25)


def test_a_large_problem_has_a_shorter_path_and_says_so(monkeypatch):
    X, y = table()
    monkeypatch.setattr(sparse_path, "_LARGE_WORK", 0)
    study = mkl.relevance_study(X.assign(y=y), mkl.Settings("y", LINES))
    assert study.grid[0] / study.grid[-1] == pytest.approx(20)
    assert "stops at 1/20" in study.notes[-1]
