"""The blend as a full conformal predictor: every score is recomputed with the new row and its candidate label."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.linalg import blas, lapack

from mkl_core.arrays import Array
from mkl_core.conformal.blend.members import BlendSpec, FittedMembers
from mkl_core.conformal.blend.stacking import stack_weights
from mkl_core.conformal.pvalues import margin_scores, rank_counts
from mkl_core.data.schema import Rows
from mkl_core.kernels.prepared import ExplicitKernel, PreparedKernel, prepare
from mkl_core.models.inputs import signs
from mkl_core.progress import track
from mkl_core.resources import chunks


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
        shift = self._group_sums(influence[:, None] * self._misses) - fitted[:, :, None]
        base[:, :, :-1] = self._targets - self._misses + slope[:, None, :-1] * shift
        base[:, :, -1], slope[:, -1] = fitted, 0


@dataclass(frozen=True)
class FullBlend:
    """The training rows and the members. Unless ``fitted`` holds them, these are fitted anew with each new row."""

    spec: BlendSpec
    fitted: FittedMembers | None
    rows: Rows
    codes: Array
    n_classes: int
    groups: Array | None
    preparing: Array
    ranked: Array

    @cached_property
    def _targets(self) -> Array:
        return signs(self.codes, self.n_classes)

    @cached_property
    def _fixed(self) -> list[tuple[PreparedKernel, list[RidgeMachine]]]:
        assert self.fitted
        members = list(zip(self.fitted.members, self.fitted.views(self.rows), strict=True))
        fixed = []
        for member, view in track(members, "Fitting the blend"):
            prepared, values = prepare(member.kernel, view, self.preparing, limits=self.spec.limits)
            fixed.append((prepared, self._machines(_as_gram(prepared, values))))
        return fixed

    def _machines(self, gram: Array) -> list[RidgeMachine]:
        return [RidgeMachine(gram, ridge, self._targets, self.groups) for ridge in self.spec.ridges]

    def _kernel_values(self, new: Rows) -> list[tuple[list[RidgeMachine], Array, Array]]:
        """For each member, its machines, the new rows' kernel values with the training rows, and with themselves."""
        if self.fitted:
            views = zip(self._fixed, self.fitted.views(new), strict=True)
            return [(machines, *prepared.against_anchors(view)) for (prepared, machines), view in views]
        together = self.rows.followed_by(new)
        fitted = self.spec.fit_members(together)
        grams = [
            _as_gram(*prepare(m.kernel, view, limits=self.spec.limits))
            for m, view in zip(fitted.members, fitted.views(together), strict=True)
        ]
        return [(self._machines(gram[:-1, :-1]), gram[-1:, :-1], gram[-1:, -1]) for gram in grams]

    def rank_counts(self, new: Rows, per_class: bool) -> Array:
        (n_outputs, n_rows), n_machines = self._targets.shape, self.spec.n_machines
        batches = [slice(row, row + 1) for row in range(len(new))]
        if self.fitted:
            batches = chunks(len(new), n_outputs * n_machines * n_rows)
        counts = np.empty((len(new), self.n_classes, 3), dtype=int)
        candidates = signs(np.arange(self.n_classes), self.n_classes).T
        for batch in track(batches, "Predicting"):
            size = batch.stop - batch.start
            base, slope = np.empty((size, n_outputs, n_machines, n_rows + 1)), np.empty((size, n_machines, n_rows + 1))
            values = self._kernel_values(new[batch])
            updates = [(machine, cross, diagonal) for machines, cross, diagonal in values for machine in machines]
            for position, (machine, cross, diagonal) in enumerate(updates):
                machine.add_row(cross, diagonal, base[:, :, position], slope[:, position])
            weights = self.weights(base, slope, candidates)
            for code, label in enumerate(candidates):
                blend = weights[:, code, None]
                outputs = (blend[:, None] @ base)[:, :, 0] + label[:, None] * (blend @ slope)
                scores = margin_scores(outputs)[:, np.append(self.codes, code), np.arange(n_rows + 1)]
                ranked = self.ranked & ((self.codes == code) | (not per_class))
                counts[batch, code] = rank_counts(scores[:, :-1], scores[:, -1], ranked)
        return counts

    def weights(self, base: Array, slope: Array, candidates: Array) -> Array:
        """The weights (new rows, labels, machines), for the predictions ``base + slope·y*`` under each label y*.

        With F = base + slope·y* and y = (targets, y*), FᵀF and Fᵀy are polynomials in y*. Their terms are formed once
        and serve every label, since each y* is ±1.
        """
        targets = np.pad(self._targets, ((0, 0), (0, 1)))
        mixed = np.einsum("lo,bomk->blmk", candidates, base @ slope[:, None].swapaxes(2, 3))
        products = (base @ base.swapaxes(2, 3)).sum(axis=1) + len(targets) * (slope @ slope.swapaxes(1, 2))
        by_label = (slope @ targets.T).swapaxes(1, 2) + base[..., -1]
        moments = (base @ targets[:, :, None]).sum(axis=1)[:, None, :, 0] + candidates @ by_label
        return stack_weights(products[:, None] + mixed + mixed.swapaxes(2, 3), moments, self.spec.shrinkage)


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


def _as_gram(prepared: PreparedKernel, values: Array) -> Array:
    return values @ values.T if isinstance(prepared, ExplicitKernel) else values
