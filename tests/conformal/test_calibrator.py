"""The calibrator, against counting by hand."""

import numpy as np
import pytest

from mkl_core.conformal.calibrator import Calibrator
from mkl_core.conformal.pvalues import p_values, prediction_sets
from mkl_core.stats.coverage import quantile_place

LEVELS = (0.55, 0.8, 0.9, 0.95)


def drawn(seed):
    generator = np.random.default_rng(seed)
    rows = generator.integers(1, 120)
    scores, categories = generator.integers(0, 30, rows).astype(float), generator.integers(0, 3, rows)
    return scores, categories, generator.integers(1, 4, rows), np.arange(-1, 32.0), generator.integers(-1, 3, 33)


@pytest.mark.parametrize("seed", range(20))
def test_p_values_and_quantiles_agree_with_counting_and_with_each_other(seed):
    scores, categories, _, new, asked = drawn(seed)
    calibrator = Calibrator(scores, categories)
    peers = categories == asked[:, None]
    p = p_values(calibrator.counts(new, asked))
    np.testing.assert_allclose(p, (1 + (peers & (scores >= new[:, None])).sum(axis=1)) / (1 + peers.sum(axis=1)))
    for level, bounds in zip(LEVELS, calibrator.quantiles(LEVELS, asked), strict=True):
        np.testing.assert_array_equal(new <= bounds, prediction_sets(p, level))


@pytest.mark.parametrize("seed", range(10))
def test_whole_weights_are_repeated_rows(seed):
    scores, categories, weights, new, asked = drawn(seed)
    weighted, repeated = (
        Calibrator(scores, categories, weights),
        Calibrator(*np.repeat([scores, categories], weights, 1)),
    )
    np.testing.assert_array_equal(weighted.counts(new, asked), repeated.counts(new, asked))
    np.testing.assert_array_equal(weighted.quantiles(LEVELS, asked), repeated.quantiles(LEVELS, asked))


@pytest.mark.parametrize("percent", [55, 80, 95, 99])
def test_the_quantile_is_not_moved_by_rounding(percent):
    for rows in range(1, 220):
        place = -(-(rows + 1) * percent // 100) - 1
        assert quantile_place(rows, percent / 100) == place
        assert Calibrator(np.arange(rows)).quantiles([percent / 100]) == [place if place < rows else np.inf]
