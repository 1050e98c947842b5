"""The penalties. To add one, subclass `Penalty` or `Lasso` and pass the class to ``PENALTIES.add``."""

from mkl_core.registry import Registry
from mkl_core.solvers.sparse.penalties.base import Penalty
from mkl_core.solvers.sparse.penalties.double import DoublePenalty
from mkl_core.solvers.sparse.penalties.elastic import ElasticNet
from mkl_core.solvers.sparse.penalties.lasso import Lasso

PENALTIES: Registry[type[Penalty]] = Registry("penalty", lambda penalty: penalty.name, Lasso, DoublePenalty, ElasticNet)

__all__ = ["PENALTIES", "DoublePenalty", "ElasticNet", "Lasso", "Penalty"]
