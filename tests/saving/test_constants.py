"""A file holds all that its predictions depend on."""

import numpy as np
import pytest

import mkl_core as mkl
from mkl_core.conformal import pvalues
from mkl_core.kernels import normalisation
from tests.saving import models

OUTWARDS = models.X.assign(a=np.linspace(0, 9, 36))
CHANGED = {
    "kernels.encoding.MAX_ENCODED_CATEGORIES": 1,
    "kernels.encoding.MAX_TERMS": 1,
    "kernels.families.decay.WIDTH_ROWS": 2,
    "kernels.preparation_limits.GAIN_ROWS": 2,
    "kernels.preparation_limits.MAX_METRIC_ROWS": 4,
    "kernels.factors.RESIDUAL_TRACE": 0.9,
    "conformal.reference._FAR": 0.5,
    "conformal.reference._USUAL_SHARE": 0.1,
    "ensemble.spec.RIDGES": (50.0,),
    "ensemble.spec.SHRINKAGE": 1e6,
}
FILES = [
    path for path, _ in models.stored("version-1", "version-1-joint", "version-2", "version-3") if "joint" in path.name
]


def answers(model):
    reference = model.reference_
    return model.predict_p(models.NEW[:3]).tolist(), reference.far(reference.schema.read(OUTWARDS)).tolist()


@pytest.mark.simulation
def test_changed_constants_alter_no_saved_model(monkeypatch):
    before = [answers(mkl.load(path)) for path in FILES]
    for constant, value in CHANGED.items():
        monkeypatch.setattr(f"mkl_core.{constant}", value)
    assert [answers(mkl.load(path)) for path in FILES] == before


@pytest.mark.simulation
def test_each_of_those_constants_alters_new_fits(monkeypatch):
    before = list(map(answers, models.prepared_for_each_row().values()))
    for constant, value in CHANGED.items():
        with monkeypatch.context() as patch:
            patch.setattr(f"mkl_core.{constant}", value)
            assert list(map(answers, models.prepared_for_each_row().values())) != before, constant


def test_the_allowances_for_rounding_are_those_that_the_format_defines():
    assert (pvalues.TOLERANCE, normalisation.ROUNDING) == (1e-9, 1e-13)
