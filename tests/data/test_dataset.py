"""From a table to features, target, groups and ids."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.datasets import load_breast_cancer

from mkl_core.data.assembly import make_dataset
from mkl_core.data.roles import suggest_target
from mkl_core.errors import InputError
from mkl_core.reading.files import read_table

ROWS = 60


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "id": [f"p{row}" for row in range(ROWS)],
            "weight": random.normal(size=ROWS),
            "ward": random.integers(1, 4, size=ROWS).astype(float),
            "y": ["ill", "well", "well"] * 20,
        }
    )


def test_wdbc_with_an_id_and_a_stray_comma_needs_no_setting():
    cancer = load_breast_cancer(as_frame=True)
    saved = cancer.data.copy()
    saved.insert(0, "diagnosis", np.where(cancer.target == 0, "M", "B"))
    saved.insert(0, "id", 842302 + 17 * saved.index)
    table = read_table(saved.to_csv(index=False, lineterminator="\n").replace("\n", ",\n", 1).encode())
    dataset = make_dataset(table.frame, target=suggest_target(table.frame))
    assert (dataset.target, dataset.classes, dataset.positive) == ("diagnosis", ("B", "M"), "M")
    assert (dataset.id_column, dataset.ids[0]) == ("id", "842302")
    assert table.warnings == dataset.warnings == ()
    assert_frame_equal(dataset.X, cancer.data)


def test_unlabelled_rows_are_set_aside_and_gaps_are_only_counted(frame):
    frame.loc[[0, 1], "y"] = [None, " "]
    frame.loc[[0, 5, 6], "weight"] = [np.nan, np.nan, np.inf]
    before = frame.copy()
    dataset = make_dataset(frame.drop(columns="id"), target="y")
    assert dataset.missing == {"weight": 2}
    assert dataset.X.index.equals(pd.RangeIndex(ROWS - 2))
    assert dataset.ids[:2].tolist() == ["3", "4"]
    assert "infinite in 1 row" in dataset.warnings[0]
    assert_frame_equal(dataset.unlabelled, before.drop(columns="id")[:2])
    assert_frame_equal(frame, before)


def test_any_types_names_and_index():
    columns = [
        [True, False] * 10,
        pd.Categorical([1.0, 2.0] * 10),
        pd.array([1, 2, 3, None] * 5, dtype="Int64"),
        np.array([1, 2.5, None, 4] * 5, dtype=object),
        pd.date_range("2024-01-01", periods=20, tz="UTC"),
        [[1], [2]] * 10,
        [1.0] * 10 + [0.0] * 10,
    ]
    dataset = make_dataset(pd.DataFrame(dict(enumerate(columns))).set_axis([7] * 20), target=6)
    assert dataset.X.iloc[0].to_dict() == {"0": "True", "1": "1", "2": 1.0, "3": 1.0, "5": "[1]"}
    assert (dataset.y.dtype, dataset.classes, dataset.positive) == (object, ("0", "1"), "1")


def test_choices_about_columns(frame):
    dataset = make_dataset(frame, target="y", include=["id"], exclude=["weight"], categorical=["ward"])
    assert list(dataset.X) == ["id", "ward"]
    assert dataset.X["id"].equals(frame["id"])
    assert set(dataset.X["ward"]) == {"1", "2", "3"}
    assert [role.kind for role in dataset.roles.values()] == ["id", "excluded", "category", "target"]


def test_blank_groups_each_stand_alone(frame):
    frame["family"] = ["a", "b", "a", None, None, *["c"] * (ROWS - 5)]
    dataset = make_dataset(frame, target="y", group="family")
    assert dataset.groups[:6].tolist() == [0, 1, 0, 3, 4, 2]
    assert dataset.roles["family"].kind == "group"
    assert "family" not in dataset.X


def test_spellings_of_a_label_are_merged(frame):
    frame.loc[[0, 3], "y"] = ["ILL", " ill "]
    dataset = make_dataset(frame, target="y")
    assert (dataset.classes, (dataset.y == "ill").sum()) == (("ill", "well"), 20)
    assert "“ILL”" in dataset.notes[0]


def test_one_class_against_the_rest(frame):
    dataset = make_dataset(frame, target="ward", positive="2.0", against_rest=True)
    assert (dataset.classes, dataset.positive) == (("2", "not 2"), "2")
    assert ((dataset.y == "2") == (frame["ward"] == 2)).all()


@pytest.mark.parametrize(
    ("common", "rare", "positive"),
    [("Yes", "No", "Yes"), (1, -1, "1"), (True, False, "True"), ("spam", "non-spam", "spam"), ("M", "F", "F")],
)
def test_positive_class_is_conventional_or_else_the_rarer(frame, common, rare, positive):
    assert make_dataset(frame.assign(y=[common, common, rare] * 20), target="y").positive == positive


@pytest.mark.parametrize(
    ("values", "task"),
    [
        ([0.5, 2.5], "classification"),
        (range(10), "classification"),
        (range(3, 9), "regression"),
        ([0.1, 0.2, 0.4], "regression"),
    ],
)
def test_task_is_guessed(frame, values, task):
    dataset = make_dataset(frame.assign(y=np.resize(list(values), ROWS)), target="y")
    assert (dataset.task, dataset.y.dtype) == (task, float if task == "regression" else object)


@pytest.mark.parametrize("target", ["y", "weight"])
def test_giveaways_are_named(frame, target):
    assert make_dataset(frame.sort_values(target), target=target).warnings == ()
    signal = np.exp(frame["weight"]) if target == "weight" else (frame["y"] == "ill") * 20 + frame["weight"]
    leaky = frame.assign(bill=signal, band=pd.qcut(signal, 12).astype(str))
    assert "each of “bill” and “band” alone" in make_dataset(leaky, target=target).warnings[0]


def test_a_tiny_class_is_pointed_out(frame):
    frame.loc[:1, "y"] = "odd"
    assert "“odd” (2 rows)" in make_dataset(frame, target="y").warnings[0]


@pytest.mark.parametrize(
    ("change", "choices", "message"),
    [
        ({}, {"target": "wieght"}, "Did you mean “weight”"),
        ({}, {"group": "Ward"}, "Did you mean “ward”"),
        ({}, {"exclude": ["zzz"]}, "no column “zzz”"),
        ({}, {"group": "y"}, "both the target and the group"),
        ({}, {"task": "ranking"}, "no task “ranking”"),
        ({}, {"task": "regression"}, "holds “ill”"),
        ({}, {"positive": "il"}, "Did you mean “ill”"),
        ({}, {"against_rest": True}, "needs a positive class"),
        ({}, {"target": "id"}, "60 classes and the limit is 50"),
        ({}, {"exclude": ["weight", "ward"]}, "No column is left"),
        ({"y": "ill"}, {}, "only one class"),
        ({"y": 2.5}, {}, "2.5 in every row"),
        ({"y": [*"abababa", *[None] * 53]}, {}, "7 rows and at least 8"),
    ],
)
def test_what_cannot_be_learned_is_refused(frame, change, choices, message):
    with pytest.raises(InputError, match=message):
        make_dataset(frame.assign(**change), **{"target": "y", **choices})
