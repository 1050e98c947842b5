"""The state of each estimator."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from mkl_core.arrays import Array
from mkl_core.conformal.cross import Fold, FoldModel
from mkl_core.conformal.learn_then_test import THRESHOLDS
from mkl_core.conformal.protocols import gives_sets, is_selective
from mkl_core.conformal.weighting import whole_rows
from mkl_core.data.schema import Schema
from mkl_core.ensemble.risk import PlattScaling
from mkl_core.saving import codecs as c
from mkl_core.saving.records import Key, record, variants
from mkl_core.saving.state.conformal import BLEND, CODES_KEY, NEIGHBOURS
from mkl_core.saving.state.kernels import METRIC
from mkl_core.saving.state.parameters import KINDS, parameters_key
from mkl_core.saving.state.quantity import INTERVALS, SCALE
from mkl_core.saving.state.sparse import SOLUTION
from mkl_core.saving.state.subgroups import MONDRIAN_KEY, check_mondrian
from mkl_core.saving.state.tables import CLASSES_KEY, ENCODER, ORIGIN, REFERENCE, SCHEMA

State = dict[str, tuple[type, c.Codec]]


def _fitted(unfitted: Any, **attributes: Any) -> Any:
    vars(unfitted).update(attributes)
    return unfitted


def _sizes(schema: Schema) -> dict[str, Any]:
    # A regressor has one output. A classifier's labels, which come next, say how many it has.
    return {"schema": schema, "numbers": len(schema.number_columns), "words": len(schema.word_columns), "outputs": 1}


def _estimator(kind: str, schema_at: str, *keys: Key, finish: Callable[[Any, c.Place], None] | None = None) -> State:
    """The keys that every estimator has, then ``keys``. ``finish`` checks it, and sets what follows from the rest."""

    def build(named: bool, schema: Schema, **attributes: Any) -> Any:
        model = _fitted(**attributes)
        model.n_features_in_ = len(model.columns_)
        if named:
            model.feature_names_in_ = np.array(model.columns_, dtype=object)
        return model

    def check(model: Any, place: c.Place) -> None:
        _check_rank_weights(model, place)
        if finish:
            finish(model, place)

    common = (
        parameters_key(KINDS[kind]),
        Key("columns", c.list_of(c.TEXT, distinct=True), "_columns", settles=lambda names: {"columns": set(names)}),
        Key("named", c.FLAG, get=lambda model: hasattr(model, "feature_names_in_")),
        Key("schema", SCHEMA, get=attrgetter(schema_at), settles=_sizes),
        Key("notes", c.list_of(c.TEXT), "notes_"),
        Key("origin", c.or_null(ORIGIN), "origin_", default=None),
    )
    return {kind: (KINDS[kind], record(build, *common, *keys, check=check, apart=True))}


def _sparse(kind: str, *keys: Key) -> State:
    def finish(model: Any, place: c.Place) -> None:
        path, importances = model._fit, model.feature_importances_
        place.at("importances").require(
            importances is None or len(importances) == model.n_features_in_, "does not fit the columns"
        )
        model.epsilon_, model.epsilon_max_ = float(path.epsilons[0]), path.epsilon_max
        model.objective_, model.dual_gap_ = float(path.objectives[0]), float(path.gaps[0])
        model.weights_, model.shares_ = path.weights.iloc[0].rename("weight"), path.shares.iloc[0].rename("share")

    fit = (
        Key("solution", SOLUTION, "_fit"),
        Key("importances", c.or_null(c.floats("importances")), "feature_importances_", default=None),
    )
    return _estimator(kind, "_fit.factored.encoder.schema", *keys, *fit, finish=finish)


_SPARSE_CLASSIFIER = _sparse("sparse_classifier", CLASSES_KEY)
_SPARSE_REGRESSOR = _sparse(
    "sparse_regressor", Key("target_mean", c.NUMBER, "target_mean_"), Key("target_scale", c.NUMBER, "target_scale_")
)


def _weights(index: list[str], values: Array) -> pd.Series:
    return pd.Series(values, pd.Index(index, name="kernel"), name="weight")


_WEIGHTS = record(_weights, Key("names", c.list_of(c.TEXT, "kernels"), "index"), Key("values", c.floats("kernels")))
_MARGIN = _estimator(
    "margin_classifier",
    "metric_.encoder.schema",
    CLASSES_KEY,
    Key("coefs", c.floats("outputs", "anchors"), "_coefs"),
    Key("intercepts", c.floats("outputs"), "_intercepts"),
    Key("metric", METRIC, "metric_"),
    Key("weights", _WEIGHTS, "weights_"),
    Key("objective", c.ANY_NUMBER, "objective_"),
    Key("gap", c.ANY_NUMBER, "dual_gap_", settles=lambda _: {"bounds": 2}),
    Key("bounds", c.floats("steps?", "bounds", finite=False), "bounds_"),
)

_PROMISE = (
    Key("guarantee", c.one_of("full", "cross", "groups", "weighted", "panel", "none"), "guarantee_"),
    Key("n_groups", c.or_null(c.COUNT), "n_groups_", default=None),
    Key(
        "group_size", c.or_null(c.POSITIVE), "group_size_", default=None, get=lambda m: getattr(m, "group_size_", None)
    ),
    Key("n_copies", c.WHOLE, "n_copies_", default=0, get=lambda model: getattr(model, "n_copies_", 0)),
    Key("reference", REFERENCE, "reference_"),
    Key("rank_weights", c.or_null(c.weights("weighted")), "_rank_weights", default=None),
)
_N_SCORES = attrgetter("_n_scores")


def _check_rank_weights(model: Any, place: c.Place) -> None:
    """A regressor's file counts its scores, and their effective number follows from the weights."""
    if (weights := getattr(model, "_rank_weights", None)) is not None:
        fits = not is_selective(model) and len(weights) == model._n_scores >= whole_rows(weights.sum())
        place.at("rank_weights").require(fits, "does not fit the ranked rows")
        if not gives_sets(model):
            model.n_ranked_ = int(whole_rows(weights.sum()))


