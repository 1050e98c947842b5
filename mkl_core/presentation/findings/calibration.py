"""What limits a calibration study, and how its methods compare."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from mkl_core.conformal.given_scores import UNSEEN_ROWS
from mkl_core.conformal.guarantee import too_few_groups
from mkl_core.phrases import a_promise, counted, level, listing, percent, quote, quoted
from mkl_core.presentation.findings import clear_answers, population
from mkl_core.presentation.findings.panel import lacks
from mkl_core.presentation.findings.performance import audit
from mkl_core.presentation.findings.promise import APPROXIMATE, never_ruled_out
from mkl_core.stats.coverage import rows_needed
from mkl_core.studies.calibration.comparison import difference, fewest
from mkl_core.studies.calibration.held_out import CalibrationStudy
from mkl_core.studies.calibration.online import MAX_CASES, OnlineRun
from mkl_core.studies.calibration.performance import audit_of
from mkl_core.studies.calibration.results import LEVELS, At, MethodResult
from mkl_core.studies.calibration.trial import Trial
from mkl_core.studies.methods import METHODS, method_of
from mkl_core.studies.promise import Promise
from mkl_core.studies.settings import CHOICES, Settings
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
    "weighted": "The promise is only approximate: the rows that a case is ranked among have unequal weights.",
    "none": "No guarantee: as published, the distance is learned from the very rows that it then scores.",
}
_GROUPS_TESTED = (
    "Each group stays on one side of every split, so the errors are those for groups never seen. Luck's range is wider "
    "than drawn, and no single group is promised anything."
)
GROUP_NOTE = f"{_GROUPS_TESTED} Rows of one group are not independent, so the promise is only approximate."
PAPERS = "As in the papers, these experiments make one promise over all cases."
WINNER_CAVEAT = "Picking the winner on the test rows flatters it: on new rows, expect a smaller lead."
ONLINE_RUN = f"Each of up to {MAX_CASES} shuffled cases is predicted, and then joins the training rows."
PUBLISHED_PROTOCOL = (
    "The paper learns its distance from the same rows that it then scores. "
    "Those rows look better than new ones, so the guarantee is lost."
)
P_VALUE_STEPS = "Score = distance to own ÷ distance to others. p-value = (1 + at least as strange) ÷ (ranked + 1)."


@finding_of.register
def _(study: CalibrationStudy) -> str:
    return verdict(study, study.chosen)


def verdict(study: CalibrationStudy, result: MethodResult) -> str:
    """How one of the study's methods fared."""
    trial, given = Trial.of(result, study.settings), audit_of(study, result)
    return audit(given, trial) if given else f"{result.label}. {trial.finding}"


@finding_of.register
def _(result: MethodResult) -> str:
    """It knows no promise, so it is judged at each of the usual levels."""
    tested = f"{result.label}, on {counted(len(np.unique(result.rows)), 'held-out row')}."
    held = f"the promise holds within luck from {level(LEVELS[0])} to {level(LEVELS[-1])}"
    if broken := [level(own) for own in LEVELS if not result.kept_promise(own)]:
        held = f"it erred more than luck explains at {listing(broken)}"
    beyond = [level(own) for own in LEVELS if not result.supports(own)]
    among = "Among its clear answers" if result.promise(LEVELS[0]).selective else "Over all cases"
    return f"{tested} {among}, {held}." + f" It has too few rows for {listing(beyond)}." * bool(beyond)


def guarantee(kind: str, promise: Promise) -> str:
    return clear_answers.GUARANTEE if kind == "full" and promise.selective else GUARANTEES[kind]


def weakness(result: MethodResult | OnlineRun) -> str | None:
    """What must be said of a method whose guarantee is less than full."""
    if result.guarantee in ("groups", "panel", "weighted"):
        return GUARANTEES[result.guarantee]
    return None if result.guarantee == "full" else f"{result.label}. {GUARANTEES[result.guarantee]}"


def too_few(result: MethodResult, at: At) -> str | None:
    promise = result.promise(at)
    if promise.selective:  # its own note says what is out of reach
        return None
    if result.supports(promise):
        return too_few_groups(result.n_groups, 1 - result.allowed(promise))
    if promise.per_class:
        return f"{result.label}. {never_ruled_out(promise)[0]}"
    needed = rows_needed(promise.level)
    table_rows = np.ceil(needed * (len(result.splits[0].train) + result.n_test) / max(result.n_ranked, 1))
    return (
        f"{a_promise(promise.level).capitalize()} needs at least {needed} rows to rank against, and “{result.label}” "
        f"has {result.n_ranked}, so it can rule nothing out. That takes a table of about {table_rows:,.0f} rows, "
        "or a lower level."
    )


def cautions(results: Sequence[MethodResult], at: At) -> list[str]:
    given = (UNSEEN_ROWS if UNSEEN_ROWS in result.notes else None for result in results)
    assumed = [text for result in results for text in population.assumed(result.population)]
    said = [*given, *assumed, *(text for result in results for text in (weakness(result), too_few(result, at)))]
    return [text for text in dict.fromkeys(said) if text and not (assumed and text == GUARANTEES["weighted"])]


