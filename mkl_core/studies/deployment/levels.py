"""A fitted model's promise, and the sets that it gives."""

from mkl_core.arrays import Array
from mkl_core.conformal.protocols import Predictor, gives_sets, is_selective
from mkl_core.studies.deployment.remembered import origin_of
from mkl_core.studies.promise import Promise


def model_promise(model: Predictor, confidence_level: float | None = None) -> Promise:
    """The model's own, unless one level is asked for."""
    origin = origin_of(model)
    level = origin.confidence_level if confidence_level is None else confidence_level
    if not gives_sets(model):
        return Promise(level)
    # A class that the training rows lacked has no level to keep.
    own = {name: at for name, at in origin.class_levels if name in model.classes_.astype(str)}
    asked = Promise(level, own if confidence_level is None else {}, capped=origin.capped, grouped=bool(model.n_groups_))
    made = asked.among(model.classes_, model.n_ranked_, model.per_class)
    return made.of_clear_answers(model.least_errors_) if is_selective(model) else made


def model_sets(model: Predictor, p: Array, confidence_level: float | None = None) -> Array:
    """The sets for a model's p-values (rows, classes)."""
    return model_promise(model, confidence_level).sets(p)


def model_levels(model: Predictor, confidence_level: float | None = None) -> dict[str, float]:
    """The level in force for each class, in the order of ``classes_``."""
    return model_promise(model, confidence_level).levels
