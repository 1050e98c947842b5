import numpy as np
import pandas as pd
import pytest

from mkl_core.data.copies import copy_groups


def measured(rows=80, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(50, 8, (rows, 5)).round(1)).assign(sex=rng.choice(["f", "m", None], rows))
    return X, np.where(np.arange(rows) % 4 == 0, "ill", "well")


def answers(rows, items, levels, alike, seed=0):
    rng = np.random.default_rng(seed)
    leaning = alike * rng.normal(size=(rows, 1)) + np.sqrt(1 - alike**2) * rng.normal(size=(rows, items))
    cuts = np.linspace(-1.2, 1.2, levels - 1)
    return pd.DataFrame(np.digitize(leaning, cuts)), leaning[:, 0] + rng.normal(size=rows) > 0.5


ALL = np.arange(80)
RESAMPLES = {
    "doubled": np.r_[ALL, ALL],
    "half doubled": np.r_[ALL, ALL[:40]],
    "one class oversampled": np.r_[ALL, np.random.default_rng(1).choice(ALL[::4], 40)],
    "a handful ten times": np.r_[ALL, np.repeat(ALL[:16:4], 9)],
    "bootstrap": np.random.default_rng(2).choice(ALL, 80),
}


@pytest.mark.parametrize("fresh_ids", [False, True])
@pytest.mark.parametrize("source", RESAMPLES.values(), ids=RESAMPLES)
def test_copies_share_a_code_and_nothing_else_does(source, fresh_ids):
    X, y = measured()
    X = X.iloc[source]
    if fresh_ids:
        X = X.assign(number=np.arange(len(X)), code=[f"r{row}" for row in range(len(X))])
    for outcome in (y[source], None):
        assert np.array_equal(pd.factorize(copy_groups(X, outcome))[0], pd.factorize(source)[0])


@pytest.mark.parametrize("shape", [(300, 3, 3, 0), (500, 5, 5, 0.7), (500, 10, 5, 0.9), (300, 20, 2, 0.8)])
def test_coincidences_are_no_copies(shape):
    X, y = answers(*shape)
    assert X.duplicated().sum() > 20
    assert copy_groups(X, y) is None
    assert copy_groups(pd.get_dummies(X.astype(str)), y) is None


def test_a_doubled_table_of_few_values_keeps_a_group_for_each_original_row():
    X, y = answers(300, 3, 3, 0)
    assert (np.bincount(copy_groups(pd.concat([X, X]), np.r_[y, y])) == 2).all()


def test_rows_of_zeros_and_a_planned_design_are_no_copies():
    X, y = measured()
    X = X.drop(columns="sex")
    X.iloc[:30] = 0
    assert copy_groups(X, y) is None
    design = pd.DataFrame(list(np.ndindex(3, 3, 3)) * 4)
    assert copy_groups(design) is None
    assert copy_groups(design, np.random.default_rng(0).normal(size=len(design))) is None


def test_any_kind_of_column_is_taken():
    X, y = measured()
    X = X.assign(
        day=pd.date_range("2020", periods=80),
        tags=[[row] for row in range(80)],
        ward=pd.Categorical(y),
        flag=pd.array([True, None, False, True] * 20),
        count=pd.array([0, 1, 1, 1] * 20, dtype="Int64"),
    )
    assert copy_groups(X, y) is None
    assert copy_groups(pd.concat([X, X]), np.r_[y, y]).max() == 79
