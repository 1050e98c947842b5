"""Class tightening: shrink the directions in which a class is spread out."""

import numpy as np

from mkl_core.arrays import Array
from mkl_core.stats.moments import mean
from mkl_core.stats.weights import of_rows


def within_class_residuals(points: Array, codes: Array, weights: Array | None = None) -> Array:
    residuals = points.copy()
    for code in np.unique(codes):
        residuals[codes == code] -= mean(points[codes == code], of_rows(weights, codes == code))
    return residuals


def tightening(residuals: Array, lam: float, weights: Array | None = None) -> tuple[Array, Array]:
    """Λ^(−½) for Λ = I + λ·S_w/n, as I + Vᵀ diag(shrink) V so that wide tables stay cheap. Returns V and shrink."""
    if lam == 0:
        return residuals[:0], np.zeros(0)
    if weights is not None:
        residuals = residuals * np.sqrt(weights / weights.mean())[:, None]
    _, singular, axes = np.linalg.svd(residuals, full_matrices=False)
    return axes, (1 + lam * singular**2 / len(residuals)) ** -0.5 - 1


def tighten(points: Array, axes: Array, shrink: Array) -> Array:
    """x̂ = Λ^(−½)x. A row's result does not depend on the rows around it, so equal rows stay exactly equal."""
    return points + np.einsum("ik,kj->ij", np.einsum("ij,kj->ik", points, axes) * shrink, axes)
