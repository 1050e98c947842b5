"""The blend for big tables: low-rank members, and calibration rows that they never saw."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.blend.dictionary import fit_dictionary
from mkl_core.conformal.blend.learned import learn
from mkl_core.conformal.blend.members import BlendSpec, FittedMembers
from mkl_core.conformal.blend.refit import Folds, Refit, RiskFit
from mkl_core.conformal.blend.trees import Trees
from mkl_core.conformal.calibrator import label_counts
from mkl_core.conformal.pvalues import margin_scores
from mkl_core.conformal.risk import Link
from mkl_core.conformal.venn_abers import venn_abers
from mkl_core.data.schema import Rows
from mkl_core.kernels.encoding import RankCoder
from mkl_core.kernels.factors import FeatureMap
from mkl_core.limits import EXACT_ROWS
from mkl_core.models.inputs import signs
from mkl_core.resources import require_memory


@dataclass(frozen=True)
class SplitBlend:
    """Each member folded into one expansion over its landmarks, and the scores of the calibration rows.

    The default members also have ``scales`` for their columns, and ``trees`` beside them if any column matters.
    Without ``risk``, the risks come from the calibration rows' ``outputs``, and without those there are none.
    """

    fitted: FittedMembers
    expansions: list[FeatureMap]
    scores: Array
    codes: Array
    n_classes: int
    outputs: Array | None = None
    weights: dict[str, float] | None = None
    scales: list[Array] | None = None
    trees: Trees | None = None
    risk: RiskFit | None = None

    @classmethod
    def fit(
        cls,
        spec: BlendSpec,
        rows: Rows,
        codes: Array,
        n_classes: int,
        held_out: Array,
        ranked: Array,
        groups: Array | None,
        seed: int,
    ) -> "SplitBlend":
        order = np.random.default_rng(seed).permutation(np.flatnonzero(~held_out))
        sample, labels = rows[order[:EXACT_ROWS]], codes[ranked]
        encoder, what = spec.fit_encoder(sample), f"The blend on {len(rows):,} rows"
        require_memory(48.0 * len(rows) * encoder.width + 2e8, what, "Use fewer rows or columns.")
        folds = Folds.of(order, codes, groups, seed)
        refit = Refit(folds, codes, n_classes, groups)
        if spec.focus and np.ptp(codes[order]) and (groups is None or np.ptp(groups[order])):
            coder = FittedMembers(encoder, RankCoder.fit(encoder(sample)), [])
            coded, held = coder.coded(rows[folds.learning]), coder.coded(rows[folds.held])
            found, risk = learn(coded, held, codes[folds.learning], n_classes, folds, refit, seed)
            fitted, expansions, weights = replace(coder, members=found.members), found.expansions, found.weights
            scales, trees = found.scales, found.trees
        else:
            fitted, scales, trees = spec.fit_members(sample), None, None
            expansions, weights = fit_dictionary(spec, fitted, rows, signs(codes, n_classes), folds, refit)
            risk = refit.finish()
        blend = cls(fitted, expansions, np.zeros(0), labels, n_classes, None, weights, scales, trees, risk)
        outputs = blend._outputs(rows[ranked])
        return replace(blend, scores=margin_scores(outputs)[labels, np.arange(len(labels))], outputs=outputs)

    def rank_counts(self, new: Rows, per_class: bool, within: tuple[Array, Array] | None = None) -> Array:
        """As `FullBlend.rank_counts`."""
        return label_counts(self.scores, self.codes, margin_scores(self._outputs(new)).T, per_class, within)

    def probabilities(self, new: Rows) -> Array:
        if self.risk:
            return Link(1.0, np.zeros(self.n_classes))(self._outputs(new, self.risk))
        return self._link(self._outputs(new))

    def risk_ranges(self, new: Rows, risks: Array) -> Array:
        if self.risk:
            return self.risk.spread.ranges(risks)
        assert self.outputs is not None
        margins = zip(-margin_scores(self.outputs), -margin_scores(self._outputs(new)), strict=True)
        return np.stack([venn_abers(held, self.codes == k, asked) for k, (held, asked) in enumerate(margins)], axis=1)

    @property
    def member_weights(self) -> pd.Series:
        return pd.Series(self.weights, dtype=float)

    @property
    def column_scales(self) -> pd.Series:
        encoder = self.fitted.encoder
        scales = np.zeros(encoder.width)
        if self.scales and self.trees:  # the focused members come last, and exist only beside trees
            scales[self.fitted.members[-1].positions] = self.scales[-1]
        return pd.Series({name: scales[encoder.positions([name])].max() for name in encoder.slots})

    @cached_property
    def _link(self) -> Link:
        assert self.outputs is not None
        return Link.fit(self.outputs, self.codes, self.n_classes)

    def _outputs(self, rows: Rows, risk: RiskFit | None = None) -> Array:
        expansions, trees = (risk.expansions, risk.trees) if risk else (self.expansions, self.trees)
        points, ranks = self.fitted.coded(rows)
        views = self.fitted.views_of(points, ranks)
        if self.scales:
            views = [view * scales for view, scales in zip(views, self.scales, strict=True)]
        outputs = [expansion(view) for expansion, view in zip(expansions, views, strict=True)]
        if trees:
            outputs.append(trees(points, self.expansions[0].rank))
        return np.sum(outputs, axis=0).T
