"""One regressor's held-out intervals."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.protocols import Predictor, gives_intervals
from mkl_core.resources import one_thread
from mkl_core.stats.coverage import TAIL, error_band
from mkl_core.stats.weights import weighted_quantile
from mkl_core.studies.calibration.results import LEVELS, At, MethodResult

FIFTHS = ("lowest", "low", "middle", "high", "highest")
_USUAL_LEVELS = (*(step / 100 for step in range(70, 100)), 0.925)


@dataclass(frozen=True)
class IntervalResult(MethodResult):
    """``predictions``, ``models`` and their test ``cases`` have an entry for each split.

    The strata are thirds of the true values.
    """

    predictions: list[Array]
    models: list[Any]
    cases: list[pd.DataFrame]
    _ends: dict[float, list[Array]] = field(default_factory=dict)

    @one_thread()
    def ends(self, confidence_level: float) -> list[Array]:
        """For each split, an array (test rows, 2). The levels share most of their work, so the usual ones come too."""
        if confidence_level not in self._ends:
            levels = sorted({confidence_level, *_USUAL_LEVELS} - self._ends.keys())
            found = [intervals_at(model, cases, levels) for model, cases in zip(self.models, self.cases, strict=True)]
            self._ends.update({level: [split[place] for split in found] for place, level in enumerate(levels)})
        return self._ends[confidence_level]

    def half_widths(self, confidence_level: float) -> Array:
        """Half of each split's mean width."""
        return self.totals(self.prices(confidence_level)) / [2 * len(split.test) for split in self.splits]

    def misses(self, confidence_level: At) -> list[Array]:
        return list(map(outside, self.truth, self.ends(self.promise(confidence_level).level)))

    def inefficiency(self, confidence_level: At) -> list[Array]:
        return [ends[:, 1] - ends[:, 0] for ends in self.ends(self.promise(confidence_level).level)]

    def nonconformity(self, predictions: Array) -> tuple[Array, Array]:
        return np.abs(predictions - np.concatenate(self.truth))[:, None], np.zeros(len(predictions), dtype=int)

    def judged(self, scores: Array, limits: Array) -> tuple[Array, Array]:
        return 2 * limits[:, 0], (scores > limits)[:, 0]

    def counts(self, levels: tuple[float, ...] = LEVELS) -> pd.DataFrame:
        records = [(level, self.cost(level), self.error(level), *self.band(level)) for level in levels]
        return pd.DataFrame(records, columns=["confidence", "width", "error", "low", "high"])

    def by_prediction(self, confidence_level: float) -> pd.DataFrame:
        """Error and width in each fifth of the predictions. The sampling range allows for looking at five."""
        predicted, missed = np.concatenate(self.predictions), np.concatenate(self.misses(confidence_level))
        fifths = np.searchsorted(weighted_quantile(predicted, [0.2, 0.4, 0.6, 0.8], self.sampling), predicted)
        widths, tail, records = self.prices(confidence_level), TAIL / len(FIFTHS), []
        for place in np.unique(fifths):
            members = fifths == place
            rows, error = len(np.unique(self.rows[members])), self.mean(missed, members)
            band = error_band(self.n_ranked, self.effective_size(members), confidence_level, tail)
            limit, span = max(band[1], 1 - confidence_level), (predicted[members].min(), predicted[members].max())
            records.append((FIFTHS[place], *span, rows, error, limit, error > limit, self.mean(widths, members)))
        columns = ["fifth", "from", "to", "rows tested", "error", "luck explains", "short", "width"]
        return pd.DataFrame(records, columns=columns)


def outside(truth: Array, ends: Array) -> Array:
    return (truth < ends[:, 0]) | (truth > ends[:, 1])


def intervals_at(model: Predictor, cases: pd.DataFrame, levels: list[float]) -> Array:
    """An array (levels, rows, 2). An added method need only have ``predict_interval``."""
    if hasattr(model, "predict_intervals"):
        return model.predict_intervals(cases, levels)
    assert gives_intervals(model)
    return np.array([model.predict_interval(cases, level) for level in levels])
