"""The blend's weights."""

import numpy as np
from scipy.optimize import nnls

from mkl_core.arrays import Array


def stack_weights(products: Array, moments: Array, pull: float) -> Array:
    """The w ≥ 0 that minimises ‖y − Fw‖² + pull·‖w − 1/M‖², from FᵀF (..., M, M) and Fᵀy (..., M)."""
    count = moments.shape[-1]
    # The relative term keeps the matrix definite when one wild row swamps the pull.
    lower = np.linalg.cholesky(products + (pull + 1e-12 * products) * np.eye(count)).reshape(-1, count, count)
    targets = np.linalg.solve(lower, (moments + pull / count).reshape(-1, count, 1))[..., 0]
    weights = [nnls(root.T, target, maxiter=50 * count)[0] for root, target in zip(lower, targets, strict=True)]
    return np.reshape(weights, moments.shape)
