"""The default members for big tables. The calibration rows are held out, so they may learn anything from the others."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from mkl_core.arrays import Array
from mkl_core.conformal.blend.focus import member_label
from mkl_core.conformal.blend.landmarks import fit_on_landmarks
from mkl_core.conformal.blend.members import FittedMember
from mkl_core.conformal.blend.screening import importances
from mkl_core.conformal.blend.trees import Trees, boosted
from mkl_core.conformal.risk import logistic_weights
from mkl_core.kernels.factors import FeatureMap
from mkl_core.kernels.families import Gaussian, Kernel, Laplace, Linear
from mkl_core.models.inputs import signs
from mkl_core.models.splits import fold_numbers
from mkl_core.progress import track

TREES_LABEL = "Boosted trees"
_FOLDS = 5
_STACKING_ROWS = 1_500
_FOLD_ROWS = 2_500
_ALL_LANDMARKS_UP_TO = 10_000
_WIDTH_ROWS = 300
_MOST_FOCUSED = 60


@dataclass(frozen=True)
class _Plan:
    kernel: Kernel
    on_ranks: bool
    focused: bool
    ridges: tuple[float, ...]
    landmarks: int

    @property
    def label(self) -> str:
        return member_label(self.kernel, self.on_ranks) + ", focused" * self.focused


_PLANS = (
    _Plan(Linear(), False, False, (0.2, 10.0), 1_200),
    _Plan(Gaussian(), False, False, (0.2,), 400),
    _Plan(Gaussian(), False, True, (0.2,), 400),
    _Plan(Gaussian(stretch=1 / 2), True, True, (0.2,), 700),
    _Plan(Laplace(), True, True, (0.3,), 700),
)


@dataclass(frozen=True)
class Learned:
    """Members whose outputs add up to log-odds. Each kernel member's view is multiplied by its ``scales``."""

    members: list[FittedMember]
    scales: list[Array]
    expansions: list[FeatureMap]
    trees: Trees | None
    weights: dict[str, float]


def learn(points: Array, ranks: Array, codes: Array, n_classes: int, groups: Array | None, seed: int) -> Learned:
    """Fit every member, and weigh them by logistic regression on their left-out outputs. The rows come shuffled."""
    scales = importances(points, ranks, codes, n_classes, seed)
    order, folds = _folded(codes, groups, seed)
    landmarks = np.argsort(order)  # the rows in their shuffled order
    points, ranks, codes = points[order], ranks[order], codes[order]
    targets, kept = signs(codes, n_classes), np.flatnonzero(scales)
    strongest = np.sort(kept[np.argsort(-scales[kept], kind="stable")[:_MOST_FOCUSED]])
    plans = [plan for plan in _PLANS if len(kept) or not plan.focused]
    thinning = np.clip(_ALL_LANDMARKS_UP_TO / len(codes), 0.5, 1)
    members, by_member, fits = [], [], []
    for plan in track(plans, "Fitting the blend"):
        positions = strongest if plan.focused else np.arange(points.shape[1])
        by_member.append(scales[positions] if plan.focused else np.ones(len(positions)))
        view = (ranks if plan.on_ranks else points)[:, positions] * by_member[-1] if plan.focused else points
        kernel = plan.kernel.resolved_on_sample(view, _WIDTH_ROWS)
        on_axes = kernel.linear and len(positions) <= plan.landmarks
        anchors = np.eye(len(positions)) if on_axes else view[landmarks[: int(plan.landmarks * thinning)]]
        members.append(FittedMember(kernel, positions.tolist(), plan.on_ranks))
        fits.append(fit_on_landmarks(kernel, view, anchors, plan.ridges, targets, folds))
    left_out = [outputs for own in fits for _, outputs in own]
    labels = [plan.label for plan in plans for _ in plan.ridges]
    trees = None
    if len(kept):
        trees, outputs = _fit_trees(points, kept, codes, n_classes, folds, seed)
        left_out, labels = [*left_out, outputs], [*labels, TREES_LABEL]
    slopes, intercepts = logistic_weights(np.array(left_out), codes[: folds[-1].stop], n_classes)
    remaining = iter(slopes)
    expansions = [_summed([(next(remaining), expansion) for expansion, _ in own]) for own in fits]
    constant = np.diff(intercepts) / 2 if n_classes == 2 else intercepts
    expansions[0] = replace(expansions[0], centre=expansions[0].centre - constant)
    weights = dict.fromkeys(labels, 0.0)
    for label, slope, outputs in zip(labels, slopes, left_out, strict=True):
        weights[label] += float(slope * outputs.std(axis=1).mean())
    return Learned(members, by_member, expansions, trees and trees.times(slopes[-1]), weights)


def _folded(codes: Array, groups: Array | None, seed: int) -> tuple[Array, list[slice]]:
    """An order of the rows, fold by fold, and as many of the folds as the weights need."""
    count = max(_FOLDS, len(codes) // _FOLD_ROWS)
    numbers = fold_numbers(len(codes), count, seed, codes, groups)
    ends = pairwise([0, *np.cumsum(np.bincount(numbers)).tolist()])
    return np.argsort(numbers, kind="stable"), [slice(*own) for own in ends if own[0] < _STACKING_ROWS]


def _fit_trees(
    points: Array, kept: Array, codes: Array, n_classes: int, folds: list[slice], seed: int
) -> tuple[Trees, Array]:
    """The mean of one booster for each fold, and each fold's outputs from the booster that did not see it."""
    n_outputs = 1 if n_classes == 2 else n_classes
    steps, leaves = int(np.clip(300 // n_outputs, 8, 100)), int(np.clip(np.sqrt(len(codes)) / 4, 4, 24))
    boosters, left_out = [], []
    for fold in track(folds, "Growing trees"):
        others = np.delete(np.arange(len(codes)), fold)
        boosters.append(boosted(points[np.ix_(others, kept)], codes[others], steps, min(10 / steps, 0.3), leaves, seed))
        left_out.append(Trees.of(boosters[-1:], kept, n_outputs)(points[fold], n_outputs))
    return Trees.of(boosters, kept, n_outputs), np.concatenate(left_out).T


def _summed(weighted: list[tuple[float, FeatureMap]]) -> FeatureMap:
    projection = np.sum([weight * own.projection for weight, own in weighted], axis=0)
    centre = np.sum([weight * own.centre for weight, own in weighted], axis=0)
    first, count = weighted[0][1], len(projection) if projection.any() else 0  # without weight, it costs no time
    return replace(first, landmarks=first.landmarks[:count], projection=projection[:count], centre=centre)
