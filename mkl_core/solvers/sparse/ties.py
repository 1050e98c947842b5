"""One answer where the lasso has many.

Linear kernels that share columns can be reweighted without changing their sum: (a+b) + (c+d) is (a+c) + (b+d). The
fit and the objective are then the same, and a solver's choice among them would be an accident of column order. So
the weight is spread as evenly as the sum allows: the weighting of least Euclidean norm, which is unique.
"""

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import nnls

from mkl_core.arrays import Array
from mkl_core.kernels.design import Layout

_MAX_CELLS = 20_000_000


class TieBreaker:
    """Evens out the coefficients of successive path points, each starting from the one before."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._prices = np.zeros(layout.n_features)

    def even_out(self, coefs: Array) -> tuple[Array, bool]:
        """Coefficients with the same fit and no greater penalty, and whether there was a choice to make."""
        layout = self.layout
        if not layout.sharing.any():
            return coefs, False
        sizes = layout.norms(coefs)
        totals = layout.by_feature((sizes * layout.sharing)[layout.owner] * layout.scale2)
        used = totals > 0
        candidates = layout.sharing & (layout.by_kernel(~used[layout.feature]) == 0)
        shape = (np.count_nonzero(candidates), np.count_nonzero(used))
        if shape[0] < 2 or shape[0] * shape[1] > _MAX_CELLS:
            return coefs, False
        entries = candidates[layout.owner]
        owner, feature, shares = layout.owner[entries], layout.feature[entries], _shares(layout, candidates, used)
        solved = _least_norm(shares, totals[used], self._prices[used])
        if solved is None:
            return coefs, False
        even, self._prices[used] = solved
        even[even < 1e-8 * even.sum()] = 0
        had_choice = bool(np.abs(even - sizes[candidates]).max() > 1e-5 * even.sum())
        sizes[candidates] = even
        evened = coefs.copy()
        evened[:, entries] = layout.slopes(coefs)[:, feature] * (sizes[owner] * layout.scale[entries] / totals[feature])
        return evened, had_choice


def fewest_kernels(layout: Layout, sizes: Array) -> Array:
    """Sizes of at least 0 with the same sum of kernels, or the nearest, on no more kernels than there are features.

    The solver's cost grows with the cube of the kernels in play, and left alone it would drift onto every tied one.
    """
    candidates, fewest = layout.sharing & (sizes != 0), np.maximum(sizes, 0)
    used = layout.by_feature(candidates[layout.owner]) > 0
    if np.count_nonzero(candidates) > np.count_nonzero(used):
        shares = _shares(layout, candidates, used)
        fewest[candidates] = nnls(shares.T, np.maximum(sizes[candidates] @ shares, 0), maxiter=50 * len(shares))[0]
    return fewest


def _shares(layout: Layout, kernels: Array, features: Array) -> Array:
    """How much of each masked feature goes into each masked kernel."""
    entries, shares = kernels[layout.owner], np.zeros((np.count_nonzero(kernels), np.count_nonzero(features)))
    cells = (kernels.cumsum() - 1)[layout.owner[entries]], (features.cumsum() - 1)[layout.feature[entries]]
    shares[cells] = layout.scale2[entries]
    return shares


def _least_norm(shares: Array, totals: Array, prices: Array) -> tuple[Array, Array] | None:
    """The least ‖v‖ with sharesᵀv = totals and v ≥ 0, which is v = (shares·prices)₊, by Newton on the prices."""

    def dual(at: Array) -> tuple[float, Array]:
        sizes = np.maximum(shares @ at, 0)
        return float(sizes @ sizes / 2 - totals @ at), sizes

    scale, identity = float(totals.max()), np.eye(len(totals))
    value, sizes = dual(prices)
    for _ in range(100):
        excess = sizes @ shares - totals
        error = float(np.abs(excess).max()) / scale
        if error < 1e-11:
            return sizes, prices
        support = shares[sizes > 0]
        step = lapack.dposv(support.T @ support + (1e-10 + 1e-3 * error) * identity, excess)[1]
        for _ in range(50):
            trial, trial_sizes = dual(prices - step)
            if trial <= value - 1e-4 * (excess @ step) + 1e-14 * abs(value):
                break
            step /= 4
        prices, value, sizes = prices - step, trial, trial_sizes
    return None
