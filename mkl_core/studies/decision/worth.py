"""One way of answering, priced against its rivals on the same held-out cases."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.pvalues import clear_answers
from mkl_core.errors import InputError
from mkl_core.phrases import percent, quote
from mkl_core.stats.bootstrap import Resampling
from mkl_core.stats.weights import efficiency
from mkl_core.studies.calibration.baselines import strongest_rival
from mkl_core.studies.calibration.held_out import method_study
from mkl_core.studies.calibration.results import SetResult
from mkl_core.studies.choice import COSTS
from mkl_core.studies.costs import EVENTS
from mkl_core.studies.dataset import dataset_of
from mkl_core.studies.decision.tariff import Tariff
from mkl_core.studies.dependencies import study
from mkl_core.studies.promise import Promise
from mkl_core.studies.settings import Settings

REFER, ORDINARY, CURRENT, BLIND, ORDINARY_REFERRING = "refer", "ordinary", "current", "blind", "ordinary_referring"
USUAL_CASES = 1_000
NOT_FOR_QUANTITIES = (
    "A quantity has no misses, false alarms or referrals to price, and the cost of a range's width is not worked out. "
    "If a decision turns on a cut-off, add a column that says which side each case is on, and predict that."
)
_TAIL = 0.025


@dataclass(frozen=True)
class Bill:
    """A year's ``cost``, with the counts that make it up."""

    cost: float
    misses: float
    false_alarms: float
    referrals: float


@dataclass(frozen=True)
class Saving:
    """A ``rival``'s cost less the model's, with a 95% interval."""

    rival: Bill
    amount: float
    low: float
    high: float

    @property
    def verdict(self) -> str:
        return "saves" if self.low > 0 else "costs more" if self.high < 0 else "inconclusive"


@dataclass(frozen=True)
class Worth:
    """Of one ``promise``. Amounts are for ``cases`` cases. ``savings`` is by rival.

    The rivals are `REFER` (everyone), `ORDINARY` (`strongest_rival`, always answering), `CURRENT` (if its rates are
    given), `BLIND` (one answer for all) and `ORDINARY_REFERRING` (the same, if it may refer).
    """

    promise: Promise
    cases: int
    bill: Bill
    savings: dict[str, Saving]

    @property
    def to_beat(self) -> dict[str, Saving]:
        """A model that may refer is another way of doing the same, and is reported apart."""
        return {key: saving for key, saving in self.savings.items() if key != ORDINARY_REFERRING}

    @property
    def verdict(self) -> str:
        if min(saving.amount for saving in self.to_beat.values()) <= 0:
            return "no saving"
        return "saves" if all(saving.low > 0 for saving in self.to_beat.values()) else "inconclusive"


@dataclass(frozen=True)
class PricedCases:
    """Every split's held-out predictions, end to end. ``risks`` are the ordinary model's."""

    result: SetResult
    p: Array
    truth: Array
    risks: Array | None
    resampling: Resampling
    tariff: Tariff
    settings: Settings

    @property
    def cases(self) -> int:
        return self.settings.cases_a_year or USUAL_CASES

    def bill(self, said: Array) -> Bill:
        return self._bill(self.tariff.events(self.truth, said))

    def worth(self, promise: Promise, sets: Array | None = None) -> Worth:
        """``sets`` stand in for the promise's own, where its levels were chosen on these cases."""
        promise = self.result.promise(promise)
        tariff, truth, said = self.tariff, self.truth, clear_answers(promise.sets(self.p) if sets is None else sets)
        own, dearest = tariff.of_answers(truth, said), max(tariff.wrong.max(), tariff.referral)
        savings = {}
        for key, (bill, costs, least, most) in self._rivals().items():
            low, high = mean_interval(costs - own, self.resampling, least - dearest, most)
            savings[key] = Saving(bill, *(self.cases * value for value in (self.result.mean(costs - own), low, high)))
        return Worth(promise, self.cases, self.bill(said), savings)

    def _bill(self, events: Array) -> Bill:
        counts = self.cases * np.array([self.result.mean(kind) for kind in events.T])
        return Bill(float(counts @ self._prices), *counts.tolist())

    @property
    def _prices(self) -> Array:
        return np.array([self.settings.costs[event] for event in EVENTS])

    def _rivals(self) -> dict[str, tuple[Bill, Array, float, float]]:
        """Each one's bill, its cost for each prediction, and the least and the most that a case could cost it."""
        tariff, truth = self.tariff, self.truth

        def priced(said: Array, least: float, most: float) -> tuple[Bill, Array, float, float]:
            return self.bill(said), tariff.of_answers(truth, said), least, most

        rivals = {REFER: priced(np.full(len(truth), -1), tariff.referral, tariff.referral)}
        if self.risks is not None:
            rivals[ORDINARY] = priced(tariff.cheapest_answers(self.risks), 0, tariff.wrong.max())
        if rates := self.settings.current_practice:
            events = tariff.expected_events(truth, rates)
            costs = events @ self._prices
            rivals[CURRENT] = self._bill(events), costs, costs.min(), costs.max()
        same = np.argmin([self.result.mean(costs) for costs in tariff.wrong[truth].T])
        rivals[BLIND] = priced(np.full(len(truth), same), 0, tariff.wrong[:, same].max())
        if self.risks is not None:
            said = tariff.cheapest_answers(self.risks, may_refer=True)
            rivals[ORDINARY_REFERRING] = priced(said, 0, max(tariff.wrong.max(), tariff.referral))
        return rivals


