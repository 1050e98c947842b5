"""What is said beside the answers for new cases."""

from typing import Any

import numpy as np

from mkl_core.conformal.pvalues import rows_needed
from mkl_core.phrases import counted, level, listing, quote
from mkl_core.presentation.findings.calibration import GUARANTEES
from mkl_core.studies.deployment.prediction import Predictions


def summary(predictions: Predictions) -> str:
    said, unusual = _counts(predictions), predictions.n_unusual
    return (
        f"{said} But {counted(unusual, 'case')} {'is' if unusual == 1 else 'are'} unlike any past case."
        if unusual
        else said
    )


def _counts(predictions: Predictions) -> str:
    table, promise = predictions.table, f"At {level(predictions.confidence_level)} confidence"
    if "answer" in table:
        return f"{promise}: {listing(f'{count:,} {kind}' for kind, count in table['answer'].value_counts().items())}."
    if "upper" in table:
        reach = (table["upper"] - table["prediction"]).iloc[0]
        return f"{promise}: {counted(len(table), 'case')}, each to within ± {reach:.3g}."
    return f"{counted(len(table), 'case')} predicted."


def needed_columns(model: Any, n_measurements: int) -> str:
    if not (used := model.used_columns_):
        return "This model uses no measurement, so it gives every case the same answer."
    if len(used) == n_measurements:
        return "New rows need every measurement's column."
    names = listing(map(quote, used), most=30)
    return f"New rows need only {len(used):,} of the {n_measurements:,} measurements: {names}."


def cautions(predictions: Predictions) -> list[str]:
    model, promise, said = predictions.model, predictions.confidence_level, []
    if not hasattr(model, "guarantee_"):
        return ["This model is not conformal, so it makes no promise."]
    if predictions.n_unusual:
        cases = counted(predictions.n_unusual, "case")
        said.append(f"Unlike the training rows, so the promise may not cover them: {cases}. See “flags”.")
    if model.guarantee_ != "full":
        said.append(GUARANTEES[model.guarantee_])
    if (ranked := np.min(model.n_ranked_)) < (needed := rows_needed(promise)):
        said.append(
            f"A {level(promise)} promise needs at least {needed} rows to rank against, and this model has as "
            f"few as {ranked}, so some outcomes cannot be ruled out. Add rows or lower the level."
        )
    return said


def how_to_read(predictions: Predictions) -> list[str]:
    if "answer" not in predictions.table:
        return []
    return [
        "Go by “answer” and “set”. No number here is a risk, or the probability of an outcome: each p(…) is a p-value, "
        "which says how well the case fits that label. Confidence is 1 − the second largest, and credibility is the "
        "largest."
    ]
