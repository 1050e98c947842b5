"""The step d that minimises Newton's model, gᵀd + ½dᵀHd, and keeps every size t + d at or above 0."""

import numpy as np
from scipy.linalg import blas, lapack
from scipy.optimize import nnls

from mkl_core.arrays import Array

_MAX_PIVOTS = 15
_LEAST_DIAGONAL = 1e-7


def bounded_step(hessian: Array, gradient: Array, current: Array) -> Array:
    """With H = RᵀR, x = t + d is the non-negative least-squares solution of Rx = Rt − R⁻ᵀg."""
    scale = np.sqrt(np.maximum(hessian.diagonal(), 1e-14 * hessian.diagonal().max() + 1e-300))
    unit = hessian / scale / scale[:, None]
    # Linear pairs make the Hessian singular, so the diagonal is damped: by more if rounding has made it indefinite.
    for damping in (1e-10, 1e-7, 1e-4, 1e-1, 1e2):
        upper, failed = lapack.dpotrf(unit + damping * np.eye(len(unit)))
        if not failed:
            break
    target = upper @ (current * scale) - blas.dtrsv(upper, gradient / scale, trans=1)
    return nnls(upper, target, maxiter=50 * len(unit))[0] / scale - current


def low_rank_step(root: Array, diagonal: Array, gradient: Array, current: Array) -> Array:
    """The step for H = WWᵀ + D, where W is tall and D is diagonal, at a cost linear in the kernels.

    Guess which sizes end at 0, solve for the rest by Woodbury's identity, and swap all the wrong guesses at once (block
    principal pivoting). That can cycle, and it needs D well above rounding, so `bounded_step` stands behind it.
    """
    if (diagonal > _LEAST_DIAGONAL * np.einsum("ij,ij->i", root, root)).all():
        free, identity = (current > 0) | (gradient < 0), np.eye(root.shape[1])
        for _ in range(_MAX_PIVOTS):
            # z = Wᵀd solves (I + W_FᵀD_F⁻¹W_F) z = −W_FᵀD_F⁻¹g_F − W_Bᵀt_B, for free sizes F and bound ones B.
            scaled = root * (free / diagonal)[:, None]
            image = lapack.dposv(identity + scaled.T @ root, -gradient @ scaled - (current * ~free) @ root)[1]
            unbounded = -(gradient + root @ image) / diagonal
            positive = current + unbounded > 0
            if (positive == free).all():
                return np.where(free, unbounded, -current)
            free = positive
    return bounded_step(root @ root.T + np.diag(diagonal), gradient, current)
