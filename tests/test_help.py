"""help() on every public name gives its parameters, its results and an example that runs."""

import doctest
import inspect
import re
from dataclasses import fields, is_dataclass
from typing import get_type_hints

import pytest
from sklearn.base import BaseEstimator, is_classifier

import mkl_core as mkl
from tests import planted

PUBLIC = {name: getattr(mkl, name) for name in mkl.__all__}
ESTIMATORS = [name for name, kind in PUBLIC.items() if inspect.isclass(kind) and issubclass(kind, BaseEstimator)]
RESULTS = {name: get_type_hints(call)["return"] for name, call in PUBLIC.items() if inspect.isfunction(call)}
HEADING = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)


def section(thing, title):
    """From the docstring of the thing itself, since help() does not show a parent's beside it."""
    _, *parts = HEADING.split(inspect.cleandoc(thing.__doc__ or ""))
    return dict(zip(parts[::2], parts[1::2], strict=True)).get(title, "")


def entries(thing, title):
    """The names that a numpydoc section lists, as in "left, right : array" or "**options"."""
    heads = re.findall(r"^ *((?:\*{0,2}\w+, )*\*{0,2}\w+)(?: : .+)?$", section(thing, title), re.MULTILINE)
    return {name.lstrip("*") for head in heads for name in head.split(", ")}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.simulation] * name.endswith("_study")) for name in PUBLIC]
)
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = section(PUBLIC[name], "Examples")
    assert f"mkl.{name}" in text or name == "Dictionary"  # which is made by the on_ functions
    outcome = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, {}, name, None, None))
    assert outcome.attempted > 0
    assert outcome.failed == 0


@pytest.mark.parametrize("name", [name for name in PUBLIC if name != "InputError"])  # a built-in has no signature
def test_every_parameter_is_documented(name):
    assert entries(PUBLIC[name], "Parameters") == set(inspect.signature(PUBLIC[name]).parameters)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_every_fitted_attribute_is_documented(name):
    model = PUBLIC[name]()
    X, y = planted.split(planted.classes(30))
    model.fit(X, y if is_classifier(model) else X.iloc[:, 0])
    fitted = {entry for entry in dir(model) if entry.endswith("_") and entry[0] != "_" and hasattr(model, entry)}
    assert fitted - entries(PUBLIC[name], "Attributes") == set()


@pytest.mark.parametrize(
    "name", [name for name, kind in RESULTS.items() if is_dataclass(kind) and kind not in PUBLIC.values()]
)
def test_every_field_of_a_result_is_documented(name):
    quoted = re.findall(r"``(\w+)``", section(PUBLIC[name], "Returns"))
    documented = {*quoted, *entries(PUBLIC[name], "Returns"), *entries(RESULTS[name], "Attributes")}
    assert {field.name for field in fields(RESULTS[name]) if field.name[0] != "_"} - documented == set()
