"""The kernel families: small objects that compare rows of an array. Each is one file, and one entry here."""

from mkl_core.kernels.families.additive import Additive
from mkl_core.kernels.families.base import Kernel
from mkl_core.kernels.families.gaussian import Gaussian
from mkl_core.kernels.families.laplace import Laplace
from mkl_core.kernels.families.linear import Linear
from mkl_core.kernels.families.polynomial import Polynomial
from mkl_core.kernels.families.precomputed import Precomputed
from mkl_core.kernels.families.sigmoid import Sigmoid
from mkl_core.kernels.families.text import Text
from mkl_core.parameters import Control
from mkl_core.registry import Registry

FAMILIES: Registry[type[Kernel]] = Registry(
    "kernel family", lambda family: family.__name__, Linear, Gaussian, Laplace, Polynomial, Sigmoid, Text, Precomputed
)

__all__ = [
    "FAMILIES",
    "Additive",
    "Control",
    "Gaussian",
    "Kernel",
    "Laplace",
    "Linear",
    "Polynomial",
    "Precomputed",
    "Sigmoid",
    "Text",
]
