"""A conformal test martingale for a model whose calibration rows are fixed. docs/methods.md has the proof."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.data.column_types import holds_numbers
from mkl_core.data.dates import as_days, date_form, unread
from mkl_core.errors import InputError
from mkl_core.phrases import quote

# A bet (stake, power) pays 1 − stake + stake·power·p^(power − 1): from all cases a little stranger to a few very much.
_BETS = ((1.0, 0.8), (1.0, 0.55), (0.3, 0.3), (0.8, 0.3))
_FIRST_ROW_SHARE = 0.5
_HALF_SPENT_AFTER = 200
_BLOCK = 256


@dataclass(frozen=True)
class MartingaleRun:
    """The cases in time order: ``rows`` are their positions in the table, and ``evidence`` is log10 of the martingale.

    ``alarm_at`` counts the cases up to the first at which it reached 1 / ``budget``, and ``alarm_when`` is that case's
    value of the column ``order``. With ``by_group``, the cases are the first of each group.
    """

    order: str
    rows: Array
    missed: Array
    evidence: Array
    budget: float
    alarm_at: int | None
    alarm_when: str | None
    n_undated: int
    by_group: bool = False


def first_alarm(evidence: Array, budget: float) -> int | None:
    reached = np.flatnonzero(evidence >= -np.log10(budget))
    return int(reached[0]) + 1 if reached.size else None


def in_time_order(column: pd.Series, form: str | None = None) -> Array:
    """The positions of the rows that have a time. Ties are shuffled, since a day's rows may be sorted by outcome."""
    if holds_numbers(column):
        times = column.to_numpy(dtype=float, na_value=np.nan)
    elif (form := form or date_form(column)) is None:
        raise InputError(f"In {quote(column.name)}, day and month could be either way round. Write it like 2024-12-31.")
    elif (strays := unread(column, days := as_days(column, form))).size:
        raise InputError(
            f"{quote(column.name)} cannot put the rows in order: row {strays[0] + 1} has "
            f"{quote(column.iloc[strays[0]])}. Choose a column of dates or numbers."
        )
    else:
        times = days.to_numpy()
    order = np.lexsort((np.random.default_rng(0).random(len(times)), times))
    return order[~np.isnan(times[order])]


def tie_shares(count: int) -> Array:
    """A uniform draw for each case in time order. A case keeps its draw as the file grows."""
    return 1 - np.random.default_rng(1).random(count)


def pooled_p_values(ranks: Array, n_calibration: int, shares: Array) -> Array:
    """Each case's p-value among the ranked rows and the cases before it. ``shares`` place it among those of its rank.

    ``ranks`` run from 1, for a case stranger than every ranked row, to ``n_calibration`` + 1. They may be rounded up.
    """
    seen, (stranger, tied) = np.zeros(n_calibration + 2, dtype=int), np.zeros((2, len(ranks)))
    for start in range(0, len(ranks), _BLOCK):
        block = ranks[part := slice(start, start + _BLOCK)]
        stranger[part] = seen.cumsum()[block - 1] + np.tril(block < block[:, None], -1).sum(axis=1)
        tied[part] = seen[block] + np.tril(block == block[:, None], -1).sum(axis=1)
        seen += np.bincount(block, minlength=len(seen))
    return (ranks - 1 + stranger + shares * (tied + 1)) / (n_calibration + 1 + np.arange(len(ranks)))


def log_martingale(p: Array) -> Array:
    """log10 of the capital, from 1, when a share of it starts betting on small p-values at each case."""
    waiting = (1 - _FIRST_ROW_SHARE) / (1 + np.arange(len(p)) / _HALF_SPENT_AFTER)
    starting = np.log(-np.diff(waiting, prepend=1.0))
    capital = np.log(waiting)
    for stake, power in _BETS:
        gains = np.log(1 - stake + stake * power * p ** (power - 1))
        total = gains.cumsum()
        playing = total + np.logaddexp.accumulate(starting - (total - gains))
        capital = np.logaddexp(capital, playing - np.log(len(_BETS)))
    return capital / np.log(10)
