"""What each column contributes to a sparse fit, over all the kernels that read it."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge

from mkl_core.arrays import Array
from mkl_core.data.schema import Rows
from mkl_core.models.sparse_path import SparsePath
from mkl_core.models.splits import at_most
from mkl_core.stats.moments import mean
from mkl_core.stats.weights import of_rows

_ROWS = 2_000
_SWAPPED_ROWS = 200
_SWAPPING_WORK = 5e8
_BACKGROUND_ROWS = 40


def column_shares(
    path: SparsePath, point: int, rows: Rows, kernels: Array | None = None, weights: Array | None = None
) -> pd.Series:
    """Each column's share of the fit, or of its part in a mask of ``kernels``. They sum to 1, or are all 0.

    A column's size is how far the fit moves when the column takes another row's value. Where the fit is a sum over
    columns, that is exactly the standard deviation of the column's part. An interaction counts for all its columns.
    """
    encoder = path.factored.encoder
    sample = at_most(len(rows), _ROWS, 0)
    rows, weights = rows[sample], of_rows(weights, sample)
    points, having = encoder(rows), encoder.schema.having(rows)
    slopes, curved = _terms(path, point, kernels)
    chances = None if weights is None else weights / weights.sum()
    own, other = np.random.default_rng(0).choice(len(points), size=(2, _SWAPPED_ROWS), p=chances)
    parts: dict[str, Array] = defaultdict(lambda: np.zeros((len(points), slopes.shape[1])))
    moves: dict[str, Array] = defaultdict(lambda: np.zeros((_SWAPPED_ROWS, slopes.shape[1])))
    for kernel, function in curved.items():
        names = path.factored.specs[kernel].columns
        positions = np.array(encoder.positions(names))
        view, have = points[:, positions], having.get(path.factored.specs[kernel].source, np.ones(len(rows), bool))
        if not have.any():
            continue
        if len(names) == 1:
            parts[names[0]] += function(view)
        elif _SWAPPED_ROWS * len(names) * len(positions) * len(path.factored.maps[kernel].landmarks) > _SWAPPING_WORK:
            # Too wide to probe a column at a time, so the nearest linear function is split in its place.
            nearest = Ridge().fit(view[have], function(view[have]), of_rows(weights, have))
            slopes[positions] += nearest.coef_.reshape(-1, len(positions)).T
        else:
            before, both = (
                function(view[own]),
                (have[own] & have[other])[:, None] / np.sqrt(np.average(have, weights=weights)),
            )
            for name in names:
                swapped = np.where(np.isin(positions, encoder.slots[name]), view[other], view[own])
                moves[name] += both * (before - function(swapped))
    sizes = pd.Series(0.0, index=list(encoder.schema.kinds), name="share")
    for name, slot in encoder.slots.items():
        if name in parts or name in moves or slopes[slot].any():
            part = parts[name] + points[:, slot] @ slopes[slot]
            joint = moves[name] * (moves[name] / 2 + part[own] - part[other])
            variance = mean((part - mean(part, weights)) ** 2, weights)
            sizes[name] = np.sqrt(max(variance.sum() + joint.mean(axis=0).sum(), 0))
    return sizes / (sizes.sum() or 1)


def column_curve(
    path: SparsePath, point: int, name: str, probes: Rows, rows: Rows, weights: Array | None = None
) -> Array:
    """The fit at each probe's value of one column, up to a constant, with the other columns averaged over ``rows``.

    Returns an array of shape (probes, outputs).
    """
    encoder, specs = path.factored.encoder, path.factored.specs
    slopes, curved = _terms(path, point, np.array([name in spec.columns for spec in specs]))
    slot, points = encoder.slots[name], encoder(probes)
    usable = np.flatnonzero(having if (having := ~encoder.absent(rows)[:, slot.start]).any() else ~having)
    if weights is None or len(usable) <= _BACKGROUND_ROWS:
        sample = usable[at_most(len(usable), _BACKGROUND_ROWS, 0)]
        weights = of_rows(weights, sample)
    else:  # so few rows would else be ruled by the heaviest among them
        chances, weights = weights[usable] / weights[usable].sum(), None
        sample = np.random.default_rng(0).choice(usable, _BACKGROUND_ROWS, p=chances)
    background = encoder(rows[sample])
    curve = points[:, slot] @ slopes[slot]
    for kernel, function in curved.items():
        positions = encoder.positions(specs[kernel].columns)
        others = background[: 1 if len(specs[kernel].columns) == 1 else None, positions]
        each = [function(np.where(np.isin(positions, slot), points[:, positions], o)) for o in others]
        curve += np.average(each, axis=0, weights=of_rows(weights, slice(len(others))))
    return curve


def _terms(path: SparsePath, point: int, kernels: Array | None) -> tuple[Array, dict[int, Callable[[Array], Array]]]:
    """The linear kernels' slopes, (encoded columns, outputs), and each curved kernel's function of its own columns."""
    factored, layout = path.factored, path.factored.layout
    coefs = path.coefs[point] if kernels is None else path.coefs[point] * kernels[layout.owner]
    on_features = layout.slopes(coefs).T
    slopes = np.zeros((factored.encoder.width, len(coefs)))
    slopes[factored.linear_positions] = on_features[: len(factored.linear_positions)]

    def function(kernel: int) -> Callable[[Array], Array]:
        feature_map = factored.maps[kernel]
        dual = feature_map.projection @ on_features[layout.feature[layout.entries(kernel)]]
        return lambda view: feature_map.kernel(view, feature_map.landmarks) @ dual

    return slopes, {j: function(j) for j in factored.maps if coefs[:, layout.entries(j)].any()}
