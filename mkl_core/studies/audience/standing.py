"""A trial against guessing, and against a rival that is held to the same promise."""

from dataclasses import dataclass
from itertools import product
from math import ceil

import numpy as np
from scipy import stats

from mkl_core.arrays import Array
from mkl_core.conformal.pvalues import leads
from mkl_core.models.splits import fold_numbers
from mkl_core.stats.coverage import failing_ranks
from mkl_core.stats.paired import mean_and_margin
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
    return any(stats.spearmanr(*pair, alternative="greater").pvalue < _BY_CHANCE / len(varied) for pair in varied)


def paired(trial: Trial, rival: Trial) -> Match:
    """A rival that has been through the same trial."""
    return Match(float(rival.prices.mean()), float(rival.wrong.mean()), *_gap(rival.prices, trial))


def _gap(prices: Array, trial: Trial) -> tuple[float, float]:
    splits = trial.result.splits
    ends = np.cumsum([len(split.test) for split in splits])[:-1]
    return mean_and_margin(np.split(prices - trial.prices, ends), len(splits[0].train))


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
    for lot, (code, level) in product(range(_LOTS), enumerate(promise.levels.values() or [promise.level])):
        ranked = np.sort(own[(lots != lot) & ((codes == code) | (not promise.per_class))])[::-1]
        if not (failing := failing_ranks(len(ranked), level)):
            return None
        # The second is one standard error looser, and shows how much of the price is the chance of the threshold.
        limits[:, lots == lot, code] = ranked.take([[failing - 1], [failing - 1 + ceil(failing**0.5)]], mode="clip")
    (prices, wrong), (looser, _) = (result.judged(scores, limit) for limit in limits)
    gap, margin = _gap(prices, trial)
    return Match(float(prices.mean()), float(wrong.mean()), gap, float(np.hypot(margin, (prices - looser).mean())))
