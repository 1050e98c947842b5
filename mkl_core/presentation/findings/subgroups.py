"""For whom the promise holds, and whether it lasts."""

import numpy as np
import pandas as pd

from mkl_core.conformal.within import small_subgroups
from mkl_core.phrases import counted, figure, level, listing, percent, quote, quoted
from mkl_core.studies.calibration.for_whom import SubgroupPrice, SubgroupStudy
from mkl_core.studies.calibration.in_time import TimeStudy
from mkl_core.studies.calibration.results import SetResult
from mkl_core.studies.calibration.subgroups import SHORT, TOO_FEW, SubgroupErrors
from mkl_core.studies.wording import finding_of

CHOOSE = "The promise is an average over all cases. Choose a column, such as sex or age, to see who gets less."
CHOOSE_ORDER = "Random splits mix past and future. Choose a date to train on earlier rows and test on later ones."
APART = "Each subgroup has its own promise: a case is ranked only among rows of its own subgroup."


@finding_of.register
def headline(errors: SubgroupErrors) -> str:
    overall = errors.overall
    unknown = overall.loc[overall["verdict"] == TOO_FEW, "subgroup"]
    rest = f" Too few rows to tell for {quoted(unknown)}." if 0 < len(unknown) < len(overall) else ""
    if errors.short.empty:
        worst = errors.table.loc[errors.table["error"].idxmax()]
        tested = f"{worst['rows']:,} tested" + ", too few to tell" * (worst["verdict"] == TOO_FEW)
        most = f" The highest share missed is {percent(worst['error'])} of {_cell(worst)} ({tested})."
        return f"{title(errors)}.{most * bool(worst['error'])}{rest}"
    named = [
        f"{percent(row['error'])} of {_cell(row)} ({row['rows']:,} tested)"
        for _, row in errors.short.sort_values("class", key=pd.notna, kind="stable").iterrows()
    ]
    return (
        f"{title(errors)}: with {level(1 - errors.confidence_level)} allowed, it missed {listing(named, most=3)}.{rest}"
    )


def title(errors: SubgroupErrors) -> str:
    by, short = f"By {quote(errors.subgroups.column)}", errors.short
    if len(whole := short.loc[short["class"].isna(), "subgroup"]):
        return f"{by}, {quoted(whole)} {'gets' if len(whole) == 1 else 'get'} less than the promise"
    if len(short):
        return f"{by}, some classes within a subgroup get less than the promise"
    if (errors.overall["verdict"] == TOO_FEW).all():
        return f"{by}, each subgroup has too few rows to tell whether it gets the promise"
    return f"{by}, no subgroup gets clearly less than the promise"


def _cell(row: pd.Series) -> str:
    return quote(row["subgroup"]) if pd.isna(row["class"]) else f"{quote(row['class'])} in {quote(row['subgroup'])}"


def how_judged(errors: SubgroupErrors) -> str:
    return (
        f"The 95% intervals and verdicts allow for looking at {counted(len(errors.table), 'figure')}. A verdict also "
        "allows for luck in the rows that the model ranks against, so an interval can lie a little above the promise "
        "and still be within luck."
    )


def notes(study: SubgroupStudy) -> list[str]:
    errors = study.errors
    said = [APART, too_small(study)] if study.apart else []
    if errors.short["class"].notna().any() and not getattr(study.result, "per_class", True):
        said.append("To cover each class within each subgroup, make the promise for each class as well.")
    return list(filter(None, said))


def in_use(column: str) -> str:
    return f"The promise is made for each subgroup of {quote(column)} apart, so new cases need that column."


def needs_the_blend(method: str) -> str:
    return f"{quote(method)} cannot make the promise for each subgroup. The recommended blend can."


def too_small(study: SubgroupStudy) -> str | None:
    return small_subgroups(study.errors.subgroups, study.ranked_apart, study.errors.confidence_level)


