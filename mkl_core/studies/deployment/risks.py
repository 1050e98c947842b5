"""Each class's risk for new cases, where the model gives one."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.protocols import Predictor, gives_risk_ranges, gives_risks, gives_sets
from mkl_core.phrases import in_a_hundred

MOST_CLASSES_WITH_RANGES = 12  # a case's ranges take a fit for every pair of classes


@dataclass(frozen=True)
class Risks:
    """``figures`` is (rows, classes), and ``ranges`` (rows, classes, 2)."""

    labels: list[str]
    figures: Array
    ranges: Array | None

    def in_words(self, row: int, code: int) -> str:
        return in_a_hundred(self.figures[row, code], None if self.ranges is None else self.ranges[row, code])

    def columns(self) -> dict[str, Any]:
        """In words, and then as percentages, so that none looks like a p-value."""
        rows, words, numbers = range(len(self.figures)), {}, {}
        for code, label in enumerate(self.labels):
            words[risk_column(label)] = [self.in_words(row, code) for row in rows]
            numbers[f"risk %({label})"] = 100 * self.figures[:, code]
            if self.ranges is not None:
                numbers[f"risk % low({label})"], numbers[f"risk % high({label})"] = 100 * self.ranges[:, code].T
        return words | numbers


def risk_column(label: str) -> str:
    return f"risk of {label}"


def values_and_risks(model: Predictor, X: pd.DataFrame) -> tuple[Array, Risks | None]:
    """The p-values or else the predictions, with any risks. The exact blend finds them all in one pass."""
    if gives_sets(model) and hasattr(model, "_p_with_risks") and len(model.classes_) <= MOST_CLASSES_WITH_RANGES:
        p, figures, ranges = model._p_with_risks(X)
        return p, Risks(list(map(str, model.classes_)), figures, ranges)
    return model.predict_p(X) if gives_sets(model) else model.predict(X), risks_of(model, X)


def risks_of(model: Predictor, X: pd.DataFrame) -> Risks | None:
    if not gives_risks(model):
        return None
    figures, ranges = model.predict_proba(X), None
    if gives_risk_ranges(model) and len(model.classes_) <= MOST_CLASSES_WITH_RANGES:
        ranges = model.predict_proba_range(X)
    return Risks(list(map(str, model.classes_)), figures, ranges)
