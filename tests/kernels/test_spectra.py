import numpy as np
import pytest

from mkl_core.kernels.spectra import adaptive_epsilon, decay
from tests import oracles


@pytest.mark.parametrize("beta", [1, 2])
def test_adaptive_epsilon_falls_at_the_slides_rate(beta):
    sizes = np.geomspace(1e3, 1e6, 7).astype(int)
    strengths = [adaptive_epsilon(np.arange(1.0, n + 1) ** (-2 * beta), n, 1, floor_constant=0) for n in sizes]
    assert -np.polyfit(np.log(sizes), np.log(strengths), 1)[0] == pytest.approx(beta / (2 * beta + 1), abs=0.01)


def test_adaptive_epsilon_meets_its_definition():
    spectrum = np.arange(1.0, 300) ** -1.4 / 3
    assert adaptive_epsilon(spectrum, 300, 2) == pytest.approx(oracles.adaptive_epsilon(spectrum, 300, 0), rel=1e-4)


def test_a_linear_pair_sits_on_the_floor_and_has_no_decay():
    assert adaptive_epsilon(np.array([0.7, 0.3]), 569, 45) == np.sqrt(np.log(45) / 569)
    assert np.isnan(decay(np.array([0.7, 0.3])))
    assert decay(np.arange(1.0, 40) ** -3) == pytest.approx(1.5)
