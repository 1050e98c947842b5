import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

import mkl_core as mkl
from mkl_core.saving.model_file import model_bytes, model_from
from tests.saving import models

FIXTURES = Path(__file__).parents[1] / "fixtures" / "version-1"
EXPECTED = json.loads((FIXTURES / "outputs.json").read_text())
WHOLE = (FIXTURES / "cross.kscope").read_bytes()


def rewritten(name, change):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(WHOLE)) as source, zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for member in source.namelist():
            archive.writestr(member, change(source.read(member)) if member == name else source.read(member))
    return buffer.getvalue()


def test_every_estimator_predicts_identically_after_loading(tmp_path, monkeypatch):
    for model in models.fitted(monkeypatch).values():
        before = models.outputs(model)
        mkl.save(model, tmp_path / "model.kscope")
        loaded = mkl.load(tmp_path / "model.kscope")
        np.testing.assert_array_equal(models.outputs(loaded), before)
        assert repr(loaded) == repr(model)
    assert [path.name for path in tmp_path.iterdir()] == ["model.kscope"]


@pytest.mark.parametrize("name", EXPECTED)
def test_version_1_files_still_open(name, monkeypatch):
    monkeypatch.setattr(
        "mkl_core.conformal.blend.members.PLAIN_KERNELS", ()
    )  # a file must not lean on today's defaults
    np.testing.assert_allclose(models.outputs(mkl.load(FIXTURES / f"{name}.kscope")), EXPECTED[name], atol=1e-8)


def test_a_version_1_settings_file_still_opens():
    assert mkl.Settings.from_json((FIXTURES / "settings.json").read_bytes()) == mkl.Settings(
        "target", models.FUSED, epsilon=0.05, k=5
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"", "damaged"),
        (lambda: WHOLE[:-40], "damaged"),
        (lambda: rewritten("arrays/0.npy", lambda data: data[:-8]), "damaged"),
        (lambda: rewritten("model.json", lambda data: data.replace(b'"Fold"', b'"Path"')), "damaged"),
        (
            lambda: rewritten("manifest.json", lambda data: data.replace(b'"version": 1', b'"version": 2')),
            "newer.*Upgrade",
        ),
        (lambda: rewritten("model.json", lambda data: data + b" " * 220_000_000), "limit is 200 MB"),
    ],
)
def test_a_bad_file_gets_a_clear_error(content, cause):
    with pytest.raises(mkl.InputError, match=cause):
        model_from(content(), "m.kscope")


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
    assert [own.read_bytes() for own in tmp_path.iterdir()] == [b"old"]


def test_the_file_holds_only_json_and_plain_arrays():
    with zipfile.ZipFile(io.BytesIO(model_bytes(model_from(WHOLE, "m")))) as archive:
        assert {name.rsplit(".")[-1] for name in archive.namelist()} == {"json", "npy"}
        assert all(
            np.load(archive.open(name), allow_pickle=False).dtype != object
            for name in archive.namelist()
            if "/" in name
        )
