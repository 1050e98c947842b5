"""A new promise for a new site, with the rows that it needs and its price."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.protocols import Calibrated, Predictor, gives_intervals, gives_sets, is_classifier, is_selective
from mkl_core.conformal.pvalues import check_level
from mkl_core.conformal.recalibrated.base import Recalibrated
from mkl_core.conformal.recalibrated.classifier import RecalibratedClassifier
from mkl_core.conformal.recalibrated.regressor import RecalibratedRegressor
from mkl_core.conformal.selective import SelectiveClassifier
from mkl_core.data.frames import as_pandas
from mkl_core.data.origin import ClassRecord
from mkl_core.errors import InputError
from mkl_core.phrases import percent
from mkl_core.stats.coverage import error_quantile, rows_needed
from mkl_core.stats.moments import median
from mkl_core.studies.calibration.intervals import intervals_at
from mkl_core.studies.check.drift import allowing_for_classes, check_drift
from mkl_core.studies.check.groups import Groups, groups_of
from mkl_core.studies.check.later_rows import Seen, fresh_truth
from mkl_core.studies.check.neglect import is_most
from mkl_core.studies.check.population import Design
from mkl_core.studies.check.prevalence import prevalence_of
from mkl_core.studies.check.truth import Truth
from mkl_core.studies.check.units import OtherUnit, columns_in_other_units, outcome_in_other_unit
from mkl_core.studies.deployment.levels import model_promise
from mkl_core.studies.deployment.prediction import Answers, predict_cases
from mkl_core.studies.deployment.remembered import origin_of
from mkl_core.studies.promise import Promise
from mkl_core.studies.wording import Worded

_ASSURANCE = 0.9
_MARGIN_SHARE = 0.5


@dataclass(frozen=True)
class Price:
    """Shares of the cases. A quantity has a median ``width`` in place of ``referred`` and ``wrong``."""

    missed: float | None
    referred: float | None = None
    width: float | None = None
    wrong: float | None = None


@dataclass(frozen=True)
class Recalibration(Worded):
    """``least_rows`` make the promise possible, and ``steady_rows`` keep the site's error under ``steady_error`` for 9
    samples in 10. Both count within each class or subgroup that has its own promise, of which the smallest has
    ``n_ranked``, and are for the strictest level. With those, the error is under ``likely_error`` 9 times in 10.

    ``before`` is None for a model that made no promise. ``absent`` has the model's classes of which there is no row.
    ``other_units`` has the columns, or the outcome, that seem to be in another unit than in training.
    """

    model: Calibrated
    confidence_level: float
    n_rows: int
    n_ranked: int
    least_rows: int
    steady_rows: int
    steady_error: float
    likely_error: float
    before: Price | None
    after: Price
    notes: tuple[str, ...]
    absent: tuple[str, ...]
    promise: Promise
    groups: Groups
    seen: Seen
    other_units: tuple[OtherUnit, ...]

    @property
    def neglected(self) -> list[ClassRecord]:
        """The classes of which the new model misses most."""
        return [own for own in origin_of(self.model).tested if is_most(own.missed, own.rows)]

    @property
    def severity(self) -> int:
        """2 if the new model must not be used, and 1 if it gives less than was asked."""
        if self.seen.spoil or self.other_units:
            return 2
        return int(
            self.n_ranked < self.least_rows or bool(self.promise.out_of_reach) or bool(self.absent or self.neglected)
        )


def recalibrate(
    model: Any,
    frame: pd.DataFrame,
    target: str | None = None,
    *,
    groups: Any = None,
    find_groups: bool = True,
    trust_units: bool = False,
    weights: str | None = None,
    prevalence: float | None = None,
    time: str | Sequence[str] = (),
    horizon: float | None = None,
) -> Any:
    """A new model whose promise holds for rows like these. The old one still does the scoring, and is not changed.

    A 95% promise needs at least 19 rows, and 122 ranked rows to keep the site's error under 7.5% for 9 samples in 10.
    Of 100 rows or more, a fifth may be set apart to learn the site's offset, so bring about 150. Where each class or
    subgroup has its own promise, each needs that many. A class with fewer gets the highest level that they support.

    Parameters
    ----------
    model : estimator
        Any fitted estimator of Kernelscope's or scikit-learn's. Recalibrating again replaces the earlier recalibration.
    frame : DataFrame
        A random sample of the new site's rows, none of which trained the model. Blank outcomes are left out, and so
        are a few rows that repeat training rows.
    target : str, optional
        The column of outcomes. By default, the one that the model was trained on.
    groups : str or array of shape (rows,), optional
        A column, or a value for each row. Rows that share one count as one, and the promise is marked as approximate.
    find_groups : bool, default=True
        Count copies once and, without ``groups``, use the model's own group column or else an id that repeats.
    trust_units : bool, default=False
        Go on though a column or the outcome seems to be in another unit.
    weights, prevalence, time, horizon : optional
        How the rows were sampled and followed, as in `check_model`. The new model is for that population.

    Returns
    -------
    estimator
        It predicts sets or intervals, and can be saved if the old one could. It keeps the old model's promise and
        its levels. Its risks are refitted, and later checks compare with ``frame``.

    Raises
    ------
    InputError
        If a column is missing, a label is unknown, no row has an outcome, or a unit seems to have changed.

    Warns
    -----
    UserWarning
        If rows are found among the model's training rows, or the new model gives less than the old one promised.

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
    design = Design(weights, prevalence, time, horizon)
    study = recalibration_study(
        model, frame, target, groups=groups, find_groups=find_groups, trust_units=trust_units, design=design
    )
    if study.other_units:
        raise InputError(f"{study.finding} If the units are right, pass trust_units=True.")
    if study.severity or study.seen.rows.any():
        warnings.warn(study.finding, stacklevel=2)
    return study.model


