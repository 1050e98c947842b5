"""Sparse MKL (Koltchinskii and Yuan) as scikit-learn estimators."""

from collections.abc import Iterable
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if

from mkl_core.arrays import Array
from mkl_core.checks import check_choice, check_number
from mkl_core.data.schema import Schema
from mkl_core.errors import InputError
from mkl_core.kernels.dictionary import Dictionary, KernelSpec, as_dictionary, sparse_default
from mkl_core.models import inputs
from mkl_core.models.sparse_path import PathFitter, SparsePath, SparseTask
from mkl_core.resources import one_thread
from mkl_core.solvers.sparse.losses import LOSSES
from mkl_core.solvers.sparse.path import SOLVERS
from mkl_core.solvers.sparse.penalties import PENALTIES


class _SparseMKL(inputs.TableEstimator):
    _losses: tuple[str, ...]

    def __init__(
        self,
        kernels: Dictionary | None = None,
        *,
        epsilon: float | str = "cv",
        loss: str = "squared",
        penalty: str = "lasso",
        solver: str = "auto",
        tol: float = 1e-6,
        standardize: bool = True,
        random_state: int | None = 0,
    ) -> None:
        self.kernels = kernels
        self.epsilon = epsilon
        self.loss = loss
        self.penalty = penalty
        self.solver = solver
        self.tol = tol
        self.standardize = standardize
        self.random_state = random_state

    def _encode_target(self, y: Any, n_rows: int) -> tuple[Array, Array | None, dict[str, Any]]:
        """Targets (outputs, rows), class codes if any, and the fitted attributes that undo the coding."""
        raise NotImplementedError

    def resolve(self, frame: pd.DataFrame) -> tuple[list[KernelSpec], Schema]:
        return as_dictionary(self.kernels or sparse_default()).resolve(frame)

    def task(self, X: Any, y: Any) -> SparseTask:
        """The checked data and options of a fit, for studies that solve it many times."""
        check_choice("loss", self.loss, self._losses)
        check_choice("penalty", self.penalty, PENALTIES)
        check_choice("solver", self.solver, SOLVERS)
        check_number("tol", self.tol, 0, above=True)
        if self.loss == "hinge" and self.solver == "newton":
            raise InputError("Newton's method needs a smooth loss. For hinge loss, use the solver “auto” or “cvxpy”.")
        frame = inputs.as_frame(X)
        targets, codes, _ = self._encode_target(y, len(frame))
        specs, schema = self.resolve(frame)
        options = (self.loss, self.penalty, self.solver, self.tol, self.standardize, inputs.seed_of(self.random_state))
        return SparseTask(specs, schema, schema.read(frame), targets, codes, *options)

    @one_thread()
    def path(self, X: Any, y: Any, epsilons: Iterable[float] | None = None) -> SparsePath:
        """Fit at each ε, in the order given: by default, 50 values from ε_max down to ε_max/100. Needs no `fit`."""
        chosen: list | None = None if epsilons is None else [epsilons] if isinstance(epsilons, Real) else list(epsilons)
        for epsilon in chosen or ():
            check_number("epsilon", epsilon, 0)
        if chosen == []:
            raise InputError("epsilons is empty. Give at least one value, or None for the default grid.")
        fitter = PathFitter(self.task(X, y))
        return fitter.path(fitter.grid() if chosen is None else np.array(chosen, dtype=float))

    @one_thread()
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit to X of shape (rows, columns). ``groups`` keeps each group within one fold when ε is cross-validated."""
        if self.epsilon != "cv":
            check_number("epsilon, unless it is “cv”,", self.epsilon, 0)
        frame = self._training_frame(X)
        task, group_codes = self.task(frame, y), inputs.group_codes(groups, len(frame))
        fitter, epsilon = PathFitter(task), self.epsilon
        if epsilon == "cv":
            validation = task.cross_validate(fitter.grid(), group_codes)
            epsilon = validation.epsilons[validation.chosen]
        self._fit = path = fitter.path(np.array([epsilon], dtype=float))
        self.__dict__.update(self._encode_target(y, len(frame))[2])
        self.epsilon_, self.epsilon_max_ = float(epsilon), path.epsilon_max
        self.objective_, self.dual_gap_ = float(path.objectives[0]), float(path.gaps[0])
        self.weights_: pd.Series = path.weights.iloc[0].rename("weight")
        self.shares_: pd.Series = path.shares.iloc[0].rename("share")
        self.notes_ = fitter.notes
        return self

    @one_thread()
    def _outputs(self, X: Any) -> Array:
        frame = self.matched(X)
        return self._fit.decisions(self._fit.factored.encoder.schema.read(frame))[0]


class SparseMKLClassifier(ClassifierMixin, _SparseMKL):
    """A sum of kernel machines, most of them dropped: minimise L_n(b + Σ f_j) + ε Σ ‖f_j‖_H.

    Parameters
    ----------
    kernels : Dictionary, optional
        By default, a linear and a Gaussian kernel on each column.
    epsilon : float or "cv"
        Sparsity. "cv" takes the largest ε within one standard error of the least five-fold loss. 0 fits one machine
        on the mean kernel.
    loss : {"squared", "logistic", "hinge"}
    penalty : {"lasso", "double"}
        The double penalty is Σ (ε_j ‖f_j‖_n + ε_j² ‖f_j‖_H), with ε_j = ε·ε̂_j set by kernel j's spectrum.
    solver : {"auto", "newton", "cvxpy"}
    tol : float
        The duality gap allowed, as a share of the objective with no kernel.

    Attributes
    ----------
    weights_, shares_ : Series in dictionary order
        Each kernel's weight, and its share of the prediction.
    epsilon_, epsilon_max_, objective_, dual_gap_ : float
    notes_ : list of str
        Approximations that were made.
    """

    _losses = LOSSES
    classes_: Array

    def _encode_target(self, y: Any, n_rows: int) -> tuple[Array, Array | None, dict[str, Any]]:
        classes, codes = inputs.class_codes(y, n_rows)
        return inputs.signs(codes, len(classes)), codes, {"classes_": classes}

    def decision_function(self, X: Any) -> Array:
        """f(x): shape (rows,) for two classes, positive for the second, else (rows, classes)."""
        outputs = self._outputs(X)
        return outputs[0] if len(outputs) == 1 else outputs.T

    def predict(self, X: Any) -> Array:
        codes = inputs.winning_codes(self.decision_function(X))
        return self.classes_[codes]

    @available_if(lambda self: self.loss == "logistic")
    def predict_proba(self, X: Any) -> Array:
        odds = expit(self._outputs(X)).T
        return np.hstack([1 - odds, odds]) if odds.shape[1] == 1 else odds / odds.sum(axis=1, keepdims=True)


class SparseMKLRegressor(RegressorMixin, _SparseMKL):
    """`SparseMKLClassifier` for a numeric target, with squared loss.

    The target is standardised inside the fit, so ε and the objective do not depend on its unit.
    """

    _losses = ("squared",)
    target_mean_: float
    target_scale_: float

    def _encode_target(self, y: Any, n_rows: int) -> tuple[Array, Array | None, dict[str, Any]]:
        values = inputs.numeric_target(y, n_rows)
        mean, scale = float(values.mean()), float(values.std()) if np.ptp(values) else 1.0
        return ((values - mean) / scale)[None], None, {"target_mean_": mean, "target_scale_": scale}

    def predict(self, X: Any) -> Array:
        return self._outputs(X)[0] * self.target_scale_ + self.target_mean_
