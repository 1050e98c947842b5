"""What is said beside the answers for new cases."""

import numpy as np
import pandas as pd

from mkl_core.conformal.guarantee import too_few_groups
from mkl_core.conformal.mondrian import mondrian_of, subgroup_column
from mkl_core.conformal.protocols import Calibrated, Predictor, gives_risk_ranges, is_calibrated, is_classifier
from mkl_core.data.dataset import Dataset
from mkl_core.data.horizon import FollowUp
from mkl_core.phrases import a_promise, counted, figure, listing, percent, quote, quoted
from mkl_core.presentation.findings import promise
from mkl_core.presentation.findings.calibration import GUARANTEES, guarantee
from mkl_core.stats.coverage import rows_needed
from mkl_core.studies.deployment.levels import model_promise
from mkl_core.studies.deployment.prediction import FILLED, LACKS, Predictions, reason_column
from mkl_core.studies.deployment.remembered import origin_of, positive_of
from mkl_core.studies.deployment.risks import MOST_CLASSES_WITH_RANGES
from mkl_core.studies.promise import Promise

NO_RISK = "This model gives no risk. A new fit of the recommended blend does."
RARE_ANSWER = (
    "Each class has its own promise, so a rare one is named once its risk is well above the usual, even if that is "
    "under 50 in 100."
)
REASONS = (
    "A reason is a measurement that moved the answer, against a typical value in its place. Those that stand in for "
    "each other are moved together. Reasons describe the model, and show no cause."
)
NO_TYPICAL_CASE = "This model keeps no rows from which to start a case. Upload the case as a file."
OWN_ROWS = "These rows recalibrated the model in use, so they cannot test it. Upload other rows to check it."
BLANKS = (
    "A blank counts as a typical value. But if its column had blanks in training too, the model may read the blank "
    "itself as a sign, so leave blank only what would have been blank then."
)
_LEFT_EARLY = "The promise is only approximate: we assume that cases who left follow-up fared like those who stayed."
_FEW_COLUMNS = 5


def _predicted(target: str, asked: FollowUp | None) -> str:
    return asked.event_by if asked else quote(target)


def study_in_use(table_name: str, dataset: Dataset, given: bool) -> str:
    target = _predicted(dataset.target, dataset.follow_up)
    if given:
        return f"Model in use: yours, which predicts {target}, with a promise made on {quote(table_name)}."
    return f"Model in use: the study's, which predicts {target} and is fitted on {quote(table_name)}."


def rows_used(dataset: Dataset) -> str:
    known = f" whose outcome {dataset.follow_up.by} is known" if dataset.follow_up else ""
    return f"All {len(dataset.y):,} past rows{known} were used."


def file_in_use(model: Predictor, file_name: str, recalibrated_on: str | None) -> str:
    target = origin_of(model).target
    said = [f"predicts {_predicted(target, origin_of(model).follow_up)}"] * bool(target)
    said += [f"was recalibrated on {quote(recalibrated_on)}"] if recalibrated_on else []
    said += [f"promises {model_promise(model).name}" if is_calibrated(model) else "makes no promise"]
    return f"Model in use: {quote(file_name)}, which {listing(said)}. The study's settings do not change it."


def summary(predictions: Predictions) -> str:
    return " ".join(filter(None, [_counts(predictions), *question(predictions.model), predictions.promise.note]))


def question(model: Predictor) -> list[str]:
    """What the answers are of, and for whom, where the rows were followed in time or weighted."""
    origin, said = origin_of(model), []
    if asked := origin.follow_up:
        said.append(f"Answers and risks are of {asked.event_by}.")
    if origin.prevalence:
        name = asked.event if asked else positive_of(model) or origin.positive
        said.append(f"Risks are for a population in which {percent(origin.prevalence)} are {quote(name)}.")
    elif origin.weight_column:
        said.append(f"The model is for the population that the weights in {quote(origin.weight_column)} describe.")
    return said


def _counts(predictions: Predictions) -> str:
    table, promised = predictions.table, predictions.promise.name
    if "answer" in table:
        kinds = np.select([table["answer"] != "clear", predictions.unusual], ["referred", "clear but unusual"], "clear")
        counts = pd.Series(kinds).value_counts().sort_index()
        return f"At {promised}: {listing(f'{count:,} {kind}' for kind, count in counts.items())}."
    if "upper" in table:
        return f"At {promised} confidence: {counted(len(table), 'case')}, {_widths(table)}."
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


def needed_columns(model: Predictor, n_measurements: int) -> str:
    apart = [
        f"They need {quote(name)} for their subgroup, which has its own promise." for name in subgroup_column(model)
    ]
    return " ".join([_needed_measurements(model, n_measurements), *apart])


def _needed_measurements(model: Predictor, n_measurements: int) -> str:
    if not (used := model.used_columns_):
        return "This model uses no measurement, so it gives every case the same answer."
    if files := [file.source for file in origin_of(model).joined_files if set(file.joined_names.values()) & set(used)]:
        return f"New cases come in files like {quoted(files)}, or in one table with their columns."
    if len(used) == n_measurements:
        needed = quoted(used) if len(used) <= _FEW_COLUMNS else "every measurement's column"
        return f"New rows need {needed}."
    names = listing(map(quote, used), most=30)
    return f"New rows need only {len(used):,} of the {n_measurements:,} measurements: {names}."


