"""What is said beside the answers for new cases."""

from typing import Any

import numpy as np
import pandas as pd

from mkl_core.conformal.guarantee import too_few_groups
from mkl_core.conformal.pvalues import rows_needed
from mkl_core.conformal.within import subgroup_column
from mkl_core.data.dataset import Dataset
from mkl_core.phrases import counted, figure, level, listing, quote
from mkl_core.presentation.findings import class_levels
from mkl_core.presentation.findings.calibration import GUARANTEES, small_classes
from mkl_core.studies.deployment.levels import has_class_levels, model_levels
from mkl_core.studies.deployment.prediction import FILLED, Predictions
from mkl_core.studies.deployment.remembered import origin_of
from mkl_core.studies.deployment.risks import MOST_CLASSES_WITH_RANGES

NO_RISK = "This method gives no risk. The recommended blend does."
BLANKS = (
    "A blank counts as a typical value. But if its column had blanks in training too, the model may read the blank "
    "itself as a sign, so leave blank only what would have been blank then."
)


def summary(predictions: Predictions) -> str:
    said, unusual = _counts(predictions), predictions.n_unusual
    return (
        f"{said} {counted(unusual, 'case')} {'is' if unusual == 1 else 'are'} unlike any past case."
        if unusual
        else said
    )


def _counts(predictions: Predictions) -> str:
    table, promise = predictions.table, f"At {level(predictions.confidence_level)} confidence"
    if predictions.class_levels:
        promise = f"At {class_levels.named(predictions.class_levels)}"
    if "answer" in table:
        doubtful = predictions.unusual & (table["answer"] == "clear")
        counts = table["answer"].mask(doubtful, "clear but unusual").value_counts()
        return f"{promise}: {listing(f'{count:,} {kind}' for kind, count in counts.items())}."
    if "upper" in table:
        return f"{promise}: {counted(len(table), 'case')}, {_widths(table)}."
    return f"{counted(len(table), 'case')} predicted."


def _widths(table: pd.DataFrame) -> str:
    above, below = table["upper"] - table["prediction"], table["prediction"] - table["lower"]
    widths = table["upper"] - table["lower"]
    if endless := int(np.isinf(widths).sum()):
        return f"{'with' if endless == len(table) else f'{endless:,} of them with'} no finite range at this level"
    if np.allclose([above, below], above.iloc[0], rtol=1e-6, atol=0):
        return f"each to within ± {figure(above.iloc[0], 3)}"
    least, most = figure(widths.min(), 3), figure(widths.max(), 3)
    return f"each with a range {least} wide" if least == most else f"with ranges from {least} to {most} wide"


def interval(lower: float, upper: float) -> str:
    if np.isinf(upper):
        return "No range at this level" if np.isinf(lower) else f"At least {figure(lower)}"
    if np.isinf(lower):
        return f"At most {figure(upper)}"
    digits = next((d for d in range(4, 13) if abs(lower) + abs(upper) <= (upper - lower) * 10 ** (d - 2)), 4)
    return f"Between {figure(lower, digits)} and {figure(upper, digits)}"


def needed_columns(model: Any, n_measurements: int) -> str:
    apart = [
        f"They need {quote(name)} for their subgroup, which has its own promise." for name in subgroup_column(model)
    ]
    return " ".join([_needed_measurements(model, n_measurements), *apart])


def _needed_measurements(model: Any, n_measurements: int) -> str:
    if not (used := model.used_columns_):
        return "This model uses no measurement, so it gives every case the same answer."
    if len(used) == n_measurements:
        return "New rows need every measurement's column."
    names = listing(map(quote, used), most=30)
    return f"New rows need only {len(used):,} of the {n_measurements:,} measurements: {names}."


