"""Kernel ridge regression, with its leave-one-out predictions updated in closed form."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.linalg import blas, lapack

from mkl_core.arrays import Array
from mkl_core.ensemble.members import Coded, Term
from mkl_core.kernels.preparation_limits import PreparationLimits
from mkl_core.kernels.prepared import ExplicitKernel, PreparedKernel, prepare
from mkl_core.lazy import cached_property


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
        return self._alpha @ cross.T + self._alpha.sum(axis=1, keepdims=True)

    def moves(self, cross: Array) -> Array:
        """How far each training row or group moves the predictions, u_gᵀe_g, of shape (new rows, outputs, groups)."""
        return self._by_group(self._influence(cross)[0][:, None] * self._misses)

    def _influence(self, cross: Array) -> tuple[Array, Array]:
        """u = A(k + 1) for each new row, and (k + 1)ᵀu."""
        whitened = blas.dtrmm(1.0, self._root, (cross + 1).T, lower=True, overwrite_b=True)
        explained = np.einsum("ij,ij->j", whitened, whitened)
        return blas.dtrmm(1.0, self._root, whitened, lower=True, trans_a=True, overwrite_b=True).T, explained

    def _solve_blocks(self, values: Array) -> Array:
        return values * self._inverse_blocks if self._membership is None else values @ self._inverse_blocks

    def _by_group(self, values: Array) -> Array:
        """Sums along the last axis."""
        if self._membership is None:
            return values
        return (values.reshape(-1, values.shape[-1]) @ self._membership).reshape(*values.shape[:-1], -1)

    def _by_row(self, sums: Array) -> Array:
        """Each row gets its group's."""
        if self._membership is None:
            return sums
        return (sums.reshape(-1, sums.shape[-1]) @ self._membership.T).reshape(*sums.shape[:-1], -1)

    def add_row(self, cross: Array, diagonal: Array, base: Array, slope: Array) -> Array:
        """Write the predictions for the n + 1 rows as ``base + slope·y*``, for each new row by itself. Return `moves`.

        ``cross`` is (new rows, n). ``base`` is (new rows, outputs, n + 1) and ``slope`` (new rows, n + 1).

        For a new row with kernel values k and k**, let u = A(k + 1), f = (k + 1)ᵀα and s = k** + 1 + ridge − (k + 1)ᵀu.
        Adding it turns A into A + uuᵀ/s, and α into α − u(y* − f)/s. By Sherman and Morrison's formula,

            ŷ_g = y_g − e_g + (A_gg)⁻¹u_g · (y* − f + u_gᵀe_g) / (s + u_gᵀ(A_gg)⁻¹u_g)

        and the new row's left-out prediction is f. Below, u is ``influence``, f ``fitted`` and s ``variance``.
        """
        fitted, (influence, explained) = self.predict(cross).T, self._influence(cross)
        variance = np.maximum(diagonal + 1 - explained, 0) + self._ridge
        moves, spread = self._by_group(influence[:, None] * self._misses), self._solve_blocks(influence)
        influence *= spread
        divisors = self._by_row(self._by_group(influence))
        divisors += variance[:, None]
        np.divide(spread, divisors, out=slope[:, :-1])
        shift = np.subtract(self._by_row(moves), fitted[:, :, None], out=base[:, :, :-1])
        shift *= slope[:, None, :-1]
        shift += self.left_out
        base[:, :, -1], slope[:, -1] = fitted, 0
        return moves


class FeatureMachine(RidgeMachine):
    """For a kernel with few features. A new row comes as its own features φ in place of k, since k + 1 = Φφ + 1."""

    def __init__(self, gram: Array, ridge: float, targets: Array, groups: Array | None, features: Array) -> None:
        super().__init__(gram, ridge, targets, groups)
        self._features = _with_ones(features)

    @cached_property
    def _solved(self) -> tuple[Array, Array]:
        whitened = self._root @ self._features
        return whitened.T @ self._root, whitened.T @ whitened

    def predict(self, cross: Array) -> Array:
        return (self._alpha @ self._features) @ _with_ones(cross).T

    def _influence(self, cross: Array) -> tuple[Array, Array]:
        own, (influences, products) = _with_ones(cross), self._solved
        return own @ influences, np.einsum("ij,ij->i", own @ products, own)


