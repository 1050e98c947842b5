"""The penalties. To add one, subclass `Penalty` or `Lasso` and pass the class to ``PENALTIES.add``."""

from mkl_core.solvers.sparse.penalties.base import Penalty
from mkl_core.solvers.sparse.penalties.double import DoublePenalty
from mkl_core.solvers.sparse.penalties.elastic import ElasticNet
from mkl_core.solvers.sparse.penalties.lasso import Lasso
from mkl_core.solvers.sparse.terms import Terms

PENALTIES: Terms[Penalty] = Terms("penalty", Penalty, Lasso, DoublePenalty, ElasticNet)

__all__ = ["PENALTIES", "DoublePenalty", "ElasticNet", "Lasso", "Penalty"]
