"""For whom the promise holds, and whether it lasts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mkl_core.conformal.mondrian import small_subgroups
from mkl_core.phrases import counted, level, listing, percent, quote, quoted
from mkl_core.presentation.findings import promise
from mkl_core.presentation.findings.inefficiency import WIDTH, cost_of
from mkl_core.studies.calibration.for_whom import SubgroupPrice, SubgroupStudy
from mkl_core.studies.calibration.subgroups import SHORT, TOO_FEW, SubgroupErrors
from mkl_core.studies.calibration.temporal_validation import TimeStudy
from mkl_core.studies.wording import finding_of

CHOOSE = "The promise is an average. Choose a column, such as sex or age, to see who gets less."
CHOOSE_ORDER = "Random splits mix past and future. Choose a date to train on earlier rows and test on later ones."
APART = "Each subgroup has its own promise: a case is ranked only among rows of its own subgroup."
_NAMED = 2
_PATTERNS = 4


@finding_of.register
def headline(errors: SubgroupErrors) -> str:
    overall = errors.overall
    unknown = overall.loc[overall["verdict"] == TOO_FEW, "subgroup"]
    rest = f" Too few rows to tell for {quoted(unknown)}." if 0 < len(unknown) < len(overall) else ""
    if errors.short.empty:
        worst = errors.table.loc[errors.table["wrong"].idxmax()]
        tested = f"{worst['rows']:,} tested" + ", too few to tell" * (worst["verdict"] == TOO_FEW)
        most = f" The most wrong is {percent(worst['wrong'])} of {_cell(worst, errors)} ({tested})."
        return f"{title(errors)}.{most * bool(worst['wrong'])}{rest}"
    named = [
        promise.misses(row["error"], row["wrong"], f"{_cell(row, errors)} ({row['rows']:,} tested)")
        + f", with {level(round(row['allowed'], 4))} allowed"
        for _, row in errors.short.sort_values("class", key=pd.notna, kind="stable").head(_NAMED).iterrows()
    ]
    return f"{title(errors)}: it {'; it '.join(named)}.{rest}"


def title(errors: SubgroupErrors) -> str:
    by, short = f"By {quote(errors.subgroups.column)}", errors.short
    if len(whole := short.loc[short["class"].isna(), "subgroup"]):
        return f"{by}, {quoted(whole)} {'gets' if len(whole) == 1 else 'get'} less than the promise"
    if len(short):
        return f"{by}, some {'answers' if errors.selective else 'classes'} within a subgroup get less than the promise"
    if (errors.overall["verdict"] == TOO_FEW).all():
        return f"{by}, each subgroup has too few rows to tell whether it gets the promise"
    return f"{by}, no subgroup gets clearly less than the promise"


def _cell(row: pd.Series, errors: SubgroupErrors) -> str:
    if errors.selective:
        answers = "clear answers" if pd.isna(row["class"]) else f"answers {quote(row['class'])}"
        return f"the {answers} in {quote(row['subgroup'])}"
    return quote(row["subgroup"]) if pd.isna(row["class"]) else f"{quote(row['class'])} in {quote(row['subgroup'])}"


def how_judged(errors: SubgroupErrors) -> str:
    return (
        f"The 95% intervals and verdicts allow for looking at {counted(len(errors.table), 'figure')}. A verdict also "
        "allows for luck in the rows that the model ranks against, so an interval can lie a little above the promise "
        "and still be within luck."
    )


def notes(study: SubgroupStudy) -> list[str]:
    said = [*([APART, *too_small(study)] if study.apart else []), *presence(study.telling)]
    return said + ["A class falls short, and only a promise for each class mends that."] * needs_each_class(study)


def presence(telling: Sequence[str]) -> list[str]:
    if not telling:
        return []
    return [
        f"Whether a row has {quoted(telling, 'or')} at all goes with the outcome. That earns a source no kernel "
        "weight. The recommended blend does use it, so it relies on sources being collected as they were here."
    ]


def by_pattern(study: SubgroupStudy) -> str:
    """What stands in sight on Calibration, where the rows differ in their sources."""
    cost, largest = cost_of(study.errors.classifying), study.errors.overall.nlargest(_PATTERNS, "rows")
    each = (f"{cost.written(row['cost'])} for {quote(row['subgroup'])}" for _, row in largest.iterrows())
    return f"{title(study.errors)}. {cost.lead_in} {listing(each)}."


def needs_each_class(study: SubgroupStudy) -> bool:
    return bool(study.errors.short["class"].notna().any()) and not study.trial.promise.apart


def in_use(column: str | None) -> str:
    if column is None:
        return "The promise is made apart for each pattern of sources that a case has."
    return f"The promise is made for each subgroup of {quote(column)} apart, so new cases need that column."


def needs_the_blend(method: str) -> str:
    return f"{quote(method)} cannot make the promise for each subgroup. The recommended blend can."


def too_small(study: SubgroupStudy) -> list[str]:
    made, subgroups = study.trial.promise, study.errors.subgroups
    if made.per_class:
        return promise.never_ruled_out_within(made, subgroups, study.subgroup_calibration_sizes)
    return list(filter(None, [small_subgroups(subgroups, study.subgroup_calibration_sizes[:, 0], made.level)]))


@finding_of.register
def _(price: SubgroupPrice) -> str:
    errors = price.before.errors
    cost = cost_of(errors.classifying)
    what, (was, now) = cost.subject, (cost.written(s.trial.price) for s in (price.before, price.after))
    worst = errors.overall["error"].idxmax()
    missed = (percent(s.errors.overall["error"][worst]) for s in (price.before, price.after))
    return (
        f"With a promise for each subgroup, {what} {f'stays at {was}' if was == now else f'goes from {was} to {now}'}. "
        f"Misses in {quote(errors.overall['subgroup'][worst])}, the highest before, go from {' to '.join(missed)}."
    )


def price_table(price: SubgroupPrice) -> pd.DataFrame:
    cost, table = cost_of(price.before.errors.classifying), price.before.errors.overall[["subgroup"]].copy()
    sides = {"before": price.before.errors.overall, "after": price.after.errors.overall}
    for when, side in sides.items():
        table[f"missed {when}"] = side["error"].map(percent)
    for when, side in sides.items():
        table[f"{cost.heading} {when}"] = side["cost"].map(cost.written)
    return table


def _ranged(table: pd.DataFrame, *columns: str) -> list[str]:
    return ["{} ({} to {})".format(*map(percent, row)) for row in table[list(columns)].to_numpy()]


def _errors(table: pd.DataFrame) -> list[str]:
    ranged = _ranged(table, "error", "low", "high")
    return [said if rows else "no such cases" for said, rows in zip(ranged, table["rows"], strict=True)]


def readable_table(errors: SubgroupErrors) -> pd.DataFrame:
    table = errors.by_subgroup
    shown = table[["subgroup", "class", "rows"]].fillna({"class": "(all)"})
    if errors.selective:
        referred = np.where(table["class"].isna(), _ranged(table, "cost", "cost low", "cost high"), "")
        shown = shown.rename(columns={"class": "answer", "rows": "clear answers"})
        return shown.assign(wrong=_errors(table), verdict=table["verdict"], referred=referred)
    shown["truth left out"], shown["verdict"] = _ranged(table, "error", "low", "high"), table["verdict"]
    if errors.classifying:
        return shown.assign(wrong=table["wrong"].map(percent), referred=_ranged(table, "cost", "cost low", "cost high"))
    return shown.drop(columns="class").assign(**{WIDTH.heading: table["cost"].map(WIDTH.written)})


def time_title(study: TimeStudy) -> str:
    verdict = study.table["verdict"].iloc[1]
    if verdict == TOO_FEW:
        few = "later clear answers" if study.trial.promise.selective else "later rows"
        return f"There are too few {few} to tell whether the promise lasts"
    return (
        "The promise did not hold on later rows" if verdict == SHORT else "The promise held on later rows, within luck"
    )


@finding_of.register
def _(study: TimeStudy) -> str:
    (_, random), (_, later) = study.table.iterrows()
    trained = f"Trained on rows with {quote(study.later.column)} before {study.later.start}"
    if not later["rows"]:
        return f"{time_title(study)}. {trained}, it referred every later row."
    cost = cost_of(study.trial.classifying)
    costs = [cost.written(row["cost"]) for row in (later, random)]
    unit = "later clear answer" if study.trial.promise.selective else "later row"
    said = (
        f"{time_title(study)}. {trained}, it "
        f"{promise.misses(later['error'], later['wrong'], counted(later['rows'], unit))}, with "
        f"{level(round(later['allowed'], 4))} allowed. In random splits it was wrong for {percent(random['wrong'])}. "
        f"{cost.lead_in} {costs[0]}, against {costs[1]}."
    )
    return f"{said} {promise.hidden_class(study.trial)}".strip()


def time_notes(study: TimeStudy) -> list[str]:
    later, said = study.later, list(filter(None, [study.trial.promise.note]))
    if not (study.trial.supported or study.trial.promise.selective):
        said.append("The earlier rows are too few for this level, so some outcomes were never ruled out.")
    if later.undated:
        said.append(f"Left out of this test: {counted(later.undated, 'row')} without {quote(later.column)}.")
    if later.returning:
        said.append(f"Left out of this test: {counted(later.returning, 'later row')} of groups that training had seen.")
    used = "is also a measurement, as asked" if later.measured else "only orders the rows, and is not a measurement"
    return [*said, f"{quote(later.column)} {used}. No test on past rows can promise that the future will be like them."]


def time_table(study: TimeStudy) -> pd.DataFrame:
    table, cost = study.table, cost_of(study.trial.classifying)
    shown = table[["tested on", "rows"]].assign(missed=_errors(table))
    shown["verdict"] = table["verdict"].replace(SHORT, "more than luck explains")
    return shown.assign(**{cost.heading: table["cost"].map(cost.written)})