def _with_ones(features: Array) -> Array:
    return np.column_stack([features, np.ones(len(features))])


@dataclass(frozen=True)
class KernelMachines:
    """One term's machines, a ridge each. ``last`` holds the values of a new row that helped to prepare the kernel."""

    term: Term
    machines: list[RidgeMachine]
    prepared: PreparedKernel
    last: tuple[Array, Array] | None

    @classmethod
    def fit(
        cls,
        term: Term,
        coded: Coded,
        preparing: Array | None,
        limits: PreparationLimits,
        ridges: tuple[float, ...],
        targets: Array,
        groups: Array | None,
    ) -> Self:
        """``coded`` has the training rows, and may have one new row after them."""
        prepared, values = prepare(term.kernel, term.view(coded), preparing, limits=limits)
        gram, count = values @ values.T if isinstance(prepared, ExplicitKernel) else values, targets.shape[1]
        last = (gram[count:, :count].copy(), gram[count:, count].copy()) if len(gram) > count else None
        if last is None and isinstance(prepared, ExplicitKernel) and values.shape[1] < count / 4:
            return cls(term, [FeatureMachine(gram, own, targets, groups, values) for own in ridges], prepared, None)
        machines = [RidgeMachine(gram[:count, :count], ridge, targets, groups) for ridge in ridges]
        return cls(term, machines, prepared, last)

    def values(self, new: Coded) -> tuple[Array, Array]:
        """What the machines take for new rows, and each one's kernel value against itself."""
        if isinstance(self.prepared, ExplicitKernel) and any(isinstance(own, FeatureMachine) for own in self.machines):
            features = self.prepared.features(self.term.view(new))
            return features, np.einsum("ij,ij->i", features, features)
        return self.last or self.prepared.against_anchors(self.term.view(new))


def left_out_of(members: Iterable[KernelMachines]) -> Array:
    """Of shape (machines, outputs, rows)."""
    return np.array([machine.left_out for member in members for machine in member.machines])


def kernel_values(members: list[KernelMachines], new: Coded) -> Iterator[tuple[RidgeMachine, Array, Array]]:
    """Each machine, with the new rows' kernel values against the training rows and against themselves."""
    for member in members:
        cross, diagonal = member.values(new)
        yield from ((machine, cross, diagonal) for machine in member.machines)


@dataclass(frozen=True)
class ExactStack:
    """The members' machines, summed with one weight each."""

    members: list[KernelMachines]
    weights: Array

    def __call__(self, new: Coded) -> Array:
        """Of shape (outputs, new rows)."""
        each = (weight * machine.predict(cross) for weight, (machine, cross, _) in self._weighted(new))
        return sum(each, np.zeros((1, len(new[0]))))

    def moves(self, new: Coded, n_outputs: int) -> Array:
        """`RidgeMachine.moves` for the sum."""
        each = (weight * machine.moves(cross) for weight, (machine, cross, _) in self._weighted(new) if weight)
        return sum(each, np.zeros((len(new[0]), n_outputs, 1)))

    def with_row(self, new: Coded, n_rows: int) -> tuple[Array, Array]:
        """`RidgeMachine.add_row` for a sum with one output: base and slope, each of shape (new rows, n + 1)."""
        base, slope, one_base, one_slope = np.zeros((4, len(new[0]), n_rows + 1))
        for weight, (machine, cross, diagonal) in self._weighted(new):
            machine.add_row(cross, diagonal, one_base[:, None], one_slope)
            base += weight * one_base
            slope += weight * one_slope
        return base, slope

    def _weighted(self, new: Coded) -> Iterator[tuple[float, tuple[RidgeMachine, Array, Array]]]:
        return zip(self.weights, kernel_values(self.members, new), strict=True)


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
