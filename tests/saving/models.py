"""One small fitted model for each part of the file format."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

import mkl_core as mkl
from mkl_core.studies.deployment.prediction import fit_predictor
from tests import planted

FRAME = planted.messy(36).round(2).assign(note=lambda f: np.where(f["a"] > 0, "sharp pain", "no pain at all"))
X, Y = FRAME.drop(columns="target"), FRAME["target"]
PLAIN, AMOUNT = X[["site", "a", "b"]], FRAME["a"] + FRAME["c"]
MATRIX = pd.DataFrame(np.outer(X["c"], X["c"]), index=X["id"], columns=X["id"])
FUSED = mkl.on_pairs(mkl.Linear(), mkl.Gaussian(), columns=list(PLAIN)) + mkl.on_all(
    mkl.Sigmoid(), mkl.Polynomial(2), columns=["a", "b"]
)
FUSED += mkl.on_each(mkl.Text(), columns=["note"]) + mkl.on_each(mkl.Precomputed(MATRIX), columns=["id"])
FIXTURES = Path(__file__).parents[1] / "fixtures"
NEW = X[:5].assign(a=[0.3, -1.2, 0.8, 2.0, -0.1])


def prepared_for_each_row():
    """Models that code the table and prepare every kernel anew as they predict."""
    kernels = FUSED + mkl.on_each(mkl.Sigmoid(), columns=["a", "b"])
    return {
        "joint_fused_blend": mkl.ConformalMKLClassifier(kernels).fit(X, Y),
        "joint_knn": mkl.ConformalKNNClassifier(metric=kernels).fit(X, Y),
    }


def fitted(monkeypatch):
    models = {
        "sparse": mkl.SparseMKLClassifier(FUSED, epsilon=0).fit(X, Y),
        "regressor": mkl.SparseMKLRegressor(epsilon=0.3, penalty="double").fit(PLAIN, AMOUNT),
        "margin": mkl.MarginMKLClassifier().fit(PLAIN, Y),
        "knn": mkl.ConformalKNNClassifier(metric=mkl.MarginMKLClassifier(FUSED), smooth=True).fit(X, Y),
        "cross": mkl.CrossConformalClassifier(cv=2).fit(PLAIN, Y),
        "intervals": mkl.ConformalMKLRegressor(epsilon=0.05).fit(PLAIN, AMOUNT),
        "blend_intervals": mkl.ConformalBlendRegressor(FUSED, bounds=(None, 1e6)).fit(X, AMOUNT, np.arange(36) // 2),
        "joint_blend": fit_predictor(FRAME[["id", *PLAIN, "target"]], mkl.Settings("target")),
        "score": fit_predictor(FRAME[["a", "target"]], mkl.Settings("target", score="a", per_class=False)),
        "estimate": fit_predictor(FRAME[["a", "c"]], mkl.Settings("c", score="a")),
    }
    with monkeypatch.context() as patch:
        patch.setattr("mkl_core.conformal.preparation.JOINT_BELOW", 10)
        models["blend"] = mkl.ConformalMKLClassifier(FUSED, per_class=True).fit(X, Y, np.arange(36) // 2)
        patch.setattr("mkl_core.conformal.blend.classifier.BLEND_EXACT_ROWS", 10)
        models["split_blend"] = mkl.ConformalMKLClassifier().fit(PLAIN, Y)
        patch.setattr("mkl_core.conformal.quantity.regressor.BLEND_EXACT_ROWS", 10)
        models["split_intervals"] = mkl.ConformalBlendRegressor(log_scale=True).fit(PLAIN, np.exp(AMOUNT))
    return models | prepared_for_each_row()


def outputs(model):
    if hasattr(model, "predict_interval"):
        return model.predict_interval(NEW, 0.8)
    name = next(name for name in ("predict_p", "decision_function", "predict") if hasattr(model, name))
    return getattr(model, name)(NEW)


def stored(*folders):
    """The fixtures in these folders, as (path, outputs)."""
    return [
        (FIXTURES / folder / f"{name}.kscope", expected)
        for folder in folders
        for name, expected in json.loads((FIXTURES / folder / "outputs.json").read_text()).items()
    ]


def unpacked(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def packed(members, compression=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression, compresslevel=1) as archive:
        for name, content in members.items():
            archive.writestr(name, content if isinstance(content, bytes) else json.dumps(content))
    return buffer.getvalue()


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def parts(state, path="model"):
    """Every value below ``state``, as (its path, what holds it, its key there). Of a list of scalars, the first."""
    for key, value in state.items() if isinstance(state, dict) else enumerate(state):
        nested, here = isinstance(value, dict | list), f"{path}[{key}]" if isinstance(key, int) else f"{path}.{key}"
        if nested or isinstance(key, str) or key == 0:
            yield here, state, key
        if nested and not is_array(value):
            yield from parts(value, here)


def is_array(value):
    return isinstance(value, dict) and list(value) == ["array"]
