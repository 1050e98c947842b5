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
_TIMES_ITS_LINK_TO_THE_EVENT = 3
_END_SHARES, _FEWEST_IN_AN_END, _HARDLY_ANY = (0.02, 0.05), 15, 0.02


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

        dying = sampling * martingale_residuals(until, events & (times <= horizon), sampling)
        decisive = [
            name
            for name, (X, z) in linked.items()
            if z > _TIMES_ITS_LINK_TO_THE_EVENT * _log_rank(X, dying, sampling)
            and _shuts_out(X, ~known, times >= horizon)
        ]
        allowed = [name for name in linked if name not in decisive][:_MOST_COLUMNS]
        chances = Hazard.of(times, ~events, sampling, gone_first=events).survival(until, just_before=True)
        if allowed:
            own = cox_survival(np.hstack([linked[name][0] for name in allowed]), until, ~known, sampling, until)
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


def _linked_to_leaving(
    columns: Mapping[str, pd.Series], times: Array, left: Array, weights: Array
) -> dict[str, tuple[Array, float]]:
    """The columns that pass a log-rank test, coded for a fit and with their z, the strongest first."""
    if not (left.any() and columns):
        return {}
    residuals = weights * martingale_residuals(times, left, weights)
    numbers = [name for name, column in columns.items() if holds_numbers(column)]
    ranks = pd.DataFrame({name: columns[name] for name in numbers}).rank(pct=True).fillna(0.5).to_numpy()
    coded = {name: 12**0.5 * ranks[:, [place]] for place, name in enumerate(numbers)}
    for name in columns.keys() - coded.keys():
        if columns[name].nunique() <= _MOST_LEVELS:
            coded[name] = pd.get_dummies(columns[name]).to_numpy(dtype=float)
    z = {name: _log_rank(X, residuals, weights) for name, X in coded.items()}
    linked = [name for name, X in coded.items() if 2 * stats.norm.sf(z[name]) * X.shape[1] * len(coded) < _BY_CHANCE]
    return {name: (coded[name], z[name]) for name in sorted(linked, key=lambda name: (-z[name], name))}


def _log_rank(X: Array, residuals: Array, weights: Array) -> float:
    """The largest |z| among the columns of X. A rare level's own residuals would understate their spread."""
    centred = X - np.average(X, axis=0, weights=weights)
    terms = centred * residuals[:, None]
    variances = np.maximum((terms**2).sum(axis=0), (centred**2).sum(axis=0) * np.mean(residuals**2))
    return float(np.max(np.abs(terms.sum(axis=0)) / np.sqrt(np.maximum(variances, 1e-12))))


def _shuts_out(X: Array, left: Array, reached: Array) -> bool:
    """Whether at either end of a number, or in one category, most rows left and hardly any reached the horizon."""
    counts = {min(max(round(share * len(X)), _FEWEST_IN_AN_END), len(X)) for share in _END_SHARES}
    ends = [side >= np.sort(side)[-count] for column in X.T for side in (column, -column) for count in counts]
    return any(left[end].mean() >= 0.5 and reached[end].mean() < _HARDLY_ANY for end in ends)
