"""What a table of later rows offers a check."""

from typing import Any

import pandas as pd

from mkl_core.data.schema import Rows
from mkl_core.studies.deployment.remembered import origin_of


def outcome_column(model: Any, frame: pd.DataFrame) -> str | None:
    """The column that the model was trained to predict, if it is there and not wholly blank."""
    target = origin_of(model).target
    return target if target in frame and frame[target].notna().any() else None


def seen_rows(model: Any, X: pd.DataFrame) -> int:
    """How many are training rows. It is 0 where those repeat each other, since a match then shows nothing."""
    if not hasattr(model, "reference_"):
        return 0
    known, new = _hashes(model.reference_.rows), _hashes(model.reference_.schema.read(X))
    count = int(new.isin(known).sum())
    return count if count / len(new) > 3 * known.duplicated(keep=False).mean() else 0


def _hashes(rows: Rows) -> pd.Series:
    columns = pd.concat([pd.DataFrame(rows.numbers), pd.DataFrame(rows.words)], axis=1, ignore_index=True)
    return pd.util.hash_pandas_object(columns, index=False)
