"""Whether the promise was kept, and what it cost."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.guarantee import too_few_groups
from mkl_core.conformal.pvalues import rows_needed
from mkl_core.phrases import counted, figure, level, listing, percent, quote, quoted
from mkl_core.presentation.findings import class_levels
from mkl_core.studies.calibration.comparison import difference, fewest
from mkl_core.studies.calibration.held_out import CalibrationStudy
from mkl_core.studies.calibration.intervals import IntervalResult
from mkl_core.studies.calibration.online import MAX_CASES, OnlineRun
from mkl_core.studies.calibration.results import LEVELS, MethodResult, SetResult, highest_level_for
from mkl_core.studies.deployment.levels import levels_for
from mkl_core.studies.methods import method_of
from mkl_core.studies.settings import Settings
from mkl_core.studies.splits import ONE_SPLIT_ABOVE
from mkl_core.studies.wording import finding_of

GUARANTEES = {
    "full": "Guaranteed on average over cases like these.",
    "cross": "Cross-conformal: proven only to about twice the promised error, though near the promise in practice.",
    "groups": (
        "The promise is only approximate: rows of one group are not independent. With few groups, a new group's "
        "errors can be above those promised."
    ),
    "panel": (
        "The promise is only approximate: a panel chosen on these same rows fits them better than it will fit new "
        "ones. With many columns and few rows, errors can be several times those promised."
    ),
    "none": "No guarantee: as published, the distance is learned from the very rows that it then scores.",
}
GROUP_NOTE = (
    "Each group stays on one side of every split, so the errors are those for groups never seen. Rows of one group are "
    "not independent, so the promise is only approximate, luck's range is wider than drawn, and no single group is "
    "promised anything."
)
AVERAGE_ONLY = "The promise is an average. It can be kept within each class, for more answers of “not sure”."
WINNER_CAVEAT = "Picking the winner on the test rows flatters it: on new rows, expect a smaller lead."
ONLINE_RUN = f"Each of up to {MAX_CASES} shuffled cases is predicted, and then joins the training rows."
PUBLISHED_PROTOCOL = (
    "The paper learns its distance from the same rows that it then scores. "
    "Those rows look better than new ones, so the guarantee is lost."
)
P_VALUE_STEPS = "Score = distance to own ÷ distance to others. p-value = (1 + at least as strange) ÷ (ranked + 1)."


@finding_of.register
def _(study: CalibrationStudy) -> str:
    return f"{study.chosen.label}. {as_promised(study.chosen, study.settings)}"


def as_promised(result: MethodResult, settings: Settings) -> str:
    """The headline, at each class's own level if there are such."""
    if settings.class_levels and isinstance(result, SetResult):
        return class_levels.headline(result, levels_for(result.stratum_names, settings))
    return headline(result, settings.confidence_level)


def headline(result: MethodResult, confidence_level: float) -> str:
    return f"{verdict(result, confidence_level)} {usefulness(result, confidence_level)}"


def verdict(result: MethodResult, confidence_level: float) -> str:
    error, allowed = result.error(confidence_level), 1 - confidence_level
    judgement = "more than luck explains"
    if result.kept_promise(confidence_level):
        judgement = "inside the promise" if error <= allowed else "a gap that luck explains"
    overall = (
        f"At {level(confidence_level)} confidence it missed {percent(error)} of held-out cases, "
        f"with {level(allowed)} allowed: {judgement}."
    )
    hidden = hidden_class(result, confidence_level) or short_changed(result, confidence_level)
    return f"{overall} {hidden}" if hidden else overall


def usefulness(result: MethodResult, confidence_level: float) -> str:
    cost = result.cost(confidence_level)
    if isinstance(result, SetResult):
        said = f"It said “not sure” for {percent(cost)}." if cost else "It never had to say “not sure”."
        empty = (result.sizes(confidence_level) == 0).mean()
        return f"{said} It gave no answer for {percent(empty)}, which count as missed." if empty else said
    widths = np.concatenate(result.vagueness(confidence_level))
    if (endless := np.isinf(widths)).all():
        return "Its intervals are infinite."
    usual = f"about {figure(widths[~endless].mean(), 3)} wide"
    if endless.any():
        return f"Its intervals are infinite for {endless.sum():,} of {len(widths):,} cases, and otherwise {usual}."
    return f"Its intervals are {usual}."


