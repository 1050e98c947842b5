"""Ridge regression from sums over rows, so that a fold can be taken away, or rows added, without starting again."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cho_factor, cho_solve, pinvh

from mkl_core.arrays import Array
from mkl_core.kernels.factors import FeatureMap
from mkl_core.resources import chunks

_JITTER = 1e-9


@dataclass(frozen=True)
class Basis:
    """``design`` gives rows' features C, with a last column of ones, and ``expansion`` the function for some slopes."""

    design: Callable[[Array], Array]
    penalty: Array
    expansion: Callable[[Array], FeatureMap]


@dataclass(frozen=True)
class FoldedRidge:
    """Minimises ‖y − Ca‖² + ridge·aᵀ(penalty)a. It holds CᵀC and Cᵀy, and for each fold its C and its part of both."""

    basis: Basis
    gram: Array
    moments: Array
    blocks: list[Array]
    parts: list[tuple[Array, Array]]

    @classmethod
    def of(cls, basis: Basis, view: Array, targets: Array, folds: list[slice]) -> "FoldedRidge":
        """The ``folds`` come first among the rows."""
        blocks, done = [_design(basis, view[fold]) for fold in folds], folds[-1].stop
        parts = [(block.T @ block, block.T @ targets[:, fold].T) for block, fold in zip(blocks, folds, strict=True)]
        gram, moments = sum(own for own, _ in parts), sum(own for _, own in parts)
        for part in chunks(len(view) - done, 4 * len(basis.penalty)):
            block = basis.design(view[rows := slice(done + part.start, done + part.stop)])
            gram += block.T @ block
            moments += block.T @ targets[:, rows].T
        return cls(basis, np.asarray(gram), np.asarray(moments), blocks, parts)

    def with_rows(self, view: Array, targets: Array, folds: list[slice]) -> "FoldedRidge":
        """With more rows, each of whose ``folds`` joins the end of one of these."""
        more = self.of(self.basis, view, targets, folds)
        blocks = [np.vstack(pair) for pair in zip(self.blocks, more.blocks, strict=True)]
        parts = [(g + h, m + n) for (g, m), (h, n) in zip(self.parts, more.parts, strict=True)]
        return replace(
            self, gram=self.gram + more.gram, moments=self.moments + more.moments, blocks=blocks, parts=parts
        )

    def fit(self, ridge: float) -> tuple[FeatureMap, Array]:
        """The fit to all rows, and the folds' left-out outputs (outputs, rows)."""
        left_out = [block @ self.slopes(ridge, fold) for fold, block in enumerate(self.blocks)]
        return self.basis.expansion(self.slopes(ridge)), np.concatenate(left_out).T

    def left_out_in_pairs(self, ridge: float) -> Array:
        """The outputs for folds 0 and 1 with both left out, then for 2 and 3, and so on. An odd last fold has none."""
        pairs = [(fold, fold + 1) for fold in range(0, len(self.blocks) - 1, 2)]
        return np.concatenate([np.vstack(self.blocks[a : b + 1]) @ self.slopes(ridge, a, b) for a, b in pairs]).T

    def slopes(self, ridge: float, *without: int) -> Array:
        system, moments = self.gram + ridge * self.basis.penalty, self.moments
        system.flat[:: len(system) + 1] += _JITTER * (system.diagonal() + 1e-3)  # landmarks may repeat
        for fold in without:
            system -= self.parts[fold][0]
            moments = moments - self.parts[fold][1]
        try:
            return cho_solve(cho_factor(system.T, lower=True, check_finite=False), moments, check_finite=False)
        except np.linalg.LinAlgError:  # a wild cell can leave the kernel's values too rough to be definite
            return pinvh(system) @ moments


def summed(weighted: list[tuple[float, FeatureMap]]) -> FeatureMap:
    """The weighted sum of expansions over the same landmarks."""
    projection = np.sum([weight * own.projection for weight, own in weighted], axis=0)
    centre = np.sum([weight * own.centre for weight, own in weighted], axis=0)
    first, count = weighted[0][1], len(projection) if projection.any() else 0  # without weight, it costs no time
    return replace(first, landmarks=first.landmarks[:count], projection=projection[:count], centre=centre)


def in_log_odds(members: list[list[FeatureMap]], slopes: Array, intercepts: Array) -> list[FeatureMap]:
    """One expansion for each member, from its machines and what `logistic_weights` found for them."""
    remaining = iter(slopes)
    first, *others = (summed([(next(remaining), expansion) for expansion in own]) for own in members)
    constant = np.diff(intercepts) / 2 if len(intercepts) == 2 else intercepts
    return [replace(first, centre=first.centre - constant), *others]


def _design(basis: Basis, view: Array) -> Array:
    return basis.design(view) if len(view) else np.zeros((0, len(basis.penalty)))
