"""The blend as a full conformal predictor: every score is recomputed with the new row and its candidate label."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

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
from mkl_core.lazy import cached_property
from mkl_core.models.inputs import signs
from mkl_core.progress import track
from mkl_core.resources import chunks

_Blended = tuple[Array, Array, Array]  # new rows, a candidate label for each, and the outputs (pairs, outputs, n + 1)


@dataclass(frozen=True)
class _TrainingFit:
    """The blend on the training rows alone. It gives the risk and shows what was learned, and ranks nothing."""

    scales: Array
    stack: ExactStack
    platt: PlattScaling
    left_out: Array


@dataclass(frozen=True)
class _Risks:
    """Filled in for the rows whose ranking has solved the training fit's machines. Each is (rows, classes)."""

    figures: Array
    variances: Array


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
        return self._counts(self._blended(new), len(new), per_class, mondrian, weights)

    def with_risks(
        self, new: Rows, per_class: bool, mondrian: tuple[Array, Array] | None, weights: Array | None
    ) -> tuple[Array, Array, Array]:
        """`rank_counts`, `probabilities` and `risk_ranges`. A row that leaves the scales alone is solved only once."""
        shared = _Risks(*np.full((2, len(new), self.n_classes), np.nan))
        counts = self._counts(self._blended(new, shared), len(new), per_class, mondrian, weights)
        risks, variances = shared.figures, shared.variances
        if (rest := np.isnan(risks[:, 0])).any():
            risks[rest] = self.probabilities(new[rest])
        if self.venn_abers:
            return counts, risks, self._isotonic_ranges(new)
        variances[rest] = self._variances(new[rest], risks[rest])
        return counts, risks, self._spread.ranges(risks, variances)

    def _counts(
        self,
        blended: Iterator[_Blended],
        count: int,
        per_class: bool,
        mondrian: tuple[Array, Array] | None,
        weights: Array | None,
    ) -> Array:
        weights = on_all_rows(weights, self.in_calibration)
        counts = np.empty((count, self.n_classes, 3), dtype=int if weights is None else float)
        for rows, codes, outputs in blended:
            scores = self._own_scores(codes, outputs)
            # Each row and label is ranked with all the others that have the same calibration rows.
            strata = codes * per_class + (self.n_classes * mondrian[1][rows] if mondrian else 0)
            for stratum in np.unique(strata):
                first, peers = (own := np.flatnonzero(strata == stratum))[0], self.in_calibration.copy()
                if mondrian:
                    peers[self.in_calibration] = mondrian[0] == mondrian[1][rows[first]]
                if per_class:
                    peers &= self.codes == codes[first]
                counts[rows[own], codes[own]] = rank_counts(scores[own, :-1], scores[own, -1], peers, weights)
        return counts

    def risk_ranges(self, new: Rows, risks: Array) -> Array:
        return (
            self._isotonic_ranges(new) if self.venn_abers else self._spread.ranges(risks, self._variances(new, risks))
        )

    @property
    def _spread(self) -> Spread:
        known = self._training_fit.platt(self._training_fit.left_out)
        return Spread.of_platt(known, precision_weights(self.sample_weight, self.codes, known, self.row_weights))

    def _variances(self, new: Rows, risks: Array) -> Array:
        stack, variances = self._training_fit.stack, np.empty(risks.shape)
        for part in track(chunks(len(new), self.spec.n_machines * self._targets.size)):
            moves = stack.moves(self._committee.fitted.coded(new[part]), len(self._targets))
            variances[part] = self._jackknife(risks[part], moves)
        return variances

    def _jackknife(self, risks: Array, moves: Array) -> Array:
        """The machines' part of a risk's variance: what leaving each row or group out would do, squared and summed."""
        in_odds = log_odds_moves(risks, moves)
        return self._training_fit.platt.slope**2 * np.einsum("rkg,rkg->rk", in_odds, in_odds)

    def _isotonic_ranges(self, new: Rows) -> Array:
        """For each class, the least and the most that the candidate labels make of its isotonic share."""
        shares, in_calibration = (
            np.empty((len(new), self.n_classes, self.n_classes)),
            np.append(self.in_calibration, True),
        )
        for rows, codes, outputs in self._blended(new):
            for row, code, margins in zip(rows, codes, -margin_scores(outputs[:, :, in_calibration]), strict=True):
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

    def _blended(self, new: Rows, risks: _Risks | None = None) -> Iterator[_Blended]:
        if self.fitted:
            yield from self._by_pattern(self._committee, new, risks)
            return
        for row in track(range(len(new)), "Predicting"):
            together = self.rows.followed_by(new[row : row + 1])
            joint = Committee(
                self.spec, self.spec.fit_members(together), together, None, self._targets, self.groups, self.row_weights
            )
            for first, codes, outputs in self._by_pattern(joint, new[row : row + 1], None):
                yield first + row, codes, outputs

    def _by_pattern(self, committee: Committee, new: Rows, risks: _Risks | None) -> Iterator[_Blended]:
        """The focused machines are factorised once for all the rows and labels that give the same scales."""
        patterns: dict[bytes, list[tuple[int, int]]] = defaultdict(list)
        for row, by_label in enumerate(committee.scales_with(new, self._candidates)):
            for code, scales in enumerate(by_label):
                patterns[scales.tobytes()].append((row, code))
        for pattern, pairs in track(patterns.items(), "Predicting"):
            fit = self._training_fit if risks and pattern == self._training_fit.scales.tobytes() else None
            members = fit.stack.members if fit else committee.members(np.frombuffer(pattern))
            rows, places = np.unique([row for row, _ in pairs], return_inverse=True)
            asked = np.zeros((len(rows), self.n_classes), dtype=bool)
            asked[places, [code for _, code in pairs]] = True
            for batch in track(chunks(len(rows), self.spec.n_machines * self._targets.size)):
                base, slope, moves = committee.updates(new[rows[batch]], members, fit.stack.weights if fit else None)
                if fit and risks:
                    figures = risks.figures[rows[batch]] = fit.platt((fit.stack.weights @ base[..., -1]).T)
                    risks.variances[rows[batch]] = self._jackknife(figures, moves)
                yield from self._stacked(rows[batch], asked[batch], base, slope)
                del base, slope  # or two batches would be held at once

    def _stacked(self, rows: Array, asked: Array, base: Array, slope: Array) -> Iterator[_Blended]:
        if self.n_classes == 2:
            for code in np.flatnonzero(asked.any(axis=0)).tolist():
                outputs, own = self._stacking.outputs_for_two(base, slope, code), asked[:, code]
                yield rows[own], np.full(own.sum(), code), outputs[own, None]
            return
        for place, codes in enumerate(map(np.flatnonzero, asked)):
            weights = self._stacking.with_row(base[place], slope[place], codes)
            outputs = np.tensordot(weights, base[place], axes=1)
            # y* is −1 but for the label's own output, and a shift of all outputs moves no margin.
            outputs[np.arange(len(codes)), codes] += 2 * weights @ slope[place]
            yield np.full(len(codes), rows[place]), codes, outputs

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
