"""Sparse MKL (Koltchinskii and Yuan) as scikit-learn estimators."""

from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if

from mkl_core.arrays import Array
from mkl_core.errors import InputError
from mkl_core.models import inputs
from mkl_core.models.sparse_base import SparseEstimator
from mkl_core.solvers.sparse.losses import LOSSES, Loss
from mkl_core.stats import wild
from mkl_core.stats.moments import mean_and_spread
from mkl_core.stats.weights import repeats


class SparseMKLClassifier(ClassifierMixin, SparseEstimator):
    """A sum of kernel machines, most of them dropped: minimise L_n(b + Σ f_j) + ε Σ ‖f_j‖_H.

    Several classes are each set against the rest, and a kernel is in or out for all of them.

    Parameters
    ----------
    kernels : Dictionary, optional
        The candidates, from `on_each`, `on_pairs`, `on_sources` and `on_all`, joined by ``+``. By default, a linear and
        a Gaussian kernel on each column.
    epsilon : float or "cv", default="cv"
        Sparsity, ε ≥ 0. "cv" takes the largest ε within one standard error of the least five-fold loss that keeps
        half of its gain over a constant. If a paired test shows no gain, it keeps no kernel. 0 fits one machine on the
        mean kernel.
    loss : {"squared", "logistic", "hinge"} or Loss, default="squared"
        Or any other name in ``mkl_core.extending.LOSSES``, or an object. Of the three, only "logistic" gives
        `predict_proba`.
    penalty : {"lasso", "double", "elastic"} or Penalty, default="lasso"
        The lasso is ε Σ ‖f_j‖_H. The double penalty is Σ (ε_j ‖f_j‖_n + ε_j² ‖f_j‖_H), with ε_j = ε·ε̂_j set by kernel
        j's spectrum. The elastic net, ε Σ (r‖f_j‖_H + ½(1 − r)‖f_j‖²_H), keeps look-alike kernels together. Any other
        name in ``mkl_core.extending.PENALTIES`` will do too, or an object such as ``ElasticNet(l1_ratio=0.3)``.
    l1_ratio : float, default=0.5
        The r of ``penalty="elastic"``, with 0 < r ≤ 1. At 1 it is the lasso. Other names, and objects, ignore it.
    solver : {"auto", "newton", "cvxpy"}, default="auto"
        "auto" is Newton's method for a smooth loss, and otherwise cvxpy on a working set of kernels. "cvxpy" states the
        whole problem at once, as a slow reference.
    tol : float, default=1e-6
        The duality gap allowed, as a share of the objective with no kernel. A fit that misses it gives a
        ``ConvergenceWarning``.
    standardize : bool, default=True
        Whether to scale each numeric column to unit variance before the kernels see it.
    find_groups : bool, default=True
        When ε is cross-validated, keep rows that repeat beyond chance in one fold. ``notes_`` says so.
    random_state : int, RandomState or None, default=0
        Seeds the splits, and the rows that a big table's kernels are factored on.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The labels, sorted.
    weights_ : Series of shape (kernels,)
        Each kernel's weight, by name: ‖f_j‖_H, or ‖f_j‖_n under the double penalty. They sum to 1, or are all 0.
    shares_ : Series of shape (kernels,)
        Each kernel's share of the prediction, from ‖f_j‖_n.
    feature_importances_ : ndarray of shape (columns,)
        Each column's share of the prediction, over all its kernels. None if read from a model file of version 1.
    epsilon_ : float
        The ε that was used.
    epsilon_max_ : float
        The least ε that drops every kernel.
    objective_ : float
        The loss plus the penalty, on the training rows.
    dual_gap_ : float
        The most by which ``objective_`` can exceed the optimum.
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
    .. [1] V. Koltchinskii and M. Yuan, "Sparsity in multiple kernel learning", Annals of Statistics 38(6), 2010.
    .. [2] R. Tomioka and T. Suzuki, "Sparsity-accuracy trade-off in MKL", arXiv:1001.2615, 2010.

    Examples
    --------
    Synthetic classes that depend on the first two of five columns:

    >>> import numpy as np
    >>> import mkl_core as mkl
    >>> X = np.random.default_rng(0).normal(size=(200, 5))
    >>> y = np.where(X[:, 0] + X[:, 1] > 0, "yes", "no")
    >>> model = mkl.SparseMKLClassifier(mkl.on_each(mkl.Linear()), epsilon=0.2).fit(X, y)
    >>> model.weights_[model.weights_ > 0].index.tolist()
    ['Linear: x0', 'Linear: x1']
    >>> model.predict([[1, 1, 0, 0, 0], [-1, -1, 0, 0, 0]]).tolist()
    ['yes', 'no']
    """

    classes_: Array

    def _encode_target(
        self, y: Any, n_rows: int, weights: Array | None = None
    ) -> tuple[Array, Array | None, dict[str, Any]]:
        classes, codes = inputs.class_codes(y, n_rows)
        return inputs.signs(codes, len(classes)), codes, {"classes_": classes}

    def decision_function(self, X: Any) -> Array:
        """The fitted function, f(x).

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)
            New rows. A DataFrame's columns are found by name.

        Returns
        -------
        ndarray of shape (rows,) or (rows, classes)
            For two classes, one value that is positive for the second.
        """
        outputs = self._outputs(X)
        return outputs[0] if len(outputs) == 1 else outputs.T

    def predict(self, X: Any) -> Array:
        """The class with the highest f(x).

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)
            New rows. A DataFrame's columns are found by name.

        Returns
        -------
        ndarray of shape (rows,)
            Labels from ``classes_``.
        """
        codes = inputs.winning_codes(self.decision_function(X))
        return self.classes_[codes]

    def _gives_probabilities(self) -> bool:
        try:
            return LOSSES.resolve(self.loss).gives_probabilities
        except InputError:  # fit refuses it, and a loaded model predicts without it
            return False

    @available_if(_gives_probabilities)
    def predict_proba(self, X: Any) -> Array:
        """Each class's probability, for a loss that gives them. They carry no guarantee.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)
            New rows. A DataFrame's columns are found by name.

        Returns
        -------
        ndarray of shape (rows, classes)
            In the order of ``classes_``. Each row sums to 1.
        """
        return class_probabilities(LOSSES.resolve(self.loss), self._outputs(X))


