import numpy as np
import polars as pl
import pyarrow as pa
import pytest

import mkl_core as mkl
from tests import planted

KINDS = [pl.from_pandas, pa.Table.from_pandas, pa.RecordBatch.from_pandas]


@pytest.mark.simulation
@pytest.mark.parametrize("convert", KINDS)
@pytest.mark.parametrize("build", [mkl.ConformalKNNClassifier, lambda: mkl.SparseMKLClassifier(epsilon=0.05)])
def test_an_estimator_finds_columns_by_name(convert, build):
    frame = planted.messy().astype({"site": "category"})
    X, y = frame.drop(columns=["id", "target"]), frame["target"]
    expected, model = build().fit(X, y), build().fit(convert(X), y)
    answer = "predict_p" if hasattr(model, "predict_p") else "decision_function"
    assert list(model.feature_names_in_) == list(X)
    for fitted in (expected, model):
        np.testing.assert_allclose(getattr(fitted, answer)(convert(X.iloc[:, ::-1])), getattr(expected, answer)(X))
    with pytest.raises(mkl.InputError, match=r"lack 1 column.*“a”"):
        model.predict(convert(X.rename(columns={"a": "other"})))


@pytest.mark.parametrize("convert", KINDS[:2])
def test_a_study_takes_them_too(convert):
    frame, settings = planted.messy(), mkl.Settings("target", mkl.on_each(mkl.Linear()), epsilon=0.05)
    weights = mkl.relevance_study(convert(frame), settings).weights
    assert weights.to_dict() == mkl.relevance_study(frame, settings).weights.to_dict()
