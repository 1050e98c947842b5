"""One predictor's held-out predictions. Everything at any confidence level is read off them, with no refit."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.pvalues import clear_answers
from mkl_core.display import Displayed
from mkl_core.ensemble.members import ADDED
from mkl_core.stats.bootstrap import Resampling
from mkl_core.stats.coverage import TAIL, TOLERANCE, error_band, rows_needed, running_errors
from mkl_core.stats.paired import mean_and_margin
from mkl_core.stats.weights import effective_size, efficiency, of_rows
from mkl_core.studies.calibration.population import Population
from mkl_core.studies.promise import Promise
from mkl_core.studies.splits import Split

LEVELS = (0.7, 0.8, 0.9, 0.95, 0.99)
At = float | Promise
"""A bare level holds for every class, however small, as the theory has it."""
Among = Array | slice
ALL = slice(None)


@dataclass(frozen=True)
class MethodResult(Displayed):
    """``truth`` has one array for each split. ``strata`` sorts the same rows into ``stratum_names``.

    ``notes`` are the estimator's, and ``colour`` is the method's place in the palette. For a blend, ``weights``
    has a column for each split. ``groups`` and ``sample_weight`` are those of the whole table, and every figure is
    for the ``population`` that those weights stand for. ``lacks`` are the needed sets of which a panel holds no member.
    """

    key: str
    label: str
    colour: int
    guarantee: str
    notes: list[str]
    splits: list[Split]
    n_ranked: int
    truth: list[Array]
    strata: list[Array]
    stratum_names: tuple[str, ...]
    n_groups: int | None = field(default=None, kw_only=True)
    weights: pd.DataFrame | None = field(default=None, kw_only=True)
    groups: Array | None = field(default=None, kw_only=True)
    lacks: tuple[tuple[str, ...], ...] = field(default=(), kw_only=True)
    sample_weight: Array | None = field(default=None, kw_only=True)
    population: Population = field(default=Population(), kw_only=True)

    def promise(self, at: At) -> Promise:
        """As far as this method's calibration rows support it."""
        return at if isinstance(at, Promise) else Promise(at, capped=False)

    def misses(self, confidence_level: At) -> list[Array]:
        """For each split, which test rows' true values were left out."""
        raise NotImplementedError

    def inefficiency(self, confidence_level: At) -> list[Array]:
        """For each split and test row, the price of the promise: 1 for a multiple prediction, or the width."""
        raise NotImplementedError

    def referred(self, confidence_level: At) -> Array:
        """Like `wrong` and `prices`, it has the splits end to end. An interval is always an answer."""
        return np.zeros(len(self.rows), dtype=bool)

    def wrong(self, confidence_level: At) -> Array:
        return np.concatenate(self.misses(confidence_level))

    def prices(self, confidence_level: At) -> Array:
        return np.concatenate(self.inefficiency(confidence_level))

    def nonconformity(self, predictions: Array) -> tuple[Array, Array]:
        """Scores (rows, answers) of another model's held-out ``predictions``, and the column of each row's truth."""
        raise NotImplementedError

    def judged(self, scores: Array, limits: Array) -> tuple[Array, Array]:
        """That model's `prices` and what it gets `wrong`, if it offers every answer that scores within ``limits``."""
        raise NotImplementedError

    @property
    def added_members(self) -> list[str]:
        """Those of a blend's members that are the user's kernels."""
        return [] if self.weights is None else [name for name in self.weights.index if name.startswith(ADDED)]

    @property
    def n_test(self) -> int:
        return round(np.mean([len(split.test) for split in self.splits]))

    @property
    def rows(self) -> Array:
        """Each prediction's row, with the splits end to end."""
        return np.concatenate([split.test for split in self.splits])

    @property
    def units(self) -> Array:
        """What is independent: each prediction's group, or else its row."""
        return self.rows if self.groups is None else self.groups[self.rows]

    @property
    def sampling(self) -> Array | None:
        """Each prediction's weight, with a mean of 1."""
        return None if self.sample_weight is None else (own := self.sample_weight[self.rows]) / own.mean()

    def mean(self, values: Array, among: Among = ALL) -> float:
        """Of a value for each prediction, in the population. Every share is taken here. Of no prediction it is 0."""
        own, weights = values[among], self.sampling
        return float(np.average(own, weights=of_rows(weights, among))) if len(own) else 0.0

    def effective_size(self, among: Among = ALL) -> int:
        """The distinct units among some predictions or, with weights, the equal ones that they are worth."""
        if (weights := self.sampling) is None:
            return len(np.unique(self.units[among]))
        return round(effective_size(weights[among], self.units[among]))

    @property
    def n_ranked_in_all(self) -> int:
        """What the calibration set is worth for the error over all cases."""
        return self.n_ranked

    def resampling(self, refitted: bool) -> Resampling:
        return Resampling.of(self.units, refitted, self.sampling)

    def by_split(self, values: Array) -> list[Array]:
        return np.split(values, np.cumsum([len(split.test) for split in self.splits])[:-1])

    def totals(self, values: Array) -> Array:
        """Each split's sum, were its rows a sample of the population."""
        weights = np.ones(len(values)) if (own := self.sampling) is None else own
        pairs = zip(self.by_split(values * weights), self.by_split(weights), strict=True)
        return np.array([part.sum() / counted.mean() for part, counted in pairs])

    def mean_and_margin(self, differences: Array) -> tuple[float, float]:
        """Of a difference for each prediction."""
        return mean_and_margin(self.by_split(differences), len(self.splits[0].train), self.sampling)

    def judged_in(self, confidence_level: At) -> Array:
        """Each prediction's stratum for the promise, or −1 if the promise says nothing of it."""
        return np.concatenate(self.strata)

    def error(self, confidence_level: At) -> float:
        """What the promise bounds."""
        return self.mean(np.concatenate(self.misses(confidence_level)), self.judged_in(confidence_level) >= 0)

    def cost(self, confidence_level: At) -> float:
        return self.mean(np.concatenate(self.inefficiency(confidence_level)))

    def allowed(self, confidence_level: At) -> float:
        """The error that is promised, over the population's mix of classes."""
        promise = self.promise(confidence_level)
        if (one := promise.one_level) is not None:
            return 1 - one
        return 1 - self.mean(np.array(list(promise.levels.values()))[np.concatenate(self.truth)])

    def band(self, confidence_level: At) -> tuple[float, float]:
        """One split's chance band. The splits share training rows, so their mean is held to no narrower one."""
        counted = self.judged_in(confidence_level) >= 0
        tested = self.n_test * np.mean(counted) * efficiency(None if (own := self.sampling) is None else own[counted])
        units = round(tested * len(np.unique(self.units)) / len(np.unique(self.rows)))
        low, high = error_band(self.n_ranked_in_all, units, 1 - self.allowed(confidence_level))
        return (0.0 if self.promise(confidence_level).selective else low), high  # that promise is only a ceiling

    def kept_promise(self, confidence_level: At) -> bool:
        return self.error(confidence_level) <= max(self.band(confidence_level)[1], self.allowed(confidence_level))

    def run(self, confidence_level: float) -> tuple[Array, Array, Array]:
        """Errors so far along the first split's shuffled test rows, and the band that sampling error explains."""
        weights = of_rows(self.sample_weight, self.splits[0].test)
        return running_errors(self.misses(confidence_level)[0], weights, self.n_ranked_in_all, confidence_level)

    def by_stratum(self, confidence_level: At) -> pd.DataFrame:
        """Error within each class, and whether it is clearly above the promise, judged on its distinct test units."""
        promise = self.promise(confidence_level)
        strata, records = self.judged_in(promise), []
        missed, costs = np.concatenate(self.misses(promise)), np.concatenate(self.inefficiency(promise))
        present = np.unique(strata[strata >= 0])
        tail = 2 * TAIL / max(len(present), 2)  # one class or more by chance: 5% in all
        for stratum in present:
            name, members = self.stratum_names[stratum], strata == stratum
            own, error = promise.levels.get(name, promise.level), self.mean(missed, members)
            sizes = self._n_calibration_for(stratum), self.effective_size(members)
            limit = max(error_band(*sizes, own, tail)[1], 1 - own)
            rows, short = len(np.unique(self.rows[members])), error > limit + 1e-12
            records.append((name, rows, error, limit, short, self.mean(costs, members), own))
        columns = ["class", "rows tested", "error", "luck explains", "short", "cost", "confidence"]
        return pd.DataFrame(records, columns=columns).astype({"short": bool})

    def _n_calibration_for(self, stratum: int) -> int:
        return self.n_ranked

    def supports(self, confidence_level: At) -> bool:
        """Whether enough rows are ranked for anything to be ruled out at this level."""
        return self.n_ranked >= rows_needed(self.promise(confidence_level).level)

    def counts(self, levels: tuple[float, ...] = LEVELS) -> pd.DataFrame:
        raise NotImplementedError


