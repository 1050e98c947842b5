"""The solution of sparse MKL."""

from typing import Any

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.kernels.design import FactoredDictionary, Layout
from mkl_core.models.sparse_path import SparsePath
from mkl_core.saving import codecs as c
from mkl_core.saving.records import Key, record
from mkl_core.saving.state.kernels import BASE_KERNEL, FEATURE_MAP, check_columns, check_points
from mkl_core.saving.state.tables import ENCODER_KEY


def _check_layout(layout: Layout, place: c.Place) -> None:
    place.at("owner").require(np.all(np.diff(layout.owner) >= 0), "is out of order")
    place.at("n_features").require(layout.n_features <= len(layout.owner), "is more than the entries")


_LAYOUT = record(
    Layout,
    Key("n_features", c.WHOLE, settles=lambda count: {"n_features": count}),
    Key("owner", c.integers("entries?", below="n_kernels")),
    Key("feature", c.integers("entries?", below="n_features")),
    Key("scale", c.floats("entries?")),
    shares=("n_kernels",),
    check=_check_layout,
)


def _check_features(factored: FactoredDictionary, place: c.Place) -> None:
    layout, encoder = factored.layout, factored.encoder
    place.at("linear_positions").require(len(factored.linear_positions) <= layout.n_features, "is too long")
    for kernel, feature_map in factored.maps.items():
        spec, here = factored.specs[kernel], place.at("maps").at(kernel)
        check_columns(spec.kernel, spec.columns, place.at("kernels").at(kernel))
        check_points(feature_map.kernel, feature_map.landmarks, encoder, encoder.positions(spec.columns), here)
        here.require(feature_map.rank == len(layout.owner[layout.entries(kernel)]), "does not fit the layout")


_FEATURES = record(
    FactoredDictionary,
    Key("kernels", c.list_of(BASE_KERNEL, "n_kernels"), "specs"),
    ENCODER_KEY,
    Key("layout", _LAYOUT),
    Key("linear_positions", c.integers("linear?", below="width")),
    Key("linear_centre", c.floats("linear?")),
    Key("maps", c.pairs_of(c.index(below="n_kernels"), FEATURE_MAP)),
    check=_check_features,
)


def _solution(weights: Array, shares: Array, **parts: Any) -> SparsePath:
    rows = pd.Index(parts["epsilons"], name="epsilon")
    names = pd.Index([spec.name for spec in parts["factored"].specs], name="kernel")
    return SparsePath(weights=pd.DataFrame(weights, rows, names), shares=pd.DataFrame(shares, rows, names), **parts)


def _sizes(factored: FactoredDictionary) -> dict[str, int]:
    return {"points": 1, "n_kernels": len(factored.specs), "entries": len(factored.layout.owner)}


SOLUTION = record(
    _solution,
    Key("features", _FEATURES, "factored", settles=_sizes),
    Key("coefs", c.floats("points", "outputs", "entries")),
    Key("intercepts", c.floats("points", "outputs")),
    Key("epsilons", c.floats("points", finite=False)),
    Key("epsilon_max", c.ANY_NUMBER),
    Key("weights", c.floats("points", "n_kernels")),
    Key("shares", c.floats("points", "n_kernels")),
    Key("objectives", c.floats("points", finite=False)),
    Key("gaps", c.floats("points", finite=False)),
    Key("tied", c.mask("points")),
)
