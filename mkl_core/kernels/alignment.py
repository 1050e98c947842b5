"""How alike two kernels are, and groups of things that are nearly the same."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from mkl_core.arrays import Array
from mkl_core.kernels.design import Design
from mkl_core.progress import track
from mkl_core.stats.moments import mean
from mkl_core.stats.weights import of_rows

STAND_IN_CORRELATION = 0.9
_CELLS = 30_000_000


def alignments(design: Design, kernels: Array, random_state: int = 0) -> Array:
    """Centred alignment ⟨K_i, K_j⟩ / (‖K_i‖‖K_j‖) between the listed kernels, on a sample of rows if they are many."""
    n_rows = design.basis.shape[1]
    count = min(n_rows, int(np.sqrt(_CELLS / max(len(kernels), 1))))
    rows = np.random.default_rng(random_state).permutation(n_rows)[:count]
    sample = Design(design.basis[:, rows], design.layout, of_rows(design.weights, rows))
    flat = np.empty((len(kernels), count * count), dtype=np.float32)
    for position, kernel in enumerate(track(kernels, "Comparing the kernels")):
        factor = sample.factor(kernel)
        factor = sample.scaled(factor - mean(factor.T, sample.weights)[:, None]).astype(np.float32)
        np.matmul(factor.T, factor, out=flat[position].reshape(count, count))
    products = (flat @ flat.T).astype(float)
    norms = np.sqrt(np.maximum(products.diagonal(), 1e-30))
    alignment = np.clip(products / norms / norms[:, None], 0, 1)
    np.fill_diagonal(alignment, 1)
    return alignment


def alike_groups(similarity: Array, threshold: float) -> Array:
    """A group number for each item, such that every two members of a group are at least ``threshold`` alike."""
    if len(similarity) < 2:
        return np.zeros(len(similarity), dtype=int)
    tree = linkage(squareform(np.clip(1 - similarity, 0, None), checks=False), "complete")
    return fcluster(tree, 1 - threshold, "distance") - 1
