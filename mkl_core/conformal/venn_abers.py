"""Inductive Venn–Abers ranges, by the convex hulls of Vovk, Petej and Fedorova (2015)."""

import numpy as np

from mkl_core.arrays import Array
from mkl_core.stats.weights import mean_case_weights

_LEAST_WEIGHT = 1e-6  # less would be lost in the running sums

Point = tuple[float, float]


def venn_abers(scores: Array, hits: Array, new_scores: Array, weights: Array | None = None) -> Array:
    """Each new row's value (new rows, 2) in the rising fit of ``hits`` to ``scores``, were it a miss and a hit.

    With ``weights``, it weighs as much as a miss or a hit from the population does on average.
    """
    scores, new_scores = scores.round(9), new_scores.round(9)
    weights = np.ones(len(hits)) if weights is None else weights
    as_miss, as_hit = weights / mean_case_weights(weights, hits.astype(int), 2)[:, None]
    low = 1 - _share_as_hit(-scores, ~hits, -new_scores, as_miss)
    return np.column_stack([low, _share_as_hit(scores, hits, new_scores, as_hit)])


def widened_to_hold(ranges: Array, risks: Array) -> Array:
    return np.stack([np.minimum(ranges[..., 0], risks), np.maximum(ranges[..., 1], risks)], axis=-1)


def _share_as_hit(scores: Array, hits: Array, new_scores: Array, weights: Array) -> Array:
    """The fit is the slope of the lower hull of (rows so far, hits so far). The new hit is moved along it."""
    levels, places = np.unique(scores[felt := weights > _LEAST_WEIGHT], return_inverse=True)
    counts, totals = np.bincount(places, weights[felt]), np.bincount(places, (weights * hits)[felt]).cumsum()
    points: list[Point] = list(zip(counts.cumsum().tolist(), totals.tolist(), strict=True))
    hull: list[Point] = []  # from right to left, and only as far as the new row's own edge
    for point in [*reversed(points), (0, 0), (-1, -1)]:
        _extend(hull, point)
    shares = []
    for rows, found in points:
        right, left = hull[-2:]
        shares.append((right[1] - left[1]) / (right[0] - left[0]))
        if _is_below(passed := (rows - 1, found - 1), left, right):
            hull.pop()
            _extend(hull, passed)
    return np.append(shares, 1.0)[levels.searchsorted(new_scores)]


def _extend(hull: list[Point], point: Point) -> None:
    while len(hull) > 1 and not _is_below(hull[-1], point, hull[-2]):
        hull.pop()
    hull.append(point)


def _is_below(point: Point, left: Point, right: Point) -> bool:
    return (point[1] - left[1]) * (right[0] - left[0]) < (right[1] - left[1]) * (point[0] - left[0])
