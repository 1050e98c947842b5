"""A column of any type as text labels."""

import numpy as np
import pandas as pd


def as_labels(column: pd.Series) -> pd.Series:
    """Write a column of any type as text labels.

    Parameters
    ----------
    column : Series

    Returns
    -------
    Series
        Text with the same index. 3.0 becomes "3"; gaps and blank text become NaN.
    """
    try:
        codes, values = pd.factorize(column)
    except TypeError:  # lists and dicts cannot be hashed
        codes, values = pd.factorize(column.map(str, na_action="ignore"))
    labels = np.array([*map(_label, values.tolist()), None], dtype=object)
    return pd.Series(labels[codes], index=column.index, name=column.name, dtype="str")


def _label(value: object) -> str | None:
    if isinstance(value, float | np.floating):
        return str(value + 0.0).removesuffix(".0") if np.isfinite(value) else None
    return str(value) if str(value).strip() else None
