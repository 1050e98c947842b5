"""The risk for big tables. It ranks nothing, so it learns from the calibration rows too, and the split hardly shows."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from mkl_core.arrays import Array
from mkl_core.conformal.blend.folded_ridge import FoldedRidge, in_log_odds
from mkl_core.conformal.blend.trees import Trees
from mkl_core.conformal.ranked_rows import row_weights
from mkl_core.conformal.risk import Link, logistic_weights
from mkl_core.conformal.risk_range import Spread, log_odds_moves
from mkl_core.kernels.factors import FeatureMap
from mkl_core.models.inputs import signs
from mkl_core.models.splits import fold_numbers

_FOLDS = 5
_STACKING_ROWS = 1_500
_FOLD_ROWS = 2_500


@dataclass(frozen=True)
class RiskFit:
    """The members again, with outputs that add up to log-odds."""

    expansions: list[FeatureMap]
    trees: Trees | None
    spread: Spread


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


class Refit:
    """Takes each member as it is fitted to the learning rows, adds the held-out rows, and weighs the members anew."""

    def __init__(self, folds: Folds, codes: Array, n_classes: int, groups: Array | None) -> None:
        self._folds, self._codes, self._n_classes, self._groups = folds, codes, n_classes, groups
        self._expansions: list[list[FeatureMap]] = []
        self._left_out: list[Array] = []
        self._moves: list[Array] = []

    def add(self, fitted: FoldedRidge, held_view: Array, ridges: tuple[float, ...]) -> None:
        whole = fitted.with_rows(held_view, signs(self._codes[self._folds.held], self._n_classes), self._folds.of_held)
        self._expansions.append([])
        for ridge in ridges:
            (expansion, left_out), again = whole.fit(ridge), whole.left_out_in_pairs(ridge)
            self._expansions[-1].append(expansion)
            self._left_out.append(left_out)
            self._moves.append(again - left_out[:, : again.shape[1]])

    def finish(self, trees: Trees | None = None, tree_outputs: tuple[Array, Array] | None = None) -> RiskFit:
        """``tree_outputs`` are for the folds' learning rows and the held-out rows, from trees that did not see them."""
        rows, n_classes = self._by_fold(self._folds.learning, self._folds.held), self._n_classes
        codes, worth = self._codes[rows], self._worth(rows)
        left_out = np.array([*self._left_out, *([self._by_fold(*tree_outputs)] if tree_outputs else [])])
        slopes, intercepts = logistic_weights(left_out, codes, n_classes, worth)
        risks = Link(1.0, intercepts)(outputs := np.tensordot(slopes, left_out, axes=1))
        moves = self._refitting_moves(outputs, codes, worth)
        paired = risks[: len(moves)]
        spread = Spread.of_link(risks, worth).with_moves(paired, log_odds_moves(paired, moves))
        return RiskFit(in_log_odds(self._expansions, slopes, intercepts), trees and trees.times(slopes[-1]), spread)

    def _refitting_moves(self, outputs: Array, codes: Array, worth: Array) -> Array:
        """Moves (rows, outputs) as large as other rows would make, from those that losing a second fold makes.

        Only the kernels are cheap to fit again. So their own blend stands in for ``outputs``, stretched to their size.
        """
        slopes, _ = logistic_weights(left_out := np.array(self._left_out), codes, self._n_classes, worth)
        stretch = outputs.std(axis=1).mean() / (np.tensordot(slopes, left_out, axes=1).std(axis=1).mean() or np.inf)
        share = min(len(codes) / len(self._folds.of_held) / len(self._codes), 1 / 3)
        return stretch * np.tensordot(slopes, self._moves, axes=1).T / np.sqrt(1 / (1 - 2 * share) - 1 / (1 - share))

    def _worth(self, rows: Array) -> Array:
        """The rows' weights, which restore the table's mix of classes, since a rare one is held out more often."""
        weights = row_weights(self._codes, self._groups)
        weights, codes = np.ones(len(self._codes)) if weights is None else weights, self._codes[rows]
        worth = weights[rows] * np.bincount(self._codes, weights)[codes] / np.bincount(codes, weights[rows])[codes]
        return worth * weights[rows].sum() / worth.sum()

    def _by_fold(self, learning: Array, held: Array) -> Array:
        pairs = zip(self._folds.of_learning, self._folds.of_held, strict=True)
        return np.concatenate([own for a, b in pairs for own in (learning[..., a], held[..., b])], axis=-1)
