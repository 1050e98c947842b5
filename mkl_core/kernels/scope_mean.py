"""One kernel, averaged over several sets of columns."""

from dataclasses import dataclass

import numpy as np

from mkl_core.arrays import Array
from mkl_core.kernels.families import Kernel
from mkl_core.kernels.normalisation import gram_normalisation
from mkl_core.kernels.preparation_limits import PreparationLimits
from mkl_core.progress import checkpoint


@dataclass(frozen=True)
class ScopeMean(Kernel):
    """The sum of kernels on different columns, each scaled to a centred mean diagonal of 1."""

    parts: list[Kernel]
    positions: list[list[int]]
    gains: tuple[float, ...]

    @classmethod
    def fit(cls, kernel: Kernel, positions: list[list[int]], points: Array, limits: PreparationLimits) -> "ScopeMean":
        sample, parts, gains = points[:: -(-len(points) // limits.gain_rows)], [], []
        every_row = np.ones(len(sample), dtype=bool)
        for columns in positions:
            view = sample[:, columns]
            parts.append(kernel.resolved_on_sample(view, limits.width_rows))
            gains.append(gram_normalisation(parts[-1](view, view), every_row, rounding=1e-12)[2])
        return cls(parts, positions, tuple(gains))

    @property
    def definite(self) -> bool:
        return self.parts[0].definite

    def __call__(self, left: Array, right: Array) -> Array:
        total = np.zeros((len(left), len(right)))
        for part, columns, gain in zip(self.parts, self.positions, self.gains, strict=True):
            checkpoint()
            total += gain * part(left[:, columns], right[:, columns])
        return total

    def diagonal(self, points: Array) -> Array:
        terms = zip(self.parts, self.positions, self.gains, strict=True)
        return np.sum([gain * part.diagonal(points[:, columns]) for part, columns, gain in terms], axis=0)
