"""From follow-up to the event by a horizon. Rows whose outcome is known stand in for those that left early.

They are weighted by the inverse of their chance of staying in follow-up (Robins and Rotnitzky, 1992).
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from mkl_core.arrays import Array
from mkl_core.data.column_types import holds_numbers
from mkl_core.stats.survival import Hazard, cox_survival, martingale_residuals

_BY_CHANCE = 0.01
_MOST_COLUMNS, _MOST_LEVELS = 3, 20
_LEAST_CHANCE = 0.05
_NEVER_FOLLOWED_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Censoring:
    """Every row that was followed, with its ``sampling`` weight. ``weights`` are for the `known` rows, times that.

    Leaving early goes with the columns in ``allowed_for``, and so do the weights. Those in ``decisive`` all but settle
    whether a row can reach the horizon, which no weight can make up for.
    """

    times: Array
    events: Array
    horizon: float
    sampling: Array
    weights: Array
    allowed_for: tuple[str, ...] = ()
    decisive: tuple[str, ...] = ()

    @classmethod
    def at(
        cls, horizon: float, times: Array, events: Array, columns: Mapping[str, pd.Series], sampling: Array | None
    ) -> "Censoring":
        """``columns`` are the measurements on which leaving early may depend."""
        sampling = np.ones(len(times)) if sampling is None else sampling / sampling.mean()
        known, until = _known(times, events, horizon), np.minimum(times, horizon)
        linked = _linked_to_leaving(columns, until, ~known, sampling)

        def staying(X: Array, to: Array) -> Array:
            return cox_survival(X, until, ~known, sampling, to)

        ends = np.full(len(times), horizon)
        decisive = [n for n, X in linked.items() if np.mean(staying(X, ends) < _LEAST_CHANCE) > _NEVER_FOLLOWED_SHARE]
        allowed = [name for name in linked if name not in decisive][:_MOST_COLUMNS]
        chances = Hazard.of(times, ~events, sampling, gone_first=events).survival(until, just_before=True)
        if allowed:
            own = staying(np.hstack([linked[name] for name in allowed]), until)
            chances = np.maximum(own, np.minimum(chances, _LEAST_CHANCE))
        weights = sampling[known] / chances[known]
        return cls(times, events, horizon, sampling, weights, tuple(allowed), tuple(decisive))

    @property
    def known(self) -> Array:
        return _known(self.times, self.events, self.horizon)

    @property
    def had_event(self) -> Array:
        """Of the known rows."""
        return (self.events & (self.times <= self.horizon))[self.known]

    @property
    def risk(self) -> float:
        return float(np.average(self.had_event, weights=self.weights))

    @property
    def hazard(self) -> Hazard:
        return Hazard.of(self.times, self.events, self.sampling)


def _known(times: Array, events: Array, horizon: float) -> Array:
    return events | (times >= horizon)


def _linked_to_leaving(columns: Mapping[str, pd.Series], times: Array, left: Array, weights: Array) -> dict[str, Array]:
    """The columns that pass a log-rank test that allows for their number, coded for a fit, the strongest first."""
    if not (left.any() and columns):
        return {}
    residuals, p = weights * martingale_residuals(times, left, weights), {}
    numbers = [name for name, column in columns.items() if holds_numbers(column)]
    ranks = pd.DataFrame({name: columns[name] for name in numbers}).rank(pct=True).fillna(0.5).to_numpy()
    coded = {name: 12**0.5 * ranks[:, [place]] for place, name in enumerate(numbers)}
    for name in columns.keys() - coded.keys():
        if columns[name].nunique() <= _MOST_LEVELS:
            coded[name] = pd.get_dummies(columns[name]).to_numpy(dtype=float)
    for name, X in coded.items():
        centred = X - np.average(X, axis=0, weights=weights)
        terms = centred * residuals[:, None]
        # A rare level's own residuals understate their spread.
        variances = np.maximum((terms**2).sum(axis=0), (centred**2).sum(axis=0) * np.mean(residuals**2))
        z = np.abs(terms.sum(axis=0)) / np.sqrt(np.maximum(variances, 1e-12))
        p[name] = 2 * stats.norm.sf(z.max()) * X.shape[1] * len(coded)
    return {name: coded[name] for name in sorted(p, key=lambda name: (p[name], name)) if p[name] < _BY_CHANCE}
