"""A fitted model as JSON and plain arrays. Reading one can build only the classes listed here, and runs no code."""

from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from mkl_core.arrays import Array
from mkl_core.conformal.blend.classifier import ConformalMKLClassifier
from mkl_core.conformal.blend.full import FullBlend
from mkl_core.conformal.blend.members import BoundMember, Member, Panel, Recipe, ScopeMean
from mkl_core.conformal.blend.split import SplitBlend
from mkl_core.conformal.cross import CrossConformalClassifier, Fold, FoldModel
from mkl_core.conformal.knn import ConformalKNNClassifier, KnownRows
from mkl_core.conformal.reference import Reference
from mkl_core.conformal.regression import ConformalMKLRegressor
from mkl_core.data.origin import Origin
from mkl_core.data.schema import Rows, Schema
from mkl_core.kernels.blocks import Block, KernelSpec
from mkl_core.kernels.design import FactoredDictionary, Layout
from mkl_core.kernels.dictionary import Dictionary
from mkl_core.kernels.encoding import CategoryCoder, Encoder, RankCoder, TextCoder
from mkl_core.kernels.factors import FeatureMap
from mkl_core.kernels.families import FAMILIES, Additive, Precomputed
from mkl_core.kernels.prepared import ExplicitKernel, ImplicitKernel
from mkl_core.models.margin import KernelMetric, MarginMKLClassifier, WeightedKernel
from mkl_core.models.sparse import SparseMKLClassifier, SparseMKLRegressor
from mkl_core.models.sparse_path import SparsePath

ESTIMATORS: tuple[type, ...] = (
    *(SparseMKLClassifier, SparseMKLRegressor, MarginMKLClassifier),
    *(ConformalMKLClassifier, ConformalKNNClassifier, CrossConformalClassifier, ConformalMKLRegressor),
)
# These names, and their classes' fields, are the file format. Renaming one needs a new version and a migration.
_CLASSES: dict[str, Any] = {
    kind.__name__: kind
    for kind in (
        *ESTIMATORS,
        *(*FAMILIES.values(), Additive, ScopeMean, Block, Dictionary, KernelSpec),
        *(Rows, Schema, Encoder, CategoryCoder, TextCoder, RankCoder),
        *(
            FeatureMap,
            Layout,
            FactoredDictionary,
            SparsePath,
            ExplicitKernel,
            ImplicitKernel,
            WeightedKernel,
            KernelMetric,
        ),
        *(Member, BoundMember, Panel, Recipe, FullBlend, SplitBlend, KnownRows, Fold, FoldModel, Reference, Origin),
        LogisticRegression,
    )
}
_LOGISTIC_STATE = ("classes_", "coef_", "intercept_", "n_features_in_")


class GraphWriter:
    """``encode`` gives JSON values that refer to ``objects`` and ``arrays`` by position, so nothing is stored twice."""

    def __init__(self) -> None:
        self.objects: list[dict[str, Any]] = []
        self.arrays: list[Array] = []
        self._seen: dict[int, tuple[Any, dict[str, int]]] = {}

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.random.RandomState | np.random.Generator):
            return None  # a fitted model keeps the integer seed that it drew
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, list):
            return [self.encode(item) for item in value]
        if isinstance(value, tuple):
            return {"tuple": self.encode(list(value))}
        if isinstance(value, dict):
            return {"dict": [self.encode(list(pair)) for pair in value.items()]}
        if isinstance(value, pd.Index):
            return {"index": self.encode([value.tolist(), value.name])}
        if isinstance(value, pd.Series):
            return {"series": self.encode([value.to_numpy(), value.index, value.name])}
        if isinstance(value, pd.DataFrame):
            return {"frame": self.encode([value.to_numpy(), value.index, value.columns])}
        if isinstance(value, np.ndarray) and value.dtype == object:
            return {"cells": self.encode([value.ravel().tolist(), list(value.shape)])}
        if id(value) not in self._seen:
            self._seen[id(value)] = (value, self._store(value))  # holding the value keeps its id from being reused
        return self._seen[id(value)][1]

    def _store(self, value: Any) -> dict[str, int]:
        if isinstance(value, np.ndarray):
            self.arrays.append(value)
            return {"array": len(self.arrays) - 1}
        name = type(value).__name__
        if _CLASSES.get(name) is not type(value):
            raise TypeError(f"A model file holds only Kernelscope's own estimators, and this one contains a {name}.")
        state = {key: self.encode(getattr(value, key)) for key in _saved_names(value) if hasattr(value, key)}
        self.objects.append({"class": name, "state": state})
        return {"object": len(self.objects) - 1}


def decode(root: Any, objects: list[dict[str, Any]], arrays: list[Array]) -> Any:
    built: list[Any] = []
    readers = {
        "tuple": lambda items: tuple(items),
        "dict": lambda pairs: dict(pairs),
        "index": lambda parts: pd.Index(parts[0], name=parts[1]),
        "series": lambda parts: pd.Series(parts[0], parts[1], name=parts[2]),
        "frame": lambda parts: pd.DataFrame(*parts[:3]),
        "cells": lambda parts: np.array(parts[0], dtype=object).reshape(parts[1]),
        "array": lambda position: arrays[position],
        "object": lambda position: built[position],
    }

    def read(value: Any) -> Any:
        if isinstance(value, dict):
            ((tag, content),) = value.items()
            return readers[tag](read(content))
        return [read(item) for item in value] if isinstance(value, list) else value

    for entry in objects:
        kind, state = _CLASSES[entry["class"]], {key: read(value) for key, value in entry["state"].items()}
        if is_dataclass(kind) and kind is not Precomputed:
            built.append(_CLASSES[entry["class"]](**state))
        else:
            built.append(object.__new__(kind) if kind is Precomputed else kind())
            vars(built[-1]).update(state)
    return read(root)


def _saved_names(value: Any) -> tuple[str, ...]:
    if isinstance(value, Precomputed):
        return ("ids", "values")
    if isinstance(value, LogisticRegression):
        return (*value.get_params(), *_LOGISTIC_STATE)
    return tuple(entry.name for entry in fields(value)) if is_dataclass(value) else tuple(vars(value))
