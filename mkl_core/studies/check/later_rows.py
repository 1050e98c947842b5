"""What a table of later rows offers a check."""

from typing import Any

import pandas as pd

from mkl_core.studies.deployment.remembered import origin_of


def outcome_column(model: Any, frame: pd.DataFrame) -> str | None:
    """The column that the model was trained to predict, if it is there and not wholly blank."""
    target = origin_of(model).target
    return target if target in frame and frame[target].notna().any() else None
