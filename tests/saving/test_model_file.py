import io
import json
import re
import zipfile
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

import mkl_core as mkl
from mkl_core.kernels.families import FAMILIES
from mkl_core.saving.model_file import ESTIMATORS, model_bytes, model_from
from tests.conftest import ROOT
from tests.saving import models

FIXTURES = models.FIXTURES / "version-1"
EXPECTED = json.loads((FIXTURES / "outputs.json").read_text())
WHOLE = (FIXTURES / "cross.kscope").read_bytes()


def rewritten(name, change):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(WHOLE)) as source, zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for member in source.namelist():
            archive.writestr(member, change(source.read(member)) if member == name else source.read(member))
    return buffer.getvalue()


def assert_same(left, right):
    """Down to every private field, so that one with no key in the file is noticed."""
    if isinstance(left, pd.Series | pd.DataFrame):
        assert left.equals(right)
    elif isinstance(left, np.ndarray):
        np.testing.assert_array_equal(left, right, strict=True)
    elif isinstance(left, list | tuple | dict):
        assert (type(left), len(left)) == (type(right), len(right))
        for key in left if isinstance(left, dict) else range(len(left)):
            assert_same(left[key], right[key])
    elif hasattr(left, "__dict__"):
        assert type(left) is type(right)
        for name, value in vars(left).items():
            if not (isinstance(left, LogisticRegression) and name == "n_iter_"):
                assert_same(value, getattr(right, name))
    else:
        assert left == right


@pytest.fixture(scope="module")
def fitted():
    with pytest.MonkeyPatch.context() as patch:
        return models.fitted(patch)


@pytest.mark.simulation
def test_every_estimator_comes_back_whole_and_predicts_identically(fitted, tmp_path):
    assert {type(model) for model in fitted.values()} == set(ESTIMATORS)
    for model in fitted.values():
        mkl.save(model, tmp_path / "model.kscope")
        loaded = mkl.load(tmp_path / "model.kscope")
        np.testing.assert_array_equal(models.outputs(loaded), models.outputs(model))
        assert_same(model, loaded)
        assert repr(loaded) == repr(model)
        assert model_from(model_bytes(loaded), "m").origin_ == model.origin_
    assert fitted["joint_blend"].origin_.id_column == "id"
    assert [path.name for path in tmp_path.iterdir()] == ["model.kscope"]


@pytest.mark.parametrize(
    ("path", "expected"), models.stored("version-1", "version-1-joint", "version-2", "version-2-gaps", "version-3")
)
def test_files_of_every_version_open_and_can_be_saved_again(path, expected, monkeypatch):
    monkeypatch.setattr("mkl_core.ensemble.members.MEMBERS", ())  # no file may lean on today's defaults
    model = mkl.load(path)
    np.testing.assert_allclose(found := models.outputs(model), expected, atol=1e-8)
    np.testing.assert_array_equal(models.outputs(model_from(model_bytes(model), "m")), found)


@pytest.mark.simulation
def test_the_manual_names_every_key(fitted):
    manual = (ROOT / "docs" / "model-file.md").read_text(encoding="utf-8")
    states = [json.loads(models.unpacked(model_bytes(model))["model.json"]) for model in fitted.values()]
    keys = {
        key for path, _, key in models.parts(states) if isinstance(key, str) and not path.endswith(f"parameters.{key}")
    }
    assert keys - set(re.findall(r"`(\w+)`", manual)) == set()


@pytest.mark.parametrize(
    "model",
    [
        mkl.SparseMKLClassifier(models.FUSED, epsilon=0.05, loss="logistic", penalty="elastic", l1_ratio=0.3),
        mkl.ConformalKNNClassifier(np.int64(4), metric=mkl.Laplace(stretch=2), per_class=True),
        mkl.CrossConformalClassifier(mkl.MarginMKLClassifier(mkl.on_all(mkl.Linear(), columns=[2, 3]), C=2), cv=2),
        mkl.CrossConformalClassifier(LogisticRegression(class_weight={"no": 2, "yes": 1}), cv=2),
        mkl.CrossConformalClassifier(LogisticRegression(solver="liblinear", fit_intercept=False), cv=2),
    ],
)
def test_a_loaded_model_can_be_cloned_and_refitted(model):
    loaded = model_from(model_bytes(clone(model).fit(models.X, models.Y)), "m")
    assert_same(model.get_params(), loaded.get_params())
    np.testing.assert_array_equal(models.outputs(clone(loaded).fit(models.X, models.Y)), models.outputs(loaded))


def test_an_older_file_still_predicts_by_its_p_values():
    X, y = np.random.default_rng(0).normal(size=(60, 2)), np.arange(60) < 10
    buffer, model = io.BytesIO(), mkl.CrossConformalClassifier().fit(X, y)
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in models.unpacked(model_bytes(model)).items():
            archive.writestr(name, re.sub(rb'"predicts_by_risk": ?true,', b"", content))
    older = model_from(buffer.getvalue(), "m").predict(X)
    np.testing.assert_array_equal(older, model.predict_p(X).argmax(axis=1))
    assert older.sum() > model.predict(X).sum()