def _conformal(kind: str, *keys: Key, finish: Callable[[Any, c.Place], None] | None = None) -> State:
    ranking = (CLASSES_KEY, Key("n_ranked", c.integers("n_classes"), "n_ranked_"), Key("seed", c.WHOLE, "_seed"))
    by_risk = Key("predicts_by_risk", c.FLAG, "_predicts_by_risk", default=False)
    return _estimator(kind, "reference_.schema", *_PROMISE, *ranking, by_risk, *keys, finish=finish)


def _check_sample(model: Any, place: c.Place) -> None:
    place.at("sample").require(len(model.sample_) == len(model.known_.rows), "has the wrong shape for the neighbours")


_KNN = _conformal(
    "knn_classifier",
    Key("neighbours", NEIGHBOURS, "known_"),
    Key("sample", c.integers("sample"), "sample_"),
    Key("margin", c.or_null(variants(_MARGIN)), "metric_"),
    finish=_check_sample,
)


def _count_inputs(model: LogisticRegression, _: c.Place) -> None:
    model.n_features_in_ = model.coef_.shape[1]


# Fitted without an intercept, one of scikit-learn's solvers leaves the number 0 in place of an array.
_INTERCEPTS = c.converted(
    c.or_null(c.floats("outputs")),
    lambda held: held if np.ndim(held) else None,
    lambda read: 0.0 if read is None else read,
)
_LOGISTIC = record(
    _fitted,
    parameters_key(LogisticRegression),
    CLASSES_KEY,
    Key("coefs", c.floats("outputs", "inputs"), "coef_"),
    Key("intercepts", _INTERCEPTS, "intercept_"),
    check=_count_inputs,
    apart=True,
)


def _check_fold_model(model: FoldModel, place: c.Place) -> None:
    estimator, encoder = model.estimator, model.encoder
    n_seen = 1 if estimator is None else len(estimator.classes_)
    place.at("seen").require(len(set(model.seen)) == len(model.seen) == n_seen, "does not fit the estimator's classes")
    if isinstance(estimator, LogisticRegression):
        place.at("encoder").require(encoder and encoder.width == estimator.n_features_in_, "does not fit the estimator")
    elif estimator is not None:
        place.at("encoder").require(encoder is None, "does not fit the estimator")


_FOLD_ESTIMATOR = variants(_SPARSE_CLASSIFIER | _MARGIN | {"logistic_regression": (LogisticRegression, _LOGISTIC)})
_FOLD_MODEL = record(
    FoldModel,
    Key("estimator", c.or_null(_FOLD_ESTIMATOR)),
    Key("encoder", c.or_null(ENCODER)),
    Key("seen", c.integers("seen", below="n_classes")),
    shares=("n_classes",),
    check=_check_fold_model,
)
_LINK = record(PlattScaling, Key("slope", c.NUMBER), Key("intercepts", c.floats("n_classes")))
_FOLD = record(Fold, Key("model", _FOLD_MODEL), Key("scores", c.floats("rows", finite=False)), CODES_KEY)


_INTERVALS = _estimator(
    "interval_regressor",
    "reference_.schema",
    *_PROMISE,
    Key("estimator", variants(_SPARSE_REGRESSOR), "estimator_"),
    Key("n_ranked", c.COUNT, "n_ranked_", get=_N_SCORES, settles=lambda count: {"residuals": count}),
    Key("residuals", c.floats("residuals"), "_misses"),
)
_BLEND_INTERVALS = _estimator(
    "blend_regressor",
    "reference_.schema",
    *_PROMISE,
    Key("n_ranked", c.COUNT, "n_ranked_", get=_N_SCORES, settles=lambda count: {"n_ranked": count, "ends": 2}),
    Key("limits", c.floats("ends", finite=False), "_limits"),
    Key("never_negative", c.FLAG, "_never_negative"),
    Key("strangest", c.mask("n_ranked"), "_strangest"),
    Key("scale", SCALE, "_scale"),
    Key("intervals", INTERVALS, "_intervals"),
    MONDRIAN_KEY,
    finish=check_mondrian,
)


