"""The ensemble for a big table of classes. Its members are fitted to the learning rows, and weighed fold by fold.

The risk ranks nothing, so its members learn from the calibration rows too, and the split hardly shows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.ensemble.low_rank_ridge import Basis, Expansion, LowRankRidge, nystroem, on_landmarks
from mkl_core.ensemble.members import BoostedTrees, Coded, Member, Term, part_of
from mkl_core.ensemble.risk import (
    PlattScaling,
    Spread,
    link_weights,
    log_odds_moves,
    logistic_weights,
    precision_weights,
)
from mkl_core.ensemble.screening import SCREENING_ROWS, importances
from mkl_core.ensemble.spec import BlendSpec
from mkl_core.ensemble.stacking import CrossFit, Part, by_member, class_weights, least_squares_weights
from mkl_core.ensemble.trees import grow_by_fold
from mkl_core.models.inputs import signs
from mkl_core.models.splits import fold_numbers
from mkl_core.progress import track
from mkl_core.stats.weights import of_rows

_FOLDS = 5
_STACKING_ROWS = 1_500
_FOLD_ROWS = 2_500
_ALL_LANDMARKS_UP_TO = 10_000
_WIDTH_ROWS = 300
_MOST_FOCUSED = 60
_DICTIONARY_RANKS = (400, 1_200)
_DICTIONARY_WORK = 1.5e10
_DICTIONARY_STACKING_ROWS = 5_000

Fits = tuple[CrossFit, CrossFit]  # one member on the learning rows, and on all rows


@dataclass(frozen=True)
class RiskFit:
    """The members again, with outputs that add up to log-odds."""

    parts: list[Part]
    spread: Spread


@dataclass(frozen=True)
class ClassStack:
    """The ``parts`` add up to the outputs that are ranked. ``focus`` has each encoded column's scale, or 0.

    An older model file may lack the members' ``weights`` and the ``risk``.
    """

    parts: list[Part]
    focus: Array
    weights: dict[str, float] | None
    risk: RiskFit | None

    @property
    def terms(self) -> list[Term]:
        return [part.term for part in self.parts if isinstance(part, Expansion)]


@dataclass(frozen=True)
class Folds:
    """The ``learning`` rows and the ``held`` ones, each listed fold by fold. Only the folds that are needed are kept.

    ``shuffled`` has the learning rows' places in a random order. A booster is grown without each of ``for_trees``.
    """

    learning: Array
    shuffled: Array
    of_learning: list[slice]
    for_trees: list[slice]
    held: Array
    of_held: list[slice]

    @classmethod
    def of(cls, order: Array, codes: Array, groups: Array | None, seed: int) -> "Folds":
        """``order`` lists the learning rows at random."""

        def dealt(rows: Array, count: int) -> tuple[Array, list[slice]]:
            units = np.arange(len(rows)) if groups is None else groups[rows]
            numbers = fold_numbers(len(rows), count, seed, codes[rows], units) if np.ptp(units) else 0 * units
            ends = pairwise([0, *np.cumsum(np.bincount(numbers, minlength=count)).tolist()])
            return np.argsort(numbers, kind="stable"), [slice(*own) for own in ends]

        count = max(_FOLDS, len(order) // _FOLD_ROWS)
        halved = len(order) >= count * _STACKING_ROWS  # one fold would do for the weights, but a range needs two
        places, folds = dealt(order, count * (1 + halved))
        needed = 2 if halved else max(2, sum(fold.start < min(_STACKING_ROWS, len(order)) for fold in folds))
        folds, held = folds[:needed], np.setdiff1d(np.arange(len(codes)), order)
        held_places, of_held = dealt(held, needed)
        for_trees = [slice(0, folds[-1].stop)] if halved else folds
        return cls(order[places], np.argsort(places), folds, for_trees, held[held_places], of_held)


@dataclass(frozen=True)
class CrossFitting:
    """The ``learning`` and the ``held`` rows of the ``folds``, with the whole table's ``codes`` and ``row_weights``.

    The held rows and the ``sample_weight`` serve only the risk.
    """

    folds: Folds
    learning: Coded
    held: Coded
    codes: Array
    n_classes: int
    row_weights: Array | None
    seed: int
    sample_weight: Array | None = None

    def default_members(
        self, spec: BlendSpec, offered: list[Term | Member | BoostedTrees], measured: Array
    ) -> ClassStack:
        """Screen the ``measured`` columns, and weigh the members by logistic regression on their left-out outputs."""
        codes, first = self.codes[self.folds.learning], self.folds.shuffled[:SCREENING_ROWS]
        points, ranks = (values[:, measured] for values in part_of(self.learning, first))
        scales = np.zeros(len(measured))
        scales[measured] = importances(points, ranks, codes[first], self.n_classes, self.seed)
        focus = scales.copy()
        focus[np.argsort(-scales, kind="stable")[_MOST_FOCUSED:]] = 0
        members = [member for member in offered if scales.any() or isinstance(member, Term) or not member.focused]

        def fitted(member: Term | Member | BoostedTrees) -> Fits:
            if isinstance(member, Member):
                return self._kernel(member, focus if member.focused else 1.0 * measured)
            return self._added(member, spec.ridges) if isinstance(member, Term) else self._trees(np.flatnonzero(scales))

        fits, refits = zip(*map(fitted, track(members, "Fitting the blend")), strict=True)
        left_out = np.concatenate([fit.left_out for fit in fits])
        stacked = codes[: left_out.shape[2]]
        worth = class_weights(np.bincount(stacked))[stacked] if spec.balanced else np.ones(len(stacked))
        slopes, intercepts = logistic_weights(left_out, stacked, self.n_classes, worth / worth.mean())
        weights = _totals(members, by_member(fits, slopes * left_out.std(axis=2).mean(axis=1)))
        return ClassStack(_in_log_odds(fits, slopes, intercepts), focus, weights, self._risk(refits))

    def dictionary(self, spec: BlendSpec, terms: list[Term]) -> ClassStack:
        """A user's own kernels, weighed by least squares on their leave-one-out outputs."""
        rank = int(np.clip(np.sqrt(_DICTIONARY_WORK / len(self.folds.learning)), *_DICTIONARY_RANKS))
        targets = self._targets(self.folds.learning)
        stacking = np.isin(np.arange(targets.shape[1]), self.folds.shuffled[:_DICTIONARY_STACKING_ROWS])
        fits, refits = [], []
        for term in track(terms, "Fitting the blend"):
            view = term.view(self.learning)
            basis = nystroem(term, view[self.folds.shuffled], rank)
            sums = LowRankRidge.of(basis, view, targets, self.folds.of_learning, keep=stacking)
            own, slopes = sums.leave_one_out(spec.ridges, np.vstack(sums.kept), targets[:, stacking])
            fits.append(CrossFit(own, sums.weighted(slopes)))
            refits.append(self._refit(sums, spec.ridges))
        left_out = np.concatenate([fit.left_out for fit in fits])
        weights = by_member(fits, least_squares_weights(left_out, targets[:, stacking], spec.shrinkage))
        parts = [fit.weighted(own) for fit, own in zip(fits, weights, strict=True)]
        return ClassStack(parts, np.zeros(self.held[0].shape[1]), _totals(spec.members, weights), self._risk(refits))

    def _added(self, term: Term, ridges: tuple[float, ...]) -> Fits:
        term = replace(term, scales=np.ones(len(term.positions)))
        view, rank = term.view(self.learning), _DICTIONARY_RANKS[0]
        return self._ridge(nystroem(term, view[self.folds.shuffled], rank), view, ridges)

    def _kernel(self, member: Member, scales: Array) -> Fits:
        positions = np.flatnonzero(scales).tolist()
        term = Term(member.kernel, positions, member.on_ranks, scales[positions]).resolved(self.learning, _WIDTH_ROWS)
        view = term.view(self.learning)
        count = int(member.landmarks * np.clip(_ALL_LANDMARKS_UP_TO / len(view), 0.5, 1))
        on_axes = term.kernel.linear and len(positions) <= member.landmarks
        basis = on_landmarks(term, view, np.eye(len(positions)) if on_axes else view[self.folds.shuffled[:count]])
        return self._ridge(basis, view, member.ridges)

    def _ridge(self, basis: Basis, view: Array, ridges: tuple[float, ...]) -> Fits:
        sums = LowRankRidge.of(basis, view, self._targets(self.folds.learning), self.folds.of_learning)
        return sums.leave_folds_out(ridges), self._refit(sums, ridges)

    def _refit(self, sums: LowRankRidge, ridges: tuple[float, ...]) -> CrossFit:
        whole = sums.with_rows(sums.basis.term.view(self.held), self._targets(self.folds.held), self.folds.of_held)
        return whole.leave_folds_out(ridges, with_moves=True)

    def _trees(self, positions: Array) -> Fits:
        """They are dear to grow, so the risk takes the same trees, which did not see the held rows either."""
        codes, folds = self.codes[self.folds.learning], self.folds.for_trees
        trees, left_out = grow_by_fold(self.learning, positions, codes, self.n_classes, folds, self.seed)
        on_all = self._by_fold(left_out, trees(self.held).T)
        return CrossFit(left_out[None], trees.weighted), CrossFit(on_all[None], trees.weighted)

    def _risk(self, refits: Sequence[CrossFit]) -> RiskFit:
        rows = self._by_fold(self.folds.learning, self.folds.held)
        codes, worth = self.codes[rows], self._worth(rows)
        left_out = np.concatenate([fit.left_out for fit in refits])
        slopes, intercepts = logistic_weights(left_out, codes, self.n_classes, worth)
        risks = PlattScaling(1.0, intercepts)(outputs := np.tensordot(slopes, left_out, axes=1))
        moves = self._refitting_moves(refits, outputs, codes, worth)
        paired = risks[: len(moves)]
        own = of_rows(self.row_weights, rows)
        sampling = worth if own is None else worth / own
        precision = worth if self.sample_weight is None else precision_weights(sampling, codes, risks, own)
        spread = Spread.of_platt(risks, precision).with_moves(paired, log_odds_moves(paired, moves))
        return RiskFit(_in_log_odds(refits, slopes, intercepts), spread)

    def _refitting_moves(self, refits: Sequence[CrossFit], outputs: Array, codes: Array, worth: Array) -> Array:
        """Moves (rows, outputs) as large as other rows would make, from those that losing a second fold makes.

        Only some members are cheap to fit again. So their own blend stands in for ``outputs``, stretched to their size.
        """
        left_out = np.concatenate([fit.left_out for fit in refits if fit.moves is not None])
        moves = np.concatenate([fit.moves for fit in refits if fit.moves is not None])
        slopes, _ = logistic_weights(left_out, codes, self.n_classes, worth)
        stretch = outputs.std(axis=1).mean() / (np.tensordot(slopes, left_out, axes=1).std(axis=1).mean() or np.inf)
        share = min(len(codes) / len(self.folds.of_held) / len(self.codes), 1 / 3)
        return stretch * np.tensordot(slopes, moves, axes=1).T / np.sqrt(1 / (1 - 2 * share) - 1 / (1 - share))

    def _worth(self, rows: Array) -> Array:
        """The rows' weights, which restore the table's mix of classes, since a rare one is held out more often."""
        weights = link_weights(self.sample_weight, self.codes, self.row_weights)
        weights, codes = np.ones(len(self.codes)) if weights is None else weights, self.codes[rows]
        worth = weights[rows] * np.bincount(self.codes, weights)[codes] / np.bincount(codes, weights[rows])[codes]
        return worth * weights[rows].sum() / worth.sum()

    def _by_fold(self, learning: Array, held: Array) -> Array:
        pairs = zip(self.folds.of_learning, self.folds.of_held, strict=True)
        return np.concatenate([own for a, b in pairs for own in (learning[..., a], held[..., b])], axis=-1)

    def _targets(self, rows: Array) -> Array:
        return signs(self.codes[rows], self.n_classes)


def _in_log_odds(fits: Sequence[CrossFit], slopes: Array, intercepts: Array) -> list[Part]:
    """The members under what `logistic_weights` found for them. The first one takes the intercepts."""
    first, *others = (fit.weighted(own) for fit, own in zip(fits, by_member(fits, slopes), strict=True))
    assert isinstance(first, Expansion)
    constant = np.diff(intercepts) / 2 if len(intercepts) == 2 else intercepts
    return [replace(first, features=first.features.plus(constant)), *others]


def _totals(members: Sequence[Term | Member | BoostedTrees], weights: list[Array]) -> dict[str, float]:
    totals = pd.Series([own.sum() for own in weights], [member.label for member in members])
    return totals.groupby(level=0, sort=False).sum().to_dict()
