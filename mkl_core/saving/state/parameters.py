"""An estimator's parameters, under their public names."""

from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import BaseCrossValidator

from mkl_core.conformal.blend.classifier import ConformalMKLClassifier
from mkl_core.conformal.cross import CrossConformalClassifier
from mkl_core.conformal.given_scores import ScoreClassifier, ScoreRegressor
from mkl_core.conformal.knn import ConformalKNNClassifier
from mkl_core.conformal.quantity.regressor import ConformalBlendRegressor
from mkl_core.conformal.recalibrated.classifier import RecalibratedClassifier
from mkl_core.conformal.recalibrated.regressor import RecalibratedRegressor
from mkl_core.conformal.regression import ConformalMKLRegressor
from mkl_core.conformal.selective import SelectiveClassifier
from mkl_core.errors import InputError
from mkl_core.kernels.dictionary import Dictionary
from mkl_core.kernels.families import Kernel
from mkl_core.models.margin import MarginMKLClassifier
from mkl_core.models.sparse import SparseMKLClassifier, SparseMKLRegressor
from mkl_core.saving import codecs as c
from mkl_core.saving.archive import ArchiveWriter, PartError
from mkl_core.saving.records import UPGRADE, Key, foreign, record, variants
from mkl_core.saving.state.kernels import DICTIONARY, KERNEL
from mkl_core.solvers.sparse.losses import LOSSES, Loss
from mkl_core.solvers.sparse.penalties import PENALTIES, Penalty
from mkl_core.solvers.sparse.terms import Term, Terms, text_of

KINDS: dict[str, type] = {
    "sparse_classifier": SparseMKLClassifier,
    "sparse_regressor": SparseMKLRegressor,
    "margin_classifier": MarginMKLClassifier,
    "blend_classifier": ConformalMKLClassifier,
    "knn_classifier": ConformalKNNClassifier,
    "cross_classifier": CrossConformalClassifier,
    "interval_regressor": ConformalMKLRegressor,
    "blend_regressor": ConformalBlendRegressor,
    "score_classifier": ScoreClassifier,
    "score_regressor": ScoreRegressor,
    "selective_classifier": SelectiveClassifier,
    "recalibrated_classifier": RecalibratedClassifier,
    "recalibrated_regressor": RecalibratedRegressor,
    "logistic_regression": LogisticRegression,
}


def _write_value(value: Any, archive: ArchiveWriter) -> Any:
    if value is None or isinstance(value, np.random.RandomState | np.random.Generator):
        return None  # a fitted model keeps the integer seed that it drew
    if isinstance(value, BaseCrossValidator):
        return getattr(value, "n_splits", 5)  # the folds are fitted, and only a refit would deal them again
    if isinstance(value, str | int | float | np.generic):
        return c.SCALAR.write(value, archive)
    for tag, (made, codec) in _TAGGED.items():
        if isinstance(value, made):
            return {tag: codec.write(value, archive)}
    raise foreign(value)


def _read_value(state: Any, place: c.Place) -> Any:
    if not isinstance(state, dict):
        return None if state is None else c.SCALAR.read(state, place)
    place.require(len(state) == 1 and state.keys() <= _TAGGED.keys(), f"does not hold one of {', '.join(_TAGGED)}")
    ((tag, content),) = state.items()
    return _TAGGED[tag][1].read(content, place.at(tag))


_VALUE = c.Codec(_write_value, _read_value)


def _term(terms: Terms) -> c.Codec:
    """A loss or penalty. The fit is done, so one that is not registered here is no obstacle: it is kept as text."""

    def write(term: Term, _: ArchiveWriter) -> dict[str, Any]:
        try:
            return terms.record(term)
        except InputError as error:
            raise TypeError(str(error)) from None

    def read(state: Any, place: c.Place) -> Term | str:
        place.require(isinstance(state, dict), "is not a record")
        name = c.TEXT.read(state.get("name"), place.at("name"))
        try:
            return terms.resolve(state) if name in terms else text_of(state)
        except InputError:
            raise PartError(place.path, f"has parameters that “{name}” does not take") from None

    return c.Codec(write, read)


def parameters_key(made: type) -> Key:
    """Reads as a new estimator. A parameter that the file lacks takes its default."""

    def read(state: Any, place: c.Place) -> Any:
        place.require(isinstance(state, dict), "is not a record")
        defaults, values = made().get_params(deep=False), {}
        for name, item in state.items():
            if name in defaults:
                values[name] = value = _read_value(item, place.at(name))
                if isinstance(defaults[name], int | float):
                    place.at(name).require(isinstance(value, int | float | None), "is not a number, true or false")
            elif made is not LogisticRegression:  # scikit-learn retires parameters, and none of them predicts
                raise PartError(place.at(name).path, "is not known", UPGRADE)
        return made(**values)

    def write(estimator: Any, archive: ArchiveWriter) -> dict[str, Any]:
        return {name: _write_value(value, archive) for name, value in estimator.get_params(deep=False).items()}

    return Key("parameters", c.Codec(write, read), "unfitted", get=lambda estimator: estimator)


_UNFITTED = variants({k: (made, record(lambda unfitted: unfitted, parameters_key(made))) for k, made in KINDS.items()})
_TAGGED: dict[str, tuple[Any, c.Codec]] = {
    "dictionary": (Dictionary, DICTIONARY),
    "kernel": (Kernel, KERNEL),
    "loss": (Loss, _term(LOSSES)),
    "penalty": (Penalty, _term(PENALTIES)),
    "estimator": (tuple(KINDS.values()), _UNFITTED),
    "list": ((tuple, list, np.ndarray), c.list_of(_VALUE, into=tuple)),
    "pairs": (dict, c.pairs_of(c.SCALAR, _VALUE)),
}
