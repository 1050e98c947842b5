"""Does a cluster add to all the other columns? A generalised covariance test, or a likelihood ratio."""

from collections.abc import Sequence

import numpy as np

from mkl_core.arrays import Array
from mkl_core.progress import track
from mkl_core.studies.relevance.evidence.additive_fit import AdditiveFit
from mkl_core.studies.relevance.evidence.bases import Basis
from mkl_core.studies.relevance.evidence.likelihood_ratio import likelihood_ratio_p
from mkl_core.studies.relevance.evidence.measurements import Measurements, unexplained
from mkl_core.studies.relevance.evidence.pvalues import score_p
from mkl_core.studies.relevance.evidence.response import Multinomial
from mkl_core.studies.relevance.evidence.selection import pair_p, with_groups
from mkl_core.studies.relevance.evidence.tree import Cluster

_PAIR_SHARE = 0.2
_FEW_LEVELS, _ROWS_A_LEVEL = 8, 20
_HOPELESS = 0.4  # a score test past this spares the two fits of a likelihood ratio
_RIVALS = 3
_RIVAL_SPREAD = 0.3


def needed_p(fit: AdditiveFit, measurements: Measurements, tree: list[Cluster]) -> Array:
    """A p-value for each cluster. A fifth of each test's level is kept for its acting together with another."""
    p, partners = np.ones(len(tree)), len(measurements.members) - 1
    for place in track(range(len(tree)), "Testing what each adds"):
        groups = tree[place].groups
        if len((basis := measurements.basis(groups)).weights):
            links = measurements.links(basis, groups)
            alone = _alone(replaced(fit, measurements, groups), measurements, basis, links)
            together = _together(fit, measurements, groups, links) * partners * len(groups) if partners else 1.0
            p[place] = min(1.0, alone / (1 - _PAIR_SHARE), together / _PAIR_SHARE)
    return p


def replaced(fit: AdditiveFit, measurements: Measurements, groups: Sequence[int]) -> AdditiveFit:
    """The fit without these groups, in which the others may take their place."""
    others = fit.without(groups)
    return fit if others is fit else with_groups(others, measurements, groups)


def _alone(others: AdditiveFit, measurements: Measurements, basis: Basis, links: Array) -> float:
    """What the others leave of the outcome, against what they leave of the cluster."""
    outcome, residuals = others.outcome, others.residuals
    linked = measurements.linked_features(basis, links)
    # A likelihood needs independent rows of equal weight, and enough of them for each level of a category.
    likely = isinstance(outcome, Multinomial) and outcome.clusters is None and outcome.sampling is None
    levels = max(measurements.most_levels, outcome.n_covariates)
    likely = likely and levels <= max(_FEW_LEVELS, outcome.information / _ROWS_A_LEVEL)
    firmness = np.sqrt(residuals.variances.mean()) if likely else 1.0
    rest = unexplained(basis, np.hstack([firmness * others.design, linked]), residuals.row_weights)
    p = score_p(rest, residuals, outcome.clusters)
    return likelihood_ratio_p(others, linked, basis) if likely and p < _HOPELESS else p


def _together(fit: AdditiveFit, measurements: Measurements, groups: Sequence[int], links: Array) -> float:
    """The least p-value among its pairs, each against the same pair with a similar column in this one's place."""
    p = [np.inf]
    similar = dict.fromkeys(measurements.groups[np.argsort(-links, kind="stable")[: np.count_nonzero(links)]].tolist())
    for pair in (term for term in fit.features if len(term) == 2 and set(term) & set(groups)):
        partner = pair[1] if pair[0] in groups else pair[0]
        rivals = [
            measurements.products(rival, partner).weighted * _RIVAL_SPREAD
            for rival in list(similar)[:_RIVALS]
            if rival != partner
        ]
        rest = fit.keeping([term for term in fit.features if term != pair])
        p.append(pair_p(rest, measurements, pair, *rivals))
    return min(p)
