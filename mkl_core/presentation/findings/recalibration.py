"""What recalibrating gives, needs and costs."""

import pandas as pd

from mkl_core.conformal.mondrian import mondrian_of
from mkl_core.phrases import a_promise, counted, figure, level, percent, quote, quoted
from mkl_core.presentation.findings import later_rows
from mkl_core.presentation.findings.drift import in_other_unit
from mkl_core.studies.check.recalibration import Price, Recalibration
from mkl_core.studies.wording import finding_of

_TOLD = 3
_MANY_REFERRED = 1 / 3


@finding_of.register
def headline(study: Recalibration) -> str:
    if study.other_units:
        named = " ".join(f"{in_other_unit(own)}." for own in study.other_units[:_TOLD])
        return f"Do not recalibrate on these rows. {named} Convert it first: a new promise would only hide the fault."
    if study.seen.spoil:
        return (
            f"Do not rely on this recalibration: {study.seen.rows.sum():,} of these rows match training rows, which "
            "the model fits too well. Use only rows that it never saw."
        )
    rows = counted(study.n_rows, "row") + f" in {counted(study.groups.count, 'group')}" * study.groups.shared
    scarce = study.promise.unsupported or mondrian_of(study.model) or not study.promise.lowered
    if study.promise.selective:
        decided = f"{percent(1 - (study.after.referred or 0))} of them"
        said = [f"Recalibrated on {rows} for {study.promise.name}, it decides {decided}.", study.promise.note]
    elif study.n_ranked < study.least_rows and scarce:
        said = [f"Too few {_unit(study)}s, so some outcomes would never be ruled out.", rows_finding(study)]
    elif study.neglected:
        worst = max(study.neglected, key=lambda own: own.missed)
        said = [
            f"Recalibrated on {rows}, the model misses {percent(worst.missed)} of {quote(worst.label)}.",
            later_rows.REFIT,
        ]
    else:
        made = f"only a weaker promise holds: {study.promise.name}," if study.promise.lowered else "the promise holds"
        said = [f"Recalibrated on {rows}, {made} on average for cases like them."]
        said += [study.promise.note, price_finding(study)]
    if study.absent and not study.promise.selective:
        fate = "can never be ruled out" if study.promise.per_class else "may be missed"
        said.append(f"These rows have no case of {quoted(study.absent)}, which {fate}.")
    return " ".join(filter(None, [*said, *later_rows.about_seen(study.seen)]))


def _unit(study: Recalibration) -> str:
    return "group" if study.groups.shared else "row"


def rows_finding(study: Recalibration) -> str:
    apart = ["class"] * bool(getattr(study.model, "per_class", False)) + ["subgroup"] * bool(mondrian_of(study.model))
    each = f" in each {' and '.join(apart)}" if apart else ""
    weighted = getattr(study.model, "guarantee_", None) == "weighted"
    size = f"the worth of {study.n_ranked:,} equal ones" if weighted else f"{study.n_ranked:,}"
    said = (
        f"{a_promise(study.confidence_level).capitalize()} needs at least "
        f"{counted(study.least_rows, _unit(study))}{each}, and "
        f"{study.steady_rows:,} to keep this site's error under {level(study.steady_error)} for 9 samples in 10. "
        f"{'The smallest has' if apart else 'This one ranks'} {size}"
    )
    if study.n_ranked < study.least_rows:
        return f"{said}."
    return f"{said}, for which that bound is {percent(study.likely_error)}."


def price_finding(study: Recalibration) -> str:
    before = f", against {_cost(study.before)} before" if study.before else ""
    if study.after.referred is None:
        return f"The median interval's width is {_cost(study.after)}{before}."
    return f"With each row held out in turn, {_cost(study.after)} are referred{before}."


def notes(study: Recalibration) -> list[str]:
    needs = [said for said in [rows_finding(study)] if said not in headline(study) and not study.promise.selective]
    needs[:0] = later_rows.about_groups(study.groups)
    many = max(_MANY_REFERRED, study.before.referred or 0) if study.before else _MANY_REFERRED
    if study.n_ranked >= study.least_rows and (study.after.referred or 0) > many:
        needs.append("Recalibrating keeps the old scoring. A model fitted at this site may give more clear answers.")
    return [*needs, *study.notes, "The rows must be a fair sample of the site. Check the new model on other rows."]


def price_table(study: Recalibration) -> pd.DataFrame:
    prices = {name: price for name, price in (("Before", study.before), ("Recalibrated", study.after)) if price}
    missed = ["as promised, on average" if own.missed is None else percent(own.missed) for own in prices.values()]
    costs = list(map(_cost, prices.values()))
    if study.after.referred is None:
        return pd.DataFrame({"Model": list(prices), "Truth missed": missed, "Median width": costs})
    wrong = [percent(own.wrong or 0.0) for own in prices.values()]
    return pd.DataFrame({"Model": list(prices), "Wrong": wrong, "Referred": costs, "Truth missed": missed})


def _cost(price: Price) -> str:
    if price.width is None:
        return percent(price.referred or 0.0)
    return "unbounded" if price.width == float("inf") else figure(price.width, 3)
