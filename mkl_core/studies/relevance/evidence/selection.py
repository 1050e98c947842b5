"""Which terms the outcome's model needs: groups one at a time, and then pairs that matter only together."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import stats

from mkl_core.arrays import Array
from mkl_core.progress import checkpoint
from mkl_core.resources import chunks
from mkl_core.studies.relevance.evidence.additive_fit import AdditiveFit, Term
from mkl_core.studies.relevance.evidence.measurements import Measurements, unexplained
from mkl_core.studies.relevance.evidence.pvalues import score_p, summed
from mkl_core.studies.relevance.evidence.related import standardised
from mkl_core.studies.relevance.evidence.response import Multinomial, Response
from mkl_core.studies.relevance.evidence.steps import with_steps

MAX_PAIRED_GROUPS = 1_000
_MAX_GROUPS = 30
_MAX_PAIRS = 8
_SKEWED = 1.0
_CANDIDATES = 3
_REPLACEMENT_BAR = 1e-3


def on_best_scale(measurements: Measurements, outcome: Response) -> Response:
    """A skewed quantity gives way to its normal scores, unless an additive fit explains more of it as it is.

    What adds to the other columns is the same on any scale, but on a skewed one a few rows decide every test.
    """
    if isinstance(outcome, Multinomial) or abs((outcome.targets**3).mean()) < _SKEWED:
        return outcome
    ranked = replace(outcome, targets=standardised(outcome.scores))
    return min(ranked, outcome, key=lambda each: with_groups(AdditiveFit.constant(each), measurements).error)


def select(
    measurements: Measurements, outcome: Response, paired: Array, rate: float
) -> tuple[AdditiveFit, dict[Term, float]]:
    """The fit, and the p-value of each pair in it, corrected for all the pairs of ``paired`` groups that were tried."""
    fit, pairs = with_groups(AdditiveFit.constant(outcome), measurements), dict[Term, float]()
    n_pairs = len(paired) * (len(paired) - 1) / 2
    while n_pairs and len(pairs) < _MAX_PAIRS:
        checkpoint()
        tried = {pair: pair_p(fit, measurements, pair) for pair in _likeliest_pairs(fit, measurements, paired)}
        best = min(tried, key=tried.__getitem__, default=None)
        if best is None or tried[best] * n_pairs > rate / 2:
            break
        pairs[best] = tried[best] * n_pairs
        terms = [term for term in (best[:1], best[1:], best) if term not in fit.features]
        fit = with_groups(fit.with_terms({term: measurements.features(term) for term in terms}), measurements)
    return fit, pairs


def pair_p(fit: AdditiveFit, measurements: Measurements, pair: Term, *rivals: Array) -> float:
    """Whether a pair's products add to the fit, to each of the two alone, and to any ``rivals``."""
    residuals = fit.residuals
    regressors = [fit.design, *(measurements.features((group,)) for group in pair if (group,) not in fit.features)]
    rest = unexplained(measurements.products(*pair), np.hstack([*regressors, *rivals]), residuals.row_weights)
    return score_p(rest, residuals, fit.outcome.clusters)


def with_groups(fit: AdditiveFit, measurements: Measurements, barred: Sequence[int] = ()) -> AdditiveFit:
    """Add the group with the strongest score until none passes a bar that lets in half a noise column on average.

    With ``barred`` groups, the others may take their place. A low bar would let neighbours mimic them by chance.
    """
    (values, weights, owners), groups = measurements.stacked, measurements.groups
    n_outputs, squares = fit.outcome.targets.shape[1], values**2
    mean, square = (n_outputs * np.bincount(owners, weights**power, len(groups)) + 1e-12 for power in (1, 2))
    bar = _REPLACEMENT_BAR if barred else min(0.05, 0.5 / len(measurements.members))
    while len(fit.features) <= min(_MAX_GROUPS, fit.outcome.information / 6):
        checkpoint()
        residuals = fit.residuals
        spread = np.maximum(squares.T @ residuals.variances, squares.T @ residuals.sizes**2) + 1e-12
        if (clusters := fit.outcome.clusters) is not None:  # or noise that a cluster's rows share would pass the bar
            sums = (summed(values * size[:, None], clusters) for size in residuals.sizes.T)
            spread = np.maximum(spread, np.stack([(each**2).sum(axis=0) for each in sums], axis=1))
        # A direction that the fit already spans has that much less room to vary.
        spanned = ((np.linalg.qr(fit.design)[0].T @ values) ** 2).sum(axis=0) / len(values)
        scores = ((values.T @ residuals.values) ** 2 / spread).sum(axis=1) / np.maximum(1 - spanned, 0.1)
        statistics = np.bincount(owners, weights * scores, len(groups))
        statistics[np.isin(groups, [*barred, *(term[0] for term in fit.features if len(term) == 1)])] = 0
        p = stats.chi2.sf(statistics * mean / square, mean**2 / square)
        best = int(np.lexsort((-statistics, p))[0])
        if p[best] > bar or not statistics[best]:
            break
        fit = with_group(fit, measurements, int(groups[best]))
    for term in [term for term in fit.features if len(term) == 1]:
        for numbers in measurements.numbers(term[0]):
            fit = with_steps(fit, term, numbers)
    return fit


def with_group(fit: AdditiveFit, measurements: Measurements, group: int) -> AdditiveFit:
    """For classes, it bends only if the data ask for that. Idle bends would let a few columns fit every label."""
    bent = fit.with_terms({(group,): measurements.features((group,))})
    if not isinstance(fit.outcome, Multinomial) or (smooth := measurements.smooth_features(group)) is None:
        return bent
    return min(fit.with_terms({(group,): smooth}), bent, key=lambda each: each.marginal_deviance)


def _likeliest_pairs(fit: AdditiveFit, measurements: Measurements, paired: Array) -> list[Term]:
    """A rough score for every pair at once: the residuals against the products of the two groups' directions."""
    factors = [measurements.factor(group) for group in paired]
    values = np.hstack([factor.values for factor in factors], dtype=np.float32)
    weights = np.concatenate([factor.weights for factor in factors])
    starts = np.cumsum([0, *(len(factor.weights) for factor in factors[:-1])])
    residuals, scores = fit.residuals, np.zeros((len(weights),) * 2)
    for residual, variance in zip(residuals.values.T, residuals.variances.T, strict=True):
        sums, spread = np.zeros_like(scores), np.full_like(scores, 1e-12)
        for part in chunks(len(values), len(weights)):
            checkpoint()
            block, squares = values[part], values[part] ** 2
            sums += (block.T * residual[part].astype(np.float32)) @ block
            spread += (squares.T * ((residual**2 + variance)[part] / 2).astype(np.float32)) @ squares
        scores += sums**2 / spread - 1
    products = np.outer(weights, weights)
    totals, sizes = (
        np.add.reduceat(np.add.reduceat(x, starts), starts, axis=1) for x in (scores * products, products**2)
    )
    firsts, seconds = np.triu_indices(len(paired), 1)
    order = np.argsort(-(totals / np.sqrt(sizes))[firsts, seconds], kind="stable")[: _CANDIDATES + _MAX_PAIRS]
    ranked: list[Term] = [(int(paired[firsts[i]]), int(paired[seconds[i]])) for i in order]
    return [pair for pair in ranked if pair not in fit.features][:_CANDIDATES]
