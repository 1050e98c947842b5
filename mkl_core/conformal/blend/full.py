"""The blend as a full conformal predictor: every score is recomputed with the new row and its candidate label."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression

from mkl_core.arrays import Array
from mkl_core.conformal.pvalues import margin_scores, rank_counts
from mkl_core.conformal.weighting import on_all_rows
from mkl_core.data.schema import Rows
from mkl_core.ensemble.class_stacking import ClassStacking
from mkl_core.ensemble.committee import Committee
from mkl_core.ensemble.exact_ridge import ExactStack, left_out_of
from mkl_core.ensemble.risk import PlattScaling, Spread, link_weights, log_odds_moves, precision_weights
from mkl_core.ensemble.spec import BlendSpec, FittedMembers
from mkl_core.models.inputs import signs
from mkl_core.progress import track
from mkl_core.resources import chunks


@dataclass(frozen=True)
class _TrainingFit:
    """The blend on the training rows alone. It gives the risk and shows what was learned, and ranks nothing."""

    scales: Array
    stack: ExactStack
    platt: PlattScaling
    left_out: Array


@dataclass(frozen=True)
class FullBlend:
    """The training rows and the members. Unless ``fitted`` holds them, these are fitted anew with each new row.

    With groups, ``row_weights`` keep a group from swaying the scales and the weights more than a new row can.
    ``sample_weight`` serves only the risk. An older model file has ``venn_abers`` ranges.
    """

    spec: BlendSpec
    fitted: FittedMembers | None
    rows: Rows
    codes: Array
    n_classes: int
    groups: Array | None
    preparing: Array
    in_calibration: Array
    row_weights: Array | None
    venn_abers: bool = False
    sample_weight: Array | None = None

    @cached_property
    def _targets(self) -> Array:
        return signs(self.codes, self.n_classes)

    @cached_property
    def _candidates(self) -> Array:
        return signs(np.arange(self.n_classes), self.n_classes).T

    @cached_property
    def _stacking(self) -> ClassStacking:
        worth = np.ones(len(self.codes)) if self.row_weights is None else self.row_weights
        return ClassStacking(self.codes, self.n_classes, worth, self.spec.shrinkage, self.spec.balanced)

    @cached_property
    def _committee(self) -> Committee:
        fitted = self.fitted or self.spec.fit_members(self.rows)
        return Committee(self.spec, fitted, self.rows, self.preparing, self._targets, self.groups, self.row_weights)

    def rank_counts(
        self, new: Rows, per_class: bool, mondrian: tuple[Array, Array] | None = None, weights: Array | None = None
    ) -> Array:
        """``mondrian`` has the subgroups of the calibration rows, and those of the new ones."""
        weights = on_all_rows(weights, self.in_calibration)
        counts = np.empty((len(new), self.n_classes, 3), dtype=int if weights is None else float)
        for row, codes, outputs in self._blended(new):
            scores, peers = self._own_scores(codes, outputs), self.in_calibration.copy()
            if mondrian:
                peers[self.in_calibration] = mondrian[0] == mondrian[1][row]
            for own in np.arange(len(codes))[:, None] if per_class else [np.arange(len(codes))]:
                in_calibration = peers & (self.codes == codes[own[0]]) if per_class else peers
                counts[row, codes[own]] = rank_counts(scores[own, :-1], scores[own, -1], in_calibration, weights)
        return counts

    def risk_ranges(self, new: Rows, risks: Array) -> Array:
        """The machines' part is a jackknife: the sum of squares of what leaving each row or group out would do."""
        if self.venn_abers:
            return self._isotonic_ranges(new)
        fit, variances = self._training_fit, np.empty(risks.shape)
        for part in track(chunks(len(new), self.spec.n_machines * self._targets.size)):
            moves = fit.platt.slope * fit.stack.moves(self._committee.fitted.coded(new[part]), len(self._targets))
            variances[part] = (log_odds_moves(risks[part], moves) ** 2).sum(axis=2)
        known = fit.platt(fit.left_out)
        worth = precision_weights(self.sample_weight, self.codes, known, self.row_weights)
        return Spread.of_platt(known, worth).ranges(risks, variances)

    def _isotonic_ranges(self, new: Rows) -> Array:
        """For each class, the least and the most that the candidate labels make of its isotonic share."""
        shares, in_calibration = (
            np.empty((len(new), self.n_classes, self.n_classes)),
            np.append(self.in_calibration, True),
        )
        for row, codes, outputs in self._blended(new):
            for code, margins in zip(codes, -margin_scores(outputs[:, :, in_calibration]), strict=True):
                labels = np.append(self.codes, code)[in_calibration]
                shares[row, :, code] = [_isotonic_share(margin, labels == k) for k, margin in enumerate(margins)]
        return np.stack([shares.min(axis=2), shares.max(axis=2)], axis=2)

    def probabilities(self, new: Rows) -> Array:
        fit, parts = self._training_fit, chunks(len(new), self.spec.n_machines * len(self.rows))
        return fit.platt(np.hstack([fit.stack(self._committee.fitted.coded(new[part])) for part in track(parts)]))

    @property
    def member_weights(self) -> pd.Series:
        weights = self._training_fit.stack.weights
        return pd.Series(weights, self.spec.labels[: len(weights)])

    @property
    def column_scales(self) -> pd.Series:
        return self._committee.fitted.by_column(self._training_fit.scales)

    @cached_property
    def _training_fit(self) -> _TrainingFit:
        members = self._committee.members(scales := self._committee.scales())
        left_out = left_out_of(members)
        weights = self._stacking.weights(left_out)
        outputs = np.tensordot(weights, left_out, axes=1)
        worth = link_weights(self.sample_weight, self.codes, self.row_weights)
        platt = PlattScaling.fit(outputs, self.codes, self.n_classes, worth)
        return _TrainingFit(scales, ExactStack(members, weights), platt, outputs)

    def _blended(self, new: Rows) -> Iterator[tuple[int, Array, Array]]:
        """A new row's number, some candidate labels, and under each the outputs (labels, outputs, n + 1)."""
        if self.fitted:
            yield from self._by_pattern(self._committee, new)
            return
        for row in track(range(len(new)), "Predicting"):
            together = self.rows.followed_by(new[row : row + 1])
            joint = Committee(
                self.spec, self.spec.fit_members(together), together, None, self._targets, self.groups, self.row_weights
            )
            yield from ((row, codes, outputs) for _, codes, outputs in self._by_pattern(joint, new[row : row + 1]))

    def _by_pattern(self, committee: Committee, new: Rows) -> Iterator[tuple[int, Array, Array]]:
        """The focused machines are factorised once for all the rows and labels that give the same scales."""
        patterns: dict[bytes, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for row, by_label in enumerate(committee.scales_with(new, self._candidates)):
            for code, scales in enumerate(by_label):
                patterns[scales.tobytes()][row].append(code)
        for pattern, asked in track(patterns.items(), "Predicting"):
            members, rows = committee.members(np.frombuffer(pattern)), np.array(list(asked))
            for batch in track(chunks(len(rows), self.spec.n_machines * self._targets.size)):
                updates = committee.updates(new[rows[batch]], members)
                for row, base, slope in zip(rows[batch].tolist(), *updates, strict=True):
                    candidates = self._candidates[codes := np.array(asked[row])]
                    weights = self._stacking.with_row(base, slope, codes)
                    outputs = np.tensordot(weights, base, axes=1)
                    if self.n_classes == 2:
                        outputs += candidates[:, :, None] * (weights @ slope)[:, None]
                    else:  # y* is −1 but for the label's own output, and a shift of all outputs moves no margin
                        outputs[np.arange(len(codes)), codes] += 2 * weights @ slope
                    yield row, codes, outputs

    def _own_scores(self, codes: Array, outputs: Array) -> Array:
        """Each row's margin score for its own label (labels, n + 1), without those for every other label."""
        labels = np.column_stack([np.tile(self.codes, (len(codes), 1)), codes])[:, None]
        if self.n_classes == 2:
            return (outputs * (1 - 2 * labels))[:, 0]
        own = np.take_along_axis(outputs, labels, axis=1)[:, 0]
        np.put_along_axis(outputs, labels, -np.inf, axis=1)
        return outputs.max(axis=1) - own


def _isotonic_share(scores: Array, hits: Array) -> float:
    """The last row's value in the rising fit of ``hits`` to ``scores``. Rows with equal scores share a value."""
    _, places, counts = np.unique(scores.round(9), return_inverse=True, return_counts=True)
    return float(isotonic_regression(np.bincount(places, hits) / counts, weights=counts).x[places[-1]])
