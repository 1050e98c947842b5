"""Of the cases given a risk of 30%, how many were? From plain arrays."""

import numpy as np
import pandas as pd
from scipy import stats

from mkl_core.arrays import Array
from mkl_core.stats.coverage import TAIL

_TEN_BINS_FROM = 500


def reliability(actual: Array, risks: Array, units: Array | None = None, weights: Array | None = None) -> pd.DataFrame:
    """For each band of risk: its ``cases``, the mean risk ``given``, the share ``observed``, and its sampling range.

    Pass each row once. If the risks are right, every band is between ``low`` and ``high`` at least 19 times in 20.
    Rows with the same value in ``units`` are taken at their worst, as sharing one outcome.
    """
    n_bins = 10 if len(risks) >= _TEN_BINS_FROM else 5
    rows = pd.DataFrame({"actual": actual, "risk": risks, "unit": np.arange(len(risks)) if units is None else units})
    rows["weight"], rows["band"] = (
        1.0 if weights is None else weights,
        np.minimum(risks * n_bins, n_bins - 1).astype(int),
    )
    sums = rows[["risk", "actual"]].mul(rows["weight"], axis=0).groupby(rows["band"]).sum()
    by_unit = rows.groupby(["band", "unit"])["weight"].sum()
    total = by_unit.groupby("band").sum()
    table = pd.DataFrame(
        {"cases": rows.groupby("band").size(), "given": sums["risk"] / total, "observed": sums["actual"] / total}
    )
    independent = total**2 / (by_unit**2).groupby("band").sum()
    if weights is not None:
        independent *= _against_expected(rows, table["given"])
    independent = np.floor(independent + 1e-9).clip(lower=1)
    tail = TAIL / len(table)
    table["low"] = stats.binom.ppf(tail, independent, table["given"]) / independent
    table["high"] = stats.binom.ppf(1 - tail, independent, table["given"]) / independent
    table["beyond luck"] = ~table["observed"].between(table["low"], table["high"])
    return table.reset_index(drop=True)


def _against_expected(rows: pd.DataFrame, given: pd.Series) -> pd.Series:
    """The weight of a band's typical row, over what it would be if the risk were right.

    Where the controls weigh far more than the cases, a band may hold none by chance, and would then seem precise.
    """

    def typical(among: Array, extra: float = 0) -> pd.Series:
        own = rows["weight"] * among
        return ((own**2).groupby(rows["band"]).sum() + extra**2) / (own.groupby(rows["band"]).sum() + extra)

    actual, weights = rows["actual"].to_numpy(dtype=bool), rows["weight"].to_numpy()
    events, others = (
        typical(own, np.average(weights, weights=weights * own if own.any() else None)) for own in (actual, ~actual)
    )
    return typical(np.ones(len(rows))) / ((1 - given) * events + given * others)
