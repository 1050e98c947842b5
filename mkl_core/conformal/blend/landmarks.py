"""Kernel ridge regression on landmarks, with each fold's predictions from the other folds."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve, pinvh

from mkl_core.arrays import Array
from mkl_core.kernels.factors import FeatureMap
from mkl_core.kernels.families import Kernel
from mkl_core.resources import chunks

_JITTER = 1e-9


def fit_on_landmarks(
    kernel: Kernel, view: Array, landmarks: Array, ridges: tuple[float, ...], targets: Array, folds: list[slice]
) -> list[tuple[FeatureMap, Array]]:
    """For each ridge, the fit to all rows, and the left-out outputs (outputs, rows) of the ``folds``, which come first.

    With C = K(rows, landmarks), it minimises ‖y − Ca − b‖² + ridge·v·aᵀK(landmarks, landmarks)a, where v is the
    kernel's variance. Only CᵀC is needed, and a fold is left out by taking away its part.
    """
    count, sample = len(landmarks), view[:300]
    among = kernel(sample, sample)
    variance, means = among.diagonal().mean() - among.mean(), kernel(sample, landmarks).mean(axis=0)
    penalty = np.pad(variance * kernel(landmarks, landmarks), (0, 1))

    def design(rows: slice) -> Array:
        block = np.ones((rows.stop - rows.start, count + 1))
        np.subtract(kernel(view[rows], landmarks), means, out=block[:, :-1])
        return block

    blocks, done = [design(fold) for fold in folds], folds[-1].stop
    parts = [(block.T @ block, block.T @ targets[:, fold].T) for block, fold in zip(blocks, folds, strict=True)]
    gram, moments = (np.sum(own, axis=0) for own in zip(*parts, strict=True))
    for part in chunks(len(view) - done, 4 * count):
        block = design(rows := slice(done + part.start, done + part.stop))
        gram += block.T @ block
        moments += block.T @ targets[:, rows].T

    fits = []
    for ridge in ridges:
        system = gram + ridge * penalty
        system.flat[:: count + 2] += _JITTER * (system.diagonal() + 1e-3)  # landmarks may repeat
        left_out = [b @ _solved(system - g, moments - m) for b, (g, m) in zip(blocks, parts, strict=True)]
        slopes = _solved(system, moments)
        expansion = FeatureMap(kernel, landmarks, slopes[:-1], means @ slopes[:-1] - slopes[-1])
        fits.append((expansion, np.concatenate(left_out).T))
    return fits


def _solved(system: Array, moments: Array) -> Array:
    try:
        return cho_solve(cho_factor(system, lower=True, check_finite=False), moments)
    except np.linalg.LinAlgError:  # a wild cell can leave the kernel's values too rough to be definite
        return pinvh(system) @ moments
