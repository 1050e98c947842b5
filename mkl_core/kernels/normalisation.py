"""The one step that makes kernels comparable: centre each in its feature space, and scale its mean diagonal to 1.

    K̃(x,x′) = gain · (K(x,x′) − m(x) − m(x′) + m̄)

Here m(x) is the mean of K(x, ·) over the rows that prepare the kernel, and m̄ is the mean of m. For a kernel held as
features, the same step reads φ̃(x) = √gain · (φ(x) − φ̄).
"""

import numpy as np

from mkl_core.arrays import Array
from mkl_core.stats.weights import of_rows

ROUNDING = 1e-13
"""A kernel that varies by less than this share of its size is constant."""


def unit_gain(variance: float, floor: float = 0.0, target: float = 1.0) -> float:
    """What scales a mean diagonal of ``variance`` to ``target``. At or under ``floor``, it is scaled to nothing."""
    return float(target / variance) if variance > max(floor, 0) else 0.0


def centre_features(features: Array, weights: Array | None = None) -> Array:
    """Subtract φ̄ from features of shape (rows, rank), in place, and return it."""
    mean = features.mean(axis=0) if weights is None else weights @ features / weights.sum()
    features -= mean
    return mean


def normalise_features(
    features: Array, centred: bool = True, target: float = 1.0, weights: Array | None = None
) -> tuple[Array, float]:
    """Turn φ into φ̃, in place. Returns φ̄ and √gain."""
    mean = centre_features(features, weights) if centred else np.zeros(features.shape[1])
    if weights is None:
        variance = np.einsum("ij,ij->", features, features) / len(features)
    else:
        variance = np.average(np.einsum("ij,ij->i", features, features), weights=weights)
    scale = unit_gain(variance, 1e-12 * ROUNDING * float(mean @ mean), target) ** 0.5
    features *= scale
    return mean, scale


def gram_normalisation(
    gram: Array,
    preparing: Array,
    centred: bool = True,
    target: float = 1.0,
    rounding: float = ROUNDING,
    weights: Array | None = None,
) -> tuple[Array, Array, float]:
    """For a kernel matrix and a mask of the rows that prepare it: the weights that give m, m itself, and the gain."""
    counts = preparing if weights is None else preparing * weights
    averaging = counts / counts.sum() if centred else np.zeros(len(gram))
    means, diagonal = gram @ averaging, np.average(gram.diagonal()[preparing], weights=of_rows(weights, preparing))
    return averaging, means, unit_gain(diagonal - means @ averaging, rounding * abs(diagonal), target)
