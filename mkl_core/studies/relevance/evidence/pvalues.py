"""From statistics to p-values, and from p-values to discoveries."""

import numpy as np
from scipy import stats
from scipy.optimize import brentq
from scipy.special import ndtr

from mkl_core.arrays import Array
from mkl_core.studies.relevance.evidence.additive_fit import Residuals
from mkl_core.studies.relevance.evidence.bases import Basis

SMALLEST_P = 1e-300
_MANY_DIRECTIONS = 20


def discoveries(p: Array, rate: float) -> Array:
    """Benjamini–Hochberg: a mask in which the expected share of false ones is at most ``rate``. NaN is not tested."""
    found, tested = np.zeros(len(p), dtype=bool), ~np.isnan(p)
    if tested.any():
        found[tested] = stats.false_discovery_control(p[tested]) <= rate
    return found


def weighted_chi2_tail(value: float, weights: Array) -> float:
    """P(Σ w_k Z_k² > value), by the saddlepoint approximation of Lugannani and Rice."""
    value, weights = value / weights.max(), weights / weights.max()
    if value <= 1.05 * weights.sum():  # the formula is 0/0 at the mean, and two moments do as well there
        scale = weights @ weights / weights.sum()
        return float(stats.chi2.sf(value / scale, weights.sum() / scale))
    point = brentq(lambda s: (weights / (1 - 2 * s * weights)).sum() - value, 0, 0.5 - 0.25 / value)
    rest = 1 - 2 * point * weights
    root = np.sqrt(2 * point * value + np.log(rest).sum())
    spread = point * np.sqrt(2 * ((weights / rest) ** 2).sum())
    return max(float(ndtr(-root - np.log(spread / root) / root)), SMALLEST_P)


def score_p(basis: Basis, residuals: Residuals, clusters: Array | None) -> float:
    """Whether the residuals (rows, outputs) covary with any direction of the basis.

    With products P = direction × residual and S = ΣP, the statistic is Σ w·S²/V. The variance V is the larger of ΣP²,
    which holds when the model is wrong, and Σ direction²·variance, which holds when events are few. In clusters,
    P is summed over each, and the second allows for the correlation of their residuals.
    Each of many levels has too few rows for a variance of its own, so there the statistic is Σ w·S².
    """
    directions, sums = basis.values, (basis.values.T @ residuals.values).ravel()
    products = (directions[:, :, None] * residuals.sizes[:, None, :]).reshape(len(directions), -1)
    expected = (directions**2).T @ residuals.variances
    if clusters is not None:
        products, spreads = summed(products, clusters), np.sqrt(residuals.variances)
        shared = _shared_in_clusters(residuals.sizes, spreads, clusters)
        as_one = (summed(directions[:, :, None] * spreads[:, None, :], clusters) ** 2).sum(axis=0)
        expected = (1 - shared) * expected + shared * as_one
    observed, expected = (products**2).sum(axis=0), expected.ravel()
    if not (usable := observed > 1e-12 * expected).any():
        return 1.0
    products, observed, expected = products[:, usable], observed[usable], expected[usable]
    weights = np.repeat(basis.weights, residuals.values.shape[1])[usable]
    if directions.shape[1] > _MANY_DIRECTIONS:
        observed = expected = np.ones(len(weights))
    statistic = weights @ (sums[usable] ** 2 / np.maximum(observed, expected))
    units = products * np.sqrt(weights / observed)
    spectrum = np.linalg.eigvalsh(units.T @ units if units.shape[1] <= len(units) else units @ units.T)
    return weighted_chi2_tail(float(statistic), spectrum[spectrum > 1e-9 * spectrum[-1]])


def summed(values: Array, clusters: Array) -> Array:
    """The rows of each cluster, added up."""
    columns = values.reshape(len(values), -1).T
    return np.stack([np.bincount(clusters, column) for column in columns], axis=1).reshape(-1, *values.shape[1:])


def _shared_in_clusters(residuals: Array, spreads: Array, clusters: Array) -> Array:
    """For each output, the correlation between the residuals of two rows of one cluster."""
    found, most = ((summed(v, clusters) ** 2).sum(axis=0) - (v**2).sum(axis=0) for v in (residuals, spreads))
    return np.clip(found / np.maximum(most, 1e-12), 0, 1)


def permutation_p(observed: Array, draws: Array) -> Array:
    """For statistics (tests,) and their draws (shuffles, tests). Past the largest draw, a gamma tail is fitted."""
    reached = (draws >= observed * (1 - 1e-6)).sum(axis=0)
    p, beyond = (reached + 1) / (len(draws) + 1), reached == 0
    if beyond.any():
        far = draws[:, beyond].astype(float)
        mean, spread = far.mean(axis=0), np.maximum(far.std(axis=0), 1e-12)
        # A sample understates skew, and no weighted χ² is less skewed than the gamma with its mean and variance.
        skew = 1.2 * np.maximum((((far - mean) / spread) ** 3).mean(axis=0), 2 * spread / np.maximum(mean, 1e-12))
        p[beyond] = np.clip(stats.pearson3.sf(observed[beyond], skew, mean, spread), SMALLEST_P, p[beyond])
    return p
