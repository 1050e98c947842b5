"""The Gaussian kernel."""

from dataclasses import dataclass

import numpy as np

from mkl_core.arrays import Array
from mkl_core.kernels.families.decay import DecayKernel
from mkl_core.parameters import Control


@dataclass(frozen=True)
class Gaussian(DecayKernel):
    """exp(−‖x − x′‖² / sigma2): smooth curves and interactions.

    Parameters
    ----------
    sigma2 : float, optional
        The width σ². By default, ``stretch`` times the median squared distance between distinct training rows.
    stretch : float, default 1
        Widens or narrows the default width. It has no effect when ``sigma2`` is given.

    Examples
    --------
    >>> import numpy as np
    >>> import mkl_core as mkl
    >>> mkl.Gaussian(4.0)(np.array([[0.0]]), np.array([[0.0], [2.0]])).round(3)
    array([[1.   , 0.368]])
    >>> mkl.Gaussian(stretch=0.25)
    Gaussian(sigma2=None, stretch=0.25)
    """

    controls = (Control("sigma2", "σ²", "median"),)
    _metric = "sqeuclidean"
    _width_field = "sigma2"
    _symbol = "σ²"

    sigma2: float | None = None

    def _distances(self, left: Array, right: Array) -> Array:
        if left.shape[1] < 8:
            return super()._distances(left, right)
        # On many columns a matrix product is far quicker. Shifting first keeps its rounding small.
        centre = right.mean(axis=0)
        left, right = left - centre, right - centre
        squared = left @ (-2 * right.T)
        squared += np.einsum("ij,ij->i", left, left)[:, None]
        squared += np.einsum("ij,ij->i", right, right)
        return np.maximum(squared, 0, out=squared)
