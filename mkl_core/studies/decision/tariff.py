"""What each answer costs."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from mkl_core.arrays import Array


@dataclass(frozen=True)
class Tariff:
    """``wrong`` is the cost of a clear answer, by (true class, class said). ``positive`` is a class's code."""

    wrong: Array
    referral: float
    positive: int | None

    @classmethod
    def of(cls, costs: Mapping[str, float], n_classes: int, positive: int | None) -> "Tariff":
        """Wrongly naming the positive class is a false alarm. Any other wrong answer is a miss."""
        wrong = np.full((n_classes, n_classes), costs["miss"])
        if positive is not None:
            wrong[:, positive] = costs["false_alarm"]
        np.fill_diagonal(wrong, 0)
        return cls(wrong, costs["referral"], positive)

    def of_answers(self, truth: Array, said: Array) -> Array:
        """``said`` holds class codes, and −1 for a referral."""
        return np.where(said < 0, self.referral, self.wrong[truth, said])

    def cheapest_answers(self, risks: Array, may_refer: bool = False) -> Array:
        """Bayes' rule: with two classes, a threshold on the risk of false_alarm / (false_alarm + miss)."""
        expected = risks @ self.wrong
        return np.where(may_refer & (expected.min(axis=1) > self.referral), -1, expected.argmin(axis=1))

    def events(self, truth: Array, said: Array) -> Array:
        """Whether each case is a miss, a false alarm and a referral."""
        mistaken = (said >= 0) & (said != truth)
        alarms = mistaken & (said == self.positive)
        return np.column_stack([mistaken & ~alarms, alarms, said < 0])

    def expected_events(self, truth: Array, rates: Mapping[str, float]) -> Array:
        """Each case's chance of a miss, a false alarm and a referral, from rates within the classes."""
        others = truth != self.positive
        can_be_missed = ~others | (len(self.wrong) > 2)
        alarms = rates["false_alarm"] * others * (self.positive is not None)
        return np.column_stack([rates["miss"] * can_be_missed, alarms, np.full(len(truth), rates["referral"])])
