"""Tables in other forms: those of Polars and Arrow, and dicts."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import pyarrow as pa
from scipy.sparse import issparse

from mkl_core.errors import InputError


def as_pandas(table: Any) -> Any:
    """A table with named columns as a pandas DataFrame. Anything else is returned as it came.

    A dict is one row, or whole columns. A list of dicts has a row for each.
    """
    if isinstance(table, Mapping) and not issparse(table):  # one of SciPy's sparse forms is a dict
        return _of_dict(table)
    if isinstance(table, list | tuple) and any(is_dict := [isinstance(row, Mapping) for row in table]):
        if not all(is_dict):
            raise InputError(f"Row {is_dict.index(False) + 1} is not a dict, as others are. Give a dict for each row.")
        return pd.DataFrame(list(map(dict, table)))
    if isinstance(table, pd.DataFrame) or not (hasattr(table, "__arrow_c_stream__") and hasattr(table, "columns")):
        return table
    return pa.table(table).to_pandas(date_as_object=False)


def _of_dict(cells: Mapping[Any, Any]) -> pd.DataFrame:
    if not any(map(pd.api.types.is_list_like, cells.values())):
        return pd.DataFrame([dict(cells)])
    try:
        if all(map(pd.api.types.is_list_like, cells.values())):
            return pd.DataFrame(dict(cells))
    except (TypeError, ValueError):
        pass
    raise InputError("A dict must hold one value under each name, or lists that are all of the same length.")