def class_probabilities(loss: Loss, outputs: Array) -> Array:
    """From (outputs, rows) to (rows, classes)."""
    each = loss.probabilities(outputs).T
    return np.hstack([1 - each, each]) if each.shape[1] == 1 else each / each.sum(axis=1, keepdims=True)


class SparseMKLRegressor(RegressorMixin, SparseEstimator):
    """A sum of kernel machines for a quantity, most of them dropped: minimise L_n(b + Σ f_j) + ε Σ ‖f_j‖_H.

    The target is standardised inside the fit, so ε and the objective do not depend on its unit.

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
    tol : float, default=1e-6
        The duality gap allowed, as a share of the objective with no kernel. A fit that misses it gives a
        ``ConvergenceWarning``.
    standardize : bool, default=True
        Whether to scale each numeric column to unit variance before the kernels see it.
    find_groups : bool, default=True
        When ε is cross-validated, keep rows that repeat beyond chance in one fold. ``notes_`` says so.
    random_state : int, RandomState or None, default=0
        Seeds the splits, and the rows that a big table's kernels are factored on.

    Attributes
    ----------
    target_mean_, target_scale_ : float
        The mean and standard deviation of the training target, once any wild values are pulled in.
    weights_ : Series of shape (kernels,)
        Each kernel's weight, by name: ‖f_j‖_H, or ‖f_j‖_n under the double penalty. They sum to 1, or are all 0.
    shares_ : Series of shape (kernels,)
        Each kernel's share of the prediction, from ‖f_j‖_n.
    feature_importances_ : ndarray of shape (columns,)
        Each column's share of the prediction, over all its kernels. None if read from a model file of version 1.
    epsilon_ : float
        The ε that was used.
    epsilon_max_ : float
        The least ε that drops every kernel.
    objective_ : float
        The loss plus the penalty, on the training rows.
    dual_gap_ : float
        The most by which ``objective_`` can exceed the optimum.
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
    .. [1] V. Koltchinskii and M. Yuan, "Sparsity in multiple kernel learning", Annals of Statistics 38(6), 2010.
    .. [2] R. Tomioka and T. Suzuki, "Sparsity-accuracy trade-off in MKL", arXiv:1001.2615, 2010.

    Examples
    --------
    In this synthetic table x1 is a noisy copy of x0. The lasso picks one, and the elastic net keeps both.

    >>> import numpy as np
    >>> import mkl_core as mkl
    >>> X = np.random.default_rng(0).normal(size=(200, 4))
    >>> X[:, 1] = X[:, 0] + 0.05 * X[:, 1]
    >>> model = mkl.SparseMKLRegressor(mkl.on_each(mkl.Linear()), epsilon=0.3)
    >>> model.fit(X, 3 * X[:, 0]).weights_.round(1).tolist()
    [1.0, 0.0, 0.0, 0.0]
    >>> model.set_params(penalty="elastic").fit(X, 3 * X[:, 0]).weights_.round(1).tolist()
    [0.5, 0.5, 0.0, 0.0]
    """

    target_mean_: float
    target_scale_: float

    def _suits(self, loss: Loss | type[Loss]) -> bool:
        return loss.for_quantities

    def _encode_target(
        self, y: Any, n_rows: int, weights: Array | None = None
    ) -> tuple[Array, Array | None, dict[str, Any]]:
        values = inputs.numeric_target(y, n_rows)
        values = wild.tamed(values, repeats(weights))
        mean, spread = map(float, mean_and_spread(values, weights))
        scale = spread if values.min() < values.max() else 1.0
        return ((values - mean) / scale)[None], None, {"target_mean_": mean, "target_scale_": scale}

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
        return self._outputs(X)[0] * self.target_scale_ + self.target_mean_
