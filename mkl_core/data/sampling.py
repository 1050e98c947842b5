"""Sampling weights: a column that says how many cases each row stands for."""

import re

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.data.column_types import holds_numbers, numbers_or_labels
from mkl_core.data.roles import plain_name, require_column
from mkl_core.errors import InputError
from mkl_core.phrases import quote

# A plain "weight" or "wt" is more often a body's.
_NAME = re.compile(
    r"(sampl(e|ing)|survey|design|case|person|household|final|probability|selection|expansion|freq(uency)?|ipt?w?|"
    r"post ?strat\w*|non ?response|analysis|population) ?(weights?|wgts?|wts?)|"
    r"weights|fnlwgt|finalwt|[pf]weights?|ip[tc]?w|(per|hh|samp)wt|wt(mec|int|saf) ?\d ?yr|llcpwt"
)


def looks_like_weights(name: str, column: pd.Series) -> bool:
    return bool(_NAME.fullmatch(plain_name(name)) and holds_numbers(column) and column.min() >= 0)


def weights_in(frame: pd.DataFrame, name: str) -> Array:
    """With NaN for a row that stands for no one: its weight is 0 or blank."""
    require_column(frame, name, "to take the weights from")
    column = numbers_or_labels(frame[name])
    values = pd.to_numeric(column, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    if (strays := np.flatnonzero(column.notna().to_numpy() & ~(values >= 0))).size:
        raise InputError(
            f"A weight is a number, 0 or more, and {quote(name)} has {quote(frame[name].iloc[strays[0]])} in row "
            f"{strays[0] + 1}. Correct it, or choose another column."
        )
    return np.where(values > 0, values, np.nan)
