"""Does a group add to all the other columns? A generalised covariance test."""

import numpy as np

from mkl_core.arrays import Array
from mkl_core.progress import track
from mkl_core.studies.relevance.evidence.additive_fit import AdditiveFit
from mkl_core.studies.relevance.evidence.measurements import Measurements, unexplained
from mkl_core.studies.relevance.evidence.pvalues import score_p
from mkl_core.studies.relevance.evidence.selection import pair_p, with_groups

_PAIR_SHARE = 0.2
_RIVALS = 3
_RIVAL_SPREAD = 0.3


def needed_p(fit: AdditiveFit, measurements: Measurements) -> Array:
    """A p-value for each group. A fifth of each test's level is kept for its acting together with another."""
    p = np.ones(len(measurements.members))
    for group in track(range(len(p)), "Testing what each adds"):
        if len(measurements.tested[group].weights):
            links = measurements.links(group)
            alone, together = _alone(fit, measurements, group, links), _together(fit, measurements, group, links)
            p[group] = min(1.0, alone / (1 - _PAIR_SHARE), together * (len(p) - 1) / _PAIR_SHARE)
    return p


def _alone(fit: AdditiveFit, measurements: Measurements, group: int, links: Array) -> float:
    """What the others leave of the outcome, against what they leave of the group."""
    others = fit.without(group)
    if others is not fit:
        others = with_groups(others, measurements, group)
    residuals = others.residuals
    regressors = np.hstack([others.design, measurements.linked_features(links, len(measurements.X))])
    rest = unexplained(measurements.tested[group], regressors, residuals.row_weights)
    return score_p(rest, residuals, fit.outcome.clusters)


def _together(fit: AdditiveFit, measurements: Measurements, group: int, links: Array) -> float:
    """The least p-value among its pairs, each against the same pair with a similar column in this one's place."""
    p = [np.inf]
    similar = dict.fromkeys(measurements.groups[np.argsort(-links, kind="stable")[: np.count_nonzero(links)]].tolist())
    for pair in (term for term in fit.features if len(term) == 2 and group in term):
        partner = sum(pair) - group
        rivals = [
            measurements.products(rival, partner).weighted * _RIVAL_SPREAD
            for rival in list(similar)[:_RIVALS]
            if rival != partner
        ]
        rest = fit.keeping([term for term in fit.features if term != pair])
        p.append(pair_p(rest, measurements, pair, *rivals))
    return min(p)
