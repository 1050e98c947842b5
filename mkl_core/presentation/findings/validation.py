"""What the figures of an external validation, and its decision curve, allow us to say."""

import numpy as np
import pandas as pd

from mkl_core.phrases import figure, level, listing, quote
from mkl_core.presentation.findings.performance import FEWEST_TO_JUDGE
from mkl_core.stats.metrics import Estimate
from mkl_core.studies.check.validation import Validation

NAMES = {
    "observed_expected": "Observed over expected",
    "intercept": "Calibration intercept",
    "slope": "Calibration slope",
}
_CLOSE = 1.25


def written(own: Validation, key: str) -> str:
    found, in_units = own.figures[key], own.name is None and key == "intercept"
    if np.isnan(found.value):
        return "cannot be estimated"
    value, low, high = (
        figure(number, 3) if in_units else f"{number:z.2f}" for number in (found.value, found.low, found.high)
    )
    return f"{value} ({low} to {high})" if np.isfinite(found.high) else value


def finding(own: Validation) -> str:
    return calibration_finding(own) + ("" if own.name is None else f" {benefit_title(own)}.")


def calibration_finding(own: Validation) -> str:
    """The level and the spread of the predictions."""
    keys = ("intercept" if own.name is None else "observed_expected", "slope")
    defined = [key for key in keys if not np.isnan(own.figures[key].value)]
    numbers = listing(f"the {NAMES[key].lower()} is {written(own, key)}" for key in defined)
    numbers = numbers.replace("the observed", "observed")
    return f"{_standing(own, *(own.figures[key] for key in keys))}{f': {numbers}' * bool(numbers)}."


def _standing(own: Validation, height: Estimate, slope: Estimate) -> str:
    what, right = ("estimates", 0) if own.name is None else (f"risks of {quote(own.name)}", 1)
    sides = (own.actual, ~own.actual) if own.name is not None else (slice(None),)
    few = min(len(np.unique(own.units[side])) for side in sides) < FEWEST_TO_JUDGE
    faults = {
        "too high": height.high < right,
        "too low": height.low > right,
        "too extreme": slope.high < 1 and not few,
        "too close together": slope.low > 1 and not few,
    }
    ratios = [slope] if own.name is None else [height, slope]
    if found := [fault for fault, shown in faults.items() if shown]:
        slight = own.name is not None and all(1 / _CLOSE < ratio.value < _CLOSE for ratio in ratios)
        return f"The {what} are {'a little ' * slight}{listing(found)}"
    if not few and all(ratio.low > 1 / _CLOSE and ratio.high < _CLOSE for ratio in ratios):
        return "The estimates show no clear bias" if own.name is None else f"The {what} are close to what happened"
    return f"No fault shows in the {what}, but these rows cannot rule one out"


def benefit_title(own: Validation) -> str:
    if own.useful is None:
        return f"Acting on the risk of {quote(own.name)} is not shown to beat treating all or none"
    low, high = map(level, own.useful)
    where = f"a threshold of {low}" if low == high else f"thresholds from {low} to {high}"
    return f"Acting on the risk of {quote(own.name)} beats treating all or none at {where}"


def benefit_table(own: Validation) -> pd.DataFrame:
    """About ten of the curve's thresholds, evenly spaced."""
    curve = own.decision_curve
    step = next(step for step in (1, 2, 5, 10) if len(curve) <= 12 * step)
    return pd.DataFrame(
        {
            "Threshold": level(row["threshold"]),
            "Net benefit (95% interval)": "{net_benefit:z.3f} ({low:z.3f} to {high:z.3f})".format(**row),
            "Treat all": f"{row['treat_all']:z.3f}",
            "Beats all and none": "yes" if row["better"] else "not shown",
        }
        for row in curve.iloc[step - 1 :: step].to_dict("records")
    )


def slope_alarm(own: Validation) -> str:
    how = "too extreme" if own.figures["slope"].value < 1 else "too close together"
    return (
        f"The risks of {quote(own.name)} are far {how}: the calibration slope is {written(own, 'slope')}, where 1 is "
        "right. Recalibrate before using them."
    )


def how_to_read(own: Validation) -> str:
    if own.name is None:
        return (
            "The calibration intercept is the mean of the outcome less the estimate, and should be 0. The slope should "
            "be 1: below that, the estimates are too extreme."
        )
    return (
        "Right risks have observed over expected of 1, a calibration intercept of 0 and a slope of 1. The intercept is "
        "in log-odds, with the slope held at 1, and is negative if the risks are too high."
    )
