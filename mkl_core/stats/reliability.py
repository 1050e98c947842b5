"""Of the cases given a risk of 30%, how many were? From plain arrays."""

import numpy as np
import pandas as pd
from scipy import stats

from mkl_core.arrays import Array
from mkl_core.stats.coverage import TAIL

_TEN_BINS_FROM = 500


def reliability(actual: Array, risks: Array, units: Array | None = None) -> pd.DataFrame:
    """For each band of risk: its ``cases``, the mean risk ``given``, the share ``observed``, and its sampling range.

    Pass each row once. If the risks are right, every band is between ``low`` and ``high`` at least 19 times in 20.
    Rows with the same value in ``units`` are taken at their worst, as sharing one outcome.
    """
    n_bins = 10 if len(risks) >= _TEN_BINS_FROM else 5
    rows = pd.DataFrame({"actual": actual, "risk": risks, "unit": np.arange(len(risks)) if units is None else units})
    bins = rows.groupby(np.minimum(risks * n_bins, n_bins - 1).astype(int))
    table = bins.agg(cases=("risk", "size"), given=("risk", "mean"), observed=("actual", "mean"))
    independent = table["cases"] ** 2 // bins["unit"].agg(lambda unit: (unit.value_counts() ** 2).sum())
    tail = TAIL / len(table)
    table["low"] = stats.binom.ppf(tail, independent, table["given"]) / independent
    table["high"] = stats.binom.ppf(1 - tail, independent, table["given"]) / independent
    table["beyond luck"] = ~table["observed"].between(table["low"], table["high"])
    return table.reset_index(drop=True)
