"""A model's answers for its own training rows, each given without that row's label."""

from typing import Any

import numpy as np

from mkl_core.arrays import Array
from mkl_core.conformal.blend.classifier import ConformalMKLClassifier
from mkl_core.conformal.blend.full import FullBlend
from mkl_core.conformal.blend.split import NotHeldError
from mkl_core.conformal.pvalues import held_out_counts, margin_scores, p_values
from mkl_core.conformal.quantity.full import FullIntervals
from mkl_core.conformal.quantity.regressor import ConformalBlendRegressor


def unseen_p_values(model: Any) -> Array | None:
    """Of shape (ranked rows, classes), from held-out or leave-one-out outputs. Only the blend keeps such outputs."""
    if type(model) is not ConformalMKLClassifier:
        return None
    blend = model._blend
    if isinstance(blend, FullBlend):
        outputs, codes = blend._training_fit.left_out[:, blend.ranked], blend.codes[blend.ranked]
    else:
        try:
            outputs, codes = blend._held_outputs, blend.codes
        except NotHeldError:
            return None
    scores, rows = margin_scores(outputs), np.arange(len(codes))
    counts = held_out_counts(scores[codes, rows], codes, scores, model.per_class)
    counts[rows, codes, 1:] -= 1  # a row is not ranked against itself
    return p_values(counts, np.random.default_rng(0).random((len(codes), 1)) if model.smooth else 1.0)


def unseen_estimates(model: Any) -> Array | None:
    """Leave-one-out estimates. The blend for a big table keeps only its misses, and so has none."""
    if type(model) is not ConformalBlendRegressor or not isinstance(model._intervals, FullIntervals):
        return None
    return model._in_units(model._intervals.left_out)
