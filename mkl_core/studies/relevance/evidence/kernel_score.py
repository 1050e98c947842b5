"""A variance-component score test, which asks whether rows that are alike in a source have like residuals.

The statistic is Σ A_ij r_i·r_j. A is the source's kernel, made orthogonal to what is allowed for and 0 wherever two
rows belong together. Its mean is then 0 whatever each row's variance, and however many columns the source has.
"""

from collections.abc import Sequence

import numpy as np
from scipy.stats import chi2

from mkl_core.arrays import Array
from mkl_core.progress import checkpoint
from mkl_core.studies.relevance.evidence.pvalues import SMALLEST_P, summed

_MOST_ROUNDS = 60
_SETTLED = 1e-3


def kernel_p(kernel: Array, residuals: Array, nuisance: Array, units: Array, rivals: Sequence[Array] = ()) -> float:
    """``nuisance`` is orthonormal, ``units`` numbers the independent rows, and ``rivals`` are others' kernels."""
    together = units[:, None] == units
    hollow = _hollow(kernel, nuisance, together)
    if rivals:  # a faint effect that is spread over a rival's many columns would else be put down to this source
        others = np.column_stack([_hollow(rival, nuisance, together).ravel() for rival in rivals])
        hollow -= (others @ np.linalg.lstsq(others, hollow.ravel())[0]).reshape(hollow.shape)
    if np.linalg.norm(hollow) <= 1e-5 * np.linalg.norm(kernel):
        return 1.0
    left, sizes = left_by(nuisance, residuals)
    terms = hollow * (sizes @ sizes.T)
    if units.max() + 1 < len(units):
        terms = summed(summed(terms, units).T, units)
    if (variance := 2 * np.vdot(terms, terms)) <= 0:
        return 1.0
    # By chance it is a weighted χ². One χ² with the same kurtosis has a tail that is at least as long.
    freedom = (variance / 2) ** 2 / ((terms @ terms) ** 2).sum()
    z = np.vdot(left, hollow @ left) / np.sqrt(variance)
    return max(float(chi2.sf(freedom + z * np.sqrt(2 * freedom), freedom)), SMALLEST_P)


def strongest_p(directions: Array, residuals: Array, nuisance: Array, units: Array) -> float:
    """Bonferroni over single directions, which finds a few telling columns among thousands."""
    rest = directions - nuisance @ (nuisance.T @ directions)
    rest = rest[:, (rest**2).sum(axis=0) > 1e-3 * (directions**2).sum(axis=0)]
    if not rest.size:
        return 1.0
    squares, grouped = [], units.max() + 1 < len(units)
    for left, size in zip(*(part.T for part in left_by(nuisance, residuals)), strict=True):
        products = summed(rest * size[:, None], units) if grouped else rest * size[:, None]
        variance = np.maximum((products**2).sum(axis=0), (rest**2).sum(axis=0) * (size**2).mean())
        squares.append((left @ rest) ** 2 / (variance + 1e-12))
    return float(np.clip(chi2.sf(np.max(squares), 1) * np.size(squares), SMALLEST_P, 1))


def left_by(nuisance: Array, residuals: Array) -> tuple[Array, Array]:
    """What the nuisance leaves of the residuals, and the same with its pull on each row undone."""
    left = residuals - nuisance @ (nuisance.T @ residuals)
    left *= np.abs(left).max() > 1e-9 * np.abs(residuals).max()
    return left, left / np.sqrt(np.maximum(1 - (nuisance**2).sum(axis=1), 0.05))[:, None]


def _hollow(kernel: Array, nuisance: Array, together: Array) -> Array:
    """By alternating projections."""
    for _ in range(_MOST_ROUNDS):
        checkpoint()
        kernel = kernel - nuisance @ (nuisance.T @ kernel)
        kernel -= (kernel @ nuisance) @ nuisance.T
        removed, kernel[together] = np.linalg.norm(kernel[together]), 0
        if removed <= _SETTLED * np.linalg.norm(kernel):
            break
    return kernel