def cautions(predictions: Predictions) -> list[str]:
    model, said = predictions.model, []
    if not hasattr(model, "guarantee_"):
        return ["This model is not conformal, so it makes no promise."]
    if predictions.n_unusual:
        cases = counted(predictions.n_unusual, "case")
        said.append(f"Unlike the training rows, so the promise may not cover them: {cases}. See “flags”.")
    return said + standing_cautions(model, None if predictions.class_levels else predictions.confidence_level)


def too_few(model: Any, promise: float | None) -> list[str]:
    """A warning if the model has too few rows, or too few groups, for the level. None is the model's own promise."""
    if has_class_levels(model, promise):
        levels = model_levels(model)
        groups = too_few_groups(getattr(model, "n_groups_", None), max(levels.values()))
        said = class_levels.never_ruled_out(levels, model.n_ranked_)
        if within := getattr(model, "within_", None):
            said += class_levels.never_ruled_out_within(levels, within.subgroups, within.sizes)
        return [*said, *filter(None, [groups])]
    promise = promise or origin_of(model).confidence_level
    if (ranked := np.min(model.n_ranked_)) < (needed := rows_needed(promise)):
        return [
            f"A {level(promise)} promise needs at least {needed} rows to rank against, and this model has as "
            f"few as {ranked}, so some outcomes cannot be ruled out. Add rows or lower the level."
        ]
    small = within.caution(promise) if (within := getattr(model, "within_", None)) else None
    return list(filter(None, [small, too_few_groups(getattr(model, "n_groups_", None), promise)]))


def per_class_obstacle(model: Any, dataset: Dataset, promise: float) -> str | None:
    """Said before per-class calibration is turned on, of a model that was fitted on all of ``dataset``."""
    if dataset.task == "regression" or (ranked := np.min(model.n_ranked_)) < rows_needed(promise):
        return None
    sizes = pd.Series(dataset.y).value_counts()
    return small_classes(list(sizes.index), sizes.to_numpy() * ranked // sizes.sum(), promise)


def standing_cautions(model: Any, promise: float | None) -> list[str]:
    """Those that hold whatever the cases."""
    weaker = [] if model.guarantee_ == "full" else [GUARANTEES[model.guarantee_]]
    if has_class_levels(model, promise):
        weaker.append(f"The promise is {class_levels.named(model_levels(model))}. {class_levels.APPROXIMATE}")
    return weaker + too_few(model, promise)


def risk_promise(has_ranges: bool, guarantee: str, rows: str = "cases") -> str:
    if not has_ranges:
        return "A risk is an estimate, with no guarantee."
    holds = "is guaranteed to hold" if guarantee == "full" else "should hold, though here without a guarantee,"
    return (
        f"A risk's first figure is an estimate, with no guarantee. Its range {holds} a figure that is right on average "
        f"over many {rows} like the past ones. That need not be the true risk of a single one."
    )


def p_values_explained(predictions: Predictions) -> list[str]:
    if "answer" not in predictions.table:
        return []
    return [
        "Go by “answer” and “set”. Each p(…) is a p-value, not a risk: it says how well the case fits that label. "
        "Confidence is 1 − the second largest, and credibility is the largest."
    ]


def how_to_read(predictions: Predictions) -> list[str]:
    table, said = predictions.table, p_values_explained(predictions)
    if hasattr(predictions.model, "classes_"):
        said.append(_about_risks(predictions))
    if "flags" in table and table["flags"].str.endswith(FILLED).any():
        said.append(BLANKS)
    return said


def _about_risks(predictions: Predictions) -> str:
    model, risks = predictions.model, predictions.risks
    if risks is None:
        too_old = "This model was saved without what a risk needs. Fit it again to get one."
        return too_old if hasattr(model, "predict_proba") else NO_RISK
    said = risk_promise(risks.ranges is not None, getattr(model, "guarantee_", "none"))
    if risks.ranges is None and hasattr(model, "predict_proba_range"):
        return f"{said} Ranges are given for up to {MOST_CLASSES_WITH_RANGES} classes."
    return said