def test_a_parameter_that_the_file_lacks_takes_its_default():
    assert mkl.load(FIXTURES / "sparse.kscope").l1_ratio == mkl.SparseMKLClassifier().l1_ratio


SIDE = (models.X["c"] > 0).to_numpy()
DAYS = pd.Series(pd.date_range("2020-01-01", periods=36, tz="Europe/Paris"))
LABELS = {
    "text": np.where(SIDE, "high", "low"),
    "objects": np.where(SIDE, "high", "low").astype(object),
    "integers": SIDE * np.uint8(7),
    "floats": SIDE * 2.0,
    "booleans": SIDE,
    "quantiles": pd.qcut(models.X["c"], 3),
    "whole intervals": pd.cut(pd.Series(range(36)), [0, 20, 40], right=False),
    "periods of time": pd.qcut(DAYS, 2),
    "durations": pd.qcut(DAYS - DAYS[0], 2),
}


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("model", [mkl.ConformalKNNClassifier(), mkl.CrossConformalClassifier(cv=2)])
def test_labels_of_every_kind_come_back(model, labels):
    model = clone(model).fit(models.PLAIN, LABELS[labels])
    loaded = model_from(model_bytes(model), "m")
    assert repr(loaded.classes_) == repr(model.classes_)
    np.testing.assert_array_equal(loaded.predict(models.NEW), model.predict(models.NEW), strict=True)


def test_a_checkout_that_is_not_installed_can_save(monkeypatch):
    def absent(name):
        raise PackageNotFoundError(name)

    monkeypatch.setattr("mkl_core.saving.model_file.version", absent)
    assert json.loads(models.unpacked(model_bytes(model_from(WHOLE, "m")))["manifest.json"])["written_by"] is None


def test_a_users_kernel_must_be_registered_to_be_saved_and_loaded():
    @dataclass(frozen=True)
    class Cauchy(mkl.Kernel):
        width: float = 1.0

        def __call__(self, left, right):
            return 1 / (1 + cdist(left, right, "sqeuclidean") / self.width)

    model = mkl.ConformalMKLClassifier(mkl.on_each(Cauchy(2.0))).fit(models.PLAIN, models.Y)
    with pytest.raises(TypeError, match=r"FAMILIES.add\(Cauchy\)"):
        model_bytes(model)
    FAMILIES.add(Cauchy)
    try:
        content = model_bytes(model)
        np.testing.assert_array_equal(models.outputs(model_from(content, "m")), models.outputs(model))
    finally:
        FAMILIES.remove("Cauchy")
    with pytest.raises(mkl.InputError, match="“Cauchy”, which is not registered"):
        model_from(content, "m")


def test_a_version_1_settings_file_still_opens():
    assert mkl.Settings.from_json((FIXTURES / "settings.json").read_bytes()) == mkl.Settings(
        "target", models.FUSED, epsilon=0.05, k=5, per_class=False
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"", "damaged"),
        (lambda: WHOLE[:-40], "damaged"),
        (lambda: rewritten("arrays/0.npy", lambda data: data[:-8]), "damaged"),
        (lambda: rewritten("model.json", lambda data: data.replace(b'"Fold"', b'"Path"')), "damaged"),
        (
            lambda: rewritten("manifest.json", lambda data: data.replace(b'"version": 1', b'"version": 4')),
            "newer.*Upgrade",
        ),
    ],
)
def test_a_bad_file_gets_a_clear_error(content, cause):
    with pytest.raises(mkl.InputError, match=cause):
        model_from(content(), "m.kscope")


@pytest.mark.simulation
def test_no_flipped_byte_changes_a_prediction_in_silence():
    refused = 0
    for position in np.random.default_rng(0).integers(len(WHOLE), size=150):
        damaged = bytearray(WHOLE)
        damaged[position] ^= 0x41
        try:
            np.testing.assert_allclose(models.outputs(model_from(bytes(damaged), "m")), EXPECTED["cross"])
        except mkl.InputError:
            refused += 1
    assert refused > 50


def test_a_foreign_estimator_is_refused_and_the_old_file_kept(tmp_path):
    forest, path = RandomForestClassifier(3), tmp_path / "model.kscope"
    path.write_bytes(WHOLE)
    for model in (forest, mkl.CrossConformalClassifier(forest).fit(models.PLAIN, models.Y)):
        with pytest.raises(TypeError, match="RandomForestClassifier"):
            mkl.save(model, path)
    assert path.read_bytes() == WHOLE


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "model.kscope"
    path.write_bytes(b"old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(mkl.InputError, match="No space left"):
        mkl.save(model_from(WHOLE, "m"), path)
    assert [left.read_bytes() for left in tmp_path.iterdir()] == [b"old"]


def test_the_file_holds_only_json_and_plain_arrays():
    with zipfile.ZipFile(io.BytesIO(model_bytes(model_from(WHOLE, "m")))) as archive:
        assert {name.rsplit(".")[-1] for name in archive.namelist()} == {"json", "npy"}
        assert all(
            np.load(archive.open(name), allow_pickle=False).dtype != object
            for name in archive.namelist()
            if "/" in name
        )
