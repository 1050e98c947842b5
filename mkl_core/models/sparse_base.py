"""What the sparse classifier and regressor share: the task, the path and the fit."""

from collections.abc import Iterable
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.checks import check_choice, check_number
from mkl_core.data.schema import Schema
from mkl_core.errors import InputError
from mkl_core.kernels.blocks import KernelSpec
from mkl_core.kernels.dictionary import Dictionary, as_dictionary, sparse_default
from mkl_core.models import inputs
from mkl_core.models.contributions import column_shares
from mkl_core.models.grouping import groups_and_copies
from mkl_core.models.sparse_path import PathFitter, SparsePath, SparseTask
from mkl_core.phrases import quoted
from mkl_core.resources import one_thread
from mkl_core.solvers.sparse.losses import LOSSES, Loss
from mkl_core.solvers.sparse.path import SOLVERS
from mkl_core.solvers.sparse.penalties import PENALTIES, ElasticNet, Penalty
from mkl_core.stats.weights import of_rows


def penalty_from(penalty: str | Penalty, l1_ratio: float) -> Penalty:
    """The one object that the public names ``penalty`` and ``l1_ratio`` stand for."""
    elastic = ElasticNet(l1_ratio)  # so that a bad ratio is refused under any penalty
    return elastic if penalty == elastic.name else PENALTIES.resolve(penalty)