@dataclass(frozen=True)
class SetResult(MethodResult):
    """``p`` has an array (test rows, classes) for each split, and ``truth`` the class codes.

    So has ``risks``, if the method gives any. Under a promise about the clear answers, ``least_errors`` has the
    strictest that each split could make for each label, and the strata are the answers given.
    """

    p: list[Array]
    n_calibration_by_class: Array
    per_class: bool
    risks: list[Array] | None = None
    least_errors: Array | None = None

    def promise(self, at: At) -> Promise:
        asked = replace(super().promise(at), grouped=self.n_groups is not None)
        made = asked.among(self.stratum_names, self.n_calibration_by_class, self.per_class)
        if self.least_errors is None:
            return made
        # An answer counts as out of reach only if no split gave it. The nearest is then one that most splits give.
        given = self.least_errors.min(axis=0) <= 1 - made.level + TOLERANCE
        usual = np.quantile(self.least_errors, 0.5, axis=0, method="higher")
        return made.of_clear_answers(np.where(given, self.least_errors.min(axis=0), usual))

    def judged_in(self, confidence_level: At) -> Array:
        if self.least_errors is None:
            return super().judged_in(confidence_level)
        return clear_answers(np.concatenate(self.sets(confidence_level)))

    def sets(self, confidence_level: At) -> list[Array]:
        return list(map(self.promise(confidence_level).sets, self.p))

    def misses(self, confidence_level: At) -> list[Array]:
        pairs = zip(self.sets(confidence_level), self.truth, strict=True)
        return [~sets[np.arange(len(truth)), truth] for sets, truth in pairs]

    def inefficiency(self, confidence_level: At) -> list[Array]:
        return [(sets.sum(axis=1) > 1).astype(float) for sets in self.sets(confidence_level)]

    def referred(self, confidence_level: At) -> Array:
        return self.sizes(confidence_level) != 1

    def wrong(self, confidence_level: At) -> Array:
        return super().wrong(confidence_level) & (self.sizes(confidence_level) > 0)

    def prices(self, confidence_level: At) -> Array:
        return self.referred(confidence_level).astype(float)

    def nonconformity(self, predictions: Array) -> tuple[Array, Array]:
        return 1 - predictions, np.concatenate(self.truth)

    def judged(self, scores: Array, limits: Array) -> tuple[Array, Array]:
        sets = scores <= limits
        missed = ~sets[np.arange(len(sets)), np.concatenate(self.truth)]
        return (sets.sum(axis=1) != 1).astype(float), missed & sets.any(axis=1)

    def sizes(self, confidence_level: At) -> Array:
        return np.concatenate(self.sets(confidence_level)).sum(axis=1)

    def set_counts(self, confidence_level: At) -> Array:
        """Empty, single and multiple sets, as a mean count for each split."""
        return np.bincount(np.minimum(self.sizes(confidence_level), 2), self.sampling, 3) / len(self.splits)

    def counts(self, levels: tuple[float, ...] = LEVELS) -> pd.DataFrame:
        """`set_counts`, and the error with its chance band."""
        records = [(level, *self.set_counts(level), self.error(level), *self.band(level)) for level in levels]
        return pd.DataFrame(records, columns=["confidence", "empty", "single", "multiple", "error", "low", "high"])

    def confusion(self, confidence_level: At) -> pd.DataFrame:
        """For each true class, the share of its sets that hold each label."""
        sets, truth, names = np.concatenate(self.sets(confidence_level)), np.concatenate(self.truth), self.stratum_names
        weights = np.ones(len(truth)) if self.sampling is None else self.sampling
        shares = {names[code]: np.average(sets[own := truth == code], 0, weights[own]) for code in np.unique(truth)}
        return pd.DataFrame.from_dict(shares, "index", columns=list(names))

    @property
    def n_ranked_in_all(self) -> int:
        """A class that is ranked apart passes on its sampling error by its share of the population."""
        if self.sample_weight is None or not self.per_class:
            return self.n_ranked
        shares = np.bincount(np.concatenate(self.truth), self.sampling, len(self.stratum_names)) / len(self.rows)
        return min(round(1 / np.sum(shares**2 / np.maximum(self.n_calibration_by_class, 1))), self.n_ranked)

    def _n_calibration_for(self, stratum: int) -> int:
        return int(self.n_calibration_by_class[stratum])

    def supports(self, confidence_level: At) -> bool:
        return not self.promise(confidence_level).unsupported
