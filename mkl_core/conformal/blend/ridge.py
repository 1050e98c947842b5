"""Kernel ridge regression, with its leave-one-out predictions updated in closed form."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.linalg import blas, lapack

from mkl_core.arrays import Array
from mkl_core.kernels.families import Kernel
from mkl_core.kernels.preparation_limits import PreparationLimits
from mkl_core.kernels.prepared import ExplicitKernel, PreparedKernel, prepare


class RidgeMachine:
    """Kernel ridge regression that can say what its leave-one-out predictions become once a row is added.

    With groups, a row's whole group is left out, since a new row has no group-mate to lean on.

    With A = (K + 1 + ridge·I)⁻¹ and α = Ay, the left-out residuals of a group g are e_g = (A_gg)⁻¹α_g. Without groups,
    g is one row.
    """

    def __init__(self, gram: Array, ridge: float, targets: Array, groups: Array | None) -> None:
        system = gram + 1  # the intercept
        system.flat[:: len(gram) + 1] += ridge
        lower, _ = lapack.dpotrf(system.T, lower=True, overwrite_a=True)
        self._root = _inverted(lower)  # A = rootᵀ·root
        self._ridge, self._targets = ridge, targets
        self._alpha = (targets @ self._root.T) @ self._root
        self._membership = None
        if groups is None:
            self._inverse_blocks = 1 / np.einsum("ij,ij->j", self._root, self._root)
        else:
            order = np.argsort(groups, kind="stable")
            blocks = np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
            inverses = [np.linalg.inv(self._root[:, block].T @ self._root[:, block]) for block in blocks]
            back = np.argsort(order)
            self._inverse_blocks = sparse.csr_array(sparse.block_diag(inverses))[back][:, back]
            self._membership = sparse.csr_array((np.ones(len(groups)), (np.arange(len(groups)), groups)))
        self._misses = self._solve_blocks(self._alpha)

    @property
    def left_out(self) -> Array:
        """Each training row's prediction without it, of shape (outputs, rows)."""
        return self._targets - self._misses

    def predict(self, cross: Array) -> Array:
        return self._alpha @ (cross + 1).T

    def moves(self, cross: Array) -> Array:
        """How far each training row or group moves the predictions, u_gᵀe_g, of shape (new rows, outputs, groups)."""
        whitened = blas.dtrmm(1.0, self._root, (cross + 1).T, lower=True, overwrite_b=True)
        influence = blas.dtrmm(1.0, self._root, whitened, lower=True, trans_a=True, overwrite_b=True).T
        moves = influence[:, None] * self._misses
        if self._membership is None:
            return moves
        return (moves.reshape(-1, moves.shape[-1]) @ self._membership).reshape(*moves.shape[:2], -1)

    def _solve_blocks(self, values: Array) -> Array:
        return values * self._inverse_blocks if self._membership is None else values @ self._inverse_blocks

    def _group_sums(self, values: Array) -> Array:
        if self._membership is None:
            return values
        return ((values.reshape(-1, values.shape[-1]) @ self._membership) @ self._membership.T).reshape(values.shape)

    def add_row(self, cross: Array, diagonal: Array, base: Array, slope: Array) -> None:
        """Write the predictions for the n + 1 rows as ``base + slope·y*``, for each new row by itself.

        ``cross`` is (new rows, n). ``base`` is (new rows, outputs, n + 1) and ``slope`` (new rows, n + 1).

        For a new row with kernel values k and k**, let u = A(k + 1), f = (k + 1)ᵀα and s = k** + 1 + ridge − (k + 1)ᵀu.
        Adding it turns A into A + uuᵀ/s, and α into α − u(y* − f)/s. By Sherman and Morrison's formula,

            ŷ_g = y_g − e_g + (A_gg)⁻¹u_g · (y* − f + u_gᵀe_g) / (s + u_gᵀ(A_gg)⁻¹u_g)

        and the new row's left-out prediction is f. Below, u is ``influence``, f ``fitted`` and s ``variance``.
        """
        column = cross + 1
        fitted = column @ self._alpha.T
        whitened = blas.dtrmm(1.0, self._root, column.T, lower=True, overwrite_b=True)
        variance = np.maximum(diagonal + 1 - np.einsum("ij,ij->j", whitened, whitened), 0) + self._ridge
        influence = blas.dtrmm(1.0, self._root, whitened, lower=True, trans_a=True, overwrite_b=True).T
        spread = self._solve_blocks(influence)
        slope[:, :-1] = spread / (variance[:, None] + self._group_sums(influence * spread))
        shift = self._group_sums(influence[:, None] * self._misses)
        shift -= fitted[:, :, None]
        shift *= slope[:, None, :-1]
        np.add(shift, self.left_out, out=base[:, :, :-1])
        base[:, :, -1], slope[:, -1] = fitted, 0


@dataclass(frozen=True)
class KernelMachines:
    """One kernel's machines, a ridge each. ``last`` holds the values of a new row that helped to prepare the kernel."""

    machines: list[RidgeMachine]
    prepared: PreparedKernel
    last: tuple[Array, Array] | None

    @classmethod
    def fit(
        cls,
        kernel: Kernel,
        view: Array,
        preparing: Array | None,
        limits: PreparationLimits,
        ridges: tuple[float, ...],
        targets: Array,
        groups: Array | None,
    ) -> Self:
        """``view`` has the training rows, and may have one new row after them."""
        prepared, values = prepare(kernel, view, preparing, limits=limits)
        gram, count = values @ values.T if isinstance(prepared, ExplicitKernel) else values, targets.shape[1]
        last = (gram[count:, :count].copy(), gram[count:, count].copy()) if len(view) > count else None
        return cls([RidgeMachine(gram[:count, :count], ridge, targets, groups) for ridge in ridges], prepared, last)

    def values(self, view: Array) -> tuple[Array, Array]:
        """New rows' kernel values with the training rows, and with themselves."""
        return self.last or self.prepared.against_anchors(view)


def _inverted(lower: Array) -> Array:
    """A lower triangle's inverse, in place. By halves it takes a third less time than LAPACK's blend."""
    if len(lower) <= 128:
        lower[:] = lapack.dtrtri(lower, lower=True)[0]
        return lower
    half = len(lower) // 2
    first, second = _inverted(lower[:half, :half]), _inverted(lower[half:, half:])
    corner = blas.dtrmm(1.0, first, lower[half:, :half], side=1, lower=True)
    lower[half:, :half] = blas.dtrmm(-1.0, second, corner, lower=True, overwrite_b=True)
    return lower
