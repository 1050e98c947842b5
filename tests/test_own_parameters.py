"""A loss and a penalty from outside own their parameters, which reach the fit, the page, the command and the files."""

import json
from dataclasses import dataclass, replace

import cvxpy as cp
import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import mkl_core as mkl
from mkl_core.extending import LOSSES, METHODS, PENALTIES, Lasso
from mkl_core.presentation.script import python_script
from mkl_core.saving.model_file import model_bytes, model_from
from pages.common.bookmark import as_query, from_query
from tests import oracles, planted
from tests.conftest import ROOT
from tests.pages.test_pages import opened, said
from tests.solvers.problems import KERNELS, stated_quantity
from tests.solvers.test_extending import Huber

LINES = mkl.on_each(mkl.Linear())
FRAME = planted.quantity(60)


@dataclass(frozen=True)
class ByPlace(Lasso):
    name, label, summary = "by_place", "By place", "Charges a kernel more the later it is listed."

    power: float = 0.25
    first: int = 1

    def __post_init__(self):
        if not 0 <= self.power <= 9:
            raise ValueError("power must be from 0 to 9.")

    def strengths(self):
        return self.epsilon * (self.first + self.kernels) ** float(self.power)


SETTINGS = mkl.Settings("target", LINES, loss=Huber(0.2), penalty=ByPlace(0.5), epsilon=0.02)


@pytest.fixture(autouse=True)
def registered(registries_restored):
    LOSSES.add(Huber)
    PENALTIES.add(ByPlace)


def test_the_fit_matches_cvxpy_with_nothing_registered():
    LOSSES.remove("huber")
    PENALTIES.remove("by_place")
    X, y, roots, Y = stated_quantity()
    model = mkl.SparseMKLRegressor(KERNELS, epsilon=0.02, loss=Huber(0.2), penalty=ByPlace(0.5)).fit(X, y)
    weights = list(np.sqrt(1 + np.arange(len(roots))))
    expected = oracles.sparse_objective(roots, Y, 0.02, lambda Y, f: cp.huber(Y - f, 0.2) / 2, "lasso", weights=weights)
    assert model.objective_ == pytest.approx(expected, abs=1e-6)
    with pytest.raises(TypeError, match="Huber is not a registered loss"):
        model_bytes(model)
    with pytest.raises(mkl.InputError, match="Huber is not a registered loss"):
        SETTINGS.to_json()


def test_a_grid_search_finds_the_power_that_spares_the_planted_column():
    X, _ = planted.measurements(60)
    model = mkl.SparseMKLRegressor(LINES, epsilon=0.05, penalty=ByPlace())
    search = GridSearchCV(model, {"penalty__power": np.array([4.0, 0.0])}, cv=2).fit(X, X.iloc[:, -1])
    assert search.best_estimator_.penalty == ByPlace(0)
    assert clone(model).penalty == model.penalty == ByPlace()
    with pytest.raises(mkl.InputError, match="give it as an object"):
        mkl.SparseMKLRegressor(penalty="by_place").set_params(penalty__power=1)


def test_an_elastic_net_is_the_same_by_name_and_as_an_object():
    forms = ({"penalty": mkl.ElasticNet(0.3)}, {"penalty": "elastic", "l1_ratio": 0.3})
    first, second = (mkl.SparseMKLRegressor(LINES, epsilon=0.1, **form).fit(*planted.split(FRAME)) for form in forms)
    assert first.objective_ == second.objective_
    assert mkl.Settings("y", **forms[0]) == mkl.Settings("y", **forms[1])
    assert replace(mkl.Settings("y", **forms[0]), l1_ratio=0.7) == mkl.Settings("y", penalty=mkl.ElasticNet(0.7))


