"""Tables of other libraries, such as Polars and Arrow."""

from typing import Any

import pandas as pd
import pyarrow as pa


def as_pandas(table: Any) -> Any:
    """A table with named columns as a pandas DataFrame. Anything else is returned as it came."""
    if isinstance(table, pd.DataFrame) or not (hasattr(table, "__arrow_c_stream__") and hasattr(table, "columns")):
        return table
    return pa.table(table).to_pandas(date_as_object=False)