def weakness(result: MethodResult | OnlineRun) -> str | None:
    """What must be said of a method whose guarantee is less than full."""
    if result.guarantee in ("groups", "panel"):
        return GUARANTEES[result.guarantee]
    return None if result.guarantee == "full" else f"{result.label}. {GUARANTEES[result.guarantee]}"


def too_few(result: MethodResult, confidence_level: float) -> str | None:
    if result.supports(confidence_level):
        return too_few_groups(result.n_groups, confidence_level)
    needed = rows_needed(confidence_level)
    if isinstance(result, SetResult) and (scarce := result.scarce_classes(confidence_level)):
        return (
            f"A {level(confidence_level)} promise for each class needs at least {needed} ranked rows of that class. "
            f"There are as few as {result.ranked_by_class.min()} for {quoted(scarce)}. Such a class is never ruled "
            "out, or never offered if training has none of it. " + _way_out(result.ranked_by_class)
        )
    table_rows = np.ceil(needed * (len(result.splits[0].train) + result.n_test) / max(result.n_ranked, 1))
    return (
        f"A {level(confidence_level)} promise needs at least {needed} rows to rank against, and “{result.label}” has "
        f"{result.n_ranked}, so it can rule nothing out. That takes a table of about {table_rows:,.0f} rows, "
        "or a lower level."
    )


def cautions(results: Iterable[MethodResult], confidence_level: float) -> list[str]:
    return [text for result in results for text in (weakness(result), too_few(result, confidence_level)) if text]


def short_changed(result: MethodResult, confidence_level: float) -> str | None:
    """By prediction, not by outcome: even perfect intervals miss the extreme outcomes more often."""
    if not isinstance(result, IntervalResult):
        return None
    short = result.by_prediction(confidence_level).query("short")
    named = (f"{percent(error)} of the {fifth} fifth" for fifth, error in short[["fifth", "error"]].to_numpy())
    return f"Some predictions get less than the promise: it missed {listing(named)}." if len(short) else None


def hidden_class(result: MethodResult, confidence_level: float) -> str | None:
    """The classes that get clearly less than the promise, the worst first, each with its number."""
    if not isinstance(result, SetResult):
        return None
    short = result.by_stratum(confidence_level).query("short").sort_values("error", ascending=False, kind="stable")
    if short.empty:
        return None
    named = [
        f"{percent(error)} of {quote(name)} ({counted(rows, 'row')} tested)"
        for name, rows, error in short[["class", "rows tested", "error"]].itertuples(index=False)
    ]
    who = "One class gets" if len(named) == 1 else f"{len(named)} classes get"
    return f"{who} less than the promise: it missed {listing(named, most=3)}."


def per_class_obstacle(result: MethodResult, confidence_level: float) -> str | None:
    """Said before per-class calibration is turned on, if some class is too small for it."""
    if not isinstance(result, SetResult) or result.per_class or not result.supports(confidence_level):
        return None
    return small_classes(result.stratum_names, result.ranked_if_per_class(), confidence_level)


def small_classes(names: Sequence[str], ranked: Array, confidence_level: float) -> str | None:
    """``ranked`` is how many rows of each class per-class calibration would rank."""
    needed = rows_needed(confidence_level)
    if not (scarce := [name for name, rows in zip(names, ranked, strict=True) if rows < needed]):
        return None
    answers = "every answer" if len(scarce) > 1 else f"every answer but {quote(scarce[0])}"
    return (
        f"A {level(confidence_level)} promise for each class needs {needed} ranked rows of each, and there are as few "
        f"as {ranked.min()} for {quoted(scarce)}. It could make {answers} “not sure”. {_way_out(ranked)}"
    )


def _way_out(ranked: Array) -> str:
    if possible := highest_level_for(ranked.min()):
        return f"Lower the level to {level(possible)}, add rows, or merge small classes in your file."
    return "Add rows, or merge small classes in your file: even 70% is out of reach."


