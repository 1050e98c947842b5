"""A trial against guessing, and against a rival that is held to the same promise."""

from dataclasses import dataclass
from itertools import product
from math import ceil

import numpy as np
from scipy import stats

from mkl_core.arrays import Array
from mkl_core.conformal.pvalues import leads
from mkl_core.models.splits import fold_numbers
from mkl_core.stats.coverage import TOLERANCE
from mkl_core.stats.weights import efficiency
from mkl_core.studies.calibration.baselines import Rival
from mkl_core.studies.calibration.intervals import IntervalResult
from mkl_core.studies.calibration.results import SetResult
from mkl_core.studies.calibration.trial import Trial

_BY_CHANCE = 0.01
_LOTS = 5


@dataclass(frozen=True)
class Match:
    """The rival's referrals or mean width, its share of mistakes, and how its price compares with ours."""

    price: float
    wrong: float
    gap: float
    margin: float

    @property
    def verdict(self) -> str:
        """Of the rival."""
        return "worse" if self.gap > self.margin else "better" if self.gap < -self.margin else "as good"


def estimates_of(trial: Trial) -> Array:
    assert isinstance(trial.result, IntervalResult)
    return np.concatenate(trial.result.predictions)


def beats_guessing(trial: Trial) -> bool:
    """Whether the model's leanings go with the truth beyond sampling error, taking one case of each group."""
    first = np.unique(trial.result.units, return_index=True)[1]
    if isinstance(trial.result, SetResult):
        risks = trial.result.risks if trial.promise.selective else None
        leanings = leads(np.concatenate(risks or trial.result.p)[first]).T
        pairs = [(own, trial.truth[first] == code) for code, own in enumerate(leanings)]
    else:
        pairs = [(estimates_of(trial)[first], trial.truth[first])]
    varied = [pair for pair in pairs if len(first) > 2 and all(len(np.unique(side)) > 1 for side in pair)]
    weights = None if (sampling := trial.result.sampling) is None else sampling[first]
    return any(_p_of_agreement(*pair, weights) < _BY_CHANCE / len(varied) for pair in varied)


def _p_of_agreement(leanings: Array, truth: Array, weights: Array | None) -> float:
    """Spearman's test. With weights, the ranks' weighted covariance against its sandwich error."""
    if weights is None:
        return float(stats.spearmanr(leanings, truth, alternative="greater").pvalue)
    ranks = stats.rankdata([leanings, truth], axis=1)
    terms = weights * (ranks - np.average(ranks, axis=1, weights=weights)[:, None]).prod(axis=0)
    return float(stats.norm.sf(terms.sum() / (np.linalg.norm(terms) or np.inf)))


def paired(trial: Trial, rival: Trial) -> Match:
    """A rival that has been through the same trial."""
    return Match(rival.price, rival.mean(rival.wrong), *trial.result.mean_and_margin(rival.prices - trial.prices))


def matched(trial: Trial, rival: Rival) -> Match | None:
    """The rival under the same promise: each case is ranked among the held-out cases of four other lots.

    A threshold set with hindsight would skip the very cases that a real one must allow for. There is no match if the
    held-out cases are too few for the promise.
    """
    result, truth, promise = trial.result, trial.truth, trial.promise
    if len(set(result.units)) < _LOTS:
        return None
    scores, codes = result.nonconformity(rival.predictions)
    lots = fold_numbers(len(truth), _LOTS, 0, codes, result.units)
    own, limits = scores[np.arange(len(truth)), codes], np.empty((2, *scores.shape))
    weights = np.ones(len(truth)) if result.sampling is None else result.sampling
    for lot, (code, level) in product(range(_LOTS), enumerate(promise.levels.values() or [promise.level])):
        ranked = (lots != lot) & ((codes == code) | (not promise.per_class))
        if (found := _limits(own[ranked], weights[ranked], level)) is None:
            return None
        limits[:, lots == lot, code] = found[:, None]
    (prices, wrong), (looser, _) = (result.judged(scores, limit) for limit in limits)
    gap, margin = result.mean_and_margin(prices - trial.prices)
    return Match(result.mean(prices), result.mean(wrong), gap, float(np.hypot(margin, result.mean(prices - looser))))


def _limits(scores: Array, weights: Array, confidence_level: float) -> Array | None:
    """The conformal quantile, and one a standard error looser, which shows how much of the price is its chance."""
    if not len(scores):
        return None
    order = np.argsort(-scores)
    ranks = 1 + np.append(0, weights[order].cumsum()) * efficiency(weights) / weights.mean()
    if not (failing := np.sum(ranks <= (1 - confidence_level + TOLERANCE) * ranks[-1])):
        return None
    rank = round(ranks[failing - 1], 6)
    looser = np.sum(ranks <= rank + ceil(rank**0.5) + 1e-6)
    return scores[order].take([failing - 1, looser - 1], mode="clip")
