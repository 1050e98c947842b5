"""The transductive k-nearest-neighbour conformal predictor."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from mkl_core.arrays import Array
from mkl_core.checks import check_choice, check_number
from mkl_core.conformal.base import ConformalClassifier
from mkl_core.conformal.calibration_set import one_of_each_group, preparing_rows
from mkl_core.conformal.guarantee import calibration_groups, guarantee_with
from mkl_core.conformal.known_rows import KnownRows, mean_metric
from mkl_core.conformal.preparation import PART_NOTE, PREPARING_SHARE, choose_preparation
from mkl_core.conformal.reference import Reference
from mkl_core.conformal.weighting import on_all_rows, sampling_weights
from mkl_core.errors import InputError
from mkl_core.kernels.blocks import KernelSpec
from mkl_core.kernels.dictionary import Dictionary, as_dictionary
from mkl_core.kernels.families import Kernel, Linear
from mkl_core.kernels.metric import KernelMetric
from mkl_core.kernels.preparation_limits import PreparationLimits
from mkl_core.limits import MAX_NEIGHBOUR_ROWS
from mkl_core.models.margin import MarginMKLClassifier
from mkl_core.models.splits import at_most, random_part
from mkl_core.resources import one_thread
from mkl_core.stats.weights import of_rows

PROTOCOLS = ("valid", "in_sample")


class ConformalKNNClassifier(ConformalClassifier):
    """Exact transductive conformal prediction with the k-NN score.

    A row's score is its mean distance to the k nearest rows with its label, over the same for other labels. The new
    row, with each candidate label, enters every training row's neighbour lists.

    Parameters
    ----------
    k : int, default=3
        The number of neighbours.
    metric : Kernel, Dictionary or MarginMKLClassifier, default=None
        The distance is that of the kernel's feature space. By default it is Euclidean. A `MarginMKLClassifier` is
        cloned and refitted.
    protocol : {"valid", "in_sample"}, default="valid"
        For a learned metric. "valid" learns it on a quarter of the rows and ranks among the rest. "in_sample" learns
        and ranks on all of them, as published, and carries no guarantee.
    per_class : bool, default=True
        Rank only among rows with the candidate label, so that the promise holds within each class.
    smooth : bool, default=False
        Break ties at random, from ``random_state``.
    standardize : bool, default=True
        Scale each column to unit variance, inside the fit.
    find_groups : bool, default=True
        Keep rows that repeat beyond chance together, as groups of copies. ``notes_`` says if there were any.
    random_state : int, RandomState or None, default=0
        Seeds the ties, and any choice of rows to sample or set apart.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The labels, sorted.
    n_ranked_ : ndarray of shape (classes,)
        The rows that each candidate label is ranked among, one from each group. Error level a needs 1/a − 1 or more.
        With weights, it is their effective number.
    n_groups_ : int or None
        The groups in the calibration set, if rows share any.
    group_size_ : float or None
        The mean number of training rows in a group, if rows share any.
    n_copies_ : int
        The training rows that were found to copy another, and were grouped with it.
    guarantee_ : {"full", "groups", "weighted", "none"}
        At confidence level 1 − a, the chance of an error is at most a. A metric learned in sample has no promise.
        With groups, or with weights that differ among rows ranked together, the promise is approximate.
    notes_ : list of str
        How the rows were used, where that is not the plain way.
    reference_ : Reference
        Up to 2,500 training rows, by which a new row is found to be unlike them all.
    metric_ : MarginMKLClassifier or None
        The fitted clone, if the metric is learned.
    sample_ : ndarray of int
        The positions of the rows that serve as neighbours: all of them, or about 5,000 of a longer table.
    known_ : KnownRows
        Those rows, with their labels and the metric.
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
    >>> model = mkl.ConformalKNNClassifier(k=5).fit(X, y)
    >>> model.predict_set([[5, 0, 0], [0, 0, 0]], confidence_level=0.9)
    array([[ True, False],
           [False,  True]])
    """

    def __init__(
        self,
        k: int = 3,
        *,
        metric: Kernel | Dictionary | MarginMKLClassifier | None = None,
        protocol: str = "valid",
        per_class: bool = True,
        smooth: bool = False,
        standardize: bool = True,
        find_groups: bool = True,
        random_state: int | None = 0,
    ) -> None:
        self.k = k
        self.metric = metric
        self.protocol = protocol
        self.per_class = per_class
        self.smooth = smooth
        self.standardize = standardize
        self.find_groups = find_groups
        self.random_state = random_state

    @one_thread()
    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Fit to labelled rows.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)
            It may have gaps, and a DataFrame may have categories.
        y : array of shape (rows,)
            The labels, of at least two classes.
        groups : array of shape (rows,), optional
            Rows that belong together, such as one patient's. They are not each other's neighbours.
        sample_weight : array of shape (rows,), optional
            How many cases each row stands for. The promise is then for that population.

        Returns
        -------
        self
            The fitted estimator.
        """
        check_number("k", self.k, 1, whole=True)
        check_choice("protocol", self.protocol, PROTOCOLS)
        if not isinstance(self.metric, Kernel | Dictionary | MarginMKLClassifier | None):
            raise InputError(f"metric is {self.metric!r}. Use a kernel, a MarginMKLClassifier or None.")
        frame, codes, units = self._labelled(X, y, groups)
        self.guarantee_ = guarantee_with(units)
        self.sample_ = sample = at_most(len(frame), MAX_NEIGHBOUR_ROWS, self._seed, codes)
        weights = sampling_weights(sample_weight, len(frame))
        if len(sample) < len(frame):
            self.notes_.append(f"Neighbours come from a random {len(sample):,} of {len(frame):,} rows.")
        whole, all_units = frame, units
        frame, codes, units = frame.iloc[sample], codes[sample], of_rows(units, sample)

        in_calibration, specs, limits = np.ones(len(frame), dtype=bool), list[KernelSpec](), PreparationLimits.current()
        metric: KernelMetric | None = None
        self.metric_: MarginMKLClassifier | None = None
        if isinstance(self.metric, MarginMKLClassifier):
            learning = in_calibration
            if self.protocol == "valid":
                learning = _learning_rows(codes, units, self._seed)
                in_calibration = ~learning
            else:
                self.guarantee_ = "none"
            self.metric_ = learned = clone(self.metric).fit(frame[learning], codes[learning])
            metric, schema = learned.metric_, learned.metric_.encoder.schema
            rows = schema.read(frame)
            self.notes_ += learned.notes_
        else:
            specs, schema = as_dictionary(self.metric or Linear()).resolve(frame)
            rows = schema.read(frame)
            preparation = choose_preparation(schema, rows, (spec.kernel for spec in specs), self.standardize)
            if preparation == "part":
                in_calibration = ~preparing_rows(codes, units, self.per_class, self._seed)
                metric = mean_metric(specs, schema, rows[~in_calibration], self.standardize, limits)
                self.notes_.append(PART_NOTE)
            elif preparation == "training":
                metric = mean_metric(specs, schema, rows, self.standardize, limits)
        in_calibration = one_of_each_group(in_calibration, codes, units, self.per_class, self._seed)
        self.known_ = KnownRows(
            schema, rows, codes, units, in_calibration, int(self.k), metric, specs, self.standardize, limits
        )
        self.reference_ = Reference.of(
            schema, rows if len(rows) == len(whole) else schema.read(whole), weights, all_units
        )
        self.n_ranked_ = self._calibration_sizes(codes[in_calibration])
        self.n_groups_ = calibration_groups(units, in_calibration)
        self._rank_weights = self._weigh(of_rows(weights, sample), in_calibration, codes if self.per_class else None)
        return self

    @property
    def _n_scores(self) -> int:
        return int(self.known_.in_calibration.sum())

    def _weighted_columns(self) -> list[str]:
        return list(self.known_.schema.kinds) if self.metric_ is None else self.metric_.used_columns_

    def _rank_counts(self, frame: pd.DataFrame) -> Array:
        known = self.known_
        weights = on_all_rows(self._rank_weights, known.in_calibration)
        return np.concatenate(
            [
                neighbourhood.rank_counts(distances, len(self.classes_), known.in_calibration, self.per_class, weights)
                for neighbourhood, distances in known.distances_to_known(known.schema.read(frame))
            ]
        )


def _learning_rows(codes: Array, groups: Array | None, seed: int) -> Array:
    """A stratified quarter, widened if need be until it holds two classes to tell apart."""
    learning = random_part(len(codes), PREPARING_SHARE, seed, codes, groups)
    if np.ptp(codes[learning]) == 0:
        extra = np.random.default_rng(seed).choice(np.flatnonzero(codes != codes[learning][0]))
        learning[extra if groups is None else groups == groups[extra]] = True
    return learning