def _check_scores(model: Any, place: c.Place) -> None:
    labels, classes = getattr(model, "labels", ("",)), list(getattr(model, "classes_", ("",)))
    fits = isinstance(labels, tuple) and len(model.columns_) == len(labels) == sum(name in labels for name in classes)
    place.at("parameters").require(fits and len(classes) in (len(labels), 2), "does not give each class its score")
    place.at("schema").require(model.reference_.schema.number_columns == model.columns_, "does not fit the columns")
    check_mondrian(model, place)


_SCORES = _conformal(
    "score_classifier",
    Key("scores", c.floats("rows", finite=False), "_scores"),
    Key("labels", c.integers("rows", below="n_classes"), "_codes"),
    Key("shares", c.floats("n_classes"), "_shares"),
    Key("centre", c.NUMBER, "_centre"),
    Key("spread", c.POSITIVE, "_spread"),
    Key("boundary", c.NUMBER, "_boundary"),
    Key("link", c.or_null(_LINK), "_link"),
    MONDRIAN_KEY,
    finish=_check_scores,
) | _estimator(
    "score_regressor",
    "reference_.schema",
    *_PROMISE,
    Key("n_ranked", c.COUNT, "n_ranked_", get=_N_SCORES, settles=lambda count: {"n_ranked": count}),
    Key("scores", c.floats("n_ranked"), "_scores"),
    Key("usual", c.NUMBER, "_usual"),
    MONDRIAN_KEY,
    finish=_check_scores,
)

TRAINED: State = {
    **_SCORES,
    **_SPARSE_CLASSIFIER,
    **_SPARSE_REGRESSOR,
    **_MARGIN,
    **_conformal("blend_classifier", Key("blend", BLEND, "_blend"), MONDRIAN_KEY, finish=check_mondrian),
    **_KNN,
    **_conformal(
        "cross_classifier",
        Key("folds", c.list_of(_FOLD, "folds"), "_folds"),
        Key("link", c.or_null(_LINK), "_platt", default=None),
    ),
    **_INTERVALS,
    **_BLEND_INTERVALS,
}


def _check_recalibrated(model: Any, place: c.Place) -> None:
    old = model.estimator
    same = list(getattr(old, "classes_", ())) == list(getattr(model, "classes_", ()))
    place.at("estimator").require(same and list(old.columns_) == model.columns_, "has other columns or classes")
    risks = getattr(model, "_link", None) is None or hasattr(old, "predict_proba")
    place.at("link").require(risks, "does not fit the estimator")
    if is_selective(model):
        place.at("estimator").require(gives_sets(old), "gives no p-values")
    else:
        check_mondrian(model, place)


_SCORER_KEY = Key("estimator", variants(TRAINED))
_RECALIBRATED_CLASSIFIER = _conformal(
    "recalibrated_classifier",
    _SCORER_KEY,
    Key("support", c.floats("rows", "n_classes", finite=False), "_support"),
    Key("labels", c.integers("rows", below="n_classes"), "_codes"),
    Key("ranked", c.mask("rows"), "in_calibration_"),
    Key("sample_weight", c.or_null(c.weights("rows")), "_sample_weight", default=None),
    Key("offsets", c.floats("n_classes"), "_offsets"),
    Key("link", c.or_null(_LINK), "_link"),
    MONDRIAN_KEY,
    finish=_check_recalibrated,
)
_RECALIBRATED_REGRESSOR = _estimator(
    "recalibrated_regressor",
    "reference_.schema",
    *_PROMISE,
    _SCORER_KEY,
    Key("n_ranked", c.COUNT, "n_ranked_", get=_N_SCORES, settles=lambda count: {"n_ranked": count, "ends": 2}),
    Key("limits", c.floats("ends", finite=False), "_limits"),
    Key("shift", c.NUMBER, "_shift"),
    Key("scores", c.floats("n_ranked"), "_scores"),
    MONDRIAN_KEY,
    finish=_check_recalibrated,
)

_SELECTIVE = _conformal(
    "selective_classifier",
    Key("estimator", variants(TRAINED), settles=lambda _: {"thresholds": len(THRESHOLDS)}),
    Key("error_bounds", c.floats("n_classes", "thresholds"), "error_bounds_"),
    Key("link", c.or_null(_LINK), "_link"),
    finish=_check_recalibrated,
)

STATES: State = TRAINED | _SELECTIVE | _RECALIBRATED_CLASSIFIER | _RECALIBRATED_REGRESSOR
MODEL = variants(STATES)
