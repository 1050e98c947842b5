"""One kernel, centred and scaled, for the methods that work on whole matrices."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from mkl_core.arrays import Array
from mkl_core.kernels.factors import FeatureMap, positive_part
from mkl_core.kernels.families import Kernel
from mkl_core.kernels.lacking import filled, present
from mkl_core.kernels.normalisation import gram_normalisation, normalise_features
from mkl_core.kernels.preparation_limits import PreparationLimits
from mkl_core.stats.weights import of_rows


@dataclass(frozen=True)
class ExplicitKernel:
    """A kernel held as features: a linear one, or the positive part of an indefinite one."""

    feature_map: FeatureMap | None
    centre: Array
    gain: float
    anchors: Array

    def features(self, points: Array) -> Array:
        features = ((self.feature_map(points) if self.feature_map else points) - self.centre) * self.gain
        features[~present(points)] = 0
        return features

    def against_anchors(self, points: Array) -> tuple[Array, Array]:
        """K(x, anchors) of shape (rows, anchors), and K(x, x)."""
        features = self.features(points)
        return features @ self.features(self.anchors).T, np.einsum("ij,ij->i", features, features)

    def squared_distances(self, left: Array, right: Array) -> Array:
        if self.feature_map is None and present(left).all() and present(right).all():
            return cdist(left, right, "sqeuclidean") * self.gain**2
        squared = cdist(self.features(left), self.features(right), "sqeuclidean")
        squared[(cdist(filled(left), filled(right), "chebyshev") == 0) & np.outer(present(left), present(right))] = 0
        return squared


@dataclass(frozen=True)
class ImplicitKernel:
    """gain · (K(x,x′) − m(x) − m(x′) + m̄), where m(x) is K(x, anchors) · averaging, or 0 without a source."""

    kernel: Kernel
    anchors: Array
    averaging: Array
    anchor_means: Array
    gain: float

    def against_anchors(self, points: Array) -> tuple[Array, Array]:
        """K(x, anchors) of shape (rows, anchors), and K(x, x)."""
        values = self.kernel(filled(points), filled(self.anchors))
        means = values @ self.averaging
        diagonal = self.kernel.diagonal(filled(points)) - 2 * means + self.anchor_means @ self.averaging
        return self.centred(values, means, present(points)), self.gain * diagonal * present(points)

    def centred(self, values: Array, means: Array, having: Array) -> Array:
        values -= means[:, None]
        values -= self.anchor_means - self.anchor_means @ self.averaging
        values *= self.gain
        values[~having], values[:, ~present(self.anchors)] = 0, 0
        return values

    def squared_distances(self, left: Array, right: Array) -> Array:
        squared = self.gain * self.kernel.squared_distances(filled(left), filled(right))
        for side, other, distances in ((left, right, squared), (right, left, squared.T)):
            if not (having := present(side)).all():  # such a row lies at the origin
                distances[~having] = np.maximum(self.against_anchors(other)[1], 0)
        return squared


PreparedKernel = ExplicitKernel | ImplicitKernel


def prepare(
    kernel: Kernel,
    points: Array,
    preparing: Array | None = None,
    normalize: str = "variance",
    limits: PreparationLimits | None = None,
    weights: Array | None = None,
) -> tuple[PreparedKernel, Array]:
    """Prepare a kernel with ``points`` as its anchors.

    Parameters
    ----------
    preparing : Boolean array of shape (rows,), optional
        The rows that set the width, the centre and the scale. By default, all. Any that lack the source are left out.
    normalize : {"variance", "trace"}
        Centred with mean diagonal 1, or uncentred with trace 1.
    limits : PreparationLimits, optional
        Those of a model that was fitted earlier. By default, today's.
    weights : array of shape (rows,), optional
        How much each row counts in the centre and the scale.

    Returns
    -------
    The prepared kernel, and its values on the anchors: features (rows, rank) if it is explicit, else (rows, rows).
    """
    preparing = present(points) if preparing is None else preparing & present(points)
    if not preparing.any():
        nothing = ExplicitKernel(None, np.zeros(points.shape[1]), 0.0, points)
        return nothing, nothing.features(points)
    sample, centred, limits = points[preparing], normalize == "variance", limits or PreparationLimits.current()
    own = of_rows(weights, preparing)
    target = 1.0 if centred else 1 / (len(sample) if own is None else own.sum())
    kernel = kernel.resolved_on_sample(sample, limits.width_rows)
    if kernel.linear or not kernel.definite:
        feature_map, features = None, sample
        if not kernel.linear:
            feature_map, features = positive_part(kernel, sample, len(points), centred, limits.residual_trace, own)
        explicit = ExplicitKernel(feature_map, *normalise_features(features, centred, target, own), points)
        return explicit, explicit.features(points)
    gram = kernel(filled(points), filled(points))
    averaging, means, gain = gram_normalisation(gram, preparing, centred, target, weights=weights)
    implicit = ImplicitKernel(kernel, points, averaging, means, gain)
    return implicit, implicit.centred(gram, means, present(points))
