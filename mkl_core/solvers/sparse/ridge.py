"""The linear system under every Newton step: α = (K + nI)⁻¹y, where K = Bᵀ diag(d) B."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from mkl_core.arrays import Array
from mkl_core.resources import memory_budget

_ROWS_PAY_FROM = 0.75


def compress(basis: Array, targets: Array) -> tuple[Array, Array]:
    """Replace many rows by at most one for each feature and output, keeping every inner product."""
    width = len(basis) + len(targets)
    if basis.shape[1] <= 1.25 * width:
        return basis, targets
    cross = targets @ basis.T
    gram = np.block([[basis @ basis.T, cross.T], [cross, targets @ targets.T]])
    sizes = np.sqrt(np.maximum(gram.diagonal(), 1e-300))
    lower, order, rank, _ = lapack.dpstrf(gram / sizes / sizes[:, None], tol=1e-14, lower=True)
    root = np.empty((width, max(rank, 1)))
    root[order - 1] = np.tril(lower[:, : max(rank, 1)])
    root *= sizes[:, None]
    return root[: len(basis)], root[len(basis) :]


@dataclass
class RidgeFit:
    """α, of shape (outputs, rows), and the factorisation that gave it: in the rows, or in the ``active`` features."""

    alpha: Array
    lower: Array
    n_rows: int
    active: Array | None = None
    roots: Array | None = None

    def curvature(self, directions: Array) -> Array:
        """Σ over outputs of U (K + nI)⁻¹ Uᵀ, for U of shape (directions, outputs, rows)."""
        count, flat = len(directions), directions.reshape(-1, directions.shape[2])
        if self.active is None:
            whitened = blas.dtrsm(1.0, self.lower, flat.T, lower=True).T.reshape(count, -1)
            return whitened @ whitened.T
        # Woodbury: (K + nI)⁻¹ = (I − Aᵀ(AAᵀ + nI)⁻¹A)/n, for the active features A = diag(√d) B.
        plain = directions.reshape(count, -1)
        products = plain @ plain.T
        if len(self.active):
            projected = (flat @ self.active.T) * self.roots
            whitened = blas.dtrsm(1.0, self.lower, projected.T, lower=True).T.reshape(count, -1)
            products -= whitened @ whitened.T
        return products / self.n_rows

    def whitened(self, directions: Array) -> Array:
        """W with WWᵀ = `curvature`, of shape (directions, outputs × rows). It pays where the rows are few."""
        values, vectors = np.linalg.eigh(self.curvature(np.eye(directions.shape[2])[:, None]))
        root = vectors * np.sqrt(np.maximum(values, 0))
        return (directions.reshape(-1, len(root)) @ root).reshape(len(directions), -1)


class RidgeSystem:
    """Centred features (features, rows) and targets (outputs, rows), standing for ``n_rows`` rows of data.

    ``blocks`` are runs of features that always share one variance. Their kernel matrices are kept between fits.
    """

    def __init__(self, basis: Array, targets: Array, n_rows: int, blocks: Sequence[slice] = ()) -> None:
        self.basis, self.targets = compress(basis, targets)
        self.n_rows = n_rows
        self._support: bytes | None = None
        self._blocks, self._grams = blocks, dict[int, Array]()

    def fit(self, variances: Array) -> RidgeFit:
        """Solve for prior variances d, factoring in whichever is smaller: the features in use, or the rows."""
        used = variances > 0
        roots = np.sqrt(variances[used])
        if len(roots) > _ROWS_PAY_FROM * self.basis.shape[1]:
            lower = self._cholesky(self._kernel_matrix(variances))
            return RidgeFit(lapack.dpotrs(lower, self.targets.T, lower=True)[0].T, lower, self.n_rows)
        if (support := used.tobytes()) != self._support:
            self._support, self._active = support, self.basis[used]
            self._gram, self._moments = self._active @ self._active.T, self.targets @ self._active.T
        if not len(roots):
            return RidgeFit(self.targets / self.n_rows, self._gram, self.n_rows, self._active, roots)
        # α = (y − Aᵀ(AAᵀ + nI)⁻¹Ay)/n, for the active features A = diag(√d) B.
        lower = self._cholesky((self._gram * roots * roots[:, None]).T)
        slopes = lapack.dpotrs(lower, (self._moments * roots).T, lower=True)[0].T * roots
        return RidgeFit((self.targets - slopes @ self._active) / self.n_rows, lower, self.n_rows, self._active, roots)

    def _kernel_matrix(self, variances: Array) -> Array:
        """The lower triangle of K. Kept matrices are packed, which halves the memory to sweep."""
        size, loose = self.basis.shape[1], variances > 0
        packed, room = np.zeros(size * (size + 1) // 2), memory_budget() / 4 / (4 * size**2)
        for block in self._blocks:
            if loose[block.start] and block.start not in self._grams and len(self._grams) < room:
                self._grams[block.start] = lapack.dtrttp(blas.dsyrk(1.0, self.basis[block].T, lower=True), "L")[0]
            if loose[block.start] and block.start in self._grams:
                blas.daxpy(self._grams[block.start], packed, a=variances[block.start])
                loose[block] = False
        matrix = lapack.dtpttr(size, packed, "L")[0]
        if not loose.any():
            return matrix
        scaled = self.basis[loose]
        scaled *= np.sqrt(variances[loose, None])
        return blas.dsyrk(1.0, scaled.T, beta=1.0, c=matrix, lower=True, overwrite_c=True)

    def _cholesky(self, matrix: Array) -> Array:
        matrix.T.reshape(-1)[:: len(matrix) + 1] += self.n_rows
        lower, failed = lapack.dpotrf(matrix, lower=True, overwrite_a=True, clean=False)
        if failed:
            raise np.linalg.LinAlgError("The weighted kernel matrix is too large for its ridge.")
        return lower
