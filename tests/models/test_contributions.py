import numpy as np
import pytest
from sklearn.feature_selection import SelectFromModel
from sklearn.inspection import partial_dependence

import mkl_core as mkl
from mkl_core.models import contributions
from tests import planted


def test_linear_pairs_split_by_slope_times_spread():
    X, generator = planted.measurements(300, 6)
    X["b"] *= 50
    y = X["a"] + X["b"] / 100 + 0.5 * generator.normal(size=300)
    model = mkl.SparseMKLRegressor(mkl.on_pairs(mkl.Linear()), epsilon=0.05).fit(X, y)
    slopes = [model.predict(X.assign(**{name: X[name] + 1}))[0] - model.predict(X)[0] for name in X]
    sizes = np.abs(slopes) * X.std().to_numpy()
    np.testing.assert_allclose(model.feature_importances_, sizes / sizes.sum(), atol=1e-9)


def test_curved_kernels_split_as_swapping_a_column_moves_the_prediction():
    X, generator = planted.measurements(200, 4)
    y = X["a"] + X["a"] * X["b"] + np.sin(2 * X["c"]) + 0.2 * generator.normal(size=200)
    model = mkl.SparseMKLRegressor(mkl.on_each(mkl.Linear()) + mkl.on_pairs(mkl.Gaussian()), epsilon=0.02).fit(X, y)
    many = X.loc[X.index.repeat(20)]
    sizes = np.array(
        [np.std(model.predict(many) - model.predict(many.assign(**{n: generator.permutation(many[n])}))) for n in X]
    )
    np.testing.assert_allclose(model.feature_importances_, sizes / sizes.sum(), atol=0.05)

    path = model.path(X, y, 0.02)
    schema, few, grid = path.factored.encoder.schema, X.iloc[:30], np.linspace(-2, 2, 5)
    curve = contributions.column_curve(path, 0, "a", schema.read(X.iloc[:5].assign(a=grid)), schema.read(few))
    expected = partial_dependence(model, few, ["a"], custom_values={"a": grid})["average"][0]
    np.testing.assert_allclose(np.diff(curve[:, 0]) * model.target_scale_, np.diff(expected), atol=1e-6)


@pytest.mark.parametrize(("kernel", "work"), [(mkl.Linear(), 1e9), (mkl.Gaussian(), 1e9), (mkl.Gaussian(), 0)])
def test_the_one_driver_of_a_wide_source_stands_out(kernel, work, monkeypatch):
    monkeypatch.setattr(contributions, "_SWAPPING_WORK", work)
    X = np.random.default_rng(0).normal(size=(200, 30))
    shares = mkl.SparseMKLClassifier(mkl.on_all(kernel), epsilon=0.02).fit(X, X[:, 7] > 0).feature_importances_
    assert shares[7] > 3 * np.delete(shares, 7).max()


def test_select_from_model_keeps_the_planted_columns():
    X, y = planted.split(planted.classes(200, labels=("low", "middle", "high")))
    X["unread"] = "x"
    model = mkl.SparseMKLClassifier(mkl.on_pairs(mkl.Linear(), columns=list("edcba")), epsilon=0.1)
    assert SelectFromModel(model).fit(X, y).get_feature_names_out().tolist() == ["a", "b"]


def test_noise_gives_no_column_any_importance():
    X, generator = planted.measurements(150)
    model = mkl.SparseMKLRegressor(mkl.on_each(mkl.Linear())).fit(X, generator.normal(size=150))
    assert model.feature_importances_.tolist() == [0] * 5
