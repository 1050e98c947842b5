"""The figures that a paper reports, with 95% intervals, from plain arrays of held-out predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import stats
from scipy.interpolate import make_interp_spline
from sklearn import metrics

from mkl_core.arrays import Array
from mkl_core.stats.bootstrap import Resampling, ratio
from mkl_core.stats.coverage import TAIL
from mkl_core.stats.proportions import share_interval
from mkl_core.stats.weights import effective_size

_ROC_STEPS = 200


@dataclass(frozen=True)
class Estimate:
    """``value`` is NaN if no row bears on it. It rests on ``n_units``, and ``draws`` are its bootstrap values."""

    value: float
    low: float
    high: float
    n_units: int
    draws: Array = field(repr=False)


def share(hits: Array, among: Array, resampling: Resampling) -> Estimate:
    n_units = resampling.count(among)
    found = _bounded(resampling.mean(hits, among), n_units, most=n_units)
    if n_units and n_units == among.sum() and not resampling.refitted:  # the draws could only add their own noise
        return Estimate(found.value, *share_interval(found.value, n_units), n_units, found.draws)
    return found


def diagnostic_figures(actual: Array, called: Array, among: Array, resampling: Resampling) -> dict[str, Estimate]:
    """Of the rows ``among``, those that are ``actual`` cases against those ``called`` so. All three are boolean."""
    return {
        "sensitivity": share(called, among & actual, resampling),
        "specificity": share(~called, among & ~actual, resampling),
        "ppv": _predictive_value(actual, among & called, resampling),
        "npv": _predictive_value(~actual, among & ~called, resampling),
    }


def _predictive_value(right: Array, called: Array, resampling: Resampling) -> Estimate:
    """One class may weigh far more than the other. So a false call that happened not to occur must count at its weight.

    Each end adds one unit of the opposite class, as Fay and Feuer's does. Equal weights give Clopper and Pearson's.
    """
    found = share(right, called, resampling)
    if resampling.sampling is None or not called.any():
        return found

    def least(own: Array) -> float:
        hits, rest, others = (resampling.totals(rows) for rows in (own & called, ~own & called, ~own))
        if not (hits.any() and others.any()):
            return float(hits.any())
        rest = np.append(rest, others @ others / others.sum())
        reach = stats.f.isf(TAIL, 2 * effective_size(rest), 2 * effective_size(hits))
        return float(1 / (1 + reach * rest.sum() / hits.sum()))

    return replace(found, low=min(found.low, least(right)), high=max(found.high, 1 - least(~right)))


def clear_figures(truth: Array, sets: Array, resampling: Resampling) -> dict[str, Estimate]:
    """How often a set (rows, classes) holds exactly one label, and how often that label is not the code ``truth``."""
    clear = sets.sum(axis=1) == 1
    return {
        "clear": share(clear, np.ones_like(clear), resampling),
        "wrong_when_clear": share(sets.argmax(axis=1) != truth, clear, resampling),
    }


def brier(actual: Array, risks: Array, resampling: Resampling) -> Estimate:
    return _bounded(resampling.mean((risks - actual) ** 2), resampling.count())


def auc(actual: Array, scores: Array, resampling: Resampling, fits: Array | None = None) -> Estimate:
    """Ties count half. Only scores with the same number in ``fits`` are compared, since two fits differ in scale."""
    ordered, pairs = np.zeros((2, len(resampling.weights)))
    for rows in _rows_of_each(fits, len(actual)):
        cases, others = rows[actual[rows]], rows[~actual[rows]]
        others = others[np.argsort(scores[others])]
        below = np.pad(resampling.drawn(others).cumsum(axis=1), ((0, 0), (1, 0)))
        under = np.searchsorted(scores[others], scores[cases], "left")
        up_to = np.searchsorted(scores[others], scores[cases], "right")
        weights = resampling.drawn(cases)
        ordered += (weights * (below[:, under] + below[:, up_to])).sum(axis=1) / 2
        pairs += weights.sum(axis=1) * below[:, -1]
    fewer = min(resampling.count(actual), resampling.count(~actual))
    # A few cases that all rank high say little about the next, however steady their draws. So the variance is held
    # to about Hanley and McNeil's: a third of A(1 − A), over the size of the smaller class.
    return _bounded(ratio(ordered, pairs), fewer, most=3 * fewer)


def roc_curve(
    actual: Array, scores: Array, fits: Array | None = None, weights: Array | None = None
) -> tuple[Array, Array]:
    """Sensitivity at evenly spaced false-positive rates, averaged over the fits as `auc` weighs them."""
    rates, total, pairs = np.linspace(0, 1, _ROC_STEPS + 1), np.zeros(_ROC_STEPS + 1), 0.0
    for rows in _rows_of_each(fits, len(actual)):
        own = np.ones(len(rows)) if weights is None else weights[rows]
        if weight := float(own @ actual[rows] * (own @ ~actual[rows])):
            total += weight * np.interp(rates, *metrics.roc_curve(actual[rows], scores[rows], sample_weight=own)[:2])
            pairs += weight
    return np.append(0, rates), np.append(0, ratio(total, np.array(pairs)))


def cumulative_gains(
    actual: Array, scores: Array, shares: Sequence[float], resampling: Resampling, fits: Array | None = None
) -> list[Estimate]:
    """The share of the ``actual`` cases that lie among the highest scores, for each of the ``shares`` of all cases.

    Each fit is ranked apart, as in `auc`, and the rankings are merged by percentile. Ties at the cut count in
    proportion, as if drawn by lot. Every draw finds its own cut.
    """
    percentiles = np.union1d(shares, np.linspace(0, 1, _ROC_STEPS + 1))
    seen, found = np.zeros((2, len(resampling.weights), len(percentiles)))
    for rows in _rows_of_each(fits, len(actual)):
        rows = rows[np.argsort(-scores[rows])]
        weights = resampling.drawn(rows)
        ends = np.flatnonzero(np.r_[True, scores[rows][1:] != scores[rows][:-1], True])
        above = np.append(0, weights[0].cumsum())[ends]
        for total, part in ((seen, weights), (found, weights * actual[rows])):
            so_far = np.pad(part.cumsum(axis=1), ((0, 0), (1, 0)))[:, ends]
            total += make_interp_spline(above / above[-1], so_far, k=1, axis=1)(percentiles)
    caught = np.array([np.interp(np.multiply(shares, x[-1]), x, y) for x, y in zip(seen, found, strict=True)])
    n_events, prevalence = resampling.count(actual), float(np.average(actual, weights=resampling.sampling))
    return [_caught(values, n_events, prevalence) for values in ratio(caught, found[:, -1:]).round(12).T]


def _caught(values: Array, n_events: int, prevalence: float) -> Estimate:
    """The draws' percentiles, since they are skewed where the events run out.

    A few events can rank alike in every draw, so it is at least as wide as a lottery's hypergeometric spread.
    """
    value, draws = float(values[0]), values[1:]
    if not n_events:
        return Estimate(np.nan, np.nan, np.nan, 0, draws)
    size = n_events / (1 - prevalence) if 0 < value < 1 and prevalence < 1 else n_events
    ends = np.array([share_interval(value, size), np.quantile(draws, [TAIL, 1 - TAIL])])
    return Estimate(value, float(ends.min()), float(ends.max()), n_events, draws)


def quantity_figures(truth: Array, predicted: Array, resampling: Resampling) -> dict[str, Estimate]:
    scale = float(np.abs(truth - truth.mean()).max()) or 1.0  # or huge values would overflow when squared
    misses, centred, n_units = (predicted - truth) / scale, (truth - truth.mean()) / scale, resampling.count()
    squared = resampling.mean(misses**2)
    unexplained = _positive(ratio(squared, resampling.mean(centred**2) - resampling.mean(centred) ** 2), n_units)
    return {
        "rmse": _positive(scale * np.sqrt(squared), n_units),
        "mae": _positive(scale * resampling.mean(np.abs(misses)), n_units),
        "r2": Estimate(
            1 - unexplained.value, 1 - unexplained.high, 1 - unexplained.low, n_units, 1 - unexplained.draws
        ),
    }


def mean_figure(figures: Sequence[Estimate]) -> Estimate:
    """The plain mean over classes of a figure between 0 and 1, without the classes for which it is undefined."""
    if not (defined := [figure for figure in figures if not np.isnan(figure.value)]):
        return figures[0]
    value = float(np.mean([figure.value for figure in defined]))
    draws = np.mean([figure.draws for figure in defined], axis=0)
    together = _bounded(np.append(value, draws), sum(figure.n_units for figure in defined))
    # A small class that was always right, or never, does not vary in the draws. Its own interval knows better.
    down, up = np.linalg.norm([(f.value - f.low, f.high - f.value) for f in defined], axis=0) / len(defined)
    return Estimate(value, min(together.low, value - down), max(together.high, value + up), together.n_units, draws)


def gap(first: Estimate, second: Estimate) -> tuple[float, float, float]:
    """The first minus the second, with its interval. Both must come from one `Resampling`."""
    difference, n_units = first.value - second.value, min(first.n_units, second.n_units)
    margin = _reach(n_units) * np.std(first.draws - second.draws)
    return difference, float(difference - margin), float(difference + margin)


def _bounded(values: Array, n_units: int, most: float = np.inf) -> Estimate:
    """The interval for a share, at the number of independent rows that would vary as the draws do, up to ``most``."""
    value, draws = float(np.clip(values[0], 0, 1)), values[1:]
    if np.isnan(value):
        return Estimate(np.nan, np.nan, np.nan, n_units, draws)
    spread, variance = value * (1 - value), draws.var()
    size = min(spread / variance, most) if min(spread, variance) > 1e-14 else n_units
    low, high = share_interval(value, size)
    return Estimate(value, low, high, n_units, draws)


def _positive(values: Array, n_units: int) -> Estimate:
    """Symmetric on the log scale."""
    value, draws = float(values[0]), values[1:]
    factor = float(np.exp(_reach(n_units) * np.log(draws).std())) if value > 0 else 1.0
    return Estimate(value, value / factor, value * factor, n_units, draws)


def _reach(n_units: int) -> float:
    """Student's t, with the factor by which a Bayesian bootstrap understates the spread of few units."""
    if n_units < 2:
        return np.nan
    return float(stats.t.ppf(1 - TAIL, n_units - 1) * np.sqrt((n_units + 1) / (n_units - 1)))


def _rows_of_each(fits: Array | None, count: int) -> list[Array]:
    return [np.arange(count)] if fits is None else [np.flatnonzero(fits == fit) for fit in np.unique(fits)]
