"""A family written outside the package, with nothing but its formula."""

import pickle
from dataclasses import dataclass

import joblib
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.base import clone, is_classifier

import mkl_core as mkl
from mkl_core.kernels.description import describe_kernel, kernel_from
from mkl_core.kernels.families import FAMILIES, Control
from tests import planted


@dataclass(frozen=True)
class Bell(mkl.Kernel):
    width: float = 2.0

    def __call__(self, left, right):
        return np.exp(-cdist(left, right, "sqeuclidean") / self.width)


class PlainBell(mkl.Kernel):
    def __init__(self, width=2.0):
        self.width = width

    def __call__(self, left, right):
        return np.exp(-cdist(left, right, "sqeuclidean") / self.width)


@dataclass
class Weighted(mkl.Kernel):
    weights: list
    power: int
    name: str = "w"
    centred: bool = False

    def __call__(self, left, right):
        return (left * self.weights @ right.T) ** self.power


BUILDERS = {
    "sparse": lambda kernel: mkl.SparseMKLClassifier(mkl.on_each(kernel), epsilon=0.05),
    "regressor": lambda kernel: mkl.SparseMKLRegressor(kernel, epsilon=0.05),
    "margin": lambda kernel: mkl.MarginMKLClassifier(mkl.on_each(kernel)),
    "blend": lambda kernel: mkl.ConformalMKLClassifier(mkl.on_each(kernel)),
    "knn": lambda kernel: mkl.ConformalKNNClassifier(metric=kernel),
    "cross": lambda kernel: mkl.CrossConformalClassifier(mkl.SparseMKLClassifier(kernel, epsilon=0.05), cv=2),
    "intervals": lambda kernel: mkl.ConformalMKLRegressor(kernel, epsilon=0.05),
}


@pytest.fixture
def registered():
    yield FAMILIES.add(PlainBell)
    FAMILIES.remove("PlainBell")


def outputs(model):
    X, y = planted.split(planted.classes(44))
    model.fit(X[:40], y[:40] if is_classifier(model) else X.iloc[:40, 0])
    method = next(name for name in ("predict_p", "decision_function", "predict") if hasattr(model, name))
    return getattr(model, method)(X[40:])


@pytest.mark.parametrize("family", [Bell, PlainBell])
@pytest.mark.parametrize("build", BUILDERS.values(), ids=BUILDERS)
def test_it_fits_as_the_built_in_kernel_with_its_formula_does(build, family):
    np.testing.assert_allclose(outputs(clone(build(family(3.0)))), outputs(build(mkl.Gaussian(3.0))), atol=1e-5)


@pytest.mark.simulation
def test_it_goes_through_both_studies_unregistered():
    frame, results = planted.classes(60), []
    for kernel in (PlainBell(3.0), mkl.Gaussian(3.0)):
        settings = mkl.Settings(frame.columns[-1], mkl.on_each(kernel), repeats=1, half_samples=2)
        results.append((mkl.relevance_study(frame, settings).weights, mkl.calibration_study(frame, settings).table))
    (weights, table), (expected_weights, expected_table) = results
    np.testing.assert_allclose(weights, expected_weights, atol=1e-5)
    assert table.equals(expected_table)


@pytest.mark.simulation
def test_a_class_that_workers_cannot_import_reaches_them():
    class Local(mkl.Kernel):
        def __init__(self, width):
            self.width = width

        def __call__(self, left, right):
            return np.exp(-cdist(left, right, "sqeuclidean") / self.width)

    with joblib.parallel_config("loky", n_jobs=2):
        across = outputs(BUILDERS["cross"](Local(3.0)))
    np.testing.assert_allclose(across, outputs(BUILDERS["cross"](mkl.Gaussian(3.0))))


@pytest.mark.parametrize("family", [Bell, PlainBell])
def test_it_inherits_the_rest(family):
    kernel, name = family(3.0), family.__name__
    assert len({kernel, family(3), pickle.loads(pickle.dumps(kernel)), family(4.0)}) == 2
    assert (repr(kernel), kernel.label) == (f"{name}(width=3.0)", f"{name}(width=3)")
    assert family.controls == (Control("width", "width", "2"),)
    assert Bell() != PlainBell()


def test_parameters_may_be_lists_or_arrays():
    kernel, points = Weighted([1.0, 2.0], 2), np.random.default_rng(0).normal(size=(150, 2))
    assert len({kernel, Weighted(np.array([1.0, 2.0]), 2), Weighted([1.0, 3.0], 2)}) == 2
    assert Weighted.controls == (Control("power", "power", ""),)
    np.testing.assert_allclose(kernel.diagonal(points), (points**2 @ [1, 2]) ** 2)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        (lambda left, right: left.sum(axis=1), "must return an array of shape"),
        (lambda left, right: None, "must return an array of shape"),
        (lambda left, right: left @ right.T * np.nan, "not finite real numbers"),
        (lambda left, right: left @ right.T * 1j, "not finite real numbers"),
    ],
)
@pytest.mark.parametrize("build", BUILDERS.values(), ids=BUILDERS)
def test_a_wrong_result_is_explained(build, formula, message):
    class Broken(mkl.Kernel):
        def __call__(self, left, right):
            return formula(left, right)

    with pytest.raises(mkl.InputError, match=f"Broken returned .*{message}"):
        outputs(build(Broken()))


def test_an_argument_that_is_not_kept_is_explained():
    class Forgetful(mkl.Kernel):
        def __init__(self, width):
            self._width = width

    with pytest.raises(mkl.InputError, match=r"Store it as self\.width"):
        Forgetful(1).get_params()


def test_only_a_registered_family_goes_into_a_settings_file(registered):
    settings = mkl.Settings("y", mkl.on_pairs(registered(np.float64(3))))
    assert mkl.Settings.from_json(settings.to_json()) == settings
    with pytest.raises(mkl.InputError, match=r"FAMILIES\.add\(Bell\)"):
        mkl.Settings("y", Bell()).to_json()
    with pytest.raises(mkl.InputError, match="cannot hold the parameters"):
        describe_kernel(registered({1, 2}))
    with pytest.raises(mkl.InputError, match="kernel family is “Bell”"):
        kernel_from({"family": "Bell"})
