"""Columns and outcomes that seem to be in another unit than in training."""

from dataclasses import dataclass

import numpy as np

from mkl_core.arrays import Array
from mkl_core.conformal.protocols import is_calibrated, is_classifier
from mkl_core.studies.calibration.intervals import intervals_at
from mkl_core.studies.check.drift import Drift
from mkl_core.studies.check.drift_columns import VALUES, Numbers, of_numbers
from mkl_core.studies.check.drift_tests import GROSS_RATIO
from mkl_core.studies.check.truth import Truth
from mkl_core.studies.deployment.prediction import Answers

_NO_OVERLAP = 0.9
_FEWEST, _MOST = 5, 500
_LEVELS = [0.1, 0.3, 0.5, 0.7, 0.9]


@dataclass(frozen=True)
class OtherUnit:
    """``ratio`` is the factor between the values, and ``degrees`` their scale of temperature, if either fits."""

    name: str
    ratio: float | None
    degrees: str | None
    is_outcome: bool = False


def columns_in_other_units(drift: Drift) -> tuple[OtherUnit, ...]:
    shifted = [own for own in drift.columns if own.severity and own.kind == "number" and VALUES in own.large]
    return tuple(
        OtherUnit(own.name, numbers.ratio, numbers.degrees)
        for own in shifted
        if (numbers := own.numbers) and not (own.moves_on or own.date_form) and _is_suspect(numbers)
    )


def outcome_in_other_unit(answers: Answers, truth: Truth, target: str, units: Array) -> OtherUnit | None:
    """A model keeps no outcomes, so these are compared with the ones that its intervals expect."""
    model, order = answers.model, np.random.default_rng(0).permutation(len(truth.rows))
    some = order[np.sort(np.unique(units[order], return_index=True)[1])][:_MOST]
    if is_classifier(model) or len(some := some if len(some) >= _FEWEST else order[:_MOST]) < _FEWEST:
        return None
    values, centres = truth.values[some], answers.values[truth.rows[some]]
    if is_calibrated(model):
        ends = intervals_at(model, answers.X.iloc[truth.rows[some]], _LEVELS).ravel()
        expected = np.sort(ends[np.isfinite(ends)])
        if len(expected):
            low, high = expected[[0, -1]]
            far = np.abs(values - (low + high) / 2) > 2 * (high - low)
            found = of_numbers(target, expected[len(_LEVELS) :: 2 * len(_LEVELS)], values, far, 1)
            if found.p_value < 0.001 and (own := found.numbers) and (own.ratio or own.degrees or own.far_share >= 0.5):
                return OtherUnit(target, own.ratio, own.degrees, True)
            if np.quantile(expected, 0.25) < 0:
                return None  # a ratio means nothing about zero
    if (values >= 0).all() and min(centres.mean(), np.median(centres), np.median(values)) > 0:
        ratios = np.array([values.mean() / centres.mean(), np.median(values) / np.median(centres)])
        if ratios.min() > GROSS_RATIO or ratios.max() < 1 / GROSS_RATIO:
            return OtherUnit(target, float(ratios[0]), None, True)
    return None


def _is_suspect(numbers: Numbers) -> bool:
    apart = numbers.far_share >= 0.5 or numbers.outside_share >= _NO_OVERLAP
    return numbers.other_unit or (apart and numbers.before[0] < numbers.before[-1])