def recalibration_study(
    model: Predictor,
    frame: pd.DataFrame,
    target: str | None = None,
    *,
    confidence_level: float | None = None,
    groups: Any = None,
    find_groups: bool = True,
    trust_units: bool = False,
    design: Design = Design(),
) -> Recalibration:
    """`recalibrate`, with its price. A ``confidence_level`` becomes the new model's own."""
    model = design.around(model, frame, target)
    if target is None and not (target := origin_of(model).target):
        raise InputError("This model does not remember its outcome's column. Name it as the target.")
    if not len(frame := as_pandas(frame)):
        raise InputError("The table has no rows. Give rows whose outcome is known.")
    scorer = model.estimator if isinstance(model, Recalibrated) else model
    answers = predict_cases(model, frame)
    together = groups_of(model, frame, answers.X, target, groups, find_groups)
    truth, seen = fresh_truth(answers, frame, target, together.copies, [scorer], design)
    units, every = together.units[truth.rows], design.of_every_row(truth, model, frame, target)
    other_units = () if trust_units else _other_units(answers, truth, str(target), together, every)
    if together.found and len(np.unique(units)) == 1:  # such as one hospital, which is then the site itself
        together, units = Groups(None, together.copies), truth.rows
    X, origin = answers.X.iloc[truth.rows], origin_of(model)
    new, notes = _recalibrated(model, scorer, X, truth, units), list(truth.notes)
    if confidence_level is not None:
        check_level(confidence_level)
        notes += ["The one level that was asked for replaces each class's own."] * bool(origin.class_levels)
        origin = replace(origin, confidence_level=confidence_level, class_levels=())
    if origin.prevalence and not truth.prevalence:
        notes.append(
            f"The risks were for a prevalence of {percent(origin.prevalence)}, and are now for the mix of classes in "
            "these rows. If they are a case-control sample, give their prevalence."
        )
    origin = replace(origin, follow_up=truth.follow_up, prevalence=truth.prevalence)
    origin = replace(origin, weight_column=design.weight_column(model, frame), group=together.column or origin.group)
    new.origin_ = replace(origin, capped=True, tested=())
    promise, before, absent = model_promise(new), None, []
    weights = np.ones(len(X)) if truth.weights is None else truth.weights
    level = max([*promise.own.values(), *[promise.level] * (len(promise.own) < max(len(promise.calibration_sizes), 1))])
    if isinstance(new, RecalibratedClassifier | SelectiveClassifier):
        absent = list(map(str, np.delete(new.classes_, truth.values)))
        p = new.left_out_p(X) if isinstance(new, RecalibratedClassifier) else new.predict_p(X[new.in_calibration_])
        sets, codes = promise.sets(p), truth.values[new.in_calibration_]
        ranked = weights[new.in_calibration_]
        after = _of_sets(sets, codes, ranked)
        new.origin_ = replace(origin_of(new), tested=_records(new.classes_, sets, codes, ranked))
        if gives_sets(model):
            old_sets = model_promise(model, confidence_level).sets(answers.values[truth.rows])
            before = _of_sets(old_sets, truth.values, weights)
    else:
        after = replace(_of_intervals(new, X, truth, level), missed=None)  # these rows set the width
        if gives_intervals(model):
            before = _of_intervals(model, X, truth, level)
    n_calibration = int(np.min(new.within_.n_ranked if new.within_ else new.n_ranked_))
    steady_error = round((1 - level) * (1 + _MARGIN_SHARE), 12)
    needs = (rows_needed(level), rows_for(level, steady_error), steady_error, float(likely_error(n_calibration, level)))
    said, found = (*notes, *new.notes_[1:]), (promise, together, seen, other_units)
    return Recalibration(new, level, len(X), n_calibration, *needs, before, after, said, tuple(absent), *found)


