"""Stacking: the members are weighed by their outputs for rows that they did not see."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from mkl_core.arrays import Array
from mkl_core.ensemble.members import Coded

_SMOOTHING_ROWS = 5

Part = Callable[[Coded], Array]  # what one member, kernel or trees, adds to the outputs (rows, outputs)


@dataclass(frozen=True)
class CrossFit:
    """One member's machines: their ``left_out`` outputs (machines, outputs, rows), and their sum under any weights.

    ``moves`` has what leaving out a second fold does to the first of those outputs, where that is cheap to find.
    """

    left_out: Array
    weighted: Callable[[Array], Part]
    moves: Array | None = None


def by_member(fits: Sequence[CrossFit], values: Array) -> list[Array]:
    """From one value for each machine."""
    return np.split(values, np.cumsum([len(fit.left_out) for fit in fits])[:-1])


def outputs_of(parts: Sequence[Part], coded: Coded) -> Array:
    """Of shape (outputs, rows)."""
    return sum((part(coded) for part in parts), np.zeros((len(coded[0]), 1))).T


def member_shares(weights: pd.Series) -> pd.Series:
    """Each label's share of the ``weights``, the largest first."""
    totals = weights.groupby(level=0, sort=False).sum().rename_axis("member").rename("weight")
    return (totals / (totals.sum() or 1)).sort_values(ascending=False, kind="stable")


def least_squares_weights(left_out: Array, targets: Array, shrinkage: float) -> Array:
    """A weight for each machine, from its ``left_out`` outputs (machines, outputs, rows)."""
    flat = left_out.reshape(len(left_out), -1)
    return stack_weights(flat @ flat.T, flat @ targets.ravel(), shrinkage)


def stack_weights(products: Array, moments: Array, shrinkage: float) -> Array:
    """The weights of M machines, from FᵀF (..., M, M) and Fᵀy (..., M), where F holds their left-out predictions.

        w = argmin over w ≥ 0 of ‖y − Fw‖² + shrinkage·‖w − 1/M‖²

    With LLᵀ = FᵀF + shrinkage·I, that is the non-negative least squares problem ‖Lᵀw − L⁻¹(Fᵀy + shrinkage/M)‖².
    """
    count = moments.shape[-1]
    # The relative term keeps the matrix definite when one wild row swamps the shrinkage.
    lower = np.linalg.cholesky(products + (shrinkage + 1e-12 * products) * np.eye(count)).reshape(-1, count, count)
    targets = np.linalg.solve(lower, (moments + shrinkage / count).reshape(-1, count, 1))[..., 0]
    weights = [nnls(root.T, target, maxiter=50 * count)[0] for root, target in zip(lower, targets, strict=True)]
    return np.reshape(weights, moments.shape)


def class_weights(sizes: Array) -> Array:
    """What a row of each class counts for, if the classes are to count alike. A handful of rows does not decide all."""
    return 1 / (sizes + _SMOOTHING_ROWS)
