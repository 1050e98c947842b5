"""For whom does the promise hold? Misses and referrals in each subgroup, from plain arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.data.subgroups import UNSEEN, Subgroups
from mkl_core.stats.coverage import error_band, rows_needed
from mkl_core.stats.proportions import share_interval
from mkl_core.stats.weights import effective_size
from mkl_core.studies.wording import Worded

SHORT, KEPT, TOO_FEW = "short-changed", "within luck", "too few to tell"
NEW = "(not seen in training)"
_COLUMNS = ["subgroup", "class", "rows", "error", "low", "high", "luck explains", "verdict"]


@dataclass(frozen=True)
class SubgroupErrors(Worded):
    """``table`` has a row for each subgroup, with no class, and then one for each subgroup and class.

    Its ``cost`` is the share of referrals, or the mean width, and ``wrong`` the part of the ``error`` that was given as
    an answer. The intervals of a kind hold together 95% of the time. If the promise is ``selective``, a class is an
    answer, and only the clear answers count in the ``rows`` and the ``error``.
    """

    subgroups: Subgroups
    classifying: bool
    table: pd.DataFrame
    selective: bool = False

    @property
    def overall(self) -> pd.DataFrame:
        return self.table[self.table["class"].isna()]

    @property
    def by_subgroup(self) -> pd.DataFrame:
        """Each subgroup with its classes beneath."""
        return self.table.iloc[pd.factorize(self.table["subgroup"])[0].argsort(kind="stable")]

    @property
    def short(self) -> pd.DataFrame:
        return self.table[self.table["verdict"] == SHORT].sort_values("error", ascending=False, kind="stable")


def subgroup_errors(
    subgroups: Subgroups,
    codes: Array,
    missed: Array,
    cost: Array,
    confidence_level: float | Mapping[str, float],
    n_calibration: Array | int,
    *,
    truth: Array | None = None,
    classes: Sequence[str] = (),
    wrong: Array | None = None,
    units: Array | None = None,
    weights: Array | None = None,
    budget: float = 0.05,
    selective: bool = False,
) -> SubgroupErrors:
    """``codes``, ``missed``, ``cost`` and the class codes ``truth`` have an entry for each prediction.

    ``n_calibration`` broadcasts to (subgroups, classes). Predictions of one of the ``units`` add no certainty. The
    chance that sampling error gets anything called short-changed is at most ``budget``. For a ``selective`` promise,
    ``truth`` has the answers given instead, with −1 for a referral. With ``weights``, a cell is judged at its
    effective size.
    """
    names = (*subgroups.names, NEW)
    calibration_sizes = np.broadcast_to(n_calibration, (len(subgroups.names), len(classes) or 1))
    tested = pd.DataFrame({"subgroup": np.where(codes == UNSEEN, len(names) - 1, codes), "class": truth})
    tested = tested.assign(
        missed=missed.astype(float),
        wrong=(missed if wrong is None else wrong).astype(float),
        cost=cost,
        weight=1.0 if weights is None else weights,
        unit=np.arange(len(codes)) if units is None else units,
        level=np.array([confidence_level[name] for name in classes])[truth]
        if isinstance(confidence_level, Mapping)
        else confidence_level,
    )
    cells = [(code, None, rows) for code, rows in tested.groupby("subgroup")]
    if truth is not None:
        cells += [(code, label, rows) for (code, label), rows in tested.groupby(["subgroup", "class"]) if label >= 0]
    records, tail = [], budget / len(cells)
    for code, label, cases in cells:
        rows = cases[cases["class"] >= 0] if selective else cases
        count, price, error, mistaken = _size(rows), _mean(cases, "cost"), _mean(rows, "missed"), _mean(rows, "wrong")
        among, level = calibration_sizes[min(code, len(calibration_sizes) - 1)], round(_mean(cases, "level"), 12)
        ranked = int(among.min() if label is None else among[label])
        judgement = judged(error, count, ranked, level, tail)
        ends = share_interval(error, count, 0.025 / len(cells))
        spread = share_interval(price, _size(cases), 0.025 / len(cells)) if truth is not None else (np.nan, np.nan)
        cell = names[code], None if label is None else classes[label], rows["unit"].nunique()
        records.append((*cell, error, *ends, *judgement, price, *spread, mistaken, round(1 - level, 12)))
    table = pd.DataFrame(records, columns=[*_COLUMNS, "cost", "cost low", "cost high", "wrong", "allowed"])
    return SubgroupErrors(subgroups, truth is not None, table, selective)


def _mean(rows: pd.DataFrame, column: str) -> float:
    return float(np.average(rows[column], weights=rows["weight"])) if len(rows) else 0.0


def _size(rows: pd.DataFrame) -> int:
    return round(effective_size(rows["weight"].to_numpy(), rows["unit"].to_numpy())) if len(rows) else 0


def judged(error: float, rows: int, n_calibration: int, confidence_level: float, tail: float) -> tuple[float, str]:
    """The most error that chance allows, and the verdict. Rows are too few if they leave thrice the allowance open."""
    allowed, needed = 1 - confidence_level, rows_needed(confidence_level)
    limit = max(error_band(max(n_calibration, needed), rows, confidence_level, tail)[1], allowed)
    if error > limit + 1e-12:
        return limit, SHORT
    open_to = share_interval(error, rows, tail)[1]
    return limit, TOO_FEW if rows < needed or open_to > min(3 * allowed, allowed + 0.2) else KEPT
