"""The kernel blend, the default predictor."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.metaestimators import available_if

from mkl_core.arrays import Array
from mkl_core.conformal.base import ConformalClassifier
from mkl_core.conformal.blend.full import FullBlend
from mkl_core.conformal.blend.split import SplitBlend
from mkl_core.conformal.calibration_set import calibration_rows, one_of_each_group, preparing_rows, row_weights
from mkl_core.conformal.guarantee import calibration_groups, guarantee_with
from mkl_core.conformal.mondrian import MondrianCategories, asked_for
from mkl_core.conformal.preparation import BLEND_SHORTCUT_FROM, PART_NOTE, choose_preparation
from mkl_core.conformal.reference import Reference
from mkl_core.conformal.venn_abers import widened_to_hold
from mkl_core.conformal.weighting import sampling_weights
from mkl_core.data.schema import Rows
from mkl_core.ensemble.members import BoostedTrees
from mkl_core.ensemble.spec import BlendSpec
from mkl_core.ensemble.stacking import member_shares
from mkl_core.kernels.dictionary import Dictionary
from mkl_core.limits import BLEND_EXACT_ROWS
from mkl_core.resources import memory_budget, one_thread, require_memory


def _gives_risks(model: "ConformalMKLClassifier") -> bool:
    blend = vars(model).get("_blend")
    return not isinstance(blend, SplitBlend) or blend.outputs is not None


class ConformalMKLClassifier(ConformalClassifier):
    """Kernel ridge machines, blended for the fewest multiple predictions, with no row set aside.

    For each new row and candidate label, every machine's leave-one-out predictions are updated to include that row.
    With these as the columns of F, the weights w ≥ 0 minimise ‖y − Fw‖² + 3‖w − 1/M‖², and row i scores −y_i(Fw)_i.
    Three of the machines weigh each column by its link with the labels, the candidate's included.
    All n + 1 rows are treated alike, so this is full conformal prediction.

    Past 1,500 rows a part of the rows is held out for calibration. The machines are then low-rank, and by default
    scikit-learn's histogram-based boosted trees join them.

    Parameters
    ----------
    kernels : Dictionary, default=None
        A member is a named source's kernel, or the mean of one kernel over its scope. By default there are eight on
        all columns, half of them on ranks, and three on the columns that matter. These also see which values are blank.
    extra_kernels : Dictionary, default=None
        Kernels that join those members, text and matrices included. In ``weights_`` their names begin with "Your".
    per_class : bool, default=True
        Rank only among rows with the candidate label, so that the promise holds within each class. The classes then
        count alike in the weights w.
    smooth : bool, default=False
        Break ties at random, from ``random_state``.
    standardize : bool, default=True
        Scale each column to unit variance, inside the fit.
    find_groups : bool, default=True
        Keep rows that repeat beyond chance together, as groups of copies. ``notes_`` says if there were any.
    random_state : int, RandomState or None, default=0
        Seeds the ties, and any choice of rows to set apart.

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
    guarantee_ : {"full", "groups", "weighted"}
        At confidence level 1 − a, the chance of an error is at most a. That is approximate with groups, or with
        weights that differ among rows ranked together.
    weights_ : Series
        Each member's share of the blend, as fitted on the training rows, the largest first.
    leans_on_ : Series
        The weight that the focused members give each column, the largest first. It is empty if no column stands out.
    within_ : MondrianCategories or None
        The ``subgroups`` that each have their own promise, and the ``n_ranked`` rows of each.
    notes_ : list of str
        How the rows were used, where that is not the plain way.
    reference_ : Reference
        Up to 2,500 training rows, by which a new row is found to be unlike them all.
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
    >>> model = mkl.ConformalMKLClassifier().fit(X, y)
    >>> model.predict_set([[5, 0, 0], [0, 0, 0]], confidence_level=0.9)
    array([[ True, False],
           [False,  True]])
    >>> model.n_ranked_
    array([30, 30])
    """

    within_: MondrianCategories | None = None

    def __init__(
        self,
        kernels: Dictionary | None = None,
        *,
        extra_kernels: Dictionary | None = None,
        per_class: bool = True,
        smooth: bool = False,
        standardize: bool = True,
        find_groups: bool = True,
        random_state: int | None = 0,
    ) -> None:
        self.kernels = kernels
        self.extra_kernels = extra_kernels
        self.per_class = per_class
        self.smooth = smooth
        self.standardize = standardize
        self.find_groups = find_groups
        self.random_state = random_state

    @one_thread()
    def fit(self, X: Any, y: Any, groups: Any = None, subgroups: Any = None, sample_weight: Any = None) -> Self:
        """Fit to labelled rows.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)
            It may have gaps, and a DataFrame may have categories.
        y : array of shape (rows,)
            The labels, of at least two classes.
        groups : array of shape (rows,), optional
            Rows that belong together, such as one patient's. A row is scored with its whole group left out.
        subgroups : Series of shape (rows,) or "sources", optional
            A named column, such as sex, within whose subgroups the promise is to hold. A number is cut into bands.
            New rows then need that column, and nothing is ruled out for a subgroup that training lacked.
            With "sources", each pattern of the kernels' sources that rows have or lack is a subgroup.
        sample_weight : array of shape (rows,), optional
            How many cases each row stands for. The promise and the risks are then for that population.

        Returns
        -------
        self
            The fitted estimator.
        """
        frame, codes, units = self._labelled(X, y, groups)
        weights = sampling_weights(sample_weight, len(frame))
        spec, notes = BlendSpec.of(self.kernels, self.extra_kernels, frame, self.standardize, self.per_class)
        self.notes_ += notes
        self.guarantee_ = guarantee_with(units)
        rows, needed = spec.schema.read(frame), 8.0 * (spec.n_machines + 4) * len(frame) ** 2
        self.reference_ = Reference.of(spec.schema, rows, weights, units)
        self._blend: FullBlend | SplitBlend
        if len(rows) > BLEND_EXACT_ROWS or needed > memory_budget() / 2:
            held_out = calibration_rows(codes, units, self.per_class, self._seed)
            in_calibration = one_of_each_group(held_out, codes, units, self.per_class, self._seed)
            self._blend = SplitBlend.fit(
                spec, rows, codes, len(self.classes_), held_out, in_calibration, units, self._seed, weights
            )
            members = "low-rank kernels" + " and boosted trees" * (BoostedTrees.label in self._blend.member_weights)
            self.notes_.append(
                f"With {len(rows):,} rows the blend uses {members}, and holds {held_out.sum():,} rows out for "
                "calibration. The guarantee is unchanged."
            )
        else:
            needed += 48.0 * rows.numbers.size
            require_memory(needed, f"The blend on {len(rows):,} rows", "Use fewer rows, columns or kernels.")
            self._blend = replace(self._full_blend(spec, rows, codes, units), sample_weight=weights)
            in_calibration = self._blend.in_calibration
        self.n_ranked_ = self._calibration_sizes(codes[in_calibration])
        self.n_groups_ = calibration_groups(units, in_calibration)
        subgroups = asked_for(subgroups, frame, spec.schema)
        self.within_ = MondrianCategories.of(subgroups, in_calibration, classes := codes if self.per_class else None)
        self._rank_weights = self._weigh(weights, in_calibration, classes)
        return self

    def _full_blend(self, spec: BlendSpec, rows: Rows, codes: Array, groups: Array | None) -> FullBlend:
        kernels = (member.kernel for member in spec.members)
        preparation = choose_preparation(spec.schema, rows, kernels, shortcut_from=BLEND_SHORTCUT_FROM)
        preparing = in_calibration = np.ones(len(rows), dtype=bool)
        if preparation == "part":
            preparing = preparing_rows(codes, groups, self.per_class, self._seed)
            in_calibration = ~preparing
            self.notes_.append(PART_NOTE)
        fitted = None if preparation == "joint" else spec.fit_members(rows[preparing])
        in_calibration = one_of_each_group(in_calibration, codes, groups, self.per_class, self._seed)
        weights = row_weights(codes, groups)
        return FullBlend(spec, fitted, rows, codes, len(self.classes_), groups, preparing, in_calibration, weights)

    @property
    def _n_scores(self) -> int:
        return int(self._blend.in_calibration.sum()) if isinstance(self._blend, FullBlend) else len(self._blend.codes)

    def _rank_counts(self, frame: pd.DataFrame) -> Array:
        mondrian = self.within_.categories(frame) if self.within_ else None
        return self._blend.rank_counts(self._rows(frame), self.per_class, mondrian, self._rank_weights)

    @property
    @one_thread()
    def weights_(self) -> pd.Series:
        return member_shares(self._blend.member_weights)

    @property
    @one_thread()
    def leans_on_(self) -> pd.Series:
        return self._blend.column_scales

    @available_if(_gives_risks)
    @one_thread()
    def predict_proba(self, X: Any) -> Array:
        """The risk of each class: a logistic link, fitted to outputs for rows that the machines had not seen.

        It is an estimate, with no guarantee, and is not a p-value. `predict_proba_range` says how steady it is.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)
            New rows. A DataFrame's columns are matched by name.

        Returns
        -------
        ndarray of shape (rows, classes)
            In the order of ``classes_``. Each row adds up to 1.
        """
        rows = self._rows(self.matched(X))
        return self._blend.probabilities(rows)

    @available_if(_gives_risks)
    @one_thread()
    def predict_proba_range(self, X: Any) -> Array:
        """How far each class's risk could move, were the model fitted again on other rows like these.

        It reaches about two standard errors to each side of `predict_proba`, in log-odds. It has no guarantee, and
        does not allow for what the model cannot learn, so a case's true risk may lie outside it.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)
            New rows. A DataFrame's columns are matched by name.

        Returns
        -------
        ndarray of shape (rows, classes, 2)
            The low and high ends. A wide range means that the training rows say little about this one.
        """
        rows = self._rows(self.matched(X))
        risks = self._blend.probabilities(rows)
        return widened_to_hold(self._blend.risk_ranges(rows, risks), risks)

    @available_if(lambda self: isinstance(vars(self).get("_blend"), FullBlend))
    @one_thread()
    def _p_with_risks(self, X: Any) -> tuple[Array, Array, Array]:
        """`predict_p`, `predict_proba` and `predict_proba_range`, for little more than the first."""
        assert isinstance(self._blend, FullBlend)
        frame = self.matched(X)
        mondrian = self.within_.categories(frame) if self.within_ else None
        counts, risks, ranges = self._blend.with_risks(self._rows(frame), self.per_class, mondrian, self._rank_weights)
        return self._p_values(frame, counts), risks, widened_to_hold(ranges, risks)

    def _rows(self, frame: pd.DataFrame) -> Rows:
        return self.reference_.schema.read(frame)
