"""Times to an event, some of which are censored. At one moment, events come before censorings."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from mkl_core.arrays import Array

_RIDGE = 0.5


@dataclass(frozen=True)
class Hazard:
    """At each distinct time, the weight that ``ended`` there, out of the weight ``at_risk``."""

    times: Array
    ended: Array
    at_risk: Array

    @classmethod
    def of(cls, times: Array, ended: Array, weights: Array, gone_first: Array | None = None) -> "Hazard":
        """Rows marked ``gone_first`` are no longer at risk at their own time."""
        moments, places = np.unique(times, return_inverse=True)
        at_risk = np.bincount(places, weights)[::-1].cumsum()[::-1]
        if gone_first is not None:
            at_risk = at_risk - np.bincount(places, weights * gone_first)
        return cls(moments, np.bincount(places, weights * ended), at_risk)

    @property
    def steps(self) -> Array:
        return np.divide(self.ended, self.at_risk, out=np.zeros(len(self.times)), where=self.ended > 0).clip(0, 1)

    def survival(self, at: Array | float, just_before: bool = False) -> Array:
        """Kaplan and Meier's (1958)."""
        return np.append(1, np.cumprod(1 - self.steps))[self._passed(at, just_before)]

    def cumulative(self, at: Array | float, just_before: bool = False) -> Array:
        """Nelson and Aalen's."""
        return np.append(0, self.steps.cumsum())[self._passed(at, just_before)]

    def log_variance(self, at: Array | float) -> Array:
        """Greenwood's, of the logarithm of `survival`."""
        left = self.at_risk - self.ended
        terms = np.divide(self.steps, left, out=np.zeros(len(left)), where=left > 1e-9)
        return np.append(0, terms.cumsum())[self._passed(at, False)]

    def _passed(self, at: Array | float, just_before: bool) -> Array:
        return np.searchsorted(self.times, at, "left" if just_before else "right")


def martingale_residuals(times: Array, ended: Array, weights: Array) -> Array:
    """Observed less expected, under one hazard for all. A column's product with them is its log-rank score."""
    return ended - Hazard.of(times, ended, weights).cumulative(times)


def cox_survival(X: Array, times: Array, ended: Array, weights: Array, until: Array) -> Array:
    """Each row's chance of lasting to just before ``until``, by Cox's model with a mild ridge."""
    moments, places = np.unique(times, return_inverse=True)
    endings, X = np.bincount(places, weights * ended), X - X.mean(axis=0)

    def baseline(coefficients: Array) -> tuple[Array, Array]:
        risks = np.exp(np.clip(X @ coefficients, -30, 30))
        return risks, np.bincount(places, weights * risks)[::-1].cumsum()[::-1]

    def loss(coefficients: Array) -> tuple[float, Array]:
        risks, at_risk = baseline(coefficients)
        residuals = weights * (ended - risks * (endings / at_risk).cumsum()[places])
        fit = (weights * ended) @ np.log(risks) - endings @ np.log(at_risk)
        return _RIDGE * coefficients @ coefficients / 2 - fit, _RIDGE * coefficients - residuals @ X

    risks, at_risk = baseline(minimize(loss, np.zeros(X.shape[1]), jac=True, method="L-BFGS-B").x)
    return np.exp(-risks * np.append(0, (endings / at_risk).cumsum())[np.searchsorted(moments, until, "left")])
