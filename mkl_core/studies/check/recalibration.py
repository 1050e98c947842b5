"""A new promise for a new site, with the rows that it needs and its price."""

import warnings
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from mkl_core.arrays import Array
from mkl_core.conformal.pvalues import TOLERANCE, check_level, rows_needed
from mkl_core.conformal.recalibrated.base import Recalibrated
from mkl_core.conformal.recalibrated.classifier import RecalibratedClassifier
from mkl_core.conformal.recalibrated.regressor import RecalibratedRegressor
from mkl_core.data.frames import as_pandas
from mkl_core.errors import InputError
from mkl_core.studies.calibration.intervals import intervals_at
from mkl_core.studies.check.later_rows import seen_rows
from mkl_core.studies.check.truth import Truth, truth_of
from mkl_core.studies.deployment.levels import has_class_levels, model_levels, model_sets
from mkl_core.studies.deployment.remembered import origin_of
from mkl_core.studies.wording import Worded

_ASSURANCE = 0.9
_MARGIN_SHARE = 0.5


@dataclass(frozen=True)
class Price:
    """The shares of cases ``missed`` and, for classes, ``referred``. For a quantity, the median ``width``."""

    missed: float | None
    referred: float | None = None
    width: float | None = None


@dataclass(frozen=True)
class Recalibration(Worded):
    """``least_rows`` make the promise possible, and ``steady_rows`` keep the site's error under ``steady_error`` for 9
    samples in 10. Both count within each class or subgroup that has its own promise, of which the smallest has
    ``n_ranked``, and are for the strictest level. With those, the error is under ``likely_error`` 9 times in 10.

    ``before`` is None for a model that made no promise. ``n_seen`` rows are also among the old model's training rows.
    ``absent`` has the model's classes of which there is no row.
    """

    model: Any
    confidence_level: float
    n_rows: int
    n_ranked: int
    least_rows: int
    steady_rows: int
    steady_error: float
    likely_error: float
    before: Price | None
    after: Price
    n_seen: int
    notes: tuple[str, ...]
    absent: tuple[str, ...]


def recalibrate(model: Any, frame: pd.DataFrame, target: str | None = None, *, groups: Any = None) -> Any:
    """A new model whose promise holds for rows like these. The old one still does the scoring, and is not changed.

    A 95% promise needs at least 19 rows, and 122 ranked rows to keep the site's error under 7.5% for 9 samples in 10.
    Of 100 rows or more, a fifth may be set apart to learn the site's offset, so bring about 150. Where each class or
    subgroup has its own promise, each needs that many.

    Parameters
    ----------
    model : estimator
        Any of Kernelscope's fitted estimators. Recalibrating again replaces the earlier recalibration.
    frame : DataFrame
        A random sample of the new site's rows, none of which trained the model. Blank outcomes are left out.
    target : str, optional
        The column of outcomes. By default, the one that the model was trained on.
    groups : array of shape (rows,), optional
        Rows that belong together, such as one patient's. The promise is then marked as approximate.

    Returns
    -------
    estimator
        It predicts sets or intervals, and can be saved. It keeps the old model's levels, and any promise for each class
        or subgroup. Its risks are refitted, and later checks compare with ``frame``.

    Raises
    ------
    InputError
        If a column is missing, a label is unknown, or no row has an outcome.

    Warns
    -----
    UserWarning
        If rows are found among the model's training rows.

    Examples
    --------
    A synthetic second site, where the outcome runs 3 higher:

    >>> import numpy as np
    >>> import pandas as pd
    >>> import mkl_core as mkl
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 3000))
    >>> rows = pd.DataFrame({"x": x, "y": x + noise + 3 * (np.arange(3000) >= 300)})
    >>> old = mkl.ConformalMKLRegressor(mkl.on_each(mkl.Linear()), epsilon=0.02).fit(rows[["x"]][:300], rows["y"][:300])
    >>> new = mkl.recalibrate(old, rows[300:1500], "y")
    >>> for model in (old, new):
    ...     print(rows["y"][1500:].between(*model.predict_interval(rows[1500:], 0.9).T).mean().round(1))
    0.1
    0.9
    """
    X, truth = _labelled(model, frame, target)
    new = _recalibrated(model, X, truth, groups)
    if n_seen := seen_rows(new.estimator, X):
        warnings.warn(f"{n_seen:,} of these rows match training rows. Use only rows the model never saw.", stacklevel=2)
    return new