def scale_ignored(keys: Iterable[str | None], settings: Settings, task: str) -> list[str]:
    """Names the methods that take no notice of the log scale or the bounds that were asked for."""
    asked = ["the log scale"] * settings.log_scale + ["the bounds"] * ({settings.lowest, settings.highest} != {None})
    deaf = [method.label for key in keys if "log_scale" not in (method := method_of(key, task)).settings]
    if not (asked and deaf):
        return []
    return [f"{quoted(deaf)} {'ignores' if len(deaf) == 1 else 'ignore'} {listing(asked)}."]


def settings_ignored(settings: Settings, task: str) -> list[str]:
    """Names what was asked for that only other methods read."""
    chosen = method_of(settings.method, task)
    readers: dict[str, str] = {}
    for method in METHODS[task].values():
        for name in method.settings:
            if name not in chosen.settings and getattr(settings, name) != CHOICES[name].default:
                readers.setdefault(name, method.key)
    if not readers:
        return []
    others = listing(dict.fromkeys(readers.values()), "or")
    return [f"{quote(chosen.label)} ignores {listing(readers, most=10)}. For that, choose the method {others}."]


def _narrow_kernels(study: CalibrationStudy) -> list[str]:
    """Some methods see only what the kernels look at, and so are not on equal terms with the others."""
    dataset, kernels = study.dataset, study.settings.kernels
    if not kernels or study.settings.panel or any(block.columns is None for block in kernels.blocks):
        return []
    bound = [m.label for key in study.results if "kernels" in (m := method_of(key, dataset.task)).settings]
    bound = [label for label in bound if label != method_of(None, dataset.task).label]
    if not bound or (seen := len(kernels.named_columns)) >= dataset.X.shape[1]:
        return []
    return [
        f"{quoted(bound)} {'sees' if len(bound) == 1 else 'see'} only the {seen:,} of {dataset.X.shape[1]:,} "
        "measurements that your kernels look at, and the other methods see them all."
    ]


def earned(weights: pd.DataFrame, added: Sequence[str]) -> str:
    """``weights`` has a column for each split."""
    return f"Your kernels earned {percent(weights.loc[list(added)].sum().mean())} of the blend's weight"


def how_tested(study: CalibrationStudy) -> list[str]:
    """What was approximated, and what limits the test."""
    dataset, results = study.dataset, study.results.values()
    notes = [*lacks(study.chosen.lacks), *(note for result in results for note in result.notes if note != UNSEEN_ROWS)]
    if study.chosen.weights is not None and (added := study.chosen.added_members):
        notes.append(f"{earned(study.chosen.weights, added)}.")
    notes = [*population.described(study.chosen), *notes, *_narrow_kernels(study)]
    notes += scale_ignored(study.results, study.settings, dataset.task)
    trial = Trial.of(study.chosen, study.settings)
    if trial.count() < len(dataset.y):
        notes.append(f"{trial.count():,} of the {len(dataset.y):,} rows were tested.")
    if trial.promise.lowered:
        notes.append("A test holds some rows out, so the final model may give a small class a somewhat higher level.")
    if trial.promise.selective:
        notes += [clear_answers.GUARANTEE] * (study.chosen.guarantee == "full")
        notes.append("A test holds some rows out, so the final model may decide more, or reach a stricter promise.")
    if trial.promise.own:
        notes.append(APPROXIMATE)
    if dataset.groups is not None:
        notes.append(_GROUPS_TESTED if study.chosen.guarantee == "groups" else GROUP_NOTE)
    if study.settings.epsilon != "cv" and any("epsilon" in method_of(r.key, dataset.task).settings for r in results):
        notes.append("ε was set by hand. If it was chosen by looking at these rows, the result flatters it a little.")
    return list(dict.fromkeys(notes))


def notes(study: CalibrationStudy) -> list[str]:
    return list(
        dict.fromkeys([*cautions([*study.results.values()], Promise.asked(study.settings)), *how_tested(study)])
    )


def readable_table(study: CalibrationStudy) -> pd.DataFrame:
    return readable_counts(study.table)


def readable_counts(counts: pd.DataFrame) -> pd.DataFrame:
    table = counts.round(dict.fromkeys(["empty", "single", "multiple"], 1))
    luck = table.pop("low").map(percent) + " to " + table.pop("high").map(percent)
    shares = {"confidence": table["confidence"].map(level), "error": table["error"].map(percent)}
    return table.assign(**shares, **{"luck explains": luck})


def standings(entries: Sequence[tuple[int | None, MethodResult]], at: At) -> tuple[str, pd.DataFrame]:
    """How to read the comparison of methods, and its table."""
    best, records = fewest([result for _, result in entries], at), []
    for k, result in entries:
        record = {"Method": result.label, "k": str(k or "")}
        for promise in LEVELS:
            counts = result.totals(np.concatenate(result.inefficiency(promise)))
            spread = f" ± {np.std(counts, ddof=1):.0f}" if len(counts) > 1 else ""
            record[level(promise)] = f"{np.mean(counts):.0f}{spread} ({result.error(promise):.1%})"
        gap, margin = difference(result, best, at)
        standing = "fewest" if result is best else "within noise" if abs(gap) <= margin else "clearly more"
        record["At your promise"] = "no guarantee" if result.guarantee == "none" else standing
        record["Guarantee"] = {
            "full": "yes",
            "cross": "weaker",
            "groups": "approximate",
            "panel": "approximate",
            "weighted": "approximate",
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
