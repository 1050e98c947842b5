"""The blend for a quantity: against a refit for each candidate value, and against planted truths."""

import numpy as np
import pandas as pd
import pytest

import mkl_core as mkl
from mkl_core.kernels.prepared import ExplicitKernel, prepare


@pytest.fixture(params=["full", "split"])
def either_path(request, monkeypatch):
    if request.param == "split":
        monkeypatch.setattr("mkl_core.conformal.quantity.regressor.BLEND_EXACT_ROWS", 1)


def prices(rows, seed=0):
    generator = np.random.default_rng(seed)
    X = generator.uniform(0.1, 10, size=(rows, 2))
    return X, 20 * X[:, 0] * generator.lognormal(sigma=0.3, size=rows)


def missed(ends, truth):
    return (truth < ends[..., 0]) | (truth > ends[..., 1])


def refitted_p(model, new, value):
    """Every ranked row's group is really left out of a fresh solve on the n + 1 rows."""
    full, row = model._intervals, model._rows(new)
    coded = tuple(map(np.vstack, zip(full.fitted.coded(full.rows), full.fitted.coded(row), strict=True)))
    y = np.append(full.targets, model._scale(np.array([value])))
    groups = np.arange(len(y)) if full.groups is None else np.append(full.groups, -1)
    in_calibration, left_out = np.append(full.in_calibration, True), np.zeros(len(y))
    for term, shares in zip(full.terms, full.shares, strict=True):
        prepared, values = prepare(term.kernel, term.view(coded), np.append(full._tuning, False))
        gram = 1 + (values @ values.T if isinstance(prepared, ExplicitKernel) else values)
        for place in np.flatnonzero(shares):
            for i in np.flatnonzero(in_calibration):
                rest = groups != groups[i]
                system = gram[rest][:, rest] + full.ridges[place] * np.eye(rest.sum())
                left_out[i] += shares[place] * gram[i, rest] @ np.linalg.solve(system, y[rest])
    scores = (np.abs(y - left_out) / full._sizes_of(coded))[in_calibration]
    return np.mean(scores >= scores[-1])


@pytest.mark.parametrize(("groups", "log_scale"), [(None, False), (np.arange(30) // 2, True)])
def test_the_ends_are_where_a_refit_changes_its_verdict(groups, log_scale, monkeypatch):
    monkeypatch.setattr("mkl_core.conformal.calibration_set._USABLE", 5)  # so that a row of each group is ranked
    X, y = prices(31)
    model = mkl.ConformalBlendRegressor(log_scale=log_scale).fit(X[:30], y[:30] + 200, groups)
    for level, (lower, upper) in zip((0.6, 0.85), model.predict_intervals(X[30:], (0.6, 0.85))[:, 0], strict=True):
        values = (lower - 1e-4, lower + 1e-4, upper - 1e-4, upper + 1e-4)
        assert [refitted_p(model, X[30:], value) > 1 - level for value in values] == [False, True, True, False]


@pytest.mark.simulation
@pytest.mark.parametrize("odd_one", [None, -0.5], ids=["positive", "one negative"])
def test_of_rows_that_take_turns_as_the_new_one_no_more_miss_than_promised(either_path, monkeypatch, odd_one):
    """The proof, run as a count. Wide noise would show a leak, and the negative row a floor that is not paid for."""
    generator = np.random.default_rng(0)
    X, y = generator.normal(size=(36, 60)), generator.exponential(size=36)
    y[20] = odd_one or y[20]
    monkeypatch.setattr("mkl_core.conformal.quantity.regressor.random_part", lambda n, *_, **__: np.arange(n) >= 16)
    levels, misses = np.arange(1, 20) / 20, 0
    for new in range(16, 36):
        model = mkl.ConformalBlendRegressor().fit(np.delete(X, new, axis=0), np.delete(y, new))
        misses += missed(model.predict_intervals(X[[new]], levels - 1e-9)[:, 0], y[new])
    assert misses.tolist() == list(range(19, 0, -1))


@pytest.mark.simulation
def test_the_error_on_wide_noise_is_as_promised(either_path):
    errors = []
    for seed in range(40):
        generator = np.random.default_rng(seed)
        X, y = generator.normal(size=(100, 80)), generator.standard_t(3, size=100)
        errors.append(missed(mkl.ConformalBlendRegressor().fit(X[:38], y[:38]).predict_interval(X[38:], 0.8), y[38:]))
    assert np.mean(errors) == pytest.approx(0.2, abs=0.045)


@pytest.mark.simulation
def test_cheap_and_dear_items_are_both_covered(either_path):
    X, y = prices(3_600)
    ends = mkl.ConformalBlendRegressor().fit(X[:600], y[:600]).predict_interval(X[600:], 0.9)
    fifths = np.split(np.argsort(X[600:, 0]), 5)
    assert max(missed(ends, y[600:])[fifth].mean() for fifth in fifths) < 0.17
    assert np.diff(ends[fifths[-1]]).mean() > 3 * np.diff(ends[fifths[0]]).mean()


@pytest.mark.parametrize("log_scale", [False, True])
def test_a_target_with_zeros_gets_no_negative_value(either_path, log_scale):
    X, y = prices(60)
    y = np.where(X[:, 0] < 3, 0, y)
    model = mkl.ConformalBlendRegressor(log_scale=log_scale).fit(X, y)
    assert model.predict_interval(X, 0.9).min() == 0
    assert model.predict(X - 5).min() >= 0


def test_a_target_that_has_been_negative_is_not_cut_off_at_zero():
    X, y = prices(60)
    assert mkl.ConformalBlendRegressor().fit(X, y - 50).predict([[0.2, 5]]) < 0


def test_a_log_scale_reaches_further_up_than_down():
    X, y = prices(80)
    model = mkl.ConformalBlendRegressor(log_scale=True).fit(X, y)
    down, up = np.abs(model.predict_interval(X, 0.9).T - model.predict(X))
    assert np.median(up / down) > 1.3


def test_bounds_only_clip():
    X, y = prices(60)
    y = np.clip(y, 30, 120)
    free, held = (mkl.ConformalBlendRegressor(bounds=bounds).fit(X, y) for bounds in (None, (30, 120)))
    assert free.predict_interval(X, 0.9).max() > 120
    np.testing.assert_array_equal(held.predict_interval(X, 0.9), free.predict_interval(X, 0.9).clip(30, 120))
    np.testing.assert_array_equal(held.predict(X), free.predict(X).clip(30, 120))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"log_scale": True}, "has -2, and a log scale takes no negative value"),
        ({"bounds": (0, None)}, "under the lower bound of 0: -2"),
        ({"bounds": (None, 4.5)}, "over the upper bound of 4.5: 5"),
        *[({"bounds": bad}, "Give .low, high.") for bad in ((9, 1), 3, ("0", 9), (np.nan, 9), (1, 2, 3))],
    ],
)
def test_what_does_not_fit_the_scale_is_named(options, message):
    with pytest.raises(mkl.InputError, match=message):
        mkl.ConformalBlendRegressor(**options).fit(np.eye(4), [1, 5, -2, 3])


