"""The losses. To add one, subclass `Loss` and pass the class to ``LOSSES.add``."""

from mkl_core.registry import Registry
from mkl_core.solvers.sparse.losses.base import Loss
from mkl_core.solvers.sparse.losses.hinge import Hinge
from mkl_core.solvers.sparse.losses.logistic import Logistic
from mkl_core.solvers.sparse.losses.squared import Squared

LOSSES: Registry[type[Loss]] = Registry("loss", lambda loss: loss.name, Squared, Logistic, Hinge)

__all__ = ["LOSSES", "Hinge", "Logistic", "Loss", "Squared"]
