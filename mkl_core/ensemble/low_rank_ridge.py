"""Low-rank kernel ridge regression from sums over rows, so that a fold can be taken away, or rows added, cheaply."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.linalg import cho_factor, cho_solve, pinvh

from mkl_core.arrays import Array
from mkl_core.ensemble.members import Coded, Term
from mkl_core.ensemble.stacking import CrossFit
from mkl_core.kernels.factors import FeatureMap, factorise
from mkl_core.kernels.lacking import known
from mkl_core.resources import chunks

_JITTER = 1e-9


@dataclass(frozen=True)
class Expansion:
    """A fitted term: a weighted sum of its kernel's values against landmarks."""

    term: Term
    features: FeatureMap

    def __call__(self, coded: Coded) -> Array:
        return self.features(self.term.view(coded))


@dataclass(frozen=True)
class Basis:
    """``design`` gives rows' features C, with a last column of ones, and ``expansion`` the function for some slopes.

    ``row_cells`` is the working memory that a row's features take.
    """

    term: Term
    design: Callable[[Array], Array]
    penalty: Array
    expansion: Callable[[Array], FeatureMap]
    row_cells: int


@dataclass(frozen=True)
class LowRankRidge:
    """Minimises ‖y − Ca‖² + ridge·aᵀ(penalty)a. It holds CᵀC and Cᵀy, and for each fold its C and its part of both."""

    basis: Basis
    gram: Array
    moments: Array
    blocks: list[Array]
    parts: list[tuple[Array, Array]]
    kept: list[Array]

    @classmethod
    def of(
        cls, basis: Basis, view: Array, targets: Array, folds: list[slice], keep: Array | None = None
    ) -> "LowRankRidge":
        """The ``folds`` come first among the rows. The rows of C in the mask ``keep`` are ``kept``, in pieces."""
        blocks, done = [_design(basis, view[fold]) for fold in folds], folds[-1].stop
        parts = [(block.T @ block, block.T @ targets[:, fold].T) for block, fold in zip(blocks, folds, strict=True)]
        gram, moments = sum(own for own, _ in parts), sum(own for _, own in parts)
        kept = [] if keep is None else [block[keep[fold]] for block, fold in zip(blocks, folds, strict=True)]
        for part in chunks(len(view) - done, basis.row_cells):
            block = basis.design(view[rows := slice(done + part.start, done + part.stop)])
            gram += block.T @ block
            moments += block.T @ targets[:, rows].T
            kept += [] if keep is None else [block[keep[rows]]]
        return cls(basis, np.asarray(gram), np.asarray(moments), blocks, parts, kept)

    def with_rows(self, view: Array, targets: Array, folds: list[slice]) -> "LowRankRidge":
        """With more rows, each of whose ``folds`` joins the end of one of these."""
        more = self.of(self.basis, view, targets, folds)
        blocks = [np.vstack(pair) for pair in zip(self.blocks, more.blocks, strict=True)]
        parts = [(g + h, m + n) for (g, m), (h, n) in zip(self.parts, more.parts, strict=True)]
        return replace(
            self, gram=self.gram + more.gram, moments=self.moments + more.moments, blocks=blocks, parts=parts
        )

    def leave_folds_out(self, ridges: tuple[float, ...], with_moves: bool = False) -> CrossFit:
        """The moves are those of leaving folds 0 and 1 out together, then 2 and 3, and so on."""
        count = len(self.blocks)
        left_out, moves = self._without([(fold,) for fold in range(count)], ridges), None
        if with_moves:
            again = self._without([(fold, fold + 1) for fold in range(0, count - 1, 2)], ridges)
            moves = again - left_out[..., : again.shape[-1]]
        return CrossFit(left_out, self.weighted([self._slopes(ridge) for ridge in ridges]), moves)

    def leave_one_out(self, ridges: tuple[float, ...], block: Array, targets: Array) -> tuple[Array, Array]:
        """The outputs (ridges, outputs, rows) for the rows of C in ``block``, and slopes (ridges, features, outputs).

        The penalty must be the identity, as that of `nystroem` is.
        """
        values, vectors = np.linalg.eigh(self.gram)  # one decomposition serves every ridge
        inverses = 1 / (np.maximum(values, 0)[:, None] + ridges)
        slopes = vectors @ (inverses * (self.moments.T @ vectors)[..., None])
        slack = np.maximum(1 - (block @ vectors) ** 2 @ inverses, 1e-9)
        misses = (targets[..., None] - block @ slopes) / slack
        return targets - misses.transpose(2, 0, 1), slopes.T

    def _without(self, groups_of_folds: list[tuple[int, ...]], ridges: tuple[float, ...]) -> Array:
        outputs = []
        for folds in groups_of_folds:
            slopes = [self._slopes(ridge, *folds) for ridge in ridges]
            outputs += [np.array([(self.blocks[fold] @ own).T for own in slopes]) for fold in folds]
        return np.concatenate(outputs, axis=2)

    def weighted(self, slopes: Iterable[Array]) -> Callable[[Array], Expansion]:
        """The sum of these machines, for any weights. It keeps no hold on the sums or the basis, which are large."""
        return partial(_summed, self.basis.term, [self.basis.expansion(own) for own in slopes])

    def _slopes(self, ridge: float, *without: int) -> Array:
        system, moments = self.gram + ridge * self.basis.penalty, self.moments
        system.flat[:: len(system) + 1] += _JITTER * (system.diagonal() + 1e-3)  # landmarks may repeat
        for fold in without:
            system -= self.parts[fold][0]
            moments = moments - self.parts[fold][1]
        try:
            return cho_solve(cho_factor(system.T, lower=True, check_finite=False), moments, check_finite=False)
        except np.linalg.LinAlgError:  # a wild cell can leave the kernel's values too rough to be definite
            return pinvh(system) @ moments


