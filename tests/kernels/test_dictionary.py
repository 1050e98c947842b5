import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

import mkl_core as mkl
from mkl_core.kernels.encoding import Encoder, TextCoder
from tests import planted

FRAME = planted.measurements(20, 3)[0]


def names(dictionary, frame=FRAME):
    return [spec.name for spec in dictionary.resolve(frame)[0]]


def test_scopes_add_up_in_order_under_unique_names():
    kernels = (
        mkl.on_pairs(mkl.Gaussian(2.0))
        + mkl.on_all(mkl.Linear(), mkl.Linear())
        + mkl.on_sources(mkl.Laplace(), sources={"s": "a"})
    )
    pairs = [f"Gaussian(σ²=2): {pair}" for pair in ("a + b", "a + c", "b + c")]
    assert names(kernels) == [*pairs, "Linear: all columns", "Linear: all columns (2)", "Laplace: s"]


def test_dropping_a_column_keeps_the_rest():
    kernels = mkl.on_pairs(mkl.Linear(), columns=["a", "b"]) + mkl.on_sources(
        mkl.Linear(), sources={"s": ["a"], "t": ["a", "c"]}
    )
    assert names(kernels.without(["a"])) == ["Linear: b", "Linear: t"]


def test_too_many_kernels_and_unknown_columns_are_refused():
    with pytest.raises(mkl.InputError, match="1,999,000 kernels"):
        mkl.on_pairs(mkl.Linear()).resolve(pd.DataFrame(np.zeros((2, 2_000))).add_prefix("x"))
    with pytest.raises(mkl.InputError, match="“z”"):
        names(mkl.on_each(mkl.Linear(), columns=["z"]))


def test_gaps_are_filled_from_training_rows_and_a_category_is_one_unit():
    train = pd.DataFrame({"x": [1.0, 2, 9, np.nan], "c": ["u", "v", "v", None]})
    schema = mkl.on_each(mkl.Linear()).resolve(train)[1]
    encoder = Encoder.fit(schema, schema.read(train))
    known = encoder(schema.read(train))
    assert known[:, encoder.slots["c"]].var(axis=0).sum() == pytest.approx(1)
    new = encoder(schema.read(pd.DataFrame({"c": [None, "new"], "x": [np.nan, 1e6]})))
    np.testing.assert_array_equal(new[0], known[1])
    assert np.isfinite(new).all()


def test_text_is_scikit_learns_tf_idf():
    texts = np.array(["chest pain at rest", "no pain", "Pain, pain and fever", ""], dtype=object)
    ours, peer = TextCoder.fit(texts[:3])(texts), TfidfVectorizer().fit(texts[:3]).transform(texts).toarray()
    np.testing.assert_allclose(ours @ ours.T, peer @ peer.T, atol=1e-12)


@pytest.mark.parametrize(("cell", "cause"), [("<0.5", "row 2 has “<0.5”"), (np.inf, "inf in row 2")])
def test_a_bad_cell_in_new_rows_is_named(cell, cause):
    schema = mkl.on_each(mkl.Linear()).resolve(FRAME[["a"]])[1]
    with pytest.raises(mkl.InputError, match=cause):
        schema.read(pd.DataFrame({"a": [1.0, cell]}))
