"""One regressor's held-out intervals."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.studies.calibration.results import LEVELS, MethodResult


@dataclass(frozen=True)
class IntervalResult(MethodResult):
    """``predictions`` and ``models`` have an entry for each split. The strata are thirds of the true values."""

    predictions: list[Array]
    models: list[Any]
    _half_widths: dict[float, Array] = field(default_factory=dict)

    def half_widths(self, confidence_level: float) -> Array:
        if confidence_level not in self._half_widths:
            self._half_widths[confidence_level] = np.concatenate(
                [m.half_widths([confidence_level]) for m in self.models]
            )
        return self._half_widths[confidence_level]

    def misses(self, confidence_level: float) -> list[Array]:
        parts = zip(self.truth, self.predictions, self.half_widths(confidence_level), strict=True)
        return [np.abs(truth - predicted) > reach for truth, predicted, reach in parts]

    def vagueness(self, confidence_level: float) -> list[Array]:
        return [
            np.full(len(truth), 2 * reach)
            for truth, reach in zip(self.truth, self.half_widths(confidence_level), strict=True)
        ]

    def counts(self, levels: tuple[float, ...] = LEVELS) -> pd.DataFrame:
        records = [(level, self.cost(level), self.error(level), *self.band(level)) for level in levels]
        return pd.DataFrame(records, columns=["confidence", "width", "error", "low", "high"])
