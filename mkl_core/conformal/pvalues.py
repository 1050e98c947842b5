"""From scores to p-values, and from p-values to sets."""

from numbers import Real

import numpy as np

from mkl_core.arrays import Array
from mkl_core.errors import InputError
from mkl_core.stats.coverage import TOLERANCE
from mkl_core.stats.weights import of_rows


def rank_counts(scores: Array, new_scores: Array, in_calibration: Array, weights: Array | None = None) -> Array:
    """How many calibration rows are stranger than each new row, how many tie with it, and how many there are.

    As in full conformal prediction, ``scores`` has shape (new rows, rows). ``new_scores`` is (new rows,), and
    ``in_calibration`` a mask of rows, which count as their ``weights``. Returns shape (new rows, 3).
    """
    known = scores[..., in_calibration]
    low, high = tie_range(new_scores)
    masks, own = (known > high[:, None], known >= low[:, None]), of_rows(weights, in_calibration)
    stranger, at_least = (mask.sum(axis=1) if own is None else mask @ own for mask in masks)
    total = known.shape[-1] if own is None else own.sum()
    return np.column_stack([stranger, at_least - stranger, np.full(len(new_scores), total)])


def p_values(counts: Array, tie_share: Array | float = 1.0) -> Array:
    """(1 + the rows at least as strange) / (calibration rows + 1). A uniform ``tie_share`` smooths it."""
    p = (counts[..., 0] + tie_share * (counts[..., 1] + 1)) / (counts[..., 2] + 1)
    return np.minimum(p, 1)  # sums of weights are rounded


def prediction_sets(p: Array, confidence_level: float) -> Array:
    """The labels with p > a, where a = 1 − confidence level."""
    check_level(confidence_level)
    return p > 1 - confidence_level + TOLERANCE


def clear_answers(sets: Array) -> Array:
    """The code of each set's one label, or −1 if it has several or none."""
    return np.where(sets.sum(axis=1) == 1, sets.argmax(axis=1), -1)


def best_labels(p: Array, risks: Array | None) -> Array:
    """The codes with the largest p-value. A case stranger than all has equal ones, and then the risk decides."""
    return (p if risks is None else np.where(p == p.max(axis=1, keepdims=True), risks, -1)).argmax(axis=1)


def leads(p: Array) -> Array:
    """Each label's p-value, less the largest of the others."""
    second, first = np.sort(p, axis=1)[:, -2:].T[:, :, None]
    return p - np.where(p == first, second, first)


def check_level(confidence_level: float) -> None:
    if not isinstance(confidence_level, Real) or not 0 < confidence_level < 1:
        raise InputError(f"The confidence level is {confidence_level}. Use a share between 0 and 1, such as 0.95.")


def margin_scores(outputs: Array) -> Array:
    """Each label's strangeness, from outputs (..., outputs, rows): how far it trails the best other label.

    One output stands for two classes, and gives −y·f. Returns shape (..., classes, rows).
    """
    if outputs.shape[-2] == 1:
        return np.concatenate([outputs, -outputs], axis=-2)
    ordered = np.sort(outputs, axis=-2)
    best, second = ordered[..., -1:, :], ordered[..., -2:-1, :]
    return np.where(outputs == best, second, best) - outputs


def tie_range(scores: Array) -> tuple[Array, Array]:
    slack = TOLERANCE * np.maximum(1, np.abs(np.nan_to_num(scores, posinf=0, neginf=0)))
    return scores - slack, scores + slack


def at_places(scores: Array, places: Array, weights: Array | None) -> Array:
    """Along the last axis, the sorted ``scores`` at ``places``, or the first whose running ``weights`` reach those."""
    if weights is None:
        return np.sort(scores)[..., places]
    below = weights[order := np.argsort(scores)].cumsum(axis=-1)[..., :-1]
    reached = np.stack([(below < place).sum(axis=-1) for place in places], axis=-1)
    return np.take_along_axis(scores, np.take_along_axis(order, reached, axis=-1), axis=-1)
