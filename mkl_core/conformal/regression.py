"""Conformal intervals around sparse MKL."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from mkl_core.arrays import Array
from mkl_core.conformal.calibration_set import interval_calibration_rows
from mkl_core.conformal.calibrator import Calibrator
from mkl_core.conformal.guarantee import calibration_groups, group_size, guarantee_with, warn_of_weak_intervals
from mkl_core.conformal.pvalues import check_level
from mkl_core.conformal.reference import Reference, unseen_patterns
from mkl_core.conformal.weighting import WeightedRanks, learning_weights, sampling_weights
from mkl_core.data.schema import Schema
from mkl_core.kernels.dictionary import Dictionary
from mkl_core.models import inputs
from mkl_core.models.grouping import groups_and_copies, without_search
from mkl_core.models.sparse import SparseMKLRegressor
from mkl_core.models.splits import random_part
from mkl_core.solvers.sparse.losses import Loss
from mkl_core.solvers.sparse.penalties import Penalty

_CALIBRATION_SHARE = 1 / 3
_MAX_CALIBRATION_ROWS = 5_000


def held_out_part(n_rows: int, groups: Array | None, seed: int) -> tuple[Array, Array]:
    """Masks of the rows that the fit does not see, and of those among them that are ranked."""
    held_out = random_part(n_rows, min(_CALIBRATION_SHARE, _MAX_CALIBRATION_ROWS / n_rows), seed, groups=groups)
    return held_out, interval_calibration_rows(held_out, groups, seed)


class ConformalMKLRegressor(RegressorMixin, WeightedRanks, inputs.TableEstimator):
    """Split conformal intervals: sparse MKL is fitted on two thirds of the rows, and its misses ranked on the rest.

    The preparation and the choice of ε see only the fitted part. For new rows that are exchangeable with the training
    rows, an interval holds the truth at least as often as its confidence level, on average.

    Parameters
    ----------
    kernels : Dictionary, optional
        The candidates, from `on_each`, `on_pairs`, `on_sources` and `on_all`, joined by ``+``. By default, a linear and
        a Gaussian kernel on each column.
    epsilon : float or "cv", default="cv"
        Sparsity, ε ≥ 0. "cv" takes the largest ε within one standard error of the least five-fold loss that keeps
        half of its gain over a constant. If a paired test shows no gain, it keeps no kernel. 0 fits one machine on the
        mean kernel.
    loss : str or Loss, default="squared"
        A name in ``mkl_core.extending.LOSSES``, or an object. The loss must be ``for_quantities``.
    penalty : {"lasso", "double", "elastic"} or Penalty, default="lasso"
        The lasso is ε Σ ‖f_j‖_H. The double penalty is Σ (ε_j ‖f_j‖_n + ε_j² ‖f_j‖_H), with ε_j = ε·ε̂_j set by kernel
        j's spectrum. The elastic net, ε Σ (r‖f_j‖_H + ½(1 − r)‖f_j‖²_H), keeps look-alike kernels together. Any other
        name in ``mkl_core.extending.PENALTIES`` will do too, or an object such as ``ElasticNet(l1_ratio=0.3)``.
    l1_ratio : float, default=0.5
        The r of ``penalty="elastic"``, with 0 < r ≤ 1. At 1 it is the lasso. Other names, and objects, ignore it.
    solver : {"auto", "newton", "cvxpy"}, default="auto"
        "auto" is Newton's method for a smooth loss, and otherwise cvxpy on a working set of kernels. "cvxpy" states the
        whole problem at once, as a slow reference.
    standardize : bool, default=True
        Whether to scale each numeric column to unit variance before the kernels see it.
    find_groups : bool, default=True
        Keep rows that repeat beyond chance together, as groups of copies. ``notes_`` says if there were any.
    random_state : int, RandomState or None, default=0
        Seeds the splits, and the rows that a big table's kernels are factored on.

    Attributes
    ----------
    estimator_ : SparseMKLRegressor
        The fitted model, with its ``weights_``.
    n_ranked_ : int
        The calibration rows. Level a needs at least 1/a − 1; with fewer, the interval is infinite.
        With weights, it is their effective number.
    n_groups_ : int or None
        The groups in the calibration set, if rows share any. Each gives one row, unless there are under 19.
    group_size_ : float or None
        The mean number of training rows in a group, if rows share any.
    n_copies_ : int
        The training rows that were found to copy another, and were grouped with it.
    guarantee_ : str
        "full": the error is at most a. Or "groups" or "weighted", where that is approximate.
    reference_ : Reference
        What the training rows looked like, for flagging unusual new ones.
    notes_ : list of str
        Approximations that were made.
    columns_ : list of str
        The training columns. An array's are x0, x1 and so on.
    used_columns_ : list of str
        Those that predictions depend on. A DataFrame of new rows needs no others.
    n_features_in_ : int
        The number of training columns.
    feature_names_in_ : ndarray of str
        Their names, when X had names.
    origin_ : Origin or None
        What the model remembers of the study that made it, if one did.

    References
    ----------
    .. [1] J. Lei, M. G'Sell, A. Rinaldo, R. J. Tibshirani and L. Wasserman, "Distribution-free predictive inference for
       regression", Journal of the American Statistical Association 113(523), 2018.

    Examples
    --------
    A synthetic line with noise:

    >>> import numpy as np
    >>> import mkl_core as mkl
    >>> generator = np.random.default_rng(0)
    >>> X = generator.normal(size=(3000, 3))
    >>> y = 2 * X[:, 0] + generator.normal(size=3000)
    >>> model = mkl.ConformalMKLRegressor(mkl.on_each(mkl.Linear()), epsilon=0.02).fit(X[:1500], y[:1500])
    >>> lower, upper = model.predict_interval(X[1500:], confidence_level=0.9).T
    >>> print(np.mean((lower <= y[1500:]) & (y[1500:] <= upper)).round(1))
    0.9
    """

    def __init__(
        self,
        kernels: Dictionary | None = None,
        *,
        epsilon: float | str = "cv",
        loss: str | Loss = "squared",
        penalty: str | Penalty = "lasso",
        l1_ratio: float = 0.5,
        solver: str = "auto",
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
        self.standardize = standardize
        self.find_groups = find_groups
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Fit on one part of the rows, and record the misses on the other: a third, or about 5,000 if that is fewer.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)
            The measurements. A DataFrame may hold gaps, categories and text.
        y : array of shape (rows,)
            The target, with no gaps.
        groups : array of shape (rows,), optional
            Each group stays on one side of every split.
        sample_weight : array of shape (rows,), optional
            How many cases each row stands for. The fit and the promise are then for that population.

        Returns
        -------
        self
        """
        frame = self._training_frame(X)
        values = inputs.numeric_target(y, len(frame))
        units, self.n_copies_, notes = groups_and_copies(frame, values, groups, self.find_groups)
        held_out, in_calibration = held_out_part(len(frame), units, inputs.seed_of(self.random_state))
        weights = sampling_weights(sample_weight, len(frame))
        self.estimator_ = without_search(SparseMKLRegressor(**self.get_params(deep=False)))
        taught = frame[~held_out], values[~held_out], None if units is None else units[~held_out]
        self.estimator_.fit(*taught, learning_weights(weights, ~held_out))
        self._misses = values[in_calibration] - self.estimator_.predict(frame[in_calibration])
        schema = self.estimator_.resolve(frame)[1]
        self.reference_ = Reference.of(schema, schema.read(frame), weights, units)
        self.n_ranked_, self.guarantee_ = len(self._misses), guarantee_with(units)
        self.notes_ = [*notes, *self.estimator_.notes_]
        self.n_groups_, self.group_size_ = calibration_groups(units, in_calibration), group_size(units)
        self._rank_weights = self._weigh(weights, in_calibration)
        return self

    @property
    def _n_scores(self) -> int:
        return len(self._misses)

    def _fitted_schema(self) -> Schema:
        return self.reference_.schema

    def _weighted_columns(self) -> list[str]:
        return self.estimator_.used_columns_

    def predict(self, X: Any) -> Array:
        """The fitted quantity.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)
            New rows. A DataFrame's columns are found by name.

        Returns
        -------
        ndarray of shape (rows,)
            In the target's unit.
        """
        frame = self.matched(X)
        return self.estimator_.predict(frame)

    def predict_interval(self, X: Any, confidence_level: float = 0.95) -> Array:
        """An interval around each prediction.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)
            New rows. A DataFrame's columns are found by name.
        confidence_level : float, default=0.95
            The share of intervals that should hold the truth, between 0 and 1.

        Returns
        -------
        ndarray of shape (rows, 2)
            The lower and upper ends.

        Warns
        -----
        UserWarning
            If there are too few rows to rule a value out at this level, or too few groups.
        """
        ends = self.predict_intervals(X, [confidence_level])[0]
        warn_of_weak_intervals(self.n_ranked_, self.n_groups_, confidence_level)
        return ends

    def predict_intervals(self, X: Any, levels: Sequence[float]) -> Array:
        """The intervals at several confidence levels, for little more than the cost of one. It gives no warning.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)
            New rows. A DataFrame's columns are found by name.
        levels : sequence of float
            Each between 0 and 1.

        Returns
        -------
        ndarray of shape (levels, rows, 2)
            The lower and upper ends.
        """
        ends = self.predict(X)[:, None] + self.half_widths(levels)[:, None, None] * [-1, 1]
        ends[:, unseen_patterns(self, self.matched(X))] = -np.inf, np.inf
        return ends

    def half_widths(self, confidence_levels: Sequence[float]) -> Array:
        """How far the interval reaches on each side of the prediction.

        Parameters
        ----------
        confidence_levels : sequence of float
            Each between 0 and 1.

        Returns
        -------
        ndarray of shape (levels,)
            The ⌈(n + 1)·level⌉-th smallest of the n absolute misses, or infinity where there are too few.
        """
        for level in confidence_levels:
            check_level(level)
        return Calibrator(np.abs(self._misses), weights=self._rank_weights).quantiles(confidence_levels)