@pytest.mark.parametrize(("bounds", "ends"), [(None, [-np.inf, np.inf]), ((0, 1e4), [0, 1e4])])
@pytest.mark.filterwarnings("ignore:A confidence level")
def test_too_few_rows_rule_nothing_out(bounds, ends):
    X, y = prices(12)
    assert mkl.ConformalBlendRegressor(bounds=bounds).fit(X, y).predict_interval(X[:1], 0.95).tolist() == [ends]


@pytest.mark.parametrize("model", [mkl.ConformalBlendRegressor(), mkl.ConformalMKLRegressor(epsilon=0.1)])
@pytest.mark.filterwarnings("ignore:A confidence level")
def test_several_levels_at_once_are_those_asked_for_singly(model):
    X, y = prices(60)
    levels = [0.9, 0.5, 0.999]
    singly = [model.fit(X, y).predict_interval(X[:4], level) for level in levels]
    np.testing.assert_array_equal(model.predict_intervals(X[:4], levels), singly)
    with pytest.raises(mkl.InputError, match="confidence level is 90"):
        model.predict_intervals(X, [0.5, 90])


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_unit_of_the_target_changes_nothing(unit):
    X, y = prices(40)
    plain, scaled = (mkl.ConformalBlendRegressor().fit(X, y * each).predict_interval(X, 0.8) for each in (1, unit))
    np.testing.assert_allclose(scaled / unit, plain, rtol=1e-6)


def test_a_constant_target_is_covered(either_path):
    X = prices(40)[0]
    ends = mkl.ConformalBlendRegressor().fit(X, np.full(40, 0.3)).predict_interval(X, 0.8)
    assert not missed(ends, 0.3).any()
    np.testing.assert_allclose(ends, 0.3, atol=1e-6)


def test_the_weight_goes_to_the_source_that_matters(either_path):
    X, y = prices(80)
    kernels = mkl.on_all(mkl.Linear(), columns=["size"]) + mkl.on_all(mkl.Gaussian(), columns=["noise"])
    weights = mkl.ConformalBlendRegressor(kernels).fit(pd.DataFrame(X, columns=["size", "noise"]), y).weights_
    assert weights.index[0] == "Linear"
    assert weights.sum() == pytest.approx(1)
