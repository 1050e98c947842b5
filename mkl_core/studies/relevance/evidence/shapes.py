"""Which way a measurement goes with the outcome."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression

from mkl_core.arrays import Array
from mkl_core.studies.relevance.evidence.bases import BEND, GAP, LEVEL, TREND, WAVE, Basis
from mkl_core.studies.relevance.evidence.pvalues import summed
from mkl_core.studies.wording import Worded

_DOMINANT = 0.6
_LEADING_LEVEL = 0.4
_LEFT_BY_A_TREND = 0.1


@dataclass(frozen=True)
class Shape(Worded):
    """The main pattern: a trend, a bend, a gap, a category's ``level``, or a wave for anything else.

    ``rising`` says whether high values, extreme ones, blanks or that level go with more of ``outcome``, which is a
    class or the quantity. ``adjusted`` marks a pattern that shows only once the other measurements are allowed for.
    Where no one level carries the effect, ``level`` is the highest and ``lowest`` the lowest.
    """

    kind: str
    rising: bool
    outcome: str
    classifying: bool
    level: str | None = None
    adjusted: bool = False
    lowest: str | None = None

    def reverses(self, other: "Shape") -> bool:
        return self.kind == other.kind == TREND and self.outcome == other.outcome and self.rising != other.rising


@dataclass(frozen=True)
class Together(Worded):
    """It has no pattern of its own, and matters with these."""

    partners: tuple[str, ...]


def shape_of(
    column: pd.Series, basis: Basis, outcomes: list[str], classifying: bool, roots: Array, scores: Array, adjusted: bool
) -> Shape:
    """``scores`` is (rows, outputs), at mean 0 and variance 1, and ``outcomes`` names each output.

    They and the basis have been multiplied by ``roots``, as in `Response`.
    """
    if basis.kinds[0] == LEVEL:
        return _level_shape(column, outcomes, classifying, roots, scores, adjusted)
    z = basis.values.T @ scores / np.sqrt(len(scores))
    signal = np.maximum((z**2 - np.mean(roots**4)).sum(axis=1), 0)
    direction = int(signal.argmax())
    output = int(np.abs(z[direction]).argmax())
    kind = basis.kinds[direction] if signal[direction] >= _DOMINANT * signal.sum() else WAVE
    if kind != GAP and basis.kinds[0] == TREND:
        steepest = int(np.abs(z[0]).argmax())
        if _one_way(column.to_numpy(dtype=float), basis, roots, scores[:, steepest], z[:, steepest]):
            kind, direction, output = TREND, 0, steepest
    if kind not in (TREND, BEND, GAP):
        kind, output = WAVE, int((z**2).sum(axis=0).argmax())
    return Shape(kind, bool(z[direction, output] > 0), outcomes[output], classifying, None, adjusted)


def _one_way(numbers: Array, basis: Basis, roots: Array, scores: Array, z: Array) -> bool:
    """Whether a curve that never turns leaves next to nothing. A risk may rise only at the very end."""
    known = ~np.isnan(numbers)
    places, roots = np.unique(numbers[known], return_inverse=True)[1], roots[known]
    counts = np.bincount(places, roots**2)
    curve = isotonic_regression(
        np.bincount(places, roots * scores[known]) / counts, weights=counts, increasing=bool(z[0] > 0)
    )
    shaped = np.array(basis.kinds) != GAP
    left = basis.values[known][:, shaped].T @ (scores[known] - roots * curve.x[places]) / np.sqrt(len(scores))
    return bool(left @ left <= _LEFT_BY_A_TREND * z[shaped] @ z[shaped])


def _level_shape(
    column: pd.Series, outcomes: list[str], classifying: bool, roots: Array, scores: Array, adjusted: bool
) -> Shape:
    codes, levels = pd.factorize(column, use_na_sentinel=False)
    counts, sums = np.bincount(codes, roots**2)[:, None], summed(roots[:, None] * scores, codes)
    z = sums / np.sqrt(counts * (1 - counts / len(column)) + 1e-12)  # z² is what that level against the rest explains
    row, output = np.unravel_index((np.abs(z) + 1e-6 * z).argmax(), z.shape)  # of two mirror images, the rising one
    names = ["(blank)" if pd.isna(level) else str(level) for level in levels]
    if z[row, output] ** 2 < _LEADING_LEVEL * ((sums**2 / counts)[:, output].sum() - len(levels) + 2):
        highest, lowest = names[z[:, output].argmax()], names[z[:, output].argmin()]
        return Shape(LEVEL, True, outcomes[output], classifying, highest, adjusted, lowest)
    kind = GAP if pd.isna(levels[row]) else LEVEL
    return Shape(kind, bool(z[row, output] > 0), outcomes[output], classifying, names[row], adjusted)


def strength_of(basis: Basis, scores: Array, effective_rows: float) -> float:
    """The adjusted R² of the scores on the basis, averaged over outputs."""
    count, width = basis.values.shape
    explained = ((basis.values.T @ scores / count) ** 2).sum(axis=0).mean()
    return max(0.0, 1 - (1 - explained) * (effective_rows - 1) / max(effective_rows - 1 - width, 1))
