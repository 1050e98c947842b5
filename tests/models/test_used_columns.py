"""No model asks for a column that has no weight."""

import numpy as np
import pytest

import mkl_core as mkl
from mkl_core.studies.deployment.prediction import predict_cases
from tests import planted

LINES = mkl.on_each(mkl.Linear())
SPARSE = mkl.SparseMKLClassifier(epsilon=0.3)
MARGIN = mkl.MarginMKLClassifier(LINES, C=0.05)


@pytest.mark.parametrize(
    "model",
    [
        SPARSE,
        MARGIN,
        mkl.CrossConformalClassifier(SPARSE),
        mkl.ConformalKNNClassifier(metric=MARGIN),
        mkl.ConformalMKLRegressor(epsilon=0.3),
    ],
    ids=lambda model: type(model).__name__,
)
def test_the_used_columns_are_enough_and_each_is_needed(model, tmp_path):
    X, y = planted.split(planted.messy(120).assign(ward=list("pq") * 60))
    mkl.save(model.fit(X, y == "yes"), tmp_path / "m")
    model = mkl.load(tmp_path / "m")
    used = model.used_columns_
    assert {"a", "b"} <= set(used) < set(X)
    whole, narrow = predict_cases(model, X), predict_cases(model, X[used])
    assert np.array_equal(whole.values, narrow.values)
    assert sum("blank" in flag for flag in narrow.flags) <= X[used].isna().any(axis=1).sum()
    with pytest.raises(mkl.InputError, match="lack 1 column that the model uses: “b”"):
        model.predict(X[used].drop(columns="b"))


def test_a_model_with_no_kernel_needs_no_column():
    X, y = planted.split(planted.quantity(60))
    model = mkl.ConformalMKLRegressor(LINES, epsilon=2).fit(X, y)
    assert model.used_columns_ == []
    assert np.array_equal(predict_cases(model, X[[]].assign(id=1)).values, model.predict(X))
