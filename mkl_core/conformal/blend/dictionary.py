"""A user's own kernels on a big table: Nyström features, stacked on their leave-one-out predictions."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.linalg import cho_factor, cho_solve, solve_triangular

from mkl_core.arrays import Array
from mkl_core.conformal.blend.members import BlendSpec, FittedMembers
from mkl_core.conformal.blend.stacking import stack_weights
from mkl_core.data.schema import Rows
from mkl_core.kernels.factors import FeatureMap, factorise
from mkl_core.kernels.families import Kernel
from mkl_core.progress import track
from mkl_core.resources import chunks

_RANKS = (400, 1_200)
_WORK = 1.5e10
_STACKING_ROWS = 5_000


def fit_dictionary(
    spec: BlendSpec, fitted: FittedMembers, rows: Rows, targets: Array
) -> tuple[list[FeatureMap], dict[str, float]]:
    """Each member's weighted outputs as one expansion, and its weight. The rows come shuffled."""
    rank = int(np.clip(np.sqrt(_WORK / len(rows)), *_RANKS))
    members = list(zip(fitted.members, fitted.views(rows), strict=True))
    fits = [_fit_member(m.kernel, view, targets, rank, spec.ridges) for m, view in track(members, "Fitting the blend")]
    left_out = np.concatenate([predictions for _, _, predictions in fits]).reshape(len(fits) * len(spec.ridges), -1)
    weights = stack_weights(left_out @ left_out.T, left_out @ targets[:, :_STACKING_ROWS].ravel(), spec.shrinkage)
    expansions = []
    for (features, slopes, _), by_ridge in zip(fits, weights.reshape(len(fits), -1), strict=True):
        blended = np.tensordot(by_ridge, slopes, axes=1)
        centre = features.centre @ blended[:-1] - blended[-1]
        expansions.append(replace(features, projection=features.projection @ blended[:-1], centre=centre))
    shares = pd.Series(weights.reshape(len(fits), -1).sum(axis=1), [member.label for member in spec.members])
    return expansions, shares.groupby(level=0, sort=False).sum().to_dict()


def _fit_member(
    kernel: Kernel, view: Array, targets: Array, rank: int, ridges: tuple[float, ...]
) -> tuple[FeatureMap, Array, Array]:
    """Nyström features, slopes (ridges, rank + 1, outputs) and leave-one-out predictions (ridges, outputs, rows)."""
    features, on_landmarks = factorise(kernel, view[:rank], rank)
    features = features.normalised(on_landmarks)

    def with_intercept(part: slice) -> Array:
        return np.pad(features(view[part]), ((0, 0), (0, 1)), constant_values=1)

    gram, moments = np.zeros((features.rank + 1,) * 2), np.zeros((features.rank + 1, len(targets)))
    for part in track(chunks(len(view), rank)):
        block = with_intercept(part)
        gram += block.T @ block
        moments += block.T @ targets[:, part].T
    block, wanted = with_intercept(slice(_STACKING_ROWS)), targets[:, :_STACKING_ROWS]
    slopes, left_out = [], []
    for ridge in ridges:
        root = cho_factor(gram + ridge * np.eye(len(gram)), lower=True)
        slopes.append(cho_solve(root, moments))
        leverage = (solve_triangular(root[0], block.T, lower=True, check_finite=False) ** 2).sum(axis=0)
        left_out.append(wanted - (wanted - (block @ slopes[-1]).T) / (1 - leverage))
    return features, np.array(slopes), np.array(left_out)
