"""A predictor's held-out figures, each followed by its bootstrap draws, so that two panels compare draw by draw."""

import numpy as np
from scipy.stats import rankdata, t

from mkl_core.arrays import Array
from mkl_core.conformal.pvalues import leads
from mkl_core.progress import checkpoint
from mkl_core.studies.calibration.intervals import IntervalResult
from mkl_core.studies.calibration.results import SetResult
from mkl_core.studies.calibration.trial import Trial

_FOR_NOISE = 1.4  # several sizes are tried, and on noise refitting adds more variance than the bootstrap allows for


def figures(trial: Trial, weights: Array) -> dict[str, Array]:
    """Each figure under each row of ``weights``. The first row gives the very number that Calibration shows."""
    checkpoint()
    shares, result = weights / weights.sum(axis=1, keepdims=True), trial.result
    estimates, targets = _estimates(trial)
    errors = estimates - targets
    explained = 1 - shares @ (errors**2).sum(axis=1) / (trial.mean((_centred(targets, trial) ** 2).sum(axis=1)) or 1)
    if isinstance(result, IntervalResult):
        found = {"width": _width(trial, result, weights, shares), "mean_error": shares @ np.abs(errors[:, 0])}
    else:
        assert isinstance(result, SetResult)
        sizes, likeliest = _set_sizes(trial, result, weights), np.concatenate(result.risks or result.p).argmax(axis=1)
        found = {
            "multiple": _around(result.cost(trial.promise), (shares * (sizes > 1)).sum(axis=1)),
            "referred": _around(trial.price, (shares * (sizes != 1)).sum(axis=1)),
            "accuracy": shares @ (likeliest == trial.truth),
        }
    return found | {"explained": explained}


def _estimates(trial: Trial) -> tuple[Array, Array]:
    """With their targets, both (predictions, outputs). Where there are no risks, a line through the p-values serves."""
    result = trial.result
    if isinstance(result, IntervalResult):
        return np.concatenate(result.predictions)[:, None], trial.truth[:, None]
    assert isinstance(result, SetResult)
    targets = np.eye(len(result.stratum_names))[trial.truth]
    if result.risks is not None:
        return np.concatenate(result.risks), targets
    scores = _centred(leads(np.concatenate(result.p)), trial)
    along, spread = (trial.mean((scores * own).sum(axis=1)) for own in (targets, scores))
    return targets - _centred(targets, trial) + scores * max(along, 0) / (spread or 1), targets


def _centred(values: Array, trial: Trial) -> Array:
    return values - np.average(values, axis=0, weights=trial.result.sampling)


def _around(value: float, draws: Array) -> Array:
    return value + (draws - draws[0])


def _set_sizes(trial: Trial, result: SetResult, weights: Array) -> Array:
    """(draws, predictions). Other rows would have set other cut-offs, so each draw sets its own."""
    p, cuts = np.concatenate(result.p), []
    own = p[np.arange(len(p)), trial.truth]
    for code, level in enumerate(trial.promise.levels.values()):
        rows = trial.truth == code if trial.promise.per_class else np.full(len(p), True)
        cuts.append(_cut_offs(-own[rows], weights[:, rows], level) if rows.any() else np.zeros(len(weights)))
    return (-p <= np.column_stack(cuts)[:, None, :]).sum(axis=2)


def _width(trial: Trial, result: IntervalResult, weights: Array, shares: Array) -> Array:
    """Each draw stretches the intervals by as much as its own cut-off differs."""
    if not np.isfinite(trial.prices).all():
        return np.full(len(weights), np.inf)
    off_centre = np.abs(trial.truth - np.concatenate(result.ends(trial.promise.level)).mean(axis=1))
    cuts = _cut_offs(off_centre / np.where(trial.prices > 0, trial.prices, np.inf), weights, trial.promise.level)
    return _around(trial.price, shares @ trial.prices * (cuts / cuts[0] if cuts[0] else 1))


def _cut_offs(scores: Array, weights: Array, confidence_level: float) -> Array:
    """The conformal quantile or, where the rows are too few for one, the largest score."""
    order = np.argsort(scores)
    counts = weights[:, order].cumsum(axis=1) / np.average(weights[0], weights=weights[0])
    below = (counts < confidence_level * (counts[:, -1:] + 1) - 1e-9).sum(axis=1)
    return scores[order][np.minimum(below, len(scores) - 1)]


def beats_guessing(trial: Trial, weights: Array, n_units: int) -> bool:
    """Whether the estimates go with the targets beyond sampling error. Ranks keep a few huge values from hiding it."""
    estimates, targets = (values if trial.classifying else rankdata(values, axis=0) for values in _estimates(trial))
    estimates, targets = _centred(estimates, trial), _centred(targets, trial)
    agreement, margin = gap_and_margin(weights @ (estimates * targets).sum(axis=1), n_units)
    return bool(agreement > _FOR_NOISE * margin + 1e-3 * weights[0] @ (targets**2).sum(axis=1))


def gap_and_margin(differences: Array, n_units: int) -> tuple[Array, Array]:
    """The difference on the real rows, first along the last axis, and its 95% margin from the resamples after it."""
    spread = differences[..., 1:].std(axis=-1, ddof=1)
    return differences[..., 0], t.ppf(0.975, n_units - 1) * spread
