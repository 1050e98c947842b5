"""Version 1 of the model file, turned into the state of version 2.

Version 1 was a graph of objects under their class and field names. Here those are only text, and the result is plain
data, which is then checked like any other file. Nothing in this file may follow a later change in the package.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

from mkl_core.reading.limits import MEGABYTE
from mkl_core.saving.archive import ArchiveReader, PartError

Fields = dict[str, Any]

# The constants that version 1 took from the code.
_LIMITS = {
    "max_levels": 100,
    "max_terms": 1_000,
    "width_rows": 1_000,
    "gain_rows": 300,
    "anchor_rows": 1_500,
    "residual_trace": 1e-6,
}
_FAR = {"far_factor": 1.5, "usual_share": 0.99}
_OBJECT_BYTES = 200 * MEGABYTE


class _Converted(dict):
    """An object's new state. It is made once and shared, however often the graph refers to it."""

    old: Fields


def read_version_1(archive: ArchiveReader) -> Any:
    archive.limit += _OBJECT_BYTES  # its writer counted the arrays and the text, but not the objects they become
    return _state_from_graph(archive.json("model.json"))


def _state_from_graph(graph: Any) -> Any:
    converted: list[_Converted] = []

    def read(value: Any) -> Any:
        if not isinstance(value, dict):
            return [read(item) for item in value] if isinstance(value, list) else value
        ((tag, content),) = value.items()
        return converted[content] if tag == "object" else _TAGS[tag](read(content))

    part = "objects"
    try:
        for position, entry in enumerate(graph["objects"]):
            part = f"objects[{position}]"
            old = {name: read(value) for name, value in entry["state"].items()}
            converted.append(_Converted(_CLASSES[entry["class"]](old)))
            converted[-1].old = old
            entry.clear()  # the new state takes its place in memory
        part = "root"
        return read(graph["root"])
    except KeyError as error:
        raise PartError(part, f"has a missing or unknown name, “{str(error.args[0])[:60]}”") from None
    except (IndexError, TypeError, ValueError, AttributeError):
        raise PartError(part, "has the wrong type or shape, or refers to no object") from None


def _cells(parts: list) -> list:
    """A list of labels, or a table as a list of its columns."""
    items, shape = parts
    if len(shape) == 1:
        return items
    rows, columns = map(int, shape)
    if rows < 1 or rows * columns != len(items):
        raise ValueError
    return [items[column::columns] for column in range(columns)]


_TAGS: dict[str, Callable[[Any], Any]] = {
    "array": lambda position: {"array": position},
    "tuple": lambda items: items,
    "dict": lambda pairs: pairs,
    "cells": _cells,
    "index": lambda parts: parts[0],
    "series": lambda parts: {"values": parts[0], "names": parts[1]},
    "frame": lambda parts: parts[0],  # its labels repeat the kernels' names
}


def _keys(listed: str, **added: Any) -> Callable[[Fields], Fields]:
    """``listed`` holds the new keys, each followed by ``=`` and its old name where that differs."""
    names = [(name.partition("=")[0], name.rpartition("=")[2]) for name in listed.split()]
    return lambda old: {new: old[name] for new, name in names} | added


def _family(family: str, listed: str = "") -> Callable[[Fields], Fields]:
    def convert(old: Fields) -> Fields:
        if any(isinstance(value, list | dict) for value in old.values()):
            raise TypeError
        return _keys(listed, family=family)(old)

    return convert


def _parameter(value: Any) -> Any:
    if isinstance(value, list):
        return {"pairs": value}
    if isinstance(value, dict) and "family" in value:
        return {"kernel": value}
    if isinstance(value, dict) and "parameters" in value:
        return {"estimator": {"kind": value["kind"], "parameters": value["parameters"]}}
    return value


def _parameters(kind: str, old: Fields) -> Fields:
    return {
        "kind": kind,
        "parameters": {name: _parameter(item) for name, item in old.items() if name == name.strip("_")},
    }


def _estimator(kind: str, schema_at: str, listed: str) -> Callable[[Fields], Fields]:
    first, *steps = schema_at.split(".")

    def convert(old: Fields) -> Fields:
        if all(name == name.strip("_") for name in old):  # another estimator's parameter, never fitted
            return _parameters(kind, old)
        schema = reduce(lambda part, name: part.old[name], steps, old[first])
        common = {"named": "feature_names_in_" in old, "schema": schema, "origin": old.get("origin_")}
        return _parameters(kind, old) | common | _keys(f"columns=_columns notes=notes_ {listed}")(old)

    return convert


def _logistic(old: Fields) -> Fields:
    fitted = _keys("classes=classes_ coefs=coef_ intercepts=intercept_")(old) if "classes_" in old else {}
    if fitted.get("intercepts") == 0:
        fitted["intercepts"] = None
    return _parameters("logistic_regression", old) | fitted


