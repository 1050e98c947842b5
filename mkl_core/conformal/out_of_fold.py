"""A model's answers for its own training rows, each given without that row's label."""

from typing import Any

import numpy as np
from scipy.stats import rankdata

from mkl_core.arrays import Array
from mkl_core.conformal.blend.classifier import ConformalMKLClassifier
from mkl_core.conformal.blend.full import FullBlend
from mkl_core.conformal.calibrator import label_counts
from mkl_core.conformal.pvalues import margin_scores, p_values
from mkl_core.conformal.quantity.full import FullIntervals
from mkl_core.conformal.quantity.regressor import ConformalBlendRegressor

_LEAST_Z = 3


def out_of_fold_p_values(model: Any) -> Array | None:
    """Of shape (calibration rows, classes), from held-out or leave-one-out outputs. Only the blend keeps those."""
    if type(model) is not ConformalMKLClassifier:
        return None
    blend = model._blend
    if isinstance(blend, FullBlend):
        outputs, codes = blend._training_fit.left_out[:, blend.in_calibration], blend.codes[blend.in_calibration]
    else:
        if blend.outputs is None:
            return None
        outputs, codes = blend.outputs, blend.codes
    scores, rows = margin_scores(outputs), np.arange(len(codes))
    if isinstance(blend, FullBlend) and not any(_follows(own, codes == code) for code, own in enumerate(-scores)):
        return None
    counts = label_counts(scores[codes, rows], codes, scores.T, model.per_class)
    counts[rows, codes, 1:] -= 1  # a row is not ranked against itself
    return p_values(counts, np.random.default_rng(0).random((len(codes), 1)) if model.smooth else 1.0)


def out_of_fold_estimates(model: Any) -> Array | None:
    """Leave-one-out estimates. The blend for a big table keeps only its misses, and so has none."""
    if type(model) is not ConformalBlendRegressor or not isinstance(model._intervals, FullIntervals):
        return None
    left_out = model._intervals.left_out
    return model._in_units(left_out) if _follows(left_out, model._intervals.targets) else None


def _follows(outputs: Array, truth: Array) -> bool:
    """Whether they rise together beyond sampling error.

    A model that has found nothing is nearly flat, so leaving a row out moves it as much as the measurements do. Its
    leave-one-out answers are then unlike those for new rows.
    """
    if not (np.ptp(outputs) and np.ptp(truth.astype(float))):
        return False
    return bool(np.corrcoef(rankdata(outputs), rankdata(truth))[0, 1] * np.sqrt(len(truth) - 1) >= _LEAST_Z)
