"""Suggested targets, roles and sources."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer

from mkl_core.data.roles import suggest_roles, suggest_target
from mkl_core.data.sources import suggest_sources

ROWS = 60
RANDOM = np.random.default_rng(0)
MEASURED = RANDOM.normal(size=ROWS)
LONG_NUMBERS = RANDOM.permutation(ROWS) * 7919 + 800_000
CLASSES = ["a", "b"] * (ROWS // 2)


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("weight", MEASURED, "number"),
        ("population", LONG_NUMBERS, "number"),
        ("lipid", LONG_NUMBERS, "number"),
        ("year", range(1960, 1960 + ROWS), "number"),
        ("index", MEASURED, "number"),
        ("column 1", LONG_NUMBERS, "id"),
        ("PatientID", LONG_NUMBERS // 20_000, "id"),
        ("n", range(1, ROWS + 1), "id"),
        ("tube", [f"T{row}" for row in range(ROWS)], "id"),
        ("site_id", ["x", "y", "z"] * 20, "category"),
        ("month", ["may", "jun"] * 30, "category"),
        ("smoker", [True, False] * 30, "category"),
        ("seen", pd.date_range("2024-01-01", periods=ROWS), "date"),
        ("seen", pd.date_range("2024-01-01", periods=ROWS).strftime("%d/%m/%Y %H:%M"), "date"),
        ("seen", pd.date_range("2024-01-01", periods=ROWS).strftime("%b %d, %Y"), "date"),
        ("remark", [f"came back after {row} days" for row in range(ROWS)], "text"),
        ("dose", [5, None] * 30, "constant"),
        ("spare", [None] * ROWS, "empty"),
    ],
)
def test_roles(name, values, kind):
    roles = suggest_roles(pd.DataFrame({name: values, "y": CLASSES}), "y")
    assert {column: role.kind for column, role in roles.items()} == {name: kind, "y": "target"}


@pytest.mark.parametrize(
    ("columns", "target"),
    [
        ({"a": MEASURED, "Outcome": CLASSES, "b": CLASSES}, "Outcome"),
        ({"a": CLASSES, "b": MEASURED, "c": MEASURED}, "a"),
        ({"sex": CLASSES, "b": MEASURED, "rings": RANDOM.integers(30, size=ROWS)}, "rings"),
        ({"x": MEASURED, "y": MEASURED, "kind": CLASSES}, "kind"),
        ({"a": MEASURED, "b": CLASSES, "id": range(ROWS), "spare": np.nan}, "b"),
        ({"class": [1, 2, 3] * 20, "a": MEASURED, "survived": [0, 1] * 30}, "survived"),
        ({"a": MEASURED, "ill": CLASSES, "sample_weight": [14.3, 83.3] * 30}, "ill"),
    ],
)
def test_suggested_target(columns, target):
    assert suggest_target(pd.DataFrame(columns)) == target


def test_sources_from_suffixes_and_from_both_ends():
    names = list(load_breast_cancer().feature_names)
    assert suggest_sources(names) == {"mean": names[:10], "error": names[10:20], "worst": names[20:]}
    names = [f"{name.removeprefix('mean ')}_{summary}" for summary in ("mean", "se", "worst") for name in names[:10]]
    assert suggest_sources(names) == {"mean": names[:10], "se": names[10:20], "worst": names[20:]}


def test_sources_from_prefixes():
    sources = suggest_sources(["fou_01", "fou_02", "pix1", "pix2", "age"])
    assert sources == {"fou": ["fou_01", "fou_02"], "pix": ["pix1", "pix2"]}


@pytest.mark.parametrize("names", [[], ["age", "sex", "blood pressure"], ["column 1", "column 2", "column 3"]])
def test_names_that_suggest_no_sources(names):
    assert suggest_sources(names) == {}


@pytest.mark.parametrize("name", ["class", "verdict"])
def test_a_label_with_one_value_is_still_the_target(name):
    frame = pd.DataFrame({"a": [0.5, 1.5, 2.25, 7.1] * 3, "b": [3.5, 1.25, 0.1, 9.9] * 3, name: "yes"})
    assert suggest_target(frame) == name
