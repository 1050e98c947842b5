"""What recalibrating gives, needs and costs."""

import pandas as pd

from mkl_core.phrases import counted, figure, level, percent, quoted
from mkl_core.studies.check.recalibration import Price, Recalibration
from mkl_core.studies.wording import finding_of

_MANY_REFERRED = 1 / 3


@finding_of.register
def headline(study: Recalibration) -> str:
    rows = counted(study.n_rows, "row")
    if study.n_seen:
        return (
            f"Do not rely on this recalibration: {study.n_seen:,} of its {rows} match training rows, which the model "
            "fits too well. Use only rows that it never saw."
        )
    if study.n_ranked < study.least_rows:
        return f"Too few rows, so some outcomes would never be ruled out. {rows_finding(study)}"
    said = [f"Recalibrated on {rows}, the promise holds on average for cases like them."]
    if study.absent:
        said.append(f"But they have no case of {quoted(study.absent)}, so the new model may miss such cases.")
    return " ".join([*said, price_finding(study)])


def rows_finding(study: Recalibration) -> str:
    apart = ["class"] * bool(getattr(study.model, "per_class", False)) + ["subgroup"] * bool(study.model.within_)
    each = f" in each {' and '.join(apart)}" if apart else ""
    said = (
        f"A {level(study.confidence_level)} promise needs at least {counted(study.least_rows, 'row')}{each}, and "
        f"{study.steady_rows:,} to keep this site's error under {level(study.steady_error)} for 9 samples in 10. "
        f"{'The smallest has' if apart else 'This one ranks'} {study.n_ranked:,}"
    )
    if study.n_ranked < study.least_rows:
        return f"{said}."
    return f"{said}, for which that bound is {percent(study.likely_error)}."


def price_finding(study: Recalibration) -> str:
    before = f", against {_cost(study.before)} before" if study.before else ""
    if study.after.referred is None:
        return f"The median interval's width is {_cost(study.after)}{before}."
    return f"With each row held out in turn, {_cost(study.after)} get no clear answer{before}."


def notes(study: Recalibration) -> list[str]:
    needs = [rows_finding(study)] if study.n_seen or study.n_ranked >= study.least_rows else []
    many = max(_MANY_REFERRED, study.before.referred or 0) if study.before else _MANY_REFERRED
    if study.n_ranked >= study.least_rows and (study.after.referred or 0) > many:
        needs.append("Recalibrating keeps the old scoring. A model fitted at this site may give more clear answers.")
    return [*needs, *study.notes, "The rows must be a fair sample of the site. Check the new model on other rows."]


def price_table(study: Recalibration) -> pd.DataFrame:
    records = [
        (name, "as promised, on average" if price.missed is None else percent(price.missed), _cost(price))
        for name, price in (("Before", study.before), ("Recalibrated", study.after))
        if price
    ]
    cost = "Median width" if study.after.referred is None else "No clear answer"
    return pd.DataFrame(records, columns=["Model", "Truth missed", cost])


def _cost(price: Price) -> str:
    if price.width is None:
        return percent(price.referred or 0.0)
    return "unbounded" if price.width == float("inf") else figure(price.width, 3)