def likely_error(n_calibration: Array | int, confidence_level: float) -> Array:
    """The error that 9 samples in 10 stay under."""
    return error_quantile(n_calibration, confidence_level, _ASSURANCE)


@lru_cache(maxsize=64)
def rows_for(confidence_level: float, error: float) -> int:
    """The fewest rows from which on `likely_error` is at most ``error``."""
    # It peaks at each count that lets one more rank fail.
    peaks = np.ceil(np.arange(1, 2_000) / (1 - confidence_level) - 1 - 1e-6)
    if not (over := peaks[likely_error(peaks, confidence_level) > error]).size:
        return rows_needed(confidence_level)
    counts = over[-1] + np.unique(np.linspace(0, 2 / (1 - confidence_level), 2_000).round())
    return int(counts[likely_error(counts, confidence_level) > error].max()) + 1


def _other_units(
    answers: Answers, truth: Truth, target: str, groups: Groups, weights: Array | None
) -> tuple[OtherUnit, ...]:
    """A column in another unit spoils the predictions, which then say nothing of the outcome's."""
    drift, units = check_drift(answers, groups=groups, weights=weights), groups.units[truth.rows]
    if is_classifier(answers.model):
        drift = allowing_for_classes(drift, answers, groups, prevalence_of(answers, truth, units, drift.budget), truth)
    if columns := columns_in_other_units(drift):
        return columns
    outcome = outcome_in_other_unit(answers, truth, target, units)
    return (outcome,) if outcome else ()


def _recalibrated(model: Predictor, scorer: Any, X: pd.DataFrame, truth: Truth, units: Array) -> Any:
    groups = units if len(np.unique(units)) < len(units) else None
    if not is_classifier(model):
        return RecalibratedRegressor(scorer).fit(X, truth.values, groups, sample_weight=truth.weights)
    per_class = getattr(model, "per_class", True)
    new = SelectiveClassifier(scorer) if is_selective(model) else RecalibratedClassifier(scorer, per_class=per_class)
    return new.fit(X, model.classes_[truth.values], groups, sample_weight=truth.weights)


def _of_sets(sets: Array, codes: Array, weights: Array) -> Price:
    missed, referred = ~sets[np.arange(len(codes)), codes], sets.sum(axis=1) != 1
    shares = np.average([missed, referred, missed & sets.any(axis=1)], axis=1, weights=weights).tolist()
    return Price(shares[0], shares[1], wrong=shares[2])


def _records(classes: Array, sets: Array, codes: Array, weights: Array) -> tuple[ClassRecord, ...]:
    """They replace those of fit's test, which were for the old promise."""
    records = []
    for code in np.unique(codes):
        own, named = codes == code, sets[:, code] & (sets.sum(axis=1) == 1)
        price = _of_sets(sets[own], codes[own], weights[own])
        right = float(np.average(own[named], weights=weights[named])) if named.any() else 0.0
        shares = (price.missed or 0.0, price.wrong or 0.0, price.referred or 0.0)
        share = float(np.average(own, weights=weights)) if np.ptp(weights) else None
        records.append(ClassRecord(str(classes[code]), int(own.sum()), *shares, int(named.sum()), right, share))
    return tuple(records)


def _of_intervals(model: Predictor, X: pd.DataFrame, truth: Truth, level: float) -> Price:
    low, high = intervals_at(model, X, [level])[0].T
    missed = np.average((truth.values < low) | (truth.values > high), weights=truth.weights)
    return Price(float(missed), width=float(median(high - low, truth.weights)))
