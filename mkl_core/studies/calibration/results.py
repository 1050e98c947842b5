"""One predictor's held-out predictions. Everything at any confidence level is read off them, with no refit."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.pvalues import prediction_sets, rows_needed
from mkl_core.studies.calibration.chance import TAIL, error_band, running_band
from mkl_core.studies.splits import Split

LEVELS = (0.7, 0.8, 0.9, 0.95, 0.99)


@dataclass(frozen=True)
class MethodResult:
    """``truth`` has one array for each split. ``strata`` sorts the same rows into ``stratum_names``.

    ``notes`` are the estimator's, and ``colour`` is the method's place in the palette. For a blend, ``weights`` and
    ``leans_on`` have a column for each split.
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
    leans_on: pd.DataFrame | None = field(default=None, kw_only=True)

    def misses(self, confidence_level: float) -> list[Array]:
        """For each split, which test rows' true values were left out."""
        raise NotImplementedError

    def vagueness(self, confidence_level: float) -> list[Array]:
        """For each split and test row, the price of the promise: 1 for a multiple prediction, or the width."""
        raise NotImplementedError

    @property
    def n_test(self) -> int:
        return round(np.mean([len(split.test) for split in self.splits]))

    def error(self, confidence_level: float) -> float:
        return float(np.concatenate(self.misses(confidence_level)).mean())

    def cost(self, confidence_level: float) -> float:
        return float(np.concatenate(self.vagueness(confidence_level)).mean())

    def band(self, confidence_level: float) -> tuple[float, float]:
        """One split's chance band. Repeats overlap, so their mean is held to no narrower one."""
        return error_band(self.n_ranked, self.n_test, confidence_level)

    def kept_promise(self, confidence_level: float) -> bool:
        return self.error(confidence_level) <= max(self.band(confidence_level)[1], 1 - confidence_level)

    def run(self, confidence_level: float) -> tuple[Array, Array, Array]:
        """Errors so far along the first split's shuffled test rows, and the band that luck explains."""
        misses = self.misses(confidence_level)[0]
        return misses.cumsum(), *running_band(self.n_ranked, len(misses), confidence_level)

    def by_stratum(self, confidence_level: float) -> pd.DataFrame:
        """Error within each class, and whether it is clearly above the promise, judged on its distinct test rows."""
        tested = pd.DataFrame({"row": np.concatenate([split.test for split in self.splits])})
        tested["stratum"], tested["miss"] = np.concatenate(self.strata), np.concatenate(self.misses(confidence_level))
        tested["cost"] = np.concatenate(self.vagueness(confidence_level))
        records, tail = [], 2 * TAIL / max(tested["stratum"].nunique(), 2)  # one class or more by luck: 5% in all
        for stratum, members in tested.groupby("stratum"):
            rows, error = members["row"].nunique(), members["miss"].mean()
            limit = max(error_band(self._ranked_for(stratum), rows, confidence_level, tail)[1], 1 - confidence_level)
            records.append((self.stratum_names[stratum], rows, error, limit, error > limit, members["cost"].mean()))
        return pd.DataFrame(records, columns=["class", "rows tested", "error", "luck explains", "short", "cost"])

    def _ranked_for(self, stratum: int) -> int:
        return self.n_ranked

    def supports(self, confidence_level: float) -> bool:
        """Whether enough rows are ranked for anything to be ruled out at this level."""
        return self.n_ranked >= rows_needed(confidence_level)

    def counts(self, levels: tuple[float, ...] = LEVELS) -> pd.DataFrame:
        raise NotImplementedError


@dataclass(frozen=True)
class SetResult(MethodResult):
    """``p`` has an array (test rows, classes) for each split, and ``truth`` the class codes.

    So has ``risks``, if the method gives any.
    """

    p: list[Array]
    ranked_by_class: Array
    per_class: bool
    class_sizes: Array
    risks: list[Array] | None = None

    def sets(self, confidence_level: float) -> list[Array]:
        return [prediction_sets(p, confidence_level) for p in self.p]

    def misses(self, confidence_level: float) -> list[Array]:
        pairs = zip(self.sets(confidence_level), self.truth, strict=True)
        return [~sets[np.arange(len(truth)), truth] for sets, truth in pairs]

    def vagueness(self, confidence_level: float) -> list[Array]:
        return [(sets.sum(axis=1) > 1).astype(float) for sets in self.sets(confidence_level)]

    def sizes(self, confidence_level: float) -> Array:
        return np.concatenate(self.sets(confidence_level)).sum(axis=1)

    def counts(self, levels: tuple[float, ...] = LEVELS) -> pd.DataFrame:
        """Empty, single and multiple sets, as a mean count for each split, and the error with its chance band."""
        records = []
        for level in levels:
            kinds = np.bincount(np.minimum(self.sizes(level), 2), minlength=3) / len(self.splits)
            records.append((level, *kinds, self.error(level), *self.band(level)))
        return pd.DataFrame(records, columns=["confidence", "empty", "single", "multiple", "error", "low", "high"])

    def confusion(self, confidence_level: float) -> pd.DataFrame:
        """For each true class, the share of its sets that hold each label."""
        sets, names = pd.DataFrame(np.concatenate(self.sets(confidence_level))), dict(enumerate(self.stratum_names))
        return sets.groupby(np.concatenate(self.truth)).mean().rename(index=names, columns=names)

    def _ranked_for(self, stratum: int) -> int:
        return int(self.ranked_by_class[stratum])

    def scarce_classes(self, confidence_level: float) -> list[str]:
        """Under per-class calibration, the classes with too few ranked rows to be ruled out."""
        scarce = self.per_class & (self.ranked_by_class < rows_needed(confidence_level))
        return [self.stratum_names[code] for code in np.flatnonzero(scarce)]

    def ranked_if_per_class(self) -> Array:
        """The fewest rows of each class that a split ranks, or is expected to rank, under per-class calibration."""
        if self.per_class:
            return self.ranked_by_class
        tested = np.max([np.bincount(truth, minlength=len(self.class_sizes)) for truth in self.truth], axis=0)
        share = self.n_ranked / min(len(split.train) for split in self.splits)
        return np.floor((self.class_sizes - tested) * min(share, 1)).astype(int)

    def level_for_each_class(self) -> float | None:
        """The highest level at which every class could be ruled out."""
        return highest_level_for(self.ranked_if_per_class().min())

    def supports(self, confidence_level: float) -> bool:
        return super().supports(confidence_level) and not self.scarce_classes(confidence_level)


def highest_level_for(n_ranked: int) -> float | None:
    """In whole percent. None if it is under 70%."""
    return next((step / 100 for step in range(99, 69, -1) if rows_needed(step / 100) <= n_ranked), None)
