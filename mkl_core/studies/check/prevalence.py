"""How common each class is in later rows, against training and against the risks that were given."""

from dataclasses import dataclass

import numpy as np

from mkl_core.arrays import Array
from mkl_core.conformal.protocols import SetPredictor, gives_sets
from mkl_core.conformal.recalibrated.base import Recalibrated
from mkl_core.stats.weights import effective_size
from mkl_core.studies.check.drift_columns import LARGE
from mkl_core.studies.check.drift_tests import in_shares, share_sizes
from mkl_core.studies.check.groups import only_copies, training_rows, training_worth
from mkl_core.studies.check.truth import Truth
from mkl_core.studies.deployment.prediction import Answers
from mkl_core.studies.deployment.remembered import origin_of, positive_of

_LARGE_RATIO = 2
_AMPLE = 100


@dataclass(frozen=True)
class Prevalence:
    """Each class's share of these rows, its share in ``training`` and its ``mean_risk``, where those are known.

    ``changed`` and ``risks_off`` mask the classes whose share is unlike those, beyond sampling error and by much.
    """

    names: tuple[str, ...]
    observed: Array
    training: Array | None
    mean_risk: Array | None
    changed: Array
    risks_off: Array


def prevalence_of(answers: Answers, truth: Truth, units: Array, budget: float) -> Prevalence:
    """A group's rows are taken to be all alike. Both tests allow for the sampling error of the training rows too."""
    model = answers.model
    weights = np.ones(len(units)) if truth.weights is None else truth.weights
    observed = np.bincount(truth.values, weights, len(answers.classes)) / weights.sum()
    risk = np.average(answers.risks.figures[truth.rows], axis=0, weights=weights) if answers.risks else None
    n_new, training = (
        round(effective_size(np.bincount(units, weights))),
        _training_shares(model) if gives_sets(model) else None,
    )
    n_old = training_worth(model) or n_new

    def unlike(expected: Array | None) -> Array:
        if expected is None:
            return np.zeros(len(observed), dtype=bool)
        pairs = zip(expected[:, None] * n_old, observed[:, None] * n_new, strict=True)
        p = np.array([in_shares(old, n_old, new, n_new).p_value for old, new in pairs])
        apart = np.maximum(expected, observed) >= _LARGE_RATIO * np.minimum(expected, observed)
        n_tests = 2 * (1 if len(p) == 2 else len(p))
        return (p <= budget / n_tests) & (apart | (share_sizes(expected, observed) >= LARGE))

    return Prevalence(tuple(map(str, answers.classes)), observed, training, risk, unlike(training), unlike(risk))


def in_training_mix(prevalence: Prevalence, truth: Truth) -> Array:
    """The positions of as many rows as can be had with the classes as common as in training."""
    assert prevalence.training is not None
    counts = np.bincount(truth.values, minlength=len(prevalence.names))
    wanted = prevalence.training * np.min(counts[counts > 0] / np.maximum(prevalence.training[counts > 0], 1e-9))
    if prevalence.training[counts == 0].sum() > 0.05:  # a class that mattered is absent
        return truth.rows[:0]
    order = np.random.default_rng(0).permutation(len(truth.rows))
    kept = [order[truth.values[order] == code][: round(size)] for code, size in enumerate(wanted)]
    return np.sort(truth.rows[np.concatenate(kept)])


def _ranks_classes_alike(model: SetPredictor) -> bool:
    """A model that ranks only a few of its rows takes more from a small class."""
    return bool(np.sum(model.n_ranked_) >= 2 / 3 * training_rows(model.reference_) or min(model.n_ranked_) >= _AMPLE)


def _training_shares(model: SetPredictor) -> Array | None:
    """Fit's test counts copies, and ranked rows count a group once for each of its classes. Neither would do then."""
    origin, grouped = origin_of(model), model.n_groups_
    if origin.prevalence and len(model.classes_) == 2:
        return np.where(model.classes_.astype(str) == positive_of(model), origin.prevalence, 1 - origin.prevalence)
    if model.reference_.weights is not None:  # counts of rows are then no shares
        return None
    tested = {own.label: own.rows for own in origin.tested}
    if tested and not (grouped and (isinstance(model, Recalibrated) or only_copies(model))):
        counts = np.array([tested.get(str(label), 0) for label in model.classes_])
    elif model.per_class and not grouped and _ranks_classes_alike(model):
        counts = np.asarray(model.n_ranked_)
    else:
        return None
    return counts / counts.sum()
