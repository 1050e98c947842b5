"""How well a panel predicts rows that had no part in choosing it, and how far sampling error could move that."""

import numpy as np
from scipy.linalg import eigh
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import log_softmax, softmax
from scipy.stats import t

from mkl_core.arrays import Array
from mkl_core.progress import checkpoint, track
from mkl_core.resources import one_thread
from mkl_core.studies.relevance.panel_search import Candidates

MEASURES = ("inefficiency", "miss", "loss")
"""The share of multiple sets, or the width; the share of wrong guesses, or their mean size; the squared error."""
_LANDMARKS = 60
_RIDGES = np.logspace(-1, 5, 13)
_FOR_MANY_SIZES = 1.2


@one_thread()
def fold_outputs(candidates: Candidates, test: Array, limits: list[tuple[int, float]]) -> tuple[Array, list[int]]:
    """Outputs (panels, test rows, targets) for a panel within each size and budget, and then for every measurement."""
    order = candidates.order(~test)
    panels = [*(candidates.within(order, *limit) for limit in limits), list(range(len(candidates.names)))]
    outputs = np.array([_outputs(candidates, panel, test) for panel in track(panels)])
    return candidates.targets[~test].mean(axis=0) + outputs, order


def _outputs(candidates: Candidates, panel: list[int], test: Array) -> Array:
    """Ridge regression on the panel's shapes and a Gaussian kernel over them, with the best leave-one-out penalty."""
    targets = candidates.targets[~test] - candidates.targets[~test].mean(axis=0)
    if not panel:
        return np.zeros((test.sum(), targets.shape[1]))
    shapes = np.hstack([candidates.shapes[column] for column in panel])
    landmarks = np.random.default_rng(0).permutation(np.flatnonzero(~test))[:_LANDMARKS]
    distances = cdist(shapes, shapes[landmarks], "sqeuclidean")
    likeness = np.exp(-distances / (distances.mean() or 1))
    sizes, axes = eigh(likeness[landmarks])
    kept = sizes > 1e-6 * sizes[-1]
    features = np.hstack([shapes, 2 * np.sqrt(len(panel)) * likeness @ (axes[:, kept] / np.sqrt(sizes[kept]))])
    features -= features[~test].mean(axis=0)
    known, new = features[~test], features[test]
    wide = known.shape[1] > len(known)
    sizes, axes = eigh(known @ known.T if wide else known.T @ known, driver="evd")
    kept = sizes > 1e-9 * max(sizes[-1], 1)
    sizes, left = sizes[kept], axes[:, kept] if wide else known @ axes[:, kept] / np.sqrt(sizes[kept])
    seen, squares = left.T @ targets, left**2

    def left_out_error(ridge: float) -> float:
        shrunk = sizes / (sizes + ridge)
        room = np.maximum(1 - 1 / len(known) - squares @ shrunk, 1e-9)
        return float((((targets - left @ (shrunk[:, None] * seen)) / room[:, None]) ** 2).sum())

    return new @ (known.T @ (left @ (seen / (sizes + min(_RIDGES, key=left_out_error))[:, None])))


def rescaled(outputs: Array, targets: Array) -> Array:
    """Held-out outputs as estimates or probabilities, by one slope of at least 0 and an intercept for each target."""
    outputs = outputs - outputs.mean(axis=0)
    if targets.shape[1] == 1:
        return targets.mean() + outputs * max(np.vdot(outputs, targets), 0) / (np.vdot(outputs, outputs) or 1)
    outputs = outputs / (outputs.std() or 1)

    def objective(point: Array) -> tuple[float, Array]:
        logs = log_softmax(point[0] * outputs + point[1:], axis=1)
        misfit = np.exp(logs) - targets
        slope = np.vdot(misfit, outputs) + point[0] / 10
        return float(point[0] ** 2 / 20 - np.vdot(targets, logs)), np.array([slope, *misfit.sum(axis=0)])

    start, bounds = np.array([0, *np.log(targets.mean(axis=0))]), [(0, None), *[(None, None)] * targets.shape[1]]
    point = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return softmax(point[0] * outputs + point[1:], axis=1)


def measures(estimates: Array, targets: Array, weights: Array, confidence_level: float, per_class: bool) -> Array:
    """`MEASURES` under each row of ``weights``. The cut-off is set anew each time, so that its chance counts too.

    It is set on the held-out scores themselves. Every panel then misses equally often, and their inefficiency compares.
    """
    checkpoint()
    shares, errors = weights / weights.sum(axis=1, keepdims=True), estimates - targets
    if targets.shape[1] == 1:
        misses = np.abs(errors[:, 0])
        inefficiency = 2 * _cut_offs(misses, weights, confidence_level)
    else:
        misses, scores = estimates.argmax(axis=1) != targets.argmax(axis=1), 1 - (estimates * targets).sum(axis=1)
        in_calibration = targets.T > 0 if per_class else [np.full(len(targets), True)]
        cuts = np.column_stack([_cut_offs(scores[rows], weights[:, rows], confidence_level) for rows in in_calibration])
        offered = (1 - estimates <= cuts[:, None, :] + 1e-12).sum(axis=2)
        inefficiency = (shares * (offered > 1)).sum(axis=1)
    return np.array([inefficiency, shares @ misses, shares @ (errors**2).sum(axis=1)])


def _cut_offs(scores: Array, weights: Array, confidence_level: float) -> Array:
    """The conformal quantile or, where the rows are too few for one, the largest score."""
    order = np.argsort(scores)
    counts = weights[:, order].cumsum(axis=1)
    below = (counts < confidence_level * (counts[:, -1:] + 1) - 1e-9).sum(axis=1)
    return scores[order][np.minimum(below, len(scores) - 1)]


def beats_guessing(estimates: Array, targets: Array, weights: Array, n_units: int) -> bool:
    """Whether any panel's ``estimates`` (panels, rows, targets) go with the targets beyond sampling error."""
    centre = targets.mean(axis=0)
    agreement, margins = gap_and_margin(((estimates - centre) * (targets - centre)).sum(axis=2) @ weights.T, n_units)
    return bool((agreement > _FOR_MANY_SIZES * margins + 1e-3 * ((targets - centre) ** 2).sum()).any())


def gap_and_margin(differences: Array, n_units: int) -> tuple[Array, Array]:
    """The difference on the real rows, first along the last axis, and its 95% margin from the resamples after it."""
    spread = differences[..., 1:].std(axis=-1, ddof=1)
    return differences[..., 0], t.ppf(0.975, n_units - 1) * spread