def nystroem(term: Term, shuffled: Array, rank: int) -> Basis:
    """Centred and scaled Nyström features, whose slopes and intercept are all penalised alike.

    The landmarks are the first of the ``shuffled`` rows that have the term's source.
    """
    raw, at_landmarks = factorise(term.kernel, known(shuffled)[:rank], rank)
    features = raw.normalised(at_landmarks)

    def design(rows: Array) -> Array:
        return np.pad(features(rows), ((0, 0), (0, 1)), constant_values=1)

    def expansion(slopes: Array) -> FeatureMap:
        projection, centre = features.projection @ slopes[:-1], features.centre @ slopes[:-1]
        return replace(features, projection=projection, centre=centre).plus(slopes[-1])

    return Basis(term, design, np.eye(features.rank + 1), expansion, rank)


def on_landmarks(term: Term, view: Array, landmarks: Array) -> Basis:
    """With C = K(rows, landmarks), it gives ‖y − Ca − b‖² + ridge·v·aᵀK(landmarks, landmarks)a, for a variance v."""
    kernel, sample = term.kernel, view[:300]
    among = kernel(sample, sample)
    variance, means = among.diagonal().mean() - among.mean(), kernel(sample, landmarks).mean(axis=0)

    def design(rows: Array) -> Array:
        block = np.ones((len(rows), len(landmarks) + 1))
        np.subtract(kernel(rows, landmarks), means, out=block[:, :-1])
        return block

    def expansion(slopes: Array) -> FeatureMap:
        return FeatureMap(kernel, landmarks, slopes[:-1], means @ slopes[:-1] - slopes[-1])

    return Basis(
        term, design, np.pad(variance * kernel(landmarks, landmarks), (0, 1)), expansion, 4 * (len(landmarks) + 1)
    )


def _summed(term: Term, machines: list[FeatureMap], weights: Array) -> Expansion:
    pairs = list(zip(weights, machines, strict=True))
    projection = np.sum([weight * own.projection for weight, own in pairs], axis=0)
    centre = np.sum([weight * own.centre for weight, own in pairs], axis=0)
    count = len(projection) if projection.any() else 0  # without weight, it costs no time
    summed = replace(machines[0], landmarks=machines[0].landmarks[:count], projection=projection[:count], centre=centre)
    if summed.intercept is not None:
        summed = replace(summed, intercept=np.sum([weight * own.intercept for weight, own in pairs], axis=0))
    return Expansion(term, summed)


def _design(basis: Basis, view: Array) -> Array:
    return basis.design(view) if len(view) else np.zeros((0, len(basis.penalty)))
