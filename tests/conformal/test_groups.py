"""Rows that belong together, identical rows, and too few rows."""

import numpy as np
import pytest
from sklearn.base import clone

import mkl_core as mkl

CLASSIFIERS = [mkl.ConformalMKLClassifier(), mkl.ConformalKNNClassifier(), mkl.CrossConformalClassifier()]
ESTIMATORS = [*CLASSIFIERS, mkl.ConformalMKLRegressor(mkl.on_all(mkl.Linear()), epsilon=0.01)]
X, y = np.random.default_rng(0).normal(size=(24, 2)), np.arange(24) % 2


@pytest.mark.parametrize("model", ESTIMATORS, ids=lambda model: type(model).__name__)
def test_groups_make_the_promise_approximate_and_the_file_remembers(model, tmp_path):
    mkl.save(clone(model).fit(X, y, np.arange(24) // 3), tmp_path / "model.kscope")
    assert mkl.load(tmp_path / "model.kscope").guarantee_ == "groups"
    assert clone(model).fit(X, y, np.arange(24.0)).guarantee_ == clone(model).fit(X, y).guarantee_ != "groups"


@pytest.mark.parametrize("model", ESTIMATORS, ids=lambda model: type(model).__name__)
@pytest.mark.parametrize(("groups", "cause"), [(["a"] * 24, "one group"), (np.linspace(1, 2, 24), "not for weights")])
def test_a_single_group_and_weights_are_refused(model, groups, cause):
    with pytest.raises(mkl.InputError, match=cause):
        clone(model).fit(X, y, groups)


def test_identical_rows_get_draws_of_their_own():
    values, labels = np.tile([[0.0], [1.0]], (1_100, 1)), np.tile([0, 1], 1_100)
    model = mkl.ConformalKNNClassifier(smooth=True).fit(values[:200], labels[:200])
    p = model.predict_p(values[200:])
    assert (p[np.arange(2_000), labels[200:]] <= 0.1).mean() == pytest.approx(0.1, abs=0.02)
    np.testing.assert_array_equal(p[1], model.predict_p(values[1:2])[0])


@pytest.mark.filterwarnings("error")
def test_too_few_rows_for_the_level_warn():
    model = mkl.ConformalKNNClassifier(per_class=True).fit(X, np.arange(24) < 5)
    assert not model.predict_set(X + 0.1, 0.8).all()
    with pytest.warns(UserWarning, match="at least 9 rows .* as few as 5. So “True” can be ruled out for no row"):
        assert model.predict_set(X, 0.9)[:, 1].all()
