"""Studies and estimators type a column by one rule."""

from decimal import Decimal

import pandas as pd
import pytest

from mkl_core.data.column_types import column_kinds, column_type, numbers_or_labels

COLUMNS = {
    "number": [
        pd.Series([1, 2]),
        pd.Series([1, None], dtype="Int64"),
        pd.Series([1.5, None], dtype="float32[pyarrow]"),
        pd.Series([1, 2.5, None, pd.NA, pd.NaT], dtype=object),
        pd.Series([Decimal("1.5"), None]),
    ],
    "convertible": [
        pd.Series([True, False]),
        pd.Series([True, None]),
        pd.Series(pd.date_range("2020-01-01", periods=2, tz="UTC")),
        pd.Series(pd.to_timedelta([1, 2], "h")),
    ],
    "label": [pd.Series(["1", "2"]), pd.Series([1, "a"]), pd.Series([1, 2], dtype="category"), pd.Series([[1], [2]])],
}


@pytest.mark.parametrize(("expected", "column"), [(name, column) for name in COLUMNS for column in COLUMNS[name]])
def test_studies_and_estimators_differ_only_on_convertible_columns(expected, column):
    assert column_type(column) == expected
    assert column_kinds(column.to_frame("x")) == {"x": "category" if expected == "label" else "number"}
    held = numbers_or_labels(column)
    assert held.dtype in (("int64", "float64") if expected == "number" else ("str",))
    assert held.isna().equals(column.isna())
