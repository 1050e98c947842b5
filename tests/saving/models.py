"""One small fitted model for each part of the file format."""

import numpy as np
import pandas as pd

import mkl_core as mkl
from tests import planted

FRAME = planted.messy(36).round(2).assign(note=lambda f: np.where(f["a"] > 0, "sharp pain", "no pain at all"))
X, Y = FRAME.drop(columns="target"), FRAME["target"]
PLAIN, AMOUNT = X[["site", "a", "b"]], FRAME["a"] + FRAME["c"]
MATRIX = pd.DataFrame(np.outer(X["c"], X["c"]), index=X["id"], columns=X["id"])
FUSED = mkl.on_pairs(mkl.Linear(), mkl.Gaussian(), columns=list(PLAIN)) + mkl.on_all(
    mkl.Sigmoid(), mkl.Polynomial(2), columns=["a", "b"]
)
FUSED += mkl.on_each(mkl.Text(), columns=["note"]) + mkl.on_each(mkl.Precomputed(MATRIX), columns=["id"])


def fitted(monkeypatch):
    models = {
        "sparse": mkl.SparseMKLClassifier(FUSED, epsilon=0).fit(X, Y),
        "regressor": mkl.SparseMKLRegressor(epsilon=0.3, penalty="double").fit(PLAIN, AMOUNT),
        "margin": mkl.MarginMKLClassifier().fit(PLAIN, Y),
        "knn": mkl.ConformalKNNClassifier(metric=mkl.MarginMKLClassifier(FUSED), smooth=True).fit(X, Y),
        "cross": mkl.CrossConformalClassifier(cv=2).fit(PLAIN, Y),
        "intervals": mkl.ConformalMKLRegressor(epsilon=0.05).fit(PLAIN, AMOUNT),
        "joint_blend": mkl.studies.deployment.prediction.fit_predictor(
            FRAME[["id", *PLAIN, "target"]], mkl.Settings("target")
        ),
    }
    with monkeypatch.context() as patch:
        patch.setattr("mkl_core.conformal.preparation.JOINT_BELOW", 10)
        models["blend"] = mkl.ConformalMKLClassifier(FUSED, per_class=True).fit(X, Y, np.arange(36) // 2)
        patch.setattr("mkl_core.conformal.blend.classifier.EXACT_ROWS", 10)
        models["split_blend"] = mkl.ConformalMKLClassifier().fit(PLAIN, Y)
    return models


def outputs(model):
    new = X[:5].assign(a=[0.3, -1.2, 0.8, 2.0, -0.1])
    if hasattr(model, "predict_interval"):
        return model.predict_interval(new, 0.8)
    return next(getattr(model, name) for name in ("predict_p", "decision_function", "predict") if hasattr(model, name))(
        new
    )
