"""Margin MKL with class tightening (Balasubramanian, Chakraborty and Panchanathan)."""

from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin

from mkl_core.arrays import Array
from mkl_core.checks import check_choice, check_number
from mkl_core.data.schema import Schema
from mkl_core.kernels.blocks import KernelSpec
from mkl_core.kernels.dictionary import Dictionary, as_dictionary, margin_default
from mkl_core.kernels.encoding import Encoder
from mkl_core.kernels.lacking import boost, only
from mkl_core.kernels.metric import KernelMetric, WeightedKernel
from mkl_core.kernels.prepared import ExplicitKernel, PreparedKernel, prepare
from mkl_core.kernels.tightening import tighten, tightening, within_class_residuals
from mkl_core.limits import MAX_METRIC_ROWS
from mkl_core.models import inputs
from mkl_core.models.splits import at_most
from mkl_core.progress import track
from mkl_core.resources import chunks, memory_budget, one_thread, require_memory
from mkl_core.solvers.level import KernelStack, level_method
from mkl_core.stats.moments import partialled_out
from mkl_core.stats.weights import of_rows

_LEAST_ROWS = 100


class MarginMKLClassifier(ClassifierMixin, inputs.TableEstimator):
    """The kernel weights that give a support vector machine its widest margin, after the classes are tightened.

    Parameters
    ----------
    kernels : Dictionary, default=None
        By default, seven Gaussian widths and three polynomial degrees on all columns.
    lam : float, default=1.0
        Class tightening λ: each kernel sees x̂ = (I + λ·S_w/n)^(−½)x on its columns, where S_w is the
        within-class scatter. It has no effect on a kernel of one column.
    C : float, default=1.0
        The soft margin: the cost of a row on the wrong side of it.
    normalize : {"variance", "trace"}, default="variance"
        Kernels centred with mean diagonal 1, or uncentred with trace 1.
    tol : float, default=1e-3
        The value of ``dual_gap_`` at which the level method stops.
    standardize : bool, default=True
        Scale each column to unit variance, inside the fit.
    random_state : int, RandomState or None, default=0
        Seeds the sample of rows, of which at most about 1,500 are used.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The labels, sorted.
    weights_ : Series
        Each kernel's weight, in dictionary order. They sum to 1.
    objective_ : float
        The machine's objective at those weights.
    dual_gap_ : float
        The gap between the bounds, relative to the objective.
    bounds_ : ndarray of shape (steps, 2)
        The lower and the upper bound after each step of the level method.
    metric_ : KernelMetric
        The distance in the feature space of the weighted kernels, which `ConformalKNNClassifier` uses.
    notes_ : list of str
        Says so if the fit used a sample of the rows.
    columns_ : list of str
        The training columns, in order. An array's are x0, x1 and so on.
    used_columns_ : list of str
        Those that predictions depend on. A DataFrame of new rows needs no others.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names. It is set only if X was a DataFrame with text among its column names.
    origin_ : Origin or None
        How the training file was read, if the model came from a study or from ``kernelscope fit``.

    Examples
    --------
    Two synthetic classes, which differ in the first of three columns:

    >>> import numpy as np
    >>> import mkl_core as mkl
    >>> X, y = np.random.default_rng(0).normal(size=(60, 3)), np.repeat(["ill", "well"], 30)
    >>> X[:30, 0] += 5
    >>> model = mkl.MarginMKLClassifier(mkl.on_each(mkl.Linear())).fit(X, y)
    >>> model.weights_.idxmax()
    'Linear: x0'
    >>> model.predict([[5, 0, 0], [0, 0, 0]]).tolist()
    ['ill', 'well']
    """

    def __init__(
        self,
        kernels: Dictionary | None = None,
        *,
        lam: float = 1.0,
        C: float = 1.0,
        normalize: str = "variance",
        tol: float = 1e-3,
        standardize: bool = True,
        random_state: int | None = 0,
    ) -> None:
        self.kernels = kernels
        self.lam = lam
        self.C = C
        self.normalize = normalize
        self.tol = tol
        self.standardize = standardize
        self.random_state = random_state

    def resolve(self, frame: pd.DataFrame) -> tuple[list[KernelSpec], Schema]:
        """List the base kernels for a table. It needs no `fit`.

        Parameters
        ----------
        frame : DataFrame
            The table, with text column names.

        Returns
        -------
        specs : list of KernelSpec
            The kernels, each with its name and columns.
        schema : Schema
            The columns that they read.
        """
        return as_dictionary(self.kernels or margin_default()).resolve(frame)

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Fit to labelled rows.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)
            It may have gaps, and a DataFrame may have categories.
        y : array of shape (rows,)
            The labels, of at least two classes.
        groups : array of shape (rows,), optional
            Nothing is split, so they change nothing.
        sample_weight : array of shape (rows,), optional
            How many cases each row counts as. A whole number is so many repeats, and 0 drops the row.

        Returns
        -------
        self
            The fitted estimator.
        """
        return self._weigh_beyond(X, y, None, sample_weight)

    @one_thread()
    def _weigh_beyond(self, X: Any, y: Any, covariates: Array | None, sample_weight: Any = None) -> Self:
        """Each kernel loses what the ``covariates`` (rows, terms) explain. Only the weights then mean anything."""
        check_number("lam", self.lam, 0)
        check_number("C", self.C, 0, above=True)
        check_number("tol", self.tol, 0, above=True)
        check_choice("normalize", self.normalize, ("variance", "trace"))
        frame, y, counts, _ = inputs.counted_rows(self._training_frame(X), y, sample_weight)
        self.classes_, codes = inputs.class_codes(y, len(frame))
        specs, schema = self.resolve(frame)
        sample = at_most(len(frame), _row_limit(specs, len(frame)), inputs.seed_of(self.random_state), codes)
        self.notes_ = []
        if len(sample) < len(frame):
            self.notes_.append(f"Margin MKL learned from a random {len(sample):,} of {len(frame):,} rows.")
        rows, codes, counts = schema.read(frame)[sample], codes[sample], of_rows(counts, sample)
        encoder = Encoder.fit(schema, rows, self.standardize, tame=True, weights=counts)
        parts, stack = self._prepare(specs, encoder, encoder(rows), codes, schema.having(rows), counts)
        if covariates is not None:
            beyond = partial(partialled_out, covariates=covariates[sample], weights=counts)
            stack.features[:] = beyond(stack.features.T).T
            for gram in stack.grams:
                gram[:] = beyond(beyond(gram).T)
        found = level_method(stack, inputs.signs(codes, len(self.classes_)), self.C, self.tol, counts)
        weights = found.machine.weights
        kept = np.flatnonzero(weights) if weights.any() else [0]
        self.metric_ = KernelMetric(encoder, [WeightedKernel(float(weights[j]), *parts[j]) for j in kept])
        self.weights_ = pd.Series(weights, index=pd.Index([spec.name for spec in specs], name="kernel"), name="weight")
        self.objective_, self.dual_gap_, self.bounds_ = found.machine.primal, found.gap, found.bounds
        self._coefs, self._intercepts = found.machine.coefs, found.machine.intercepts
        return self

    def _fitted_schema(self) -> Schema:
        return self.metric_.encoder.schema

    def _weighted_columns(self) -> list[str]:
        read = {position for part in self.metric_.parts if part.weight > 0 for position in part.positions}
        return [name for name, slot in self.metric_.encoder.slots.items() if slot.start in read]

    def _prepare(
        self,
        specs: list[KernelSpec],
        encoder: Encoder,
        points: Array,
        codes: Array,
        having: dict[str | None, Array],
        counts: Array | None,
    ) -> tuple[list[tuple[list[int], Array, Array, PreparedKernel, str | None]], KernelStack]:
        residuals = within_class_residuals(points, codes, counts)
        whole = [j for j, spec in enumerate(specs) if spec.kernel.definite and not spec.kernel.linear]
        grams, slots = np.empty((len(whole), len(points), len(points))), iter(range(len(whole)))
        parts, features, owner = [], [points[:, :0]], list[int]()
        projections: dict[tuple[str, ...], tuple[Array, Array]] = {}
        for kernel, spec in enumerate(track(specs, "Preparing the kernels")):
            positions, have = encoder.positions(spec.columns), having.get(spec.source)
            if spec.columns not in projections:
                own, weights = residuals[:, positions], counts if have is None else of_rows(counts, have)
                if have is not None:
                    own = within_class_residuals(points[:, positions][have], codes[have], weights)
                # One column would only be rescaled, and an id is no measurement.
                projections[spec.columns] = tightening(own, self.lam if len(positions) > 1 and len(own) else 0, weights)
            view = only(tighten(points[:, positions], *projections[spec.columns]), have)
            prepared, values = prepare(spec.kernel, view, normalize=self.normalize, weights=counts)
            if have is not None:
                gain = boost(have, counts) ** (1 if isinstance(prepared, ExplicitKernel) else 2)
                prepared, values = replace(prepared, gain=gain * prepared.gain), gain * values
            parts.append((positions, *projections[spec.columns], prepared, spec.source))
            if isinstance(prepared, ExplicitKernel):
                features.append(values)
                owner += [kernel] * values.shape[1]
            else:
                grams[next(slots)] = values
        return parts, KernelStack(len(specs), np.array(whole, int), grams, np.hstack(features), np.array(owner, int))

    @one_thread()
    def decision_function(self, X: Any) -> Array:
        """The machine's output for each row.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)
            New rows. A DataFrame's columns are matched by name.

        Returns
        -------
        ndarray of shape (rows,) or (rows, classes)
            With two classes, one value, positive for the second. With more, each class against the rest.
        """
        frame = self.matched(X)
        rows = self.metric_.encoder.schema.read(frame)
        decisions = np.tile(self._intercepts, (len(rows), 1))
        for batch in chunks(len(rows), self._coefs.shape[1]):
            for part, view in zip(self.metric_.parts, self.metric_.views(rows[batch]), strict=True):
                decisions[batch] += part.weight * part.prepared.against_anchors(view)[0] @ self._coefs.T
        return decisions[:, 0] if len(self._coefs) == 1 else decisions

    def predict(self, X: Any) -> Array:
        """The label that the machine favours.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)
            New rows. A DataFrame's columns are matched by name.

        Returns
        -------
        ndarray of shape (rows,)
            Labels from ``classes_``.
        """
        codes = inputs.winning_codes(self.decision_function(X))
        return self.classes_[codes]


def _row_limit(specs: list[KernelSpec], n_rows: int) -> int:
    """The most rows whose kernel matrices fit in a quarter of the memory budget."""
    bytes_a_cell = 8.0 * (4 + sum(not spec.kernel.linear for spec in specs))
    limit = int(np.clip(np.sqrt(memory_budget() / 4 / bytes_a_cell), _LEAST_ROWS, MAX_METRIC_ROWS))
    require_memory(
        bytes_a_cell * min(limit, n_rows) ** 2, f"Margin MKL on {len(specs):,} kernels", "Use fewer kernels."
    )
    return limit