def mean_interval(values: Array, resampling: Resampling, least: float, most: float) -> tuple[float, float]:
    """A bootstrap over units, with one more unit at the worst or the best that is possible, as in Gaffke's bound.

    A dear miss that happened not to occur among the tested rows then still widens the interval.
    """
    weights, sizes = resampling.weights[1:], resampling.totals(np.ones(len(values)))
    totals, counts = weights @ resampling.totals(values), weights @ sizes
    size = sizes.mean() / efficiency(resampling.sampling)
    extra = np.roll(weights[:, 0], 1) * size  # another draw's weight is independent of this draw
    low, high = ((totals + extra * end) / (counts + extra) for end in (least, most))
    return float(np.quantile(low, _TAIL)), float(np.quantile(high, 1 - _TAIL))


@study(method_study, strongest_rival, COSTS, keep=0)
def priced_cases(frame: pd.DataFrame, settings: Settings) -> PricedCases:
    dataset = dataset_of(frame, settings)
    if dataset.task == "regression":
        raise InputError(f"Costs are for classes, and {quote(dataset.target)} is a quantity. {NOT_FOR_QUANTITIES}")
    if not settings.costs:
        raise InputError("No costs are given. Set costs for “miss”, “false_alarm” and “referral”.")
    result = method_study(frame, settings)
    assert isinstance(result, SetResult)
    resampling = result.resampling(len(result.splits) > 1)
    if len(set(result.units)) < 2:
        raise InputError("Only one row or group was held out, which is too few to price. Add rows, or clear the group.")
    risks = rival.predictions if (rival := strongest_rival(frame, settings)) else None
    positive = None if dataset.positive is None else dataset.classes.index(dataset.positive)
    tariff = Tariff.of(settings.costs, len(dataset.classes), positive)
    p, truth = np.concatenate(result.p), np.concatenate(result.truth)
    if settings.current_practice:
        events = tariff.expected_events(truth, settings.current_practice)
        _check_practice(np.array([result.mean(kind) for kind in events.T]))
    return PricedCases(result, p, truth, risks, resampling, tariff, settings)


def _check_practice(shares: Array) -> None:
    """A case is answered or referred, and a referral is taken to end in the right answer."""
    if shares.sum() > 1 + 1e-9:
        raise InputError(
            f"Current practice cannot refer {percent(shares[2])} of all cases and be wrong for another "
            f"{percent(shares[:2].sum())}: a referral is taken to end in the right answer. Lower one of its rates."
        )


@study(priced_cases, "confidence_level", keep=4)
def single_level_worth(frame: pd.DataFrame, settings: Settings) -> Worth:
    """Of ``confidence_level`` alone, overall or within each class."""
    return priced_cases(frame, settings).worth(Promise(settings.confidence_level))
