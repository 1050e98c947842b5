"""Calibration's held-out predictions at the promise in use: the one set of cases that the whole story is about."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import stats

from mkl_core.arrays import Array
from mkl_core.conformal.pvalues import rows_needed
from mkl_core.studies.audience.hundred import of_a_hundred
from mkl_core.studies.calibration.chance import mean_and_margin
from mkl_core.studies.calibration.held_out import method_study
from mkl_core.studies.calibration.intervals import IntervalResult
from mkl_core.studies.calibration.ordinary import Rival
from mkl_core.studies.calibration.results import MethodResult, SetResult
from mkl_core.studies.dependencies import study
from mkl_core.studies.deployment.levels import levels_for, sets_at
from mkl_core.studies.settings import Settings

RIGHT, UNSURE, UNSURE_AND_MISSED, WRONG, SILENT = range(5)
MISTAKES, NOT_SURE = (UNSURE_AND_MISSED, WRONG, SILENT), (UNSURE, UNSURE_AND_MISSED)
REFERRED = (*NOT_SURE, SILENT)
_BY_CHANCE = 0.01


@dataclass(frozen=True)
class Match:
    """A rival that is allowed as many mistakes: its referrals or mean width, and how that compares with ours."""

    price: float
    gap: float
    margin: float

    @property
    def verdict(self) -> str:
        """Of the rival."""
        return "worse" if self.gap > self.margin else "better" if self.gap < -self.margin else "as good"


@dataclass(frozen=True)
class Trial:
    """``levels`` has each class's promise, and is empty for a quantity. Arrays hold every split, end to end."""

    result: MethodResult
    confidence_level: float
    levels: dict[str, float]

    @cached_property
    def rows(self) -> Array:
        return np.concatenate([split.test for split in self.result.splits])

    @cached_property
    def truth(self) -> Array:
        return np.concatenate(self.result.truth)

    @cached_property
    def sets(self) -> Array:
        assert isinstance(self.result, SetResult)
        return sets_at(np.concatenate(self.result.p), list(self.levels.values()))

    @cached_property
    def missed(self) -> Array:
        if self.levels:
            return ~self.sets[np.arange(len(self.truth)), self.truth]
        return np.concatenate(self.result.misses(self.confidence_level))

    @cached_property
    def kinds(self) -> Array:
        """Each prediction's outcome, from `RIGHT` to `SILENT`."""
        sizes = self.sets.sum(axis=1) if self.levels else np.ones(len(self.missed))
        return np.select([sizes == 0, sizes > 1, self.missed], [SILENT, UNSURE + self.missed, WRONG], RIGHT)

    @cached_property
    def hundred(self) -> Array:
        return of_a_hundred(np.bincount(self.kinds, minlength=5), (MISTAKES, NOT_SURE, REFERRED))

    @cached_property
    def prices(self) -> Array:
        """1 for a referral, or the range's width."""
        if self.levels:
            return np.isin(self.kinds, REFERRED).astype(float)
        return np.concatenate(self.result.vagueness(self.confidence_level))

    @property
    def estimates(self) -> Array:
        assert isinstance(self.result, IntervalResult)
        return np.concatenate(self.result.predictions)

    @property
    def one_level(self) -> float | None:
        """None if the classes have different ones."""
        distinct = set(self.levels.values()) or {self.confidence_level}
        return distinct.pop() if len(distinct) == 1 else None

    @property
    def supported(self) -> bool:
        """Whether there are enough rows for the promise to rule anything out."""
        if (level := self.one_level) is not None:
            return self.result.supports(level)
        assert isinstance(self.result, SetResult)
        return bool((self.result.ranked_by_class >= list(map(rows_needed, self.levels.values()))).all())

    def count(self, among: Array | None = None) -> int:
        """Distinct cases, since the splits overlap."""
        return len(np.unique(self.rows if among is None else self.rows[among]))

    def by_class(self) -> pd.DataFrame:
        """As `MethodResult.by_stratum`, with each class at its own ``level``."""
        tables = {level: self.result.by_stratum(level).assign(level=level) for level in set(self.levels.values())}
        return pd.concat(tables[level][tables[level]["class"] == name] for name, level in self.levels.items())

    def beats_guessing(self) -> bool:
        """Whether the model's leanings go with the truth beyond luck, taking each case once."""
        first = np.unique(self.rows, return_index=True)[1]
        if isinstance(self.result, SetResult):
            p = np.concatenate(self.result.p)[first]
            pairs = [
                (p[:, code] - np.delete(p, code, axis=1).max(axis=1), self.truth[first] == code)
                for code in range(p.shape[1])
            ]
        else:
            pairs = [(self.estimates[first], self.truth[first])]
        varied = [pair for pair in pairs if len(first) > 2 and all(len(np.unique(side)) > 1 for side in pair)]
        return any(stats.spearmanr(*pair, alternative="greater").pvalue < _BY_CHANCE / len(varied) for pair in varied)

    def matched(self, rival: Rival) -> Match:
        """The rival gets the threshold, or the one width, at which it makes no more mistakes on these same cases."""
        if isinstance(self.result, SetResult):
            risks, own = rival.predictions, rival.predictions[np.arange(len(self.truth)), self.truth]
            strata = [(self.truth == code) | (not self.result.per_class) for code in range(risks.shape[1])]
            least = [np.append(np.sort(own[rows]), np.inf)[self.missed[rows].sum()] for rows in strata]
            prices = ((risks >= least).sum(axis=1) != 1).astype(float)
        else:
            misses = np.append(np.sort(np.abs(rival.predictions - self.truth))[::-1], 0)
            prices = np.full(len(self.truth), 2 * misses[self.missed.sum()])
        splits = self.result.splits
        ends = np.cumsum([len(split.test) for split in splits])[:-1]
        return Match(float(prices.mean()), *mean_and_margin(np.split(prices - self.prices, ends), len(splits[0].train)))


@study(method_study, "confidence_level", "class_levels", keep=0)
def trial_of(frame: pd.DataFrame, settings: Settings) -> Trial:
    result = method_study(frame, settings)
    levels = levels_for(result.stratum_names, settings) if isinstance(result, SetResult) else {}
    return Trial(result, settings.confidence_level, levels)
