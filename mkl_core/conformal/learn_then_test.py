"""Bounds on the error among a classifier's answers, by Learn then Test (Angelopoulos and others, 2021).

Each threshold has an exact binomial test. They are taken from strict to loose in Wiens's fallback procedure (2003),
which holds the chance of any false bound to 1 − `ASSURANCE`, whatever the error does between thresholds.
"""

import numpy as np
from scipy import stats

from mkl_core.arrays import Array
from mkl_core.stats.weights import mean_case_weights

ASSURANCE = 0.9
THRESHOLDS = np.concatenate([np.arange(950, 150, -50), np.arange(150, 50, -25), np.arange(50, -1, -10)]) / 1_000
"""On a label's lead in p-value. A class's own p-values are uniform, so about 1 − t of its cases lead by over t."""
_STARTS = (0.7, 0.35, 0.175)
_FEWEST_FOR_A_FURTHER_START = 60  # with no error among them, half the tail shows 5%


def error_bounds(leads: Array, right: Array, expected: float, weights: Array | None = None) -> Array:
    """For each of `THRESHOLDS`, the least error that can be promised when cases with such a lead are answered.

    ``leads`` and ``right`` are one label's, on rows that its scores never saw. ``expected`` is about how many of them
    have that label. It places the starts, so it must not be counted on these rows.

    With ``weights`` the bounds are approximate. The right and the wrong rows are each counted at their effective size,
    and the odds of an error are then restored. So an error that would weigh much is allowed for, though none was seen.
    """
    answered = leads > THRESHOLDS[:, None]
    weights = np.ones(len(right)) if weights is None else weights
    if_wrong, if_right = mean_case_weights(weights, right.astype(int), 2)
    errors, hits = answered @ (weights * ~right) / if_wrong, answered @ (weights * right) / if_right
    starts = [_STARTS[0], *(share for share in _STARTS[1:] if share * expected >= _FEWEST_FOR_A_FURTHER_START)]
    places = [np.abs(THRESHOLDS - (1 - share)).argmin() for share in starts]
    tails, bounds = np.bincount(places, minlength=len(THRESHOLDS)) * (1 - ASSURANCE) / len(starts), np.ones(len(hits))
    for start in places:
        upper = stats.beta.isf(tails[start:].cumsum(), errors[start:] + 1, hits[start:])
        upper /= 1 + (1 - upper) * (if_right / if_wrong - 1)
        bounds[start:] = np.minimum(bounds[start:], np.maximum.accumulate(np.nan_to_num(upper, nan=1.0)))
    return np.minimum.accumulate(bounds[::-1])[::-1]  # a looser threshold answers these cases too
