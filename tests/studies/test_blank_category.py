"""A blank in a category is information, and the model may use it."""

import numpy as np
import pandas as pd

import mkl_core as mkl
from mkl_core.kernels.encoding import CategoryCoder


def test_a_blank_that_tells_the_outcome_is_learned_and_saved(tmp_path):
    random = np.random.default_rng(0)
    ill = random.random(160) < 0.5
    X = pd.DataFrame({"scan": np.where(ill, None, random.choice(["left", "right"], 160)), "x": random.normal(size=160)})
    model = mkl.ConformalKNNClassifier(3).fit(X[:100], ill[:100])
    assert (model.predict(X[100:]) == ill[100:]).mean() > 0.95
    mkl.save(model, tmp_path / "m.kscope")
    np.testing.assert_array_equal(mkl.load(tmp_path / "m.kscope").predict_p(X[100:]), model.predict_p(X[100:]))


def test_a_blank_that_training_never_saw_takes_the_commonest_level():
    coder = CategoryCoder.fit(np.array(["a", "b", "b"], dtype=object), True, 10)
    blank, commonest, new = coder(np.array(["", "b", "c"], dtype=object))
    assert (blank == commonest).all()
    assert (blank != new).any()
