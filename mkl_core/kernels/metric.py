"""The distance in the feature space of a weighted sum of kernels."""

from dataclasses import dataclass

import numpy as np

from mkl_core.arrays import Array
from mkl_core.data.schema import Rows
from mkl_core.kernels.encoding import Encoder
from mkl_core.kernels.lacking import only
from mkl_core.kernels.prepared import PreparedKernel
from mkl_core.kernels.tightening import tighten


@dataclass(frozen=True)
class WeightedKernel:
    """One kernel of a learned metric, on its tightened columns."""

    weight: float
    positions: list[int]
    axes: Array
    shrink: Array
    prepared: PreparedKernel
    source: str | None = None

    def view(self, points: Array) -> Array:
        return tighten(points[:, self.positions], self.axes, self.shrink)


@dataclass(frozen=True)
class KernelMetric:
    """d(x,x′)² = K(x,x) + K(x′,x′) − 2K(x,x′) for K = Σ p_j K_j."""

    encoder: Encoder
    parts: list[WeightedKernel]

    def views(self, rows: Rows) -> list[Array]:
        points, having = self.encoder(rows), self.encoder.schema.having(rows)
        return [only(part.view(points), having.get(part.source)) for part in self.parts]

    def distances(self, left: list[Array], right: list[Array]) -> Array:
        squared = np.zeros((len(left[0]), len(right[0])))
        for part, left_view, right_view in zip(self.parts, left, right, strict=True):
            squared += part.weight * part.prepared.squared_distances(left_view, right_view)
        return np.sqrt(squared, out=squared)
