"""The default members for big tables. The calibration rows are held out, so they may learn anything from the others."""

from dataclasses import dataclass

import numpy as np

from mkl_core.arrays import Array
from mkl_core.conformal.blend.focus import member_label
from mkl_core.conformal.blend.folded_ridge import FoldedRidge, in_log_odds
from mkl_core.conformal.blend.landmarks import on_landmarks
from mkl_core.conformal.blend.members import FittedMember
from mkl_core.conformal.blend.refit import Folds, Refit, RiskFit
from mkl_core.conformal.blend.screening import SCREENING_ROWS, importances
from mkl_core.conformal.blend.trees import Trees, boosted
from mkl_core.conformal.risk import logistic_weights
from mkl_core.kernels.factors import FeatureMap
from mkl_core.kernels.families import Gaussian, Kernel, Laplace, Linear
from mkl_core.models.inputs import signs
from mkl_core.progress import track

TREES_LABEL = "Boosted trees"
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


def learn(
    coded: tuple[Array, Array],
    held: tuple[Array, Array],
    codes: Array,
    n_classes: int,
    folds: Folds,
    refit: Refit,
    seed: int,
) -> tuple[Learned, RiskFit]:
    """Fit every member, and weigh them by logistic regression on their left-out outputs.

    ``coded`` has the values and ranks of the learning rows, and ``codes`` their labels. The ``held`` rows' values and
    ranks are only passed on to ``refit``.
    """
    points, ranks = coded
    first = folds.shuffled[:SCREENING_ROWS]
    scales = importances(points[first], ranks[first], codes[first], n_classes, seed)
    targets, kept = signs(codes, n_classes), np.flatnonzero(scales)
    strongest = np.sort(kept[np.argsort(-scales[kept], kind="stable")[:_MOST_FOCUSED]])
    plans = [plan for plan in _PLANS if len(kept) or not plan.focused]
    thinning = np.clip(_ALL_LANDMARKS_UP_TO / len(codes), 0.5, 1)
    members, by_member, fits = [], [], []
    for plan in track(plans, "Fitting the blend"):
        positions = strongest if plan.focused else np.arange(points.shape[1])
        by_member.append(scales[positions] if plan.focused else np.ones(len(positions)))
        view, held_view = (
            own[plan.on_ranks][:, positions] * by_member[-1] if plan.focused else own[0] for own in (coded, held)
        )
        kernel = plan.kernel.resolved_on_sample(view, _WIDTH_ROWS)
        on_axes = kernel.linear and len(positions) <= plan.landmarks
        anchors = np.eye(len(positions)) if on_axes else view[folds.shuffled[: int(plan.landmarks * thinning)]]
        members.append(FittedMember(kernel, positions.tolist(), plan.on_ranks))
        fitted = FoldedRidge.of(on_landmarks(kernel, view, anchors), view, targets, folds.of_learning)
        fits.append([fitted.fit(ridge) for ridge in plan.ridges])
        refit.add(fitted, held_view, plan.ridges)
    left_out = [outputs for own in fits for _, outputs in own]
    labels = [plan.label for plan in plans for _ in plan.ridges]
    trees, tree_outputs = None, None
    if len(kept):
        trees, outputs = _fit_trees(points, kept, codes, n_classes, folds.for_trees, seed)
        left_out, labels = [*left_out, outputs], [*labels, TREES_LABEL]
        tree_outputs = outputs, trees(held[0], len(targets)).T
    slopes, intercepts = logistic_weights(np.array(left_out), codes[: folds.of_learning[-1].stop], n_classes)
    expansions = in_log_odds([[expansion for expansion, _ in own] for own in fits], slopes, intercepts)
    weights = dict.fromkeys(labels, 0.0)
    for label, slope, outputs in zip(labels, slopes, left_out, strict=True):
        weights[label] += float(slope * outputs.std(axis=1).mean())
    learned = Learned(members, by_member, expansions, trees and trees.times(slopes[-1]), weights)
    return learned, refit.finish(trees, tree_outputs)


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
