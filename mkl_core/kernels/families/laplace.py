"""The Laplace kernel."""

from dataclasses import dataclass

from mkl_core.kernels.families.decay import DecayKernel
from mkl_core.parameters import Control


@dataclass(frozen=True)
class Laplace(DecayKernel):
    """exp(−‖x − x′‖₁ / scale): rougher curves than the Gaussian's.

    Parameters
    ----------
    scale : float, optional
        The width. By default, ``stretch`` times the median ℓ₁ distance between distinct training rows.
    stretch : float, default 1
        Widens or narrows the default width. It has no effect when ``scale`` is given.

    Examples
    --------
    >>> import numpy as np
    >>> import mkl_core as mkl
    >>> mkl.Laplace(2.0)(np.array([[0.0, 0.0]]), np.array([[1.0, 1.0]])).round(3)
    array([[0.368]])
    """

    smooth = False
    controls = (Control("scale", "scale", "median"),)
    _metric = "cityblock"
    _width_field = "scale"
    _symbol = "s"

    scale: float | None = None
