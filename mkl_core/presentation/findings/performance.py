"""What the figures for a paper, and the reliability of the risks, allow us to say."""

import numpy as np
import pandas as pd

from mkl_core.phrases import counted, level, listing, percent, quote
from mkl_core.presentation.findings import population
from mkl_core.stats.metrics import Estimate, gap
from mkl_core.studies.calibration.performance import Performance, Scored
from mkl_core.studies.calibration.population import Population
from mkl_core.studies.calibration.trial import Trial

_SHARES = {"sensitivity": "Sensitivity", "specificity": "Specificity", "ppv": "PPV", "npv": "NPV"}
_NUMBERS = {"auc": "AUC", "brier": "Brier score", "rmse": "RMSE", "mae": "MAE", "r2": "R²"}
_NAMES = {
    **_NUMBERS,
    **{key: f"{name}, every case" for key, name in _SHARES.items()},
    "clear": "Cases with a clear answer",
    "wrong_when_clear": "Clear answers that are wrong",
    **{f"{key}_when_clear": f"{name}, clear answers only" for key, name in _SHARES.items()},
}
FEWEST_TO_JUDGE = 10
_WIDEST_USEFUL_BAND = 0.3


def headline(study: Performance, name: str | None) -> str:
    own = study.chosen.figures(name)
    if "rmse" in own:
        return f"RMSE {written('rmse', own['rmse'])} and R² {written('r2', own['r2'])}. {standing(study, name)}".strip()
    wrong = own["wrong_when_clear"]
    clear = (
        f"{written('wrong_when_clear', wrong)} of clear answers are wrong" if wrong.n_units else "no answer is clear"
    )
    by = f" {study.dataset.follow_up.by}" if study.dataset.follow_up else ""
    said = [f"AUC for {subject(name)}{by}: {written('auc', own['auc'])}.", standing(study, name)]
    at = f"Held to {level(study.promise.error)} wrong" if study.promise.selective else f"At {study.promise.name}"
    return " ".join([*filter(None, said), f"{at}, {clear}."])


def audit(study: Performance, trial: Trial, *, risks: bool = True) -> str:
    """A given model's own figures, whether its ``risks`` are off, and then what the promise makes of it."""
    own = study.chosen.figures(name := study.usual_class)
    figures = [
        f"{_NUMBERS[key]} {_number(key, own[key].value)}" for key in ("auc", "brier", "rmse", "r2") if key in own
    ]
    tested, count = trial.count(), len(study.dataset.y)
    some = f" on {tested:,} of the {count:,} rows" * (tested < count)
    some += ", as a mean over classes" * (len(study.chosen.by_class) > 2)
    said = [f"Your model has {listing(figures)}{some}.", standing(study, name)]
    if "rmse" in own and (off := study.shortfall).low * off.high > 0:
        said.append(f"On average it is {_number('rmse', abs(off.value))} too {'low' if off.value > 0 else 'high'}.")
    if risks and study.chosen.gives_risks:
        said.append(f"{reliability_title(study.reliability(study.chosen, name), name)}.")
    return " ".join(filter(None, [*said, trial.finding]))


def subject(name: str | None) -> str:
    return "the average class" if name is None else quote(name)


def rival_name(rival: Scored, given: bool) -> str:
    return "our blend of the measurements" if given else rival.label.split(",")[0].lower()


def standing(study: Performance, name: str | None) -> str:
    """Against the ordinary model, on one figure that was fixed beforehand, so that luck gets one try."""
    if study.rival is None:
        return ""
    key, rival = "auc" if study.chosen.by_class else "rmse", rival_name(study.rival, study.given)
    own, other = study.chosen.figures(name)[key], study.rival.figures(name)[key]
    if own.n_units < FEWEST_TO_JUDGE:
        return f"Against {rival} it is inconclusive: too few cases were tested."
    _, low, high = gap(own, other)
    if not (low > 0 or high < 0):
        return f"Against {rival} ({_number(key, other.value)}), the difference is inconclusive."
    better = (low > 0) == (key == "auc")
    that = f"By {_NUMBERS[key]}, it" if study.given else "That"
    return f"{that} is {'better' if better else 'worse'} than {rival} ({_number(key, other.value)})."


