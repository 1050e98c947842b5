"""One kernel as explicit features, K = ΦΦᵀ."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import eigh, lapack

from mkl_core.arrays import Array
from mkl_core.kernels.families import Kernel
from mkl_core.kernels.lacking import filled, present
from mkl_core.kernels.normalisation import ROUNDING, normalise_features
from mkl_core.resources import chunks

RESIDUAL_TRACE = 1e-6


@dataclass(frozen=True)
class FeatureMap:
    """φ(x) = K(x, landmarks) · projection − centre.

    ``negative_share`` is the part of an indefinite kernel's spectrum that was dropped, and ``unexplained`` the part of
    the centred trace that a capped rank leaves out. A row that lacks the kernel's source gets 0, or else the
    ``intercept`` that was folded into the centre.
    """

    kernel: Kernel
    landmarks: Array
    projection: Array
    centre: Array
    negative_share: float = 0.0
    unexplained: float = 0.0
    intercept: Array | None = None

    @property
    def rank(self) -> int:
        return self.projection.shape[1]

    def __call__(self, points: Array) -> Array:
        features = np.tile(-self.centre, (len(points), 1))
        if len(self.landmarks):
            for part in chunks(len(points), 8 * len(self.landmarks)):
                features[part] += self.kernel(filled(points[part]), self.landmarks) @ self.projection
        features[~present(points)] = 0 if self.intercept is None else self.intercept
        return features

    def plus(self, constant: Array) -> "FeatureMap":
        intercept = constant if self.intercept is None else self.intercept + constant
        return replace(self, centre=self.centre - constant, intercept=intercept)

    def normalised(self, features: Array, weights: Array | None = None) -> "FeatureMap":
        """Centre ``features`` and scale them to mean squared length 1, in place. Returns the map that gives them."""
        mean, scale = normalise_features(features, weights=weights)
        return replace(self, projection=self.projection * scale, centre=(self.centre + mean) * scale)


def factorise(kernel: Kernel, points: Array, max_rank: int, weights: Array | None = None) -> tuple[FeatureMap, Array]:
    """Factor a resolved kernel until the residual trace is under 1e-6 of the centred trace, or ``max_rank`` is reached.

    Returns the map and its features on ``points``, of shape (rows, rank). A constant kernel has rank 0.
    The rows' ``weights`` bear only on which part of an indefinite kernel is kept.
    """
    if not kernel.definite:
        return positive_part(kernel, points, max_rank, True, RESIDUAL_TRACE, weights)
    diagonal = kernel.diagonal(points)
    # On one or two columns the rank is low, so most of the matrix need never be computed.
    lazy = (points.shape[1] <= 2 and kernel.smooth) or max_rank <= len(points) // 16
    factor, pivots = (_lazy_cholesky if lazy else _dense_cholesky)(kernel, points, diagonal, max_rank)
    explained = np.cumsum(np.einsum("ij,ij->i", factor, factor))
    centred = explained - np.cumsum(factor.sum(axis=1) ** 2) / len(points)
    residual = diagonal.sum() - explained
    if not len(pivots) or centred[-1] <= ROUNDING * diagonal.sum():
        return FeatureMap(kernel, points[:0], np.zeros((0, 0)), np.zeros(0)), np.zeros((len(points), 0))
    enough = np.flatnonzero(residual <= RESIDUAL_TRACE * centred)
    rank = enough[0] + 1 if enough.size else len(pivots)
    projection = np.triu(lapack.dtrtri(factor[:rank, pivots[:rank]])[0])
    unexplained = 0.0 if enough.size else float(max(residual[-1], 0) / (centred[-1] + residual[-1]))
    feature_map = FeatureMap(kernel, points[pivots[:rank]], projection, np.zeros(rank), unexplained=unexplained)
    return feature_map, factor[:rank].copy().T


def _lazy_cholesky(kernel: Kernel, points: Array, diagonal: Array, max_rank: int) -> tuple[Array, Array]:
    count = len(points)
    factor = np.empty((min(max_rank, count), count))
    residual, pivots, centred = diagonal.copy(), list[int](), 0.0
    floor, trace = ROUNDING * diagonal.max(), diagonal.sum()
    for rank, column in enumerate(factor):
        pivot = int(residual.argmax())
        if residual[pivot] <= floor or trace <= RESIDUAL_TRACE * centred:
            break
        np.subtract(kernel(points[pivot : pivot + 1], points)[0], factor[:rank, pivot] @ factor[:rank], out=column)
        column *= residual[pivot] ** -0.5
        residual -= column * column
        length = column @ column
        trace -= length
        centred += length - column.sum() ** 2 / count
        pivots.append(pivot)
    return factor[: len(pivots)], np.array(pivots, dtype=int)


def _dense_cholesky(kernel: Kernel, points: Array, diagonal: Array, max_rank: int) -> tuple[Array, Array]:
    gram = kernel(points, points)
    tolerance = max(RESIDUAL_TRACE * (diagonal.mean() - gram.mean()), ROUNDING * diagonal.max())
    lower, order, rank, _ = lapack.dpstrf(gram.T, tol=tolerance, lower=True, overwrite_a=True)
    rank = min(rank, max_rank)
    factor = np.empty((rank, len(points)))
    factor[:, order - 1] = np.triu(lower.T[:rank])
    return factor, order[:rank] - 1


def positive_part(
    kernel: Kernel, points: Array, max_rank: int, centre: bool, residual_trace: float, weights: Array | None = None
) -> tuple[FeatureMap, Array]:
    """`factorise` for an indefinite kernel, whose negative eigen-directions are dropped."""
    gram = kernel(points, points)
    floor = ROUNDING * len(points) * np.abs(gram).max()
    means = np.average(gram, axis=0, weights=weights) if centre else np.zeros(len(points))
    gram = gram - means - means[:, None] + np.average(means, weights=weights)
    sizes = np.ones((len(points), 1)) if weights is None else np.sqrt(weights / weights.mean())[:, None]
    gram *= sizes
    gram *= sizes.T
    values, vectors = eigh(gram, driver="evd", check_finite=False)
    negative_share = float(-values[values < -floor].sum() / max(np.abs(values).sum(), 1e-300))
    values, vectors = values[::-1], vectors[:, ::-1]
    positive = values[values > floor]
    tails = np.cumsum(positive[::-1])[::-1]
    needed = int((tails > residual_trace * positive.sum()).sum())
    rank = min(needed, max_rank)
    roots, vectors = np.sqrt(positive[:rank]), vectors[:, :rank]
    duals, vectors = vectors * sizes, vectors / sizes
    projection = (duals - sizes**2 * duals.mean(axis=0) if centre else duals) / roots
    unexplained = float(tails[rank] / tails[0]) if rank < needed else 0.0
    return FeatureMap(kernel, points, projection, means @ projection, negative_share, unexplained), vectors * roots