@finding_of.register
def _(price: SubgroupPrice) -> str:
    errors = price.before.errors
    was, now = (_cost(s.result.cost(errors.confidence_level), errors.classifying) for s in (price.before, price.after))
    what = "the share of “not sure”" if errors.classifying else "the mean width"
    worst = errors.overall["error"].idxmax()
    missed = (percent(s.errors.overall["error"][worst]) for s in (price.before, price.after))
    return (
        f"With a promise for each subgroup, {what} {f'stays at {was}' if was == now else f'goes from {was} to {now}'}. "
        f"Misses in {quote(errors.overall['subgroup'][worst])}, the highest before, go from {' to '.join(missed)}."
    )


def price_table(price: SubgroupPrice) -> pd.DataFrame:
    classifying, table = price.before.errors.classifying, price.before.errors.overall[["subgroup"]].copy()
    sides = {"before": price.before.errors.overall, "after": price.after.errors.overall}
    for when, side in sides.items():
        table[f"missed {when}"] = side["error"].map(percent)
    for when, side in sides.items():
        table[f"{cost_name(classifying)} {when}"] = [_cost(cost, classifying) for cost in side["cost"]]
    return table


def cost_name(classifying: bool) -> str:
    return "not sure" if classifying else "mean width"


def _cost(cost: float, classifying: bool) -> str:
    return percent(cost) if classifying else figure(cost, 3) if np.isfinite(cost) else "infinite"


def _ranged(table: pd.DataFrame, *columns: str) -> list[str]:
    return ["{} ({} to {})".format(*map(percent, row)) for row in table[list(columns)].to_numpy()]


def readable_table(errors: SubgroupErrors) -> pd.DataFrame:
    table = errors.by_subgroup
    shown = table[["subgroup", "class", "rows"]].fillna({"class": "(all)"})
    shown["missed"], shown["verdict"] = _ranged(table, "error", "low", "high"), table["verdict"]
    if errors.classifying:
        return shown.assign(**{"not sure": _ranged(table, "cost", "cost low", "cost high")})
    return shown.drop(columns="class").assign(**{"mean width": [_cost(cost, False) for cost in table["cost"]]})


def time_title(study: TimeStudy) -> str:
    verdict = study.table["verdict"].iloc[1]
    if verdict == TOO_FEW:
        return "There are too few later rows to tell whether the promise lasts"
    return (
        "The promise did not hold on later rows" if verdict == SHORT else "The promise held on later rows, within luck"
    )


@finding_of.register
def _(study: TimeStudy) -> str:
    (_, random), (_, later) = study.table.iterrows()
    sets = isinstance(study.random, SetResult)
    costs = [_cost(row["cost"], sets) for row in (later, random)]
    return (
        f"{time_title(study)}. Trained on rows with {quote(study.later.column)} before {study.later.start}, it missed "
        f"{percent(later['error'])} of {counted(later['rows'], 'later row')}, against {percent(random['error'])} in "
        f"random splits and {level(1 - study.confidence_level)} allowed. "
        f"{'It said “not sure” for' if sets else 'Its mean width was'} {costs[0]}, against {costs[1]}."
    )


def time_notes(study: TimeStudy) -> list[str]:
    later, said = study.later, []
    if not later.result.supports(study.confidence_level):
        said.append("The earlier rows are too few for this level, so some outcomes were never ruled out.")
    if later.undated:
        said.append(f"Left out of this test: {counted(later.undated, 'row')} without {quote(later.column)}.")
    if later.returning:
        said.append(f"Left out of this test: {counted(later.returning, 'later row')} of groups that training had seen.")
    used = "is also a measurement, as asked" if later.measured else "only orders the rows, and is not a measurement"
    return [*said, f"{quote(later.column)} {used}. No test on past rows can promise that the future will be like them."]


def time_table(study: TimeStudy) -> pd.DataFrame:
    table, sets = study.table, isinstance(study.random, SetResult)
    shown = table[["tested on", "rows"]].assign(missed=_ranged(table, "error", "low", "high"))
    shown["verdict"] = table["verdict"].replace(SHORT, "more than luck explains")
    return shown.assign(**{cost_name(sets): [_cost(cost, sets) for cost in table["cost"]]})
