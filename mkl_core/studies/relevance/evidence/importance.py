"""The one measure of importance: what it costs to do without a needed cluster."""

import numpy as np

from mkl_core.arrays import Array
from mkl_core.studies.relevance.evidence.additive_fit import AdditiveFit
from mkl_core.studies.relevance.evidence.measurements import Measurements
from mkl_core.studies.relevance.evidence.needed import replaced
from mkl_core.studies.relevance.evidence.selection import with_group
from mkl_core.studies.relevance.evidence.tree import Cluster

_LEAST_COST = 1e-3  # of the error. A test has shown that the cost is above 0, though its estimate may not be.


def shares_of(fit: AdditiveFit, measurements: Measurements, needed: list[Cluster]) -> Array:
    """The rise in squared error when each cluster goes and the other columns take its place, as shares."""
    costs = np.zeros(len(needed))
    for place, cluster in enumerate(needed):
        others = replaced(fit, measurements, cluster.groups)
        if own := {term: values for term, values in fit.features.items() if set(term) & set(cluster.groups)}:
            error = others.with_terms(own).error
        else:
            error = min(with_group(others, measurements, group).error for group in cluster.groups)
        costs[place] = max(others.error - error, _LEAST_COST * others.error)
    return costs / (costs.sum() or 1)
