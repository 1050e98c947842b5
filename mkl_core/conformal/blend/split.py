"""The blend for big tables: low-rank members, and calibration rows that they never saw."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.linalg import cho_factor, cho_solve, solve_triangular

from mkl_core.arrays import Array
from mkl_core.conformal.blend.members import BlendSpec, FittedMembers
from mkl_core.conformal.blend.stacking import stack_weights
from mkl_core.conformal.pvalues import held_out_counts, margin_scores
from mkl_core.conformal.risk import Link
from mkl_core.conformal.venn_abers import venn_abers
from mkl_core.data.schema import Rows
from mkl_core.errors import InputError
from mkl_core.kernels.factors import FeatureMap, factorise
from mkl_core.kernels.families import Kernel
from mkl_core.limits import EXACT_ROWS
from mkl_core.models.inputs import signs
from mkl_core.progress import track
from mkl_core.resources import chunks, require_memory

_RANKS = (400, 1_200)
_WORK = 1.5e10
_STACKING_ROWS = 5_000
_REFIT = "This model was saved by an earlier Kernelscope, which did not keep {}. Fit it again."


class NotHeldError(InputError, AttributeError):
    """An older model file lacks what was asked for. To `hasattr`, the attribute is absent."""


@dataclass(frozen=True)
class SplitBlend:
    """Each member folded into one expansion over its landmarks, and the scores of the calibration rows."""

    fitted: FittedMembers
    expansions: list[FeatureMap]
    scores: Array
    codes: Array
    n_classes: int
    outputs: Array | None = None
    weights: dict[str, float] | None = None

    @classmethod
    def fit(cls, spec: BlendSpec, rows: Rows, codes: Array, n_classes: int, held_out: Array, seed: int) -> "SplitBlend":
        order = np.random.default_rng(seed).permutation(np.flatnonzero(~held_out))
        fitted, targets = spec.fit_members(rows[order[:EXACT_ROWS]]), signs(codes[order], n_classes)
        what = f"The blend on {len(rows):,} rows"
        require_memory(32.0 * len(rows) * fitted.encoder.width + 2e8, what, "Use fewer rows or columns.")
        rank = int(np.clip(np.sqrt(_WORK / len(order)), *_RANKS))
        members = list(zip(fitted.members, fitted.views(rows[order]), strict=True))
        fits = [
            _fit_member(m.kernel, view, targets, rank, spec.ridges) for m, view in track(members, "Fitting the blend")
        ]
        left_out = np.concatenate([predictions for _, _, predictions in fits]).reshape(len(fits) * len(spec.ridges), -1)
        weights = stack_weights(left_out @ left_out.T, left_out @ targets[:, :_STACKING_ROWS].ravel(), spec.shrinkage)
        expansions = []
        for (features, slopes, _), by_ridge in zip(fits, weights.reshape(len(fits), -1), strict=True):
            blended = np.tensordot(by_ridge, slopes, axes=1)
            centre = features.centre @ blended[:-1] - blended[-1]
            expansions.append(replace(features, projection=features.projection @ blended[:-1], centre=centre))
        unranked, labels = cls(fitted, expansions, np.zeros(0), codes[held_out], n_classes), codes[held_out]
        outputs, shares = unranked._outputs(rows[held_out]), weights.reshape(len(fits), -1).sum(axis=1).tolist()
        named = pd.Series(shares, [member.label for member in spec.members]).groupby(level=0, sort=False).sum()
        scores = margin_scores(outputs)[labels, np.arange(len(labels))]
        return replace(unranked, scores=scores, outputs=outputs, weights=named.to_dict())

    def rank_counts(self, new: Rows, per_class: bool) -> Array:
        return held_out_counts(self.scores, self.codes, margin_scores(self._outputs(new)), per_class)

    def probabilities(self, new: Rows) -> Array:
        return self._link(self._outputs(new))

    def risk_ranges(self, new: Rows) -> Array:
        """For each class, its isotonic share among the calibration rows, were the new row not of it and of it."""
        margins = zip(-margin_scores(self._held_outputs), -margin_scores(self._outputs(new)), strict=True)
        return np.stack([venn_abers(held, self.codes == k, asked) for k, (held, asked) in enumerate(margins)], axis=1)

    @property
    def member_weights(self) -> pd.Series:
        if self.weights is None:
            raise NotHeldError(_REFIT.format("its members' weights"))
        return pd.Series(self.weights)

    @property
    def column_scales(self) -> pd.Series:
        return pd.Series(0.0, list(self.fitted.encoder.slots))

    @cached_property
    def _link(self) -> Link:
        return Link.fit(self._held_outputs, self.codes, self.n_classes)

    @property
    def _held_outputs(self) -> Array:
        if self.outputs is not None:
            return self.outputs
        if self.n_classes > 2:
            raise NotHeldError(_REFIT.format("what a risk needs"))
        return -self.scores * signs(self.codes, 2)

    def _outputs(self, rows: Rows) -> Array:
        outputs = [expansion(view) for expansion, view in zip(self.expansions, self.fitted.views(rows), strict=True)]
        return np.sum(outputs, axis=0).T


def _fit_member(
    kernel: Kernel, view: Array, targets: Array, rank: int, ridges: tuple[float, ...]
) -> tuple[FeatureMap, Array, Array]:
    """Nyström features, slopes (ridges, rank + 1, outputs) and leave-one-out predictions (ridges, outputs, rows)."""
    features, on_landmarks = factorise(kernel, view[:rank], rank)
    features = features.normalised(on_landmarks)

    def with_intercept(part: slice) -> Array:
        return np.pad(features(view[part]), ((0, 0), (0, 1)), constant_values=1)

    gram, moments = np.zeros((features.rank + 1,) * 2), np.zeros((features.rank + 1, len(targets)))
    for part in track(chunks(len(view), rank)):
        block = with_intercept(part)
        gram += block.T @ block
        moments += block.T @ targets[:, part].T
    block, wanted = with_intercept(slice(_STACKING_ROWS)), targets[:, :_STACKING_ROWS]
    slopes, left_out = [], []
    for ridge in ridges:
        root = cho_factor(gram + ridge * np.eye(len(gram)), lower=True)
        slopes.append(cho_solve(root, moments))
        leverage = (solve_triangular(root[0], block.T, lower=True, check_finite=False) ** 2).sum(axis=0)
        left_out.append(wanted - (wanted - (block @ slopes[-1]).T) / (1 - leverage))
    return features, np.array(slopes), np.array(left_out)
