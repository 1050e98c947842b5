"""The held-out predictions at the promise in use. Every headline, slide, card and command reads this one result."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.data.origin import ClassRecord
from mkl_core.errors import InputError
from mkl_core.lazy import cached_property
from mkl_core.studies.calibration.held_out import method_study
from mkl_core.studies.calibration.results import ALL, Among, MethodResult, SetResult
from mkl_core.studies.dependencies import study
from mkl_core.studies.promise import Promise
from mkl_core.studies.settings import Settings
from mkl_core.studies.wording import Worded


@dataclass(frozen=True)
class Trial(Worded):
    """Arrays hold every split, end to end.

    The promise bounds what is ``missed``, which includes empty sets. People are told of three results instead:
    ``right``, ``wrong`` (an answer was given, and excludes the truth) and ``referred`` (no single label). A set of
    several labels that lacks the truth is both wrong and referred.
    """

    result: MethodResult
    promise: Promise

    @classmethod
    def of(cls, result: MethodResult, settings: Settings) -> "Trial":
        if settings.class_levels and not isinstance(result, SetResult):
            raise InputError("A quantity has no class_levels. Use confidence_level.")
        return cls(result, result.promise(Promise.asked(settings)))

    @property
    def classifying(self) -> bool:
        return isinstance(self.result, SetResult)

    @cached_property
    def truth(self) -> Array:
        return np.concatenate(self.result.truth)

    @cached_property
    def sets(self) -> Array:
        assert isinstance(self.result, SetResult)
        return np.concatenate(self.result.sets(self.promise))

    @cached_property
    def missed(self) -> Array:
        return np.concatenate(self.result.misses(self.promise))

    @cached_property
    def referred(self) -> Array:
        return self.result.referred(self.promise)

    @cached_property
    def wrong(self) -> Array:
        return self.result.wrong(self.promise)

    @property
    def right(self) -> Array:
        return ~self.missed & ~self.referred

    @cached_property
    def prices(self) -> Array:
        """1 for a referral, or the interval's width."""
        return self.result.prices(self.promise)

    @property
    def supported(self) -> bool:
        """Whether there are enough rows for the promise to rule anything out."""
        return self.result.supports(self.promise)

    def mean(self, values: Array, among: Among = ALL) -> float:
        """In the population. Take no plain mean of the arrays here, since their rows may have weights."""
        return self.result.mean(values, among)

    @property
    def price(self) -> float:
        """The share referred, or the mean width."""
        return self.mean(self.prices)

    @property
    def shares(self) -> dict[str, float]:
        return {"right": self.mean(self.right), "wrong": self.mean(self.wrong), "referred": self.mean(self.referred)}

    def count(self, among: Among = ALL) -> int:
        """Distinct cases, since a row may be tested again."""
        return len(np.unique(self.result.rows[among]))

    @cached_property
    def by_class(self) -> pd.DataFrame:
        """`MethodResult.by_stratum`, with the shares that were ``right``, ``wrong`` and ``referred``.

        Under a promise about the clear answers, a row is for an answer, and not for the cases of that class.
        """
        strata = self.result.judged_in(self.promise)
        members = [strata == code for code in np.unique(strata[strata >= 0])]
        results = {"right": self.right, "wrong": self.wrong, "referred": self.referred}
        shares = {name: np.array([self.mean(kind, own) for own in members]) for name, kind in results.items()}
        return self.result.by_stratum(self.promise).assign(**shares)

    @property
    def kept(self) -> bool:
        """Whether what was promised held, within sampling error."""
        if self.promise.apart and self.by_class["short"].any():
            return False
        return self.result.kept_promise(self.promise)

    def records(self) -> tuple[ClassRecord, ...]:
        """What a saved model remembers of this."""
        records = []
        for code in np.unique(self.truth):
            own, named = self.truth == code, ~self.referred & self.sets[:, code]
            missed, wrong, referred = (self.mean(kind, own) for kind in (self.missed, self.wrong, self.referred))
            name, right = self.result.stratum_names[code], self.mean(self.right, named)
            share = None if self.result.sample_weight is None else self.mean(own)
            records.append(ClassRecord(name, self.count(own), missed, wrong, referred, self.count(named), right, share))
        return tuple(records)


@study(method_study, "confidence_level", "class_levels", keep=0)
def trial_of(frame: pd.DataFrame, settings: Settings) -> Trial:
    return Trial.of(method_study(frame, settings), settings)
