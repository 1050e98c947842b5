"""Kernel parameters can be read, set and searched, and nobody else's kernel changes."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import mkl_core as mkl
from mkl_core.kernels.description import describe_kernel, kernel_from

KERNELS = [mkl.Linear(), mkl.Text(), mkl.Gaussian(stretch=2), mkl.Laplace(3.0), mkl.Polynomial(3, 1), mkl.Sigmoid(0.5)]
MATRIX = mkl.Precomputed(pd.DataFrame(np.eye(2), index=["a", "b"], columns=["a", "b"]))
kernels = st.lists(st.sampled_from(KERNELS), min_size=1, max_size=3)
columns = st.lists(st.sampled_from(["a", "it's", 0]), min_size=1)
terms = st.builds(
    lambda on, members, names: on(*members, columns=names),
    st.sampled_from([mkl.on_all, mkl.on_each, mkl.on_pairs]),
    kernels,
    st.none() | columns,
) | st.builds(
    lambda members, sources: mkl.on_sources(*members, sources=sources),
    kernels,
    st.dictionaries(st.sampled_from("stu"), columns, min_size=1),
)


def ring():
    X = np.random.default_rng(0).normal(size=(90, 2))
    return X, (X**2).sum(axis=1) > 1.4


@pytest.mark.parametrize(
    ("model", "name"),
    [
        (mkl.SparseMKLClassifier(mkl.Gaussian(), epsilon=0.02), "kernels__sigma2"),
        (mkl.SparseMKLClassifier(mkl.on_all(mkl.Linear(), mkl.Gaussian()), epsilon=0.02), "kernels__gaussian__sigma2"),
        (mkl.ConformalKNNClassifier(metric=mkl.Gaussian()), "metric__sigma2"),
        (mkl.CrossConformalClassifier(mkl.MarginMKLClassifier(mkl.Gaussian()), cv=2), "estimator__kernels__sigma2"),
    ],
)
def test_a_search_finds_the_width_that_can_see_a_ring(model, name):
    search = GridSearchCV(model, {name: np.array([1e-6, 2.0])}, cv=2, error_score="raise").fit(*ring())
    assert search.best_estimator_.get_params()[name] == 2.0
    assert search.best_score_ > 0.75
    assert model.get_params()[name] is None


def test_setting_an_estimator_leaves_the_callers_objects_alone():
    kernel = mkl.Gaussian(1.0)
    dictionary = mkl.on_each(kernel) + mkl.on_pairs(kernel)
    assert mkl.MarginMKLClassifier(kernel).set_params(kernels__sigma2=5).kernels == mkl.Gaussian(5)
    model = mkl.SparseMKLRegressor().set_params(kernels__gaussian_2__sigma2=5, kernels=dictionary, epsilon=0.1)
    assert (model.kernels, model.epsilon) == (mkl.on_each(kernel) + mkl.on_pairs(mkl.Gaussian(5)), 0.1)
    assert kernel == mkl.Gaussian(1.0)
    assert dictionary == mkl.on_each(kernel) + mkl.on_pairs(kernel)


@pytest.mark.parametrize(("wrap", "name"), [(lambda kernel: kernel, "sigma2"), (mkl.on_all, "gaussian__sigma2")])
def test_setting_a_kernel_leaves_settings_clones_and_fitted_models_alone(wrap, name):
    held, (X, y) = wrap(mkl.Gaussian(1.0)), ring()
    settings, twin, model = mkl.Settings("y", held), clone(held), mkl.SparseMKLClassifier(held, epsilon=0.02).fit(X, y)
    before = model.decision_function(X)
    assert held.set_params(**{name: 9.0}) is held
    assert held == wrap(mkl.Gaussian(9.0))
    assert twin == wrap(mkl.Gaussian(1.0))
    assert settings in {mkl.Settings("y", mkl.Gaussian(1.0))}
    np.testing.assert_array_equal(model.decision_function(X), before)


@pytest.mark.parametrize(
    ("held", "name", "message"),
    [
        (mkl.Gaussian(), "sigma2", "Use a number above 0"),
        (mkl.Gaussian(), "gamma", "It has “sigma2” and “stretch”"),
        (mkl.Gaussian(), "sigma2__x", "Set sigma2 itself"),
        (mkl.on_all(mkl.Gaussian(), mkl.Gaussian(2)), "gaussian__sigma2", "Use “gaussian_1” or “gaussian_2”"),
        (mkl.on_all(mkl.Gaussian()), "gaussian", "is not a kernel"),
        (None, "sigma2", "kernels is None"),
    ],
)
def test_a_wrong_name_or_value_is_explained(held, name, message):
    model = mkl.SparseMKLClassifier(held)
    with pytest.raises(mkl.InputError, match=message):
        model.set_params(**{f"kernels__{name}": -1})
    assert model.kernels is held


@pytest.mark.parametrize("kernel", [*KERNELS, MATRIX], ids=repr)
def test_a_kernel_is_rebuilt_from_its_parameters_and_from_its_description(kernel):
    assert type(kernel)(**kernel.get_params()) == kernel_from(describe_kernel(kernel)) == clone(kernel) == kernel
    assert {control.parameter for control in kernel.controls} <= kernel.get_params().keys()


@given(st.lists(terms, max_size=4))
def test_a_repr_rebuilds_its_dictionary(parts):
    dictionary = sum(parts, mkl.Dictionary())
    assert eval(repr(dictionary), dict(vars(mkl))) == dictionary
    assert dictionary.with_params(**dictionary.get_params()) == dictionary


def test_a_repr_reads_as_it_was_written():
    written = "on_each(Linear(), Sigmoid(r=2)) + on_sources(Linear(), Text(), sources={'s': ['a'], 't': ['b', 'c']})"
    assert repr(eval(written, dict(vars(mkl)))) == written
