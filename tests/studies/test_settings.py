import json

import numpy as np
import pandas as pd
import pytest

import mkl_core as mkl
from mkl_core.reading.options import ReadOptions
from mkl_core.studies.deployment.prediction import fit_predictor, predict_cases
from tests import planted
from tests.conftest import ROOT


def test_settings_come_back_from_json():
    kernels = mkl.on_pairs(mkl.Gaussian(stretch=2), mkl.Polynomial(3, 1), columns=["é", "b"]) + mkl.on_each(
        mkl.Text(), columns=["t"]
    )
    kernels += mkl.on_sources(mkl.Precomputed(pd.DataFrame(np.eye(2))), sources={"m": ["id"]})
    settings = mkl.Settings(
        "y",
        kernels,
        epsilon=np.float64(0.1),
        k=np.int64(5),
        exclude=["c"],
        reading=ReadOptions(separator=";", missing=("-9",)),
    )
    again = mkl.Settings.from_json(settings.to_json())
    assert again == settings
    assert hash(again) == hash(settings)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not JSON"),
        ("[]", "names no “target”"),
        ('{"target": "y", "kernelscope_settings": 3}', "Upgrade"),
        ('{"target": "y", "k": 1, "k": 5}', "“k” more than once"),
        ('{"target": "y", "epsilom": 1}', "“epsilom”"),
        ('{"target": "y", "k": 0}', "at least 1"),
        ('{"target": "y", "kernels": [{"family": "Cubic"}]}', "“Cubic”"),
        ('{"target": "y", "kernels": 3}', "wrong form"),
        ('{"target": ["y"]}', "wrong form"),
    ],
)
def test_bad_settings_name_the_cause(text, cause):
    with pytest.raises(mkl.InputError, match=cause):
        mkl.Settings.from_json(text)


def test_a_settings_file_keeps_the_promise_that_it_had():
    for name in ("version-1/settings.json", "version-2/settings.json"):
        text = (ROOT / "tests" / "fixtures" / name).read_text(encoding="utf-8")
        assert mkl.Settings.from_json(text).per_class == json.loads(text)["per_class"]
    assert not mkl.Settings.from_json('{"kernelscope_settings": 1, "target": "y"}').per_class
    assert mkl.Settings.from_json('{"target": "y"}').per_class


def test_predictions_carry_ids_and_flag_what_is_unusual():
    frame = planted.messy()
    model, new = fit_predictor(frame, mkl.Settings("target")), frame.iloc[[0, 1, 2, 3], ::-1].copy()
    new.loc[1, "site"], new.loc[2, "c"] = "west", 40.0
    table = predict_cases(model, new).at(0.9).table
    assert table["id"].tolist() == ["P000", "P001", "P002", "P003"]
    assert table["flags"].tolist() == [
        "",
        "new category in “site”",
        f"“c” is 40, far outside its training range of {frame.c.min():.6g} to {frame.c.max():.6g}; "
        "far from every training row",
        "1 of 6 values filled in",
    ]
    p = model.predict_p(new)
    np.testing.assert_allclose(
        table[["confidence", "credibility"]], np.column_stack([1 - p.min(axis=1), p.max(axis=1)])
    )
    assert table["set"].tolist() == [" | ".join(model.classes_[own > 0.1]) for own in p]


def test_a_matrixs_id_column_is_no_measurement_for_other_methods():
    frame = planted.classes(40).assign(specimen=np.arange(40) % 7 + 0.5)
    matrix = mkl.Precomputed(pd.DataFrame(np.eye(7), np.arange(7) + 0.5, np.arange(7) + 0.5))
    settings = mkl.Settings("target", mkl.on_each(matrix, columns=["specimen"]), method="knn")
    assert list(fit_predictor(frame, settings).feature_names_in_) == list("abcde")