def recalibration_study(
    model: Any, frame: pd.DataFrame, target: str | None = None, *, confidence_level: float | None = None
) -> Recalibration:
    """`recalibrate`, with its price. A ``confidence_level`` becomes the new model's own."""
    X, truth = _labelled(model, frame, target)
    new, level = _recalibrated(model, X, truth, None), origin_of(model).confidence_level
    if confidence_level is not None:
        check_level(level := confidence_level)
        new.origin_ = replace(origin_of(model), confidence_level=level, class_levels=())
    if has_class_levels(new):
        level = max(model_levels(new).values())
    before, absent = None, []
    if isinstance(new, RecalibratedClassifier):
        absent = list(map(str, np.delete(new.classes_, truth.values)))
        after = _of_sets(model_sets(new, new.left_out_p(X)), truth.values[new.ranked_])
        if hasattr(model, "predict_p"):
            before = _of_sets(model_sets(new, model.predict_p(X)), truth.values)
    else:
        after = replace(_of_intervals(new, X, truth.values, level), missed=None)  # these rows set the width
        if hasattr(model, "predict_interval"):
            before = _of_intervals(model, X, truth.values, level)
    ranked = int(np.min(new.within_.n_ranked if new.within_ else new.n_ranked_))
    steady_error = round((1 - level) * (1 + _MARGIN_SHARE), 12)
    needs = (rows_needed(level), rows_for(level, steady_error), steady_error, float(likely_error(ranked, level)))
    notes = (*truth.notes, *new.notes_[1:])
    if has_class_levels(model) and not has_class_levels(new):
        notes += ("The one level that was asked for replaces each class's own.",)
    n_seen = seen_rows(new.estimator, X)
    return Recalibration(new, level, len(X), ranked, *needs, before, after, n_seen, notes, tuple(absent))


def likely_error(n_ranked: Array | int, confidence_level: float) -> Array:
    """The error that 9 samples in 10 stay under. Given the ranked rows, the error has a beta distribution."""
    failing = np.floor((1 - confidence_level + TOLERANCE) * (n_ranked + 1))
    return np.nan_to_num(stats.beta.ppf(_ASSURANCE, failing, n_ranked + 1 - failing))


@lru_cache(maxsize=64)
def rows_for(confidence_level: float, error: float) -> int:
    """The fewest rows from which on `likely_error` is at most ``error``."""
    # It peaks at each count that lets one more rank fail.
    peaks = np.ceil(np.arange(1, 2_000) / (1 - confidence_level) - 1 - 1e-6)
    if not (over := peaks[likely_error(peaks, confidence_level) > error]).size:
        return rows_needed(confidence_level)
    counts = over[-1] + np.unique(np.linspace(0, 2 / (1 - confidence_level), 2_000).round())
    return int(counts[likely_error(counts, confidence_level) > error].max()) + 1


def _labelled(model: Any, frame: pd.DataFrame, target: str | None) -> tuple[pd.DataFrame, Truth]:
    if target is None and not (target := origin_of(model).target):
        raise InputError("This model does not remember its outcome's column. Name it as the target.")
    truth = truth_of(model, frame, target)
    return model.matched(as_pandas(frame).iloc[truth.rows]), truth


def _recalibrated(model: Any, X: pd.DataFrame, truth: Truth, groups: Any) -> Any:
    if groups is not None and len(groups) != (n_rows := len(truth.rows) + truth.n_blank):
        raise InputError(f"There are {n_rows:,} rows but {len(groups):,} groups. Give one for each row.")
    groups = None if groups is None else np.asarray(groups, dtype=object)[truth.rows]
    scorer = model.estimator if isinstance(model, Recalibrated) else model
    new: Recalibrated
    if hasattr(model, "classes_"):
        new = RecalibratedClassifier(scorer, per_class=getattr(model, "per_class", False))
        new.fit(X, model.classes_[truth.values], groups)
    else:
        new = RecalibratedRegressor(scorer).fit(X, truth.values, groups)
    new.origin_ = model.origin_
    return new


def _of_sets(sets: Array, codes: Array) -> Price:
    return Price(float(1 - sets[np.arange(len(codes)), codes].mean()), float(np.mean(sets.sum(axis=1) != 1)))


def _of_intervals(model: Any, X: pd.DataFrame, values: Array, level: float) -> Price:
    low, high = intervals_at(model, X, [level])[0].T
    return Price(float(np.mean((values < low) | (values > high))), width=float(np.median(high - low)))
