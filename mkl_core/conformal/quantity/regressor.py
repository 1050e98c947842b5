"""The kernel blend for a quantity."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted

from mkl_core.arrays import Array
from mkl_core.conformal.calibration_set import interval_calibration_rows
from mkl_core.conformal.guarantee import calibration_groups, group_size, guarantee_with, warn_of_weak_intervals
from mkl_core.conformal.mondrian import MondrianCategories, asked_for
from mkl_core.conformal.pvalues import check_level
from mkl_core.conformal.quantity.full import FullIntervals
from mkl_core.conformal.quantity.scale import TargetScale, known_limits
from mkl_core.conformal.quantity.split import SplitIntervals
from mkl_core.conformal.reference import Reference, unseen_patterns
from mkl_core.conformal.weighting import WeightedRanks, sampling_weights
from mkl_core.data.schema import Rows, Schema
from mkl_core.ensemble.spec import QUANTITY_RIDGES, BlendSpec
from mkl_core.ensemble.stacking import member_shares
from mkl_core.kernels.dictionary import Dictionary
from mkl_core.kernels.encoding import RankCoder
from mkl_core.limits import BLEND_EXACT_ROWS, EXACT_ROWS
from mkl_core.models import inputs
from mkl_core.models.grouping import groups_and_copies
from mkl_core.models.splits import random_part
from mkl_core.resources import memory_budget, one_thread, require_memory
from mkl_core.stats.coverage import TOLERANCE, quantile_place

_SHARE_BY_ROWS = ((100, 400, 5_000), (1 / 2, 1 / 3, 1 / 6))
_MAX_CALIBRATION_ROWS = 5_000
_OUTWARDS = np.array([-1e-9, 1e-9])  # so that rounding never drops a value that lies on an end


class ConformalBlendRegressor(RegressorMixin, WeightedRanks, inputs.TableEstimator):
    """Blended kernel ridge machines, with intervals that widen where the outcome is less certain.

    A random part of the rows makes every choice: the scaling, the columns to lean on, the blend's weights, and a model
    of how large a miss is likely to be. The machines then learn from all rows, the new one included, and its
    leave-one-out miss, divided by that size, is ranked among those of the rows that made no choice. For new rows that
    are exchangeable with the training rows, an interval holds the truth at least as often as its confidence level, on
    average.

    Past 1,500 rows the machines are low-rank, and do not learn from the calibration rows.

    Parameters
    ----------
    kernels : Dictionary, default=None
        A member is a named source's kernel, or the mean of one kernel over its scope. By default, those of
        `ConformalMKLClassifier`.
    extra_kernels : Dictionary, default=None
        Kernels that join those members, text and matrices included. In ``weights_`` their names begin with "Your".
    log_scale : bool, default=False
        Model the target's logarithm, which suits a skewed amount. The prediction is then a typical value, under the
        mean. Zeros are allowed, and negative values are not.
    bounds : (low, high), default=None
        Limits that the target cannot pass, with None for an open end. Predictions and ends keep within them. Without a
        lower one, a target that was never negative in training is given no negative value, and the guarantee allows
        for that.
    standardize : bool, default=True
        Scale each column to unit variance, inside the fit.
    find_groups : bool, default=True
        Keep rows that repeat beyond chance together, as groups of copies. ``notes_`` says if there were any.
    random_state : int, RandomState or None, default=0
        Seeds the choice of the calibration rows.

    Attributes
    ----------
    weights_ : Series
        Each member's share of the blend, the largest first. They are all 0 if none predicts better than the mean.
    leans_on_ : Series
        The columns that the focused members look at, with how far each is stretched. It is empty if none stands out,
        or if those members have no weight.
    n_ranked_ : int
        The rows that a new one is ranked among. Level a needs at least 1/a − 1; with fewer, the interval reaches to
        the bounds, or is infinite. With weights, it is their effective number.
    n_groups_ : int or None
        The groups in the calibration set, if rows share any. Each gives one row, unless there are under 19.
    group_size_ : float or None
        The mean number of training rows in a group, if rows share any.
    n_copies_ : int
        The training rows that were found to copy another, and were grouped with it.
    guarantee_ : {"full", "groups", "weighted"}
        At confidence level 1 − a, the chance of a miss is at most a. With groups or weights, that is approximate.
    within_ : MondrianCategories or None
        The ``subgroups`` that each have their own promise, and the ``n_ranked`` rows of each.
    notes_ : list of str
        How the rows were used, where that is not the plain way.
    reference_ : Reference
        What the training rows looked like, for flagging unusual new ones.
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

    Examples
    --------
    A synthetic price, whose noise grows with the item's size:

    >>> import numpy as np
    >>> import mkl_core as mkl
    >>> generator = np.random.default_rng(0)
    >>> size = generator.uniform(1, 10, size=(300, 1))
    >>> price = 20 * size[:, 0] * generator.lognormal(sigma=0.2, size=300)
    >>> model = mkl.ConformalBlendRegressor().fit(size, price)
    >>> small, large = np.diff(model.predict_interval([[2], [9]], confidence_level=0.9))[:, 0]
    >>> print(large > 2 * small)
    True
    """

    within_: MondrianCategories | None = None

    def __init__(
        self,
        kernels: Dictionary | None = None,
        *,
        extra_kernels: Dictionary | None = None,
        log_scale: bool = False,
        bounds: tuple[float | None, float | None] | None = None,
        standardize: bool = True,
        find_groups: bool = True,
        random_state: int | None = 0,
    ) -> None:
        self.kernels = kernels
        self.extra_kernels = extra_kernels
        self.log_scale = log_scale
        self.bounds = bounds
        self.standardize = standardize
        self.find_groups = find_groups
        self.random_state = random_state

    @one_thread()
    def fit(self, X: Any, y: Any, groups: Any = None, subgroups: Any = None, sample_weight: Any = None) -> Self:
        """Fit to rows with a known quantity.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)
            The measurements. A DataFrame may hold gaps, categories and text.
        y : array of shape (rows,)
            The target, with no gaps.
        groups : array of shape (rows,), optional
            Rows that belong together, such as one patient's. A row is scored with its whole group left out.
        subgroups : Series of shape (rows,) or "sources", optional
            A named column, such as sex, within whose subgroups the promise is to hold. A number is cut into bands.
            New rows then need that column, and nothing is ruled out for a subgroup that training lacked.
            With "sources", each pattern of the kernels' sources that rows have or lack is a subgroup.
        sample_weight : array of shape (rows,), optional
            How many cases each row stands for. The estimates and the promise are then for that population.

        Returns
        -------
        self
        """
        frame = self._training_frame(X)
        values = inputs.numeric_target(y, len(frame))
        units, self.n_copies_, self.notes_ = groups_and_copies(frame, values, groups, self.find_groups)
        self._limits, seed = known_limits(values, self.bounds, self.log_scale), inputs.seed_of(self.random_state)
        self.group_size_ = group_size(units)
        unrelated = len(frame) / (self.group_size_ or 1)
        share = min(float(np.interp(unrelated, *_SHARE_BY_ROWS)), _MAX_CALIBRATION_ROWS / unrelated)
        tuning = ~random_part(len(frame), share, seed, groups=units)
        in_calibration = interval_calibration_rows(~tuning, units, seed)
        self.n_ranked_, self.guarantee_ = int(in_calibration.sum()), guarantee_with(units)
        self.n_groups_ = calibration_groups(units, in_calibration)
        # Ruling out negative values amounts to calling the only negative row the strangest, whichever row that is.
        negative, open_below = values < 0, self._limits[0] == -np.inf
        self._never_negative = bool(open_below and not negative.any())
        self._strangest = negative[in_calibration] & (open_below and negative.sum() == 1)
        self._scale = TargetScale.fit(values[tuning], self.log_scale)
        spec, notes = BlendSpec.of(self.kernels, self.extra_kernels, frame, self.standardize)
        self.notes_ += notes
        self.within_ = MondrianCategories.of(asked_for(subgroups, frame, spec.schema), in_calibration)
        rows = spec.schema.read(frame)
        targets, weights = self._scale(values), sampling_weights(sample_weight, len(frame))
        self.reference_ = Reference.of(spec.schema, rows, weights, units)
        self._intervals = self._fit_intervals(spec, rows, targets, units, tuning, in_calibration, seed, weights)
        self._rank_weights = self._weigh(weights, in_calibration)
        return self

    def _fit_intervals(
        self,
        spec: BlendSpec,
        rows: Rows,
        targets: Array,
        groups: Array | None,
        tuning: Array,
        in_calibration: Array,
        seed: int,
        weights: Array | None,
    ) -> FullIntervals | SplitIntervals:
        order = np.random.default_rng(seed).permutation(np.flatnonzero(tuning))
        fitted = spec.fit_members(preparing := rows[order[:EXACT_ROWS]])
        fitted = replace(fitted, ranker=fitted.ranker or RankCoder.fit(fitted.encoder(preparing)))
        what = f"The blend on {len(rows):,} rows"
        require_memory(48.0 * len(rows) * fitted.encoder.width, what, "Use fewer rows or columns.")
        terms = spec.terms_for(fitted, fitted.coded(preparing), targets[order[:EXACT_ROWS]])
        needed = 12.0 * len(terms) * len(QUANTITY_RIDGES) * len(rows) ** 2
        if len(rows) <= BLEND_EXACT_ROWS and needed <= memory_budget() / 2:
            return FullIntervals.fit(fitted, terms, rows, targets, groups, tuning, in_calibration, weights)
        self.notes_.append(
            f"With {len(rows):,} rows the blend uses low-rank kernels, and holds {(~tuning).sum():,} rows out for "
            "calibration. The guarantee is unchanged."
        )
        return SplitIntervals.fit(fitted, terms, rows, targets, groups, order, in_calibration, weights)

    @property
    def _n_scores(self) -> int:
        return len(self._strangest)

    def _fitted_schema(self) -> Schema:
        return self.reference_.schema

    @property
    def weights_(self) -> pd.Series:
        check_is_fitted(self)
        return member_shares(pd.Series(self._intervals.weights, [term.label for term in self._intervals.terms]))

    @property
    def leans_on_(self) -> pd.Series:
        check_is_fitted(self)
        scales = np.zeros(self._intervals.fitted.encoder.width)
        for term, weight in zip(self._intervals.terms, self._intervals.weights, strict=True):
            if term.scales is not None and weight > 0:
                scales[term.positions] = term.scales
        return self._intervals.fitted.by_column(scales)

    @one_thread()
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
        rows = self._rows(X)
        return self._in_units(self._intervals.predict(rows))

    def predict_interval(self, X: Any, confidence_level: float = 0.95) -> Array:
        """An interval around each prediction. It need not reach equally far to each side.

        It can be infinite for a row far from all training rows, or when there are barely enough rows for the level.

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
        warn_of_weak_intervals(self.n_ranked_, self.n_groups_, confidence_level, self.within_)
        return ends

    @one_thread()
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
        rows = self._rows(X)
        for level in levels:
            check_level(level)
        frame, ends = self.matched(X), np.empty((len(levels), len(rows), 2))
        known, codes = (
            self.within_.categories(frame) if self.within_ else (np.zeros(self._n_scores), np.zeros(len(rows)))
        )
        for code in np.unique(codes):
            ends[:, codes == code] = self._ends_among(rows[codes == code], levels, known == code)
        ends[:, unseen_patterns(self, frame)] = self._limits
        return ends

    def _ends_among(self, rows: Rows, levels: Sequence[float], among: Array) -> Array:
        """The calibration rows not ``among`` those asked for are sent to the far end, where no place reaches."""
        if (weights := self._rank_weights) is None:
            count = int(among.sum())
            places = np.array([quantile_place(count, level) for level in levels], dtype=int)
            enough, places = places < count, np.minimum(places, count - 1)
        else:
            places = (np.array(levels) - TOLERANCE) * ((total := weights[among].sum()) + 1)
            enough = places <= total
        ends = self._in_units(self._intervals.ends(rows, places, self._strangest | ~among, weights) + _OUTWARDS)
        return np.where(enough[:, None, None], ends, self._limits)

    def _rows(self, X: Any) -> Rows:
        frame = self.matched(X)
        return self.reference_.schema.read(frame)

    def _in_units(self, scaled: Array) -> Array:
        low, high = self._limits
        return np.clip(self._scale.undone(scaled), 0 if self._never_negative else low, high)