def after_fitting(result: MethodResult, confidence_level: float) -> list[str]:
    """What the ``fit`` command says of a held-out test of the same method."""
    said = [f"Tested on {counted(len(result.splits), 'split')} of these rows. {verdict(result, confidence_level)}"]
    if hidden_class(result, confidence_level):
        said.append(per_class_obstacle(result, confidence_level) or "--per-class keeps the promise within each class.")
    return said


def scale_ignored(keys: Iterable[str | None], settings: Settings, task: str) -> list[str]:
    """Names the methods that take no notice of the log scale or the bounds that were asked for."""
    asked = ["the log scale"] * settings.log_scale + ["the bounds"] * ({settings.lowest, settings.highest} != {None})
    deaf = [method.label for key in keys if "log_scale" not in (method := method_of(key, task)).settings]
    if not (asked and deaf):
        return []
    return [f"{quoted(deaf)} {'ignores' if len(deaf) == 1 else 'ignore'} {listing(asked)}."]


def how_tested(study: CalibrationStudy) -> list[str]:
    """What was approximated, and what limits the test."""
    dataset, results = study.dataset, study.results.values()
    notes = [note for result in results for note in result.notes]
    notes += scale_ignored(study.results, study.settings, dataset.task)
    if len(dataset.y) > ONE_SPLIT_ABOVE:
        notes.append(f"With {len(dataset.y):,} rows, one split with {study.chosen.n_test:,} test rows is enough.")
    if dataset.groups is not None:
        notes.append(GROUP_NOTE)
    if study.settings.epsilon != "cv" and any("epsilon" in method_of(r.key, dataset.task).settings for r in results):
        notes.append("ε was set by hand. If it was chosen by looking at these rows, the result flatters it a little.")
    return list(dict.fromkeys(notes))


def notes(study: CalibrationStudy) -> list[str]:
    promise = study.settings.confidence_level
    obstacle = hidden_class(study.chosen, promise) and per_class_obstacle(study.chosen, promise)
    said = [*cautions(study.results.values(), promise), obstacle, *how_tested(study)]
    return list(dict.fromkeys(filter(None, said)))


def readable_table(study: CalibrationStudy) -> pd.DataFrame:
    table = study.table.round(dict.fromkeys(["empty", "single", "multiple"], 1))
    luck = table.pop("low").map(percent) + " to " + table.pop("high").map(percent)
    shares = {"confidence": table["confidence"].map(level), "error": table["error"].map(percent)}
    return table.assign(**shares, **{"luck explains": luck})


def standings(entries: Sequence[tuple[int | None, MethodResult]], confidence_level: float) -> tuple[str, pd.DataFrame]:
    """How to read the comparison of methods, and its table."""
    best, records = fewest([result for _, result in entries], confidence_level), []
    for k, result in entries:
        record = {"Method": result.label, "k": str(k or "")}
        for promise in LEVELS:
            counts = [vague.sum() for vague in result.vagueness(promise)]
            spread = f" ± {np.std(counts, ddof=1):.0f}" if len(counts) > 1 else ""
            record[level(promise)] = f"{np.mean(counts):.0f}{spread} ({result.error(promise):.1%})"
        gap, margin = difference(result, best, confidence_level)
        standing = "fewest" if result is best else "within noise" if abs(gap) <= margin else "clearly more"
        record[f"At {level(confidence_level)}"] = "no guarantee" if result.guarantee == "none" else standing
        record["Guarantee"] = {
            "full": "yes",
            "cross": "weaker",
            "groups": "approximate",
            "panel": "approximate",
            "none": "none",
        }[result.guarantee]
        records.append(record)
    reading = (
        f"Multiple predictions among {best.n_test:,} test rows: mean ± spread over the splits, with the real error "
        f"in brackets. {WINNER_CAVEAT}"
    )
    return reading, pd.DataFrame(records)


def side_by_side(results: Iterable[MethodResult], confidence_level: float) -> str:
    return " ".join(
        f"{r.label}: {percent(r.error(confidence_level))} error, {percent(r.cost(confidence_level))} multiple."
        for r in results
    )
