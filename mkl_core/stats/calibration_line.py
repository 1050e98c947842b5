"""Are predictions too high, too low or too extreme? Observed over expected, and the calibration intercept and slope.

Variances are sandwiches over ``units``, coded from 0. With few events a sandwich is too small, so for risks it is never
taken to be less than the model's own variance.
"""

import numpy as np
from scipy import stats
from scipy.special import expit, log_expit, logit

from mkl_core.arrays import Array
from mkl_core.stats.coverage import TAIL
from mkl_core.stats.metrics import Estimate

LEAST_RISK = 1e-6
_STEPS, _SETTLED = 100, 1e-9
_UNDEFINED = Estimate(np.nan, np.nan, np.nan, 0, np.zeros(0))


def log_odds(risks: Array) -> Array:
    return logit(np.clip(risks, LEAST_RISK, 1 - LEAST_RISK))


def of_risks(actual: Array, risks: Array, units: Array, weights: Array, tilt: float = 1.0) -> dict[str, Estimate]:
    """The intercept is that of a logistic fit with the slope held at 1. Figures that no fit settles are NaN.

    In a case-control sample, a row weighs ``tilt`` times as much with the event as it would without.
    """
    given, ones = log_odds(risks), np.ones((len(risks), 1))
    figures = {"observed_expected": _events_ratio(actual, risks, units, weights, tilt)}
    if actual.all() or not actual.any():
        return figures | {"intercept": _UNDEFINED, "slope": _UNDEFINED}
    figures["intercept"] = _logistic(actual, ones, given, units, weights, tilt)
    overlap = given[actual].min() < given[~actual].max() and given[~actual].min() < given[actual].max()
    line = np.column_stack([ones, given - given.mean()])
    return figures | {"slope": _logistic(actual, line, 0 * given, units, weights, tilt) if overlap else _UNDEFINED}


def of_estimates(truth: Array, estimates: Array, units: Array, weights: Array) -> dict[str, Estimate]:
    """The intercept is the mean of the truth less the estimate. A ratio is given only if nothing is negative."""
    scale = float(max(np.abs(truth).max(), np.abs(estimates).max())) or 1.0  # or huge values would overflow
    truth, estimates, shares = truth / scale, estimates / scale, weights / weights.sum()
    observed, expected, figures = shares @ truth, shares @ estimates, {}
    if truth.min() >= 0 and min(observed, expected) > 0:
        variance = sandwich(shares * (truth / observed - estimates / expected), units)
        ratio = _wald(np.log(observed / expected), variance, units)
        figures["observed_expected"] = _mapped(ratio, *np.exp([ratio.value, ratio.low, ratio.high]))
    bias = _wald(observed - expected, sandwich(shares * (truth - observed - estimates + expected), units), units)
    figures["intercept"] = _mapped(bias, *scale * np.array([bias.value, bias.low, bias.high]))
    if np.ptp(estimates) < 1e-12 or len(truth) < 3:
        return figures | {"slope": _UNDEFINED}
    centred = estimates - expected
    pull = shares * centred / (shares @ centred**2)
    slope, leverage = pull @ truth, np.minimum(shares + pull * centred, 0.99)
    misses = (truth - observed - slope * centred) / (1 - leverage)
    return figures | {"slope": _wald(slope, sandwich(pull * misses, units), units)}


def sandwich(pulls: Array, units: Array) -> float:
    """The variance of an estimate that each row moves by its one of the ``pulls``."""
    sums = np.bincount(units, pulls)
    return float(sums @ sums * len(sums) / max(len(sums) - 1, 1))


def reach(units: Array) -> float:
    """The standard errors in half of a 95% interval. One unit gives NaN."""
    return float(stats.t.ppf(1 - TAIL, units.max()))


def _model_variance(pulls: Array, actual: Array, risks: Array, tilt: float) -> float:
    """What the sandwich would be on average, if the risks were right."""
    either_way = (tilt * (1 - risks) + risks) / np.where(actual, tilt, 1)
    return float(pulls**2 @ (risks * (1 - risks) * either_way))


def _events_ratio(actual: Array, risks: Array, units: Array, weights: Array, tilt: float) -> Estimate:
    """The exact interval for the Poisson count that would be as precise (Fay and Feuer, 1997)."""
    observed, expected, n_units = weights @ actual, weights @ risks, int(units.max()) + 1
    if not expected:
        return _UNDEFINED
    ratio = float(observed / expected)
    if n_units < 2:
        return Estimate(ratio, np.nan, np.nan, n_units, np.zeros(0))
    if not observed:
        one = np.bincount(units, weights) @ np.bincount(units, weights * risks) / expected
        return Estimate(0.0, 0.0, float(-np.log(TAIL) * one / expected), n_units, np.zeros(0))
    least = _model_variance(weights, actual, np.minimum(ratio * risks, 1), tilt)
    variance = max(sandwich(weights * (actual - ratio * risks), units), least, 1e-12)
    count = observed**2 / variance * (stats.norm.isf(TAIL) / reach(units)) ** 2
    low, high = ratio * stats.gamma.ppf([TAIL, 1 - TAIL], [count, count + 1]) / count
    return Estimate(ratio, float(low), float(high), n_units, np.zeros(0))


def _logistic(actual: Array, X: Array, offset: Array, units: Array, weights: Array, tilt: float) -> Estimate:
    """The last coefficient, by Newton's method with halved steps."""
    signs, found = np.where(actual, 1, -1), np.zeros(X.shape[1])

    def likelihood(coefficients: Array) -> float:
        return float(weights @ log_expit(signs * (offset + X @ coefficients)))

    for _ in range(_STEPS):
        risks = expit(offset + X @ found)
        inverse = np.linalg.pinv(X.T * (weights * risks * (1 - risks)) @ X)
        step, before = inverse @ (weights * (actual - risks) @ X), likelihood(found)
        while np.abs(step).max() > _SETTLED and likelihood(found + step) <= before:
            step /= 2
        if np.abs(step).max() <= _SETTLED:
            pull = weights * (X @ inverse[-1])
            variance = max(sandwich(pull * (actual - risks), units), _model_variance(pull, actual, risks, tilt))
            return _wald(found[-1], variance, units)
        found += step
    return _UNDEFINED


def _wald(value: float, variance: float, units: Array) -> Estimate:
    margin = reach(units) * np.sqrt(variance)
    return Estimate(float(value), float(value - margin), float(value + margin), int(units.max()) + 1, np.zeros(0))


def _mapped(figure: Estimate, *values: float) -> Estimate:
    value, low, high = map(float, values)
    return Estimate(value, low, high, figure.n_units, figure.draws)
