"""The blend for big tables: low-rank members, and calibration rows that they never saw."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.calibration_set import row_weights
from mkl_core.conformal.calibrator import label_counts
from mkl_core.conformal.pvalues import margin_scores
from mkl_core.conformal.venn_abers import venn_abers
from mkl_core.data.schema import Rows
from mkl_core.ensemble.cross_fitting import ClassStack, CrossFitting, Folds
from mkl_core.ensemble.risk import PlattScaling
from mkl_core.ensemble.spec import BlendSpec, FittedMembers
from mkl_core.ensemble.stacking import outputs_of
from mkl_core.kernels.encoding import RankCoder
from mkl_core.lazy import cached_property
from mkl_core.limits import EXACT_ROWS
from mkl_core.resources import require_memory


@dataclass(frozen=True)
class SplitBlend:
    """The stacked members, and the scores of the calibration rows.

    If the stack has no risk, the risks come from the calibration rows' ``outputs``, and without those there are none.
    """

    fitted: FittedMembers
    stack: ClassStack
    scores: Array
    codes: Array
    n_classes: int
    outputs: Array | None = None

    @classmethod
    def fit(
        cls,
        spec: BlendSpec,
        rows: Rows,
        codes: Array,
        n_classes: int,
        held_out: Array,
        in_calibration: Array,
        groups: Array | None,
        seed: int,
        sample_weight: Array | None = None,
    ) -> "SplitBlend":
        order = np.random.default_rng(seed).permutation(np.flatnonzero(~held_out))
        sample, labels = rows[order[:EXACT_ROWS]], codes[in_calibration]
        encoder, what = spec.fit_encoder(sample), f"The blend on {len(rows):,} rows"
        require_memory(48.0 * len(rows) * encoder.width + 2e8, what, "Use fewer rows or columns.")
        folds = Folds.of(order, codes, groups, seed)
        by_default = spec.focus and np.ptp(codes[order]) and (groups is None or np.ptp(groups[order]))
        fitted = FittedMembers(encoder, RankCoder.fit(encoder(sample)), []) if by_default else spec.fit_members(sample)
        learning, held = fitted.coded(rows[folds.learning]), fitted.coded(rows[folds.held])
        fitting = CrossFitting(folds, learning, held, codes, n_classes, row_weights(codes, groups), seed, sample_weight)
        if by_default:
            stack = fitting.default_members(spec, spec.for_big_table(encoder, fitted.coded(sample)), encoder.measured)
        else:
            stack = fitting.dictionary(spec, fitted.members)
        blend = cls(replace(fitted, members=stack.terms), stack, np.zeros(0), labels, n_classes)
        outputs = blend._outputs(rows[in_calibration])
        return replace(blend, scores=margin_scores(outputs)[labels, np.arange(len(labels))], outputs=outputs)

    def rank_counts(
        self, new: Rows, per_class: bool, within: tuple[Array, Array] | None = None, weights: Array | None = None
    ) -> Array:
        """As `FullBlend.rank_counts`."""
        return label_counts(self.scores, self.codes, margin_scores(self._outputs(new)).T, per_class, within, weights)

    def probabilities(self, new: Rows) -> Array:
        if risk := self.stack.risk:
            return PlattScaling(1.0, np.zeros(self.n_classes))(outputs_of(risk.parts, self.fitted.coded(new)))
        return self._platt(self._outputs(new))

    def risk_ranges(self, new: Rows, risks: Array) -> Array:
        if risk := self.stack.risk:
            return risk.spread.ranges(risks)
        assert self.outputs is not None
        margins = zip(-margin_scores(self.outputs), -margin_scores(self._outputs(new)), strict=True)
        return np.stack([venn_abers(held, self.codes == k, asked) for k, (held, asked) in enumerate(margins)], axis=1)

    @property
    def member_weights(self) -> pd.Series:
        return pd.Series(self.stack.weights, dtype=float)

    @property
    def column_scales(self) -> pd.Series:
        return self.fitted.by_column(self.stack.focus)

    @cached_property
    def _platt(self) -> PlattScaling:
        assert self.outputs is not None
        return PlattScaling.fit(self.outputs, self.codes, self.n_classes)

    def _outputs(self, rows: Rows) -> Array:
        return outputs_of(self.stack.parts, self.fitted.coded(rows))
