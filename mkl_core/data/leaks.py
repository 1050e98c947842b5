"""Find columns that all but give the target away."""

import numpy as np
import pandas as pd

from mkl_core.data.column_types import holds_numbers
from mkl_core.limits import MAX_CLASSES
from mkl_core.outcomes import Outcome
from mkl_core.outcomes.classes import LEAST_EVIDENCE

LEAK_CHECK_ROWS = 5_000
# The share of the target's variation that a column may leave unexplained and still be a giveaway.
LEFT_OVER = 0.03


def giveaway_columns(features: dict[str, pd.Series], outcome: Outcome) -> list[str]:
    """The features that, each on its own, leave almost nothing of the outcome to predict."""
    # Shuffled, so that a file sorted by class does not order tied values by class.
    rows = np.random.default_rng(0).permutation(len(outcome.y))[:LEAK_CHECK_ROWS]
    found = []
    for name, column in features.items():
        values = column.to_numpy()[rows]
        present = ~pd.isna(values)
        if present.sum() < max(len(rows) / 2, 2 * LEAST_EVIDENCE):
            continue
        values = values[present]
        codes, levels = pd.factorize(values)
        few_levels = len(levels) <= min(MAX_CLASSES, len(values) / 5)
        ordered = values if holds_numbers(column) else None
        if outcome.on(rows[present]).unexplained(codes if few_levels else None, ordered) <= LEFT_OVER:
            found.append(name)
    return found
