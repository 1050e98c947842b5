"""What is said of a quantity's intervals, on synthetic tables with zeros, noise and too few rows."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mkl_core as mkl
from mkl_core.presentation import findings
from mkl_core.presentation.plots import blend
from mkl_core.presentation.plots.intervals import intervals
from mkl_core.presentation.report import html_report
from mkl_core.studies.calibration.held_out import method_study
from mkl_core.studies.calibration.performance import performance_study
from mkl_core.studies.calibration.trial import Trial
from mkl_core.studies.promise import Promise
from tests.studies.test_intervals import prices

ONCE = mkl.Settings("price", repeats=1)


def skewed(rows, zeros=0.0, noise=0.5):
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.normal(size=(rows, 3)), columns=["size", "other", "third"])
    price = np.exp(4 + frame["size"] + noise * generator.normal(size=rows))
    return frame.assign(price=price * (generator.random(rows) >= zeros))


def test_zeros_do_not_stretch_the_intervals_of_a_log_scale():
    frame = skewed(400, zeros=0.1)
    plain, logged = (method_study(frame, replace(ONCE, log_scale=log)).cost(0.95) for log in (False, True))
    assert logged < 3 * plain


def test_ridge_gets_the_log_scale_only_with_a_method_that_does():
    frame, logged = skewed(120, noise=0.01), replace(ONCE, log_scale=True)
    both, neither = performance_study(frame, logged), performance_study(frame, replace(logged, method="line"))
    assert both.rival.overall["r2"].value > 0.99 > neither.rival.overall["r2"].value
    assert "not tuned, and is on the log scale too" in findings.performance.how_counted(both, None)[-1]
    assert "log scale" not in " ".join(findings.performance.how_counted(neither, None))
    assert findings.calibration.scale_ignored(["blend", "line"], logged, "regression") == [
        "“Straight-line fit” ignores the log scale."
    ]
    assert not findings.calibration.scale_ignored(["line"], ONCE, "regression")


def test_the_blend_for_a_quantity_shows_its_members():
    (members,) = blend.charts(method_study(skewed(200), replace(ONCE, log_scale=True)))
    assert members.table["mean"].sum() == pytest.approx(1)
    assert "No member has any weight" in blend.member_bars(pd.DataFrame(np.zeros((2, 3)), ["one", "two"])).title


@pytest.mark.parametrize("even", [False, True])
def test_the_verdict_names_short_changed_predictions_only_where_they_are(even):
    result = method_study(prices(even=even), replace(ONCE, method="line", repeats=2))
    assert ("of the highest fifth" in Trial(result, Promise(0.9)).finding) != even


def test_one_infinite_interval_does_not_hide_the_others():
    result = method_study(prices(120), replace(ONCE, method="line"))
    ends = result.ends(0.9)[0]
    ends[:] = [0, 125_000]
    ends[0, 1] = np.inf
    assert "infinite for 1 of 30 cases, and otherwise about 125,000 wide" in Trial(result, Promise(0.9)).finding
    assert len(intervals(result, 0.9, "price").traces) == 4
    assert "every interval is infinite" in intervals(result, 0.99, "price").title


@pytest.mark.parametrize("model", [mkl.ConformalBlendRegressor(), mkl.ConformalMKLRegressor(epsilon=0.1)])
def test_intervals_warn_of_too_few_rows_or_groups(model):
    X = skewed(90)
    y = X.pop("price")
    model.fit(X, y, np.arange(90) // 10)
    with pytest.warns(UserWarning, match="at least 99 rows"):
        model.predict_interval(X[:1], 0.99)
    with pytest.warns(UserWarning, match="Too few groups"):
        model.predict_interval(X[:1], 0.9)
    with warnings.catch_warnings(action="error"):
        model.predict_interval(X[:1], 0.5)


def test_shares_that_fall_short_of_the_whole_say_why():
    weights = pd.DataFrame([[1.0, 0.0], [0.0, 0.0]], ["one", "two"])
    assert "In 1 split, none got any." in blend.member_bars(weights).reading


@pytest.mark.simulation
@pytest.mark.parametrize("classifying", [False, True])
def test_the_report_speaks_of_classes_only_if_there_are_any(classifying):
    frame = prices(60)
    if classifying:
        frame["price"] = np.where(frame["price"] > 50, "dear", "cheap")
    assert ("per-class calibration, which is on" in html_report(frame, ONCE, "Prices")) == classifying