def cautions(predictions: Predictions) -> list[str]:
    model, said = predictions.model, []
    if not is_calibrated(model):
        return ["This model is not conformal, so it makes no promise."]
    if predictions.n_unusual:
        cases = counted(predictions.n_unusual, "case")
        said.append(f"Unlike the training rows, so the promise may not cover them: {cases}. See “flags”.")
    lacking = int((predictions.table["flags"].str.startswith(LACKS) & ~predictions.unusual).sum())
    if lacking and not _by_pattern(model):
        said.append(
            f"{counted(lacking, 'case')} {'lacks' if lacking == 1 else 'lack'} a source. The promise is an average "
            "over cases with it and without, so these may be missed more often. The blend can make it for each pattern "
            "of sources, as Calibration offers (--per-subgroup)."
        )
    return said + standing_cautions(model, predictions.promise)


def _by_pattern(model: Calibrated) -> bool:
    return bool((mondrian := mondrian_of(model)) and mondrian.subgroups.sources)


def too_few(model: Calibrated, made: Promise) -> list[str]:
    """A warning if the model has too few rows, or too few groups, for the promise."""
    if made.selective:
        return []
    within, strictest = mondrian_of(model), max(made.levels.values(), default=made.level)
    groups = too_few_groups(getattr(model, "n_groups_", None), strictest)
    if made.per_class:
        small = promise.never_ruled_out_within(made, within.subgroups, within.sizes) if within else []
        return [*promise.never_ruled_out(made), *small, *filter(None, [groups])]
    if (ranked := np.min(model.n_ranked_)) < (needed := rows_needed(strictest)):
        return [
            f"{a_promise(strictest).capitalize()} needs at least {needed} rows to rank against, and this model has as "
            f"few as {ranked}, so some outcomes cannot be ruled out. Add rows or lower the level."
        ]
    return list(filter(None, [within.caution(strictest) if within else None, groups]))


def standing_cautions(model: Calibrated, made: Promise | None = None) -> list[str]:
    """Those that hold whatever the cases. By default, under the model's own promise."""
    made, tested = made or model_promise(model), origin_of(model).tested
    said = promise.mostly_missed(tested) + [GUARANTEES[model.guarantee_]] * (model.guarantee_ != "full")
    origin = origin_of(model)
    if model.guarantee_ == "weighted" and origin.follow_up and not (origin.weight_column or origin.prevalence):
        said[-1] = _LEFT_EARLY
    if made.calibration_sizes and not (made.apart or tested):
        said.append(promise.AVERAGE_ONLY)
    if made.own:
        said.append(promise.APPROXIMATE)
    return said + too_few(model, made)


def promised(model: Calibrated) -> str:
    guaranteed = guarantee("full", made := model_promise(model)) * (model.guarantee_ == "full")
    apart = ", within each pattern of sources" * _by_pattern(model)
    return " ".join(filter(None, [f"The promise is {made.name}{apart}.", made.note, guaranteed]))


def track_record(model: Predictor) -> list[str]:
    """What `fit` found, if it tested the model."""
    tested = origin_of(model).tested
    return [promise.on_record(tested, model_promise(model))] if tested else []


def risk_promise(has_ranges: bool, rows: str = "cases") -> str:
    if not has_ranges:
        return "A risk is an estimate, with no guarantee."
    return (
        f"A risk is an estimate, with no guarantee. Its range shows how loosely the past {rows} pin that estimate "
        "down. The true risk of a single one can lie outside it."
    )


def p_values_explained(predictions: Predictions) -> list[str]:
    if "answer" not in predictions.table:
        return []
    if predictions.promise.selective:
        return ["“Not sure” is a referral. Confidence is the strictest promise under which a case would be answered."]
    return [
        "Go by “answer” and “set”: “not sure” and “no answer” are both referrals. Each p(…) is a p-value, not a risk: "
        "it says how well the case fits that label. "
        "Confidence is 1 − the second largest, and credibility is the largest."
    ]


def how_to_read(predictions: Predictions) -> list[str]:
    table, said = predictions.table, p_values_explained(predictions)
    if is_classifier(predictions.model):
        said.append(_about_risks(predictions))
    if predictions.promise.per_class and predictions.risks:
        said.append(RARE_ANSWER)
    if reason_column(0) in table:
        said.append(REASONS)
    if "flags" in table and table["flags"].str.endswith(FILLED).any():
        said.append(BLANKS)
    return said


def _about_risks(predictions: Predictions) -> str:
    model, risks = predictions.model, predictions.risks
    if risks is None:
        return NO_RISK
    said = risk_promise(risks.ranges is not None)
    if risks.ranges is None and gives_risk_ranges(model):
        return f"{said} Ranges are given for up to {MOST_CLASSES_WITH_RANGES} classes."
    return said
