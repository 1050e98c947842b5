"""Kernel ridge regression on landmarks."""

import numpy as np

from mkl_core.arrays import Array
from mkl_core.conformal.blend.folded_ridge import Basis
from mkl_core.kernels.factors import FeatureMap
from mkl_core.kernels.families import Kernel


def on_landmarks(kernel: Kernel, view: Array, landmarks: Array) -> Basis:
    """With C = K(rows, landmarks), it gives ‖y − Ca − b‖² + ridge·v·aᵀK(landmarks, landmarks)a, for a variance v."""
    sample = view[:300]
    among = kernel(sample, sample)
    variance, means = among.diagonal().mean() - among.mean(), kernel(sample, landmarks).mean(axis=0)

    def design(rows: Array) -> Array:
        block = np.ones((len(rows), len(landmarks) + 1))
        np.subtract(kernel(rows, landmarks), means, out=block[:, :-1])
        return block

    def expansion(slopes: Array) -> FeatureMap:
        return FeatureMap(kernel, landmarks, slopes[:-1], means @ slopes[:-1] - slopes[-1])

    return Basis(design, np.pad(variance * kernel(landmarks, landmarks), (0, 1)), expansion)
