"""The blend's weights."""

import numpy as np
from scipy.optimize import nnls

from mkl_core.arrays import Array


def stack_weights(products: Array, moments: Array, shrinkage: float) -> Array:
    """The weights of M machines, from FᵀF (..., M, M) and Fᵀy (..., M), where F holds their left-out predictions.

        w = argmin over w ≥ 0 of ‖y − Fw‖² + shrinkage·‖w − 1/M‖²

    With LLᵀ = FᵀF + shrinkage·I, that is the non-negative least squares problem ‖Lᵀw − L⁻¹(Fᵀy + shrinkage/M)‖².
    """
    count = moments.shape[-1]
    # The relative term keeps the matrix definite when one wild row swamps the shrinkage.
    lower = np.linalg.cholesky(products + (shrinkage + 1e-12 * products) * np.eye(count)).reshape(-1, count, count)
    targets = np.linalg.solve(lower, (moments + shrinkage / count).reshape(-1, count, 1))[..., 0]
    weights = [nnls(root.T, target, maxiter=50 * count)[0] for root, target in zip(lower, targets, strict=True)]
    return np.reshape(weights, moments.shape)


def candidate_weights(
    base: Array, slope: Array, targets: Array, candidates: Array, shrinkage: float, row_weights: Array | None
) -> Array:
    """The weights (labels, machines) for one new row, whose predictions are ``base + slope·y*`` under each label y*.

    ``base`` is (machines, outputs, n + 1) and ``slope`` (machines, n + 1). With y = (targets, y*), FᵀF and Fᵀy are
    polynomials in y*. Their terms are formed once and serve every label, since each y* is ±1.
    """
    if row_weights is not None:
        roots = np.sqrt(np.append(row_weights, 1))
        base, slope, targets = base * roots, slope * roots, targets * roots[:-1]
    flat, known = base.reshape(len(base), -1), np.hstack([targets, np.zeros((len(targets), 1))])
    mixed = np.einsum("lo,mok->lmk", candidates, base @ slope.T)
    products = flat @ flat.T + len(targets) * (slope @ slope.T) + mixed + mixed.swapaxes(1, 2)
    moments = flat @ known.ravel() + candidates @ (slope @ known.T + base[..., -1]).T
    return stack_weights(products, moments, shrinkage)
