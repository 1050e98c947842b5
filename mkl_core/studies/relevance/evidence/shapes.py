"""Which way a measurement goes with the outcome."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.studies.relevance.evidence.bases import BEND, GAP, LEVEL, TREND, WAVE, Basis
from mkl_core.studies.wording import Worded

_DOMINANT = 0.6


@dataclass(frozen=True)
class Shape(Worded):
    """The main pattern: a trend, a bend, a gap, a category's ``level``, or a wave for anything else.

    ``rising`` says whether high values, extreme ones, blanks or that level go with more of ``outcome``, which is a
    class or the quantity. ``adjusted`` marks a pattern that shows only once the other measurements are allowed for.
    """

    kind: str
    rising: bool
    outcome: str
    classifying: bool
    level: str | None = None
    adjusted: bool = False

    def reverses(self, other: "Shape") -> bool:
        return self.kind == other.kind == TREND and self.outcome == other.outcome and self.rising != other.rising


@dataclass(frozen=True)
class Together(Worded):
    """It has no pattern of its own, and matters with these."""

    partners: tuple[str, ...]


def shape_of(
    column: pd.Series, basis: Basis, outcomes: list[str], classifying: bool, scores: Array, adjusted: bool
) -> Shape:
    """``scores`` is (rows, outputs), at mean 0 and variance 1, and ``outcomes`` names each output."""
    if basis.kinds[0] == LEVEL:
        levels = pd.DataFrame(scores).groupby(column.to_numpy(), dropna=False)
        z = levels.sum().div(np.sqrt(levels.size() * (1 - levels.size() / len(column)) + 1e-12), axis=0)
        row, output = np.unravel_index(z.to_numpy().argmax(), z.shape)
        blank = pd.isna(z.index[row])
        return Shape(GAP if blank else LEVEL, True, outcomes[output], classifying, str(z.index[row]), adjusted)
    z = basis.values.T @ scores / np.sqrt(len(scores))
    signal = np.maximum((z**2 - 1).sum(axis=1), 0)
    direction = int(signal.argmax())
    output = int(np.abs(z[direction]).argmax())
    kind = basis.kinds[direction] if signal[direction] >= _DOMINANT * signal.sum() else WAVE
    if kind not in (TREND, BEND, GAP):
        kind, output = WAVE, int((z**2).sum(axis=0).argmax())
    return Shape(kind, bool(z[direction, output] > 0), outcomes[output], classifying, None, adjusted)


def strength_of(basis: Basis, scores: Array) -> float:
    """The adjusted R² of the scores on the basis, averaged over outputs."""
    count, width = basis.values.shape
    explained = ((basis.values.T @ scores / count) ** 2).sum(axis=0).mean()
    return max(0.0, 1 - (1 - explained) * (count - 1) / max(count - 1 - width, 1))