@pytest.mark.parametrize(
    ("penalty", "message"),
    [
        ("by_plaice:power=1", "penalty is “by_plaice”. Use “lasso”"),
        ("by_place:powr=1", "no parameter “powr”. It has “power” and “first”"),
        ("lasso:power=1", "no parameter “power”. It has none"),
        ("by_place:1", "Write by_place:PARAMETER=VALUE"),
        ("by_place:power=1,power=2", "each parameter once"),
        ("by_place:power=much", "power is “much”. Use a number"),
        ("by_place:power=nan", "power is “nan”. Use a number"),
        ("by_place:power=10", "power must be from 0 to 9"),
        ("elastic:l1_ratio=0", "above 0 and at most 1"),
        (ByPlace(first=1.5), "first is “1.5”. Use a whole number"),
        (Huber(), "penalty is “Huber"),
    ],
)
def test_a_bad_value_is_refused_by_name(penalty, message):
    with pytest.raises(mkl.InputError, match=message):
        mkl.Settings("target", penalty=penalty)
    with pytest.raises(mkl.InputError, match=message):
        mkl.SparseMKLRegressor(penalty=penalty).fit(*planted.split(FRAME))


def test_a_parameter_may_not_take_a_name_that_the_solver_sets():
    @dataclass(frozen=True)
    class Smoothed(Lasso):
        epsilon: float = 1e-3

    with pytest.raises(mkl.InputError, match=r"“epsilon”.* Rename the parameter"):
        mkl.Settings("target", penalty=Smoothed())


def test_they_survive_the_settings_file_the_address_and_the_script():
    assert json.loads(SETTINGS.to_json())["penalty"] == {"name": "by_place", "power": 0.5, "first": 1}
    assert mkl.Settings.from_json(SETTINGS.to_json()) == SETTINGS
    made = {"loss": SETTINGS.loss, "penalty": SETTINGS.penalty}
    assert as_query(made) == {"loss": "huber:delta=0.2", "penalty": "by_place:power=0.5,first=1"}
    assert from_query(as_query(made)) == made
    lines = python_script(SETTINGS, "t.csv").partition("relevance =")[0].splitlines()
    exec("\n".join(line for line in lines if "read_table" not in line), names := {})
    assert names["settings"] == SETTINGS


def test_a_model_file_holds_them_and_opens_where_they_are_not_registered():
    X, y = planted.split(FRAME)
    model = METHODS["regression"]["sparse"].build(SETTINGS).fit(X, y)
    content = model_bytes(model)
    fitted = model_from(content, "m").estimator_
    assert (fitted.loss, fitted.penalty) == (Huber(0.2), ByPlace(0.5))
    PENALTIES.remove("by_place")
    elsewhere = model_from(content, "m")
    np.testing.assert_array_equal(elsewhere.predict_interval(X, 0.8), model.predict_interval(X, 0.8))
    assert elsewhere.penalty == "by_place:power=0.5,first=1"


def test_they_reach_the_command(kernelscope):
    FRAME.to_csv("q.csv", index=False)
    options = "--method sparse --epsilon 0.02 --confidence 0.8 --loss huber:delta=.2 --penalty by_place:power=0.5"
    kernelscope(f"fit q.csv --target target {options} -o m.kscope")
    model = mkl.load("m.kscope")
    assert (model.loss, model.penalty) == (Huber(0.2), ByPlace(0.5))


@pytest.mark.simulation
def test_each_parameter_has_a_box_on_relevance():
    app = opened(FRAME, loss="huber", penalty="by_place", epsilon=0.02, tab="Sparsity (ε)")
    app.switch_page(str(ROOT / "pages" / "relevance.py")).run()
    made = app.session_state["choices"]["upload"]
    app.number_input(key="widget:loss.huber.delta").set_value(0.2).run()
    app.number_input(key="widget:penalty.by_place.first").set_value(2).run()
    assert (made["loss"], made["penalty"], made["epsilon"]) == (Huber(0.2), ByPlace(first=2), "cv")
    app.number_input(key="widget:penalty.by_place.power").set_value(10).run()
    assert "power must be from 0 to 9" in said(app)
    assert app.number_input(key="widget:penalty.by_place.power").value == 0.25
