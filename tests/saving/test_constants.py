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


@pytest.fixture(scope="module")
def before():
    return [answers(mkl.load(path)) for path in FILES], list(map(answers, models.prepared_for_each_row().values()))


@pytest.mark.simulation
@pytest.mark.parametrize("constant", CHANGED)
def test_a_changed_constant_alters_new_fits_and_no_saved_model(constant, before, monkeypatch):
    monkeypatch.setattr(f"mkl_core.{constant}", CHANGED[constant])
    assert [answers(mkl.load(path)) for path in FILES] == before[0]
    assert list(map(answers, models.prepared_for_each_row().values())) != before[1]


def test_the_allowances_for_rounding_are_those_that_the_format_defines():
    assert (pvalues.TOLERANCE, normalisation.ROUNDING) == (1e-9, 1e-13)
