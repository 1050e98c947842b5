"""The losses. To add one, subclass `Loss` and pass the class to ``LOSSES.add``."""

from mkl_core.solvers.sparse.losses.base import Loss
from mkl_core.solvers.sparse.losses.hinge import Hinge
from mkl_core.solvers.sparse.losses.logistic import Logistic
from mkl_core.solvers.sparse.losses.squared import Squared
from mkl_core.solvers.sparse.terms import Terms

LOSSES: Terms[Loss] = Terms("loss", Loss, Squared, Logistic, Hinge)

__all__ = ["LOSSES", "Hinge", "Logistic", "Loss", "Squared"]
