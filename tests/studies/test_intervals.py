import numpy as np
import pandas as pd
import pytest

import mkl_core as mkl
from mkl_core.presentation.plots.intervals import coverage_by_prediction
from mkl_core.studies.calibration.held_out import method_study


def prices(rows=900, seed=0, even=False):
    """Synthetic prices, whose noise grows with size unless it is ``even``."""
    generator = np.random.default_rng(seed)
    size, noise = generator.uniform(1, 10, rows), generator.normal(size=rows)
    price = 10 * size + (noise if even else 0.03 * size**2 * noise)
    return pd.DataFrame({"size": size, "other": generator.normal(size=rows), "price": price})


def test_held_out_ends_are_those_of_each_splits_model():
    frame = prices(200)
    result = method_study(frame, mkl.Settings("price", method="line", repeats=2))
    for level in (0.9, 0.8123):
        for model, split, ends in zip(result.models, result.splits, result.ends(level), strict=True):
            np.testing.assert_allclose(ends, model.predict_interval(frame.iloc[split.test], level))


@pytest.mark.parametrize(("even", "title"), [(False, "highest predictions clearly get less"), (True, "No fifth")])
def test_one_width_is_shown_to_fail_the_dearest_only_where_it_does(even, title):
    result = method_study(prices(even=even), mkl.Settings("price", method="line", repeats=2))
    assert title in coverage_by_prediction(result, 0.9).title


def test_the_recommended_method_serves_the_dearest_too_and_keeps_to_known_bounds():
    frame = prices(500)
    settings = mkl.Settings("price", repeats=1, log_scale=True, lowest=8, highest=150)
    result = method_study(frame, settings)
    table, ends = result.by_prediction(0.9), result.ends(0.99)[0]
    assert not table["short"].any()
    assert table["width"].iloc[-1] > 5 * table["width"].iloc[0]
    assert 8 <= ends.min() < ends.max() <= 150
    assert mkl.Settings.from_json(settings.to_json()) == settings