def _fitted_members(old: Fields) -> Fields:
    ranks = None if old["ranker"] is None else old["ranker"]["ordered"]
    return _keys("encoder members", sorted_columns=ranks)(old)


_SPARSE, _REFERENCE = "_fit.factored.encoder.schema", "reference_.schema"
_PROMISE = "guarantee=guarantee_ reference=reference_"
_RANKING = f"{_PROMISE} classes=classes_ n_ranked=n_ranked_ seed=_seed"
_CLASSES: dict[str, Callable[[Fields], Fields]] = {
    "Linear": _family("Linear"),
    "Text": _family("Text"),
    "Gaussian": _family("Gaussian", "sigma2 stretch"),
    "Laplace": _family("Laplace", "scale stretch"),
    "Polynomial": _family("Polynomial", "degree offset"),
    "Sigmoid": _family("Sigmoid", "r"),
    "Additive": _family("additive on ranks"),
    "Precomputed": _keys("ids values", family="Precomputed"),
    "ScopeMean": _keys("parts positions gains", family="mean over scope"),
    "Block": _keys("kernel scope columns source"),
    "Dictionary": _keys("dictionary=blocks"),
    "KernelSpec": _keys("name subject kernel columns block source"),
    "Origin": _keys("target id_column confidence_level missing decimal thousands"),
    "Schema": _keys("kinds ids"),
    "Rows": _keys("numbers words"),
    "Reference": _keys("rows places categories", limits=_LIMITS, **_FAR),
    "CategoryCoder": _keys("levels centre gain", kind="category"),
    "TextCoder": _keys("terms rarity", kind="text"),
    "RankCoder": _keys("ordered"),
    "Encoder": _keys("fill centre gain coders"),
    "FeatureMap": _keys("kernel landmarks projection centre negative_share unexplained"),
    "Layout": _keys("n_features owner feature scale"),
    "FactoredDictionary": _keys("kernels=specs encoder layout linear_positions linear_centre maps"),
    "SparsePath": _keys("features=factored coefs intercepts epsilons epsilon_max weights shares objectives gaps tied"),
    "ExplicitKernel": _keys("feature_map centre gain anchors", kind="explicit"),
    "ImplicitKernel": _keys("kernel anchors averaging anchor_means gain", kind="implicit"),
    "WeightedKernel": _keys("weight positions axes shrink prepared"),
    "KernelMetric": _keys("encoder parts"),
    "Member": _keys("kernel column_sets on_ranks"),
    "BoundMember": _keys("kernel positions on_ranks"),
    "Panel": _fitted_members,
    "Recipe": lambda old: _keys("members ridges shrinkage=pull", limits=_LIMITS)(old) | _standardize(old),
    "FullBlend": _keys("spec=recipe fitted=panel rows labels=codes groups preparing=teaching ranked", kind="full"),
    "SplitBlend": _keys("fitted=panel expansions scores labels=codes", kind="split"),
    "KnownRows": lambda old: (
        _keys("rows labels=codes groups ranked k metric kernels=specs", limits=_LIMITS)(old) | _standardize(old)
    ),
    "FoldModel": _keys("estimator encoder seen"),
    "Fold": _keys("model scores labels=codes"),
    "LogisticRegression": _logistic,
    "SparseMKLClassifier": _estimator("sparse_classifier", _SPARSE, "classes=classes_ solution=_fit"),
    "SparseMKLRegressor": _estimator(
        "sparse_regressor", _SPARSE, "target_mean=target_mean_ target_scale=target_scale_ solution=_fit"
    ),
    "MarginMKLClassifier": _estimator(
        "margin_classifier",
        "metric_.encoder.schema",
        "classes=classes_ coefs=_coefs intercepts=_intercepts metric=metric_ weights=weights_ objective=objective_ "
        "gap=dual_gap_ bounds=bounds_",
    ),
    "ConformalMKLClassifier": _estimator("blend_classifier", _REFERENCE, f"{_RANKING} blend=_blend"),
    "ConformalKNNClassifier": _estimator(
        "knn_classifier", _REFERENCE, f"{_RANKING} neighbours=known_ sample=sample_ margin=metric_"
    ),
    "CrossConformalClassifier": _estimator("cross_classifier", _REFERENCE, f"{_RANKING} folds=_folds"),
    "ConformalMKLRegressor": _estimator(
        "interval_regressor", _REFERENCE, f"{_PROMISE} estimator=estimator_ n_ranked=n_ranked_ residuals=_misses"
    ),
}


def _standardize(old: Fields) -> Fields:
    """Version 1 kept the parameter as it was given, which may be 0 or 1."""
    return {"standardize": bool(old["standardize"])}