class SparseEstimator(inputs.TableEstimator):
    def __init__(
        self,
        kernels: Dictionary | None = None,
        *,
        epsilon: float | str = "cv",
        loss: str | Loss = "squared",
        penalty: str | Penalty = "lasso",
        l1_ratio: float = 0.5,
        solver: str = "auto",
        tol: float = 1e-6,
        standardize: bool = True,
        find_groups: bool = True,
        random_state: int | None = 0,
    ) -> None:
        self.kernels = kernels
        self.epsilon = epsilon
        self.loss = loss
        self.penalty = penalty
        self.l1_ratio = l1_ratio
        self.solver = solver
        self.tol = tol
        self.standardize = standardize
        self.find_groups = find_groups
        self.random_state = random_state

    def _encode_target(
        self, y: Any, n_rows: int, weights: Array | None = None
    ) -> tuple[Array, Array | None, dict[str, Any]]:
        """Targets (outputs, rows), class codes if any, and the fitted attributes that undo the coding."""
        raise NotImplementedError

    def _suits(self, loss: Loss | type[Loss]) -> bool:
        return True

    def resolve(self, frame: pd.DataFrame) -> tuple[list[KernelSpec], Schema]:
        """Lay the dictionary over a table's columns.

        Parameters
        ----------
        frame : DataFrame
            The measurements.

        Returns
        -------
        specs : list of KernelSpec
            Each kernel with its name and columns.
        schema : Schema
            How those columns are read.
        """
        return as_dictionary(self.kernels or sparse_default()).resolve(frame)

    def task(self, X: Any, y: Any, sample_weight: Any = None) -> SparseTask:
        """The checked data and options of a fit, for studies that solve it many times.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)
            The measurements. A DataFrame may hold gaps, categories and text.
        y : array of shape (rows,)
            The target, with no gaps.
        sample_weight : array of shape (rows,), optional
            How many cases each row counts as. A whole number is so many repeats, and 0 drops the row.

        Returns
        -------
        SparseTask
            What `PathFitter` takes.
        """
        loss, penalty = LOSSES.resolve(self.loss), penalty_from(self.penalty, self.l1_ratio)
        if not self._suits(loss):
            suited = [name for name, other in LOSSES.items() if self._suits(other)]
            raise InputError(f"The loss “{loss.name}” is only for classes. Use {quoted(suited, 'or')}.")
        check_choice("solver", self.solver, SOLVERS)
        check_number("tol", self.tol, 0, above=True)
        if not loss.smooth and self.solver == "newton":
            raise InputError(
                f"Newton's method needs a smooth loss. For {loss.name} loss, use the solver “auto” or “cvxpy”."
            )
        frame, y, weights, _ = inputs.counted_rows(inputs.as_frame(X), y, sample_weight)
        targets, codes, _ = self._encode_target(y, len(frame), weights)
        specs, schema = self.resolve(frame)
        options = (loss, penalty, self.solver, self.tol, self.standardize, inputs.seed_of(self.random_state))
        return SparseTask(specs, schema, schema.read(frame), targets, codes, *options, weights=weights)

    @one_thread()
    def path(self, X: Any, y: Any, epsilons: Iterable[float] | None = None, sample_weight: Any = None) -> SparsePath:
        """Fit at many values of ε. It needs no `fit`, and leaves the estimator as it was.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)
            The measurements. A DataFrame may hold gaps, categories and text.
        y : array of shape (rows,)
            The target, with no gaps.
        epsilons : iterable of float, optional
            By default, 50 values from ε_max down to ε_max/100, or 12 where cvxpy does the solving. A very large
            problem gets 12, down to ε_max/20.
        sample_weight : array of shape (rows,), optional
            How many cases each row counts as. A whole number is so many repeats, and 0 drops the row.

        Returns
        -------
        SparsePath
            The weights, objectives and gaps at each ε, in the order given.
        """
        chosen: list | None = None if epsilons is None else [epsilons] if isinstance(epsilons, Real) else list(epsilons)
        for epsilon in chosen or ():
            check_number("epsilon", epsilon, 0)
        if chosen == []:
            raise InputError("epsilons is empty. Give at least one value, or None for the default grid.")
        fitter = PathFitter(self.task(X, y, sample_weight))
        return fitter.path(fitter.grid() if chosen is None else np.array(chosen, dtype=float))

    @one_thread()
    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Choose ε if it is "cv", and fit at it.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)
            The measurements. A DataFrame may hold gaps, categories and text.
        y : array of shape (rows,)
            The target, with no gaps.
        groups : array of shape (rows,), optional
            Each group stays within one fold when ε is cross-validated.
        sample_weight : array of shape (rows,), optional
            How many cases each row counts as. A whole number is so many repeats, and 0 drops the row. In
            cross-validation a row stays whole, and its loss is weighted.

        Returns
        -------
        self
        """
        if self.epsilon != "cv":
            check_number("epsilon, unless it is “cv”,", self.epsilon, 0)
        frame, y, weights, kept = inputs.counted_rows(self._training_frame(X), y, sample_weight)
        if groups is not None and not kept.all():
            groups = of_rows(inputs.group_codes(groups, len(kept)), kept)
        task = self.task(frame, y, weights)
        outcome = task.targets[0] if task.codes is None else task.codes
        group_codes, _, notes = groups_and_copies(frame, outcome, groups, self.find_groups and self.epsilon == "cv")
        fitter, epsilon = PathFitter(task), self.epsilon
        if epsilon == "cv":
            validation = task.cross_validate(fitter.grid(), group_codes)
            epsilon = validation.epsilons[validation.chosen]
        self._fit = path = fitter.path(np.array([epsilon], dtype=float))
        self.__dict__.update(self._encode_target(y, len(frame), weights)[2])
        self.epsilon_, self.epsilon_max_ = float(epsilon), path.epsilon_max
        self.objective_, self.dual_gap_ = float(path.objectives[0]), float(path.gaps[0])
        self.weights_: pd.Series = path.weights.iloc[0].rename("weight")
        self.shares_: pd.Series = path.shares.iloc[0].rename("share")
        shares = column_shares(path, 0, task.rows, weights=weights)
        self.feature_importances_ = shares.reindex(frame.columns, fill_value=0).to_numpy()
        self.notes_ = [*notes, *fitter.notes]
        return self

    def _fitted_schema(self) -> Schema:
        return self._fit.factored.encoder.schema

    def _weighted_columns(self) -> list[str]:
        weighted = zip(self._fit.factored.specs, self.weights_, strict=True)
        return [name for spec, weight in weighted if weight > 0 for name in spec.columns]

    @one_thread()
    def _outputs(self, X: Any) -> Array:
        frame = self.matched(X)
        return self._fit.decisions(self._fit.factored.encoder.schema.read(frame))[0]
