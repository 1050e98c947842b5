"""The extension points. Add to a registry, and the pages, options and files follow. See docs/development.md."""

from mkl_core.kernels.families import FAMILIES, Control, Kernel
from mkl_core.solvers.sparse.losses import LOSSES, Loss
from mkl_core.solvers.sparse.penalties import PENALTIES, Lasso, Penalty
from mkl_core.studies.methods import METHODS
from mkl_core.studies.methods.method import Method

__all__ = ["FAMILIES", "LOSSES", "METHODS", "PENALTIES", "Control", "Kernel", "Lasso", "Loss", "Method", "Penalty"]
