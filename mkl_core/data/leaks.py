"""Find columns that all but give the target away."""

import numpy as np
import pandas as pd

from mkl_core.data.column_types import holds_numbers
from mkl_core.limits import MAX_CLASSES

LEAK_CHECK_ROWS = 5_000
# The share of the target's variation that a column may leave unexplained and still be a giveaway.
LEFT_OVER = 0.03
# With fewer rows outside the largest class, a perfect split comes about by chance.
LEAST_EVIDENCE = 8


def giveaway_columns(features: dict[str, pd.Series], y: np.ndarray, task: str) -> list[str]:
    """The features that, each on its own, leave almost nothing of `y` to predict."""
    # Shuffled, so that a file sorted by class does not order tied values by class.
    rows = np.random.default_rng(0).permutation(len(y))[:LEAK_CHECK_ROWS]
    target = pd.factorize(y[rows])[0] if task == "classification" else y[rows]
    left_over = _class_left_over if task == "classification" else _number_left_over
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
        if left_over(codes if few_levels else None, ordered, target[present]) <= LEFT_OVER:
            found.append(name)
    return found


def _class_left_over(levels: np.ndarray | None, numbers: np.ndarray | None, classes: np.ndarray) -> float:
    sizes = np.bincount(classes)
    outside_largest = len(classes) - sizes.max()
    if outside_largest < LEAST_EVIDENCE:
        return 1.0
    if levels is not None:
        table = np.zeros((levels.max() + 1, len(sizes)))
        np.add.at(table, (levels, classes), 1)
        return float((len(classes) - table.max(axis=1).sum()) / outside_largest)
    if numbers is None:
        return 1.0
    # Sorted by a giveaway, the class changes hardly more often than it must.
    changes = np.count_nonzero(np.diff(classes[np.argsort(numbers, kind="stable")]))
    unavoidable = np.count_nonzero(sizes) - 1
    by_chance = len(classes) - (sizes**2).sum() / len(classes)
    return float((changes - unavoidable) / max(by_chance - unavoidable, 1))


def _number_left_over(levels: np.ndarray | None, numbers: np.ndarray | None, target: np.ndarray) -> float:
    ranks = pd.Series(target).rank().to_numpy()
    if not ranks.var():
        return 1.0
    if levels is not None:
        means = np.bincount(levels, ranks) / np.bincount(levels)
        return float((ranks - means[levels]).var() / ranks.var())
    if numbers is None or numbers.min() == numbers.max():
        return 1.0
    return float(1 - np.corrcoef(pd.Series(numbers).rank(), ranks)[0, 1] ** 2)
