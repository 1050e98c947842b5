"""A user's own kernels on a big table: Nyström features, stacked on their leave-one-out predictions."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.linalg import cho_factor, cho_solve, solve_triangular

from mkl_core.arrays import Array
from mkl_core.conformal.blend.folded_ridge import Basis, FoldedRidge, summed
from mkl_core.conformal.blend.members import BlendSpec, FittedMembers
from mkl_core.conformal.blend.refit import Folds, Refit
from mkl_core.conformal.blend.stacking import stack_weights
from mkl_core.data.schema import Rows
from mkl_core.kernels.factors import FeatureMap, factorise
from mkl_core.kernels.families import Kernel
from mkl_core.progress import track

_RANKS = (400, 1_200)
_WORK = 1.5e10
_STACKING_ROWS = 5_000


def fit_dictionary(
    spec: BlendSpec, fitted: FittedMembers, rows: Rows, targets: Array, folds: Folds, refit: Refit
) -> tuple[list[FeatureMap], dict[str, float]]:
    """Each member's weighted outputs as one expansion, and its weight. Held-out rows only pass on to ``refit``."""
    rank, targets = int(np.clip(np.sqrt(_WORK / len(folds.learning)), *_RANKS)), targets[:, folds.learning]
    members = list(zip(fitted.members, fitted.views(rows[folds.learning]), fitted.views(rows[folds.held]), strict=True))
    stacking, machines, outputs = folds.shuffled[:_STACKING_ROWS], [], []
    for member, view, held_view in track(members, "Fitting the blend"):
        basis = _nystroem(member.kernel, view[folds.shuffled[:rank]], rank)
        sums, block = FoldedRidge.of(basis, view, targets, folds.of_learning), basis.design(view[stacking])
        fits = [_fit(sums, ridge, block, targets[:, stacking]) for ridge in spec.ridges]
        machines.append([expansion for expansion, _ in fits])
        outputs += [own.ravel() for _, own in fits]
        refit.add(sums, held_view, spec.ridges)
    left_out = np.array(outputs)
    weights = stack_weights(left_out @ left_out.T, left_out @ targets[:, stacking].ravel(), spec.shrinkage)
    by_member = weights.reshape(len(members), -1)
    expansions = [summed(list(zip(*own, strict=True))) for own in zip(by_member, machines, strict=True)]
    shares = pd.Series(by_member.sum(axis=1), [member.label for member in spec.members])
    return expansions, shares.groupby(level=0, sort=False).sum().to_dict()


def _nystroem(kernel: Kernel, landmarks: Array, rank: int) -> Basis:
    raw, on_landmarks = factorise(kernel, landmarks, rank)
    features = raw.normalised(on_landmarks)

    def design(rows: Array) -> Array:
        return np.pad(features(rows), ((0, 0), (0, 1)), constant_values=1)

    def expansion(slopes: Array) -> FeatureMap:
        centre = features.centre @ slopes[:-1] - slopes[-1]
        return replace(features, projection=features.projection @ slopes[:-1], centre=centre)

    return Basis(design, np.eye(features.rank + 1), expansion)


def _fit(sums: FoldedRidge, ridge: float, block: Array, wanted: Array) -> tuple[FeatureMap, Array]:
    """One machine, and its leave-one-out predictions (outputs, rows) for the rows of ``block``."""
    root = cho_factor(sums.gram + ridge * sums.basis.penalty, lower=True)
    slopes = cho_solve(root, sums.moments)
    leverage = (solve_triangular(root[0], block.T, lower=True, check_finite=False) ** 2).sum(axis=0)
    return sums.basis.expansion(slopes), wanted - (wanted - (block @ slopes).T) / (1 - leverage)