def written(key: str, figure: Estimate) -> str:
    if np.isnan(figure.value):
        return "no such cases"
    ends = f" ({_number(key, figure.low)} to {_number(key, figure.high)})" if np.isfinite(figure.high) else ""
    return _number(key, figure.value) + ends


def _number(key: str, value: float) -> str:
    if key in ("rmse", "mae"):
        return f"{value:,.0f}" if 1_000 <= value < 1e12 else f"{value:.3g}"
    return f"{value:.3f}" if key in _NUMBERS else percent(value)


def readable_table(study: Performance, name: str | None) -> pd.DataFrame:
    return figure_table(study.predictors, name)


def figure_table(predictors: list[Scored], name: str | None) -> pd.DataFrame:
    found = {scored.label: scored.figures(name) for scored in predictors}
    keys = [key for key in _NAMES if any(key in own for own in found.values())]
    columns = {
        label: [written(key, own[key]) if key in own else "gives no risk" for key in keys]
        for label, own in found.items()
    }
    return pd.DataFrame({"Figure (95% interval)": [_NAMES[key] for key in keys], **columns})


def how_counted(study: Performance, name: str | None) -> list[str]:
    unit = "row" if study.dataset.groups is None else "group"
    said = [
        f"From {counted(len(np.unique(study.rows)), 'held-out row')} in {counted(study.fits.max() + 1, 'split')}. "
        f"The intervals are approximate. They resample whole {unit}s, so one that is tested again is not new."
    ]
    if study.given:
        rows = counted(len(np.unique(study.rows)), "row")
        said = [f"From your model's output for {rows}. The intervals are approximate, and resample whole {unit}s."]
        said += ["Our blend is fitted on the measurements, and scored on rows that it did not see."] * bool(study.rival)
    if study.weights is not None:
        said.append("Every figure is weighted, and its interval allows for that. A count of cases is not weighted.")
    if not study.chosen.by_class:
        said.append("RMSE and MAE are in the target's units, and lower is better. R² is 0 for guessing the mean.")
        if study.log_scale:
            said.append("On a log scale a prediction is a typical value, under the mean, which can cost RMSE and R².")
        if study.rival and not study.given:
            said.append(f"Ridge regression is not tuned{', and is on the log scale too' * study.log_scale}.")
        return said
    sides = "Each class is set against the rest, and the classes count equally, where they have such cases."
    said += [
        sides if name is None else f"{quote(name)} counts as positive, and anything else as negative.",
        "“Every case” has no “not sure”: each gets its likeliest label. “Clear answers only” leaves out the sets with "
        f"several labels or none at {study.promise.name}, so it describes the easier cases.",
        *["The promise counts the referred cases too, so clear answers alone can be wrong more often than it allows."]
        * (not study.promise.selective),
        f"PPV and NPV hold only where the classes are as common as {population.where(Population.of(study.dataset))}. "
        "A lower Brier score is better.",
    ]
    if study.given and not study.chosen.gives_risks:
        said.append("The scores are not risks, so they have no Brier score. A logistic link picks the likeliest label.")
    elif not study.chosen.gives_risks:
        said.append(f"“{study.chosen.label}” gives no risk, so its p-values rank the cases and pick the label.")
    if study.rival and not study.given:
        said.append("Logistic regression is not tuned. Its clear answers are held to the same promise.")
    return said


def reliability_title(table: pd.DataFrame, name: str | None) -> str:
    """``name`` is the class whose risk it is, or None for the likeliest label's."""
    if len(strayed := table[table["beyond luck"]]):
        worst = strayed.loc[((strayed["observed"] - strayed["given"]).abs() * np.sqrt(strayed["cases"])).idxmax()]
        return (
            f"The risks are off: of {counted(worst['cases'], 'case')} given about {percent(worst['given'])}, "
            f"{percent(worst['observed'])} were {'that label' if name is None else quote(name)}"
        )
    cases = table["cases"].sum()
    events, width = table["cases"] @ table["observed"], table["cases"] @ (table["high"] - table["low"]) / cases
    fewer = events if name is None else min(events, cases - events)
    if round(fewer) < FEWEST_TO_JUDGE or width > _WIDEST_USEFUL_BAND:
        return "Inconclusive: too few cases to test the risks"
    return "The risks match what happened, within luck"
