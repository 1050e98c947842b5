"""A test for classes that the columns all but separate, where a score test has few residuals to go on."""

import numpy as np

from mkl_core.arrays import Array
from mkl_core.studies.relevance.evidence.additive_fit import AdditiveFit
from mkl_core.studies.relevance.evidence.bases import Basis
from mkl_core.studies.relevance.evidence.pvalues import weighted_chi2_tail

_LINKED, _TESTED = (-1,), (-2,)
_LINKED_SPREAD = 5.0


def likelihood_ratio_p(others: AdditiveFit, linked: Array, basis: Basis) -> float:
    """Whether the basis adds to a fit and to the ``linked`` features, by the fall in the penalised deviance.

    By chance that is Σ λ/(1 + λ)·χ², over the eigenvalues λ of the information that the rest leave to the basis.
    """
    # A ridge holds a strong term back, and a look-alike would get credit for the rest. So each may grow freely.
    grown = [others.features[term] @ others.coefs[term] for term in others.features if term]
    null = others.with_terms({_LINKED: np.hstack([_LINKED_SPREAD * linked, *grown])})
    tested, design = basis.values * basis.weights, null.design
    fall = null.penalised_deviance - null.with_terms({_TESTED: tested}).penalised_deviance
    variances = null.outcome.weights(null.outcome.means(null.predictor))
    free = max(variances.shape[1] - 1, 1)
    weights = variances.sum(axis=1) / free
    shared = (design.T * weights) @ tested
    explained = shared.T @ np.linalg.solve((design.T * weights) @ design + np.eye(design.shape[1]), shared)
    information = np.maximum(np.linalg.eigvalsh((tested.T * weights) @ tested - explained), 1e-9)
    return weighted_chi2_tail(max(fall, 0.0), np.tile(information / (1 + information), free))
