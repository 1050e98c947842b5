"""What later rows with outcomes allow us to say about a promise."""

import pandas as pd

from mkl_core.phrases import counted, figure, level, percent, quote
from mkl_core.presentation.findings import subgroups
from mkl_core.presentation.findings.calibration import GUARANTEES
from mkl_core.presentation.findings.performance import figure_table
from mkl_core.studies.check.outcomes import Outcomes
from mkl_core.studies.check.promise import Tally
from mkl_core.studies.wording import finding_of

NO_ORDER = "Name a date or number column as the order to get an alarm that follows the cases one by one."


@finding_of.register
def headline(outcomes: Outcomes) -> str:
    if outcomes.overall is None:
        return "This model is not conformal, so it makes no promise to check. Recalibrating it gives it one."
    alarm = [alarm_finding(outcomes)] if outcomes.watch and outcomes.watch.alarm_at else []
    short = [f"{subgroups.title(own)}."] if (own := outcomes.subgroups) and not own.short.empty else []
    seen = f"{outcomes.n_seen:,} of these rows match rows that the model was made from, which flatters it."
    said = [promise_finding(outcomes), *class_findings(outcomes), *alarm, *short]
    return " ".join([seen, *said] if outcomes.n_seen else said)


def promise_title(outcomes: Outcomes) -> str:
    overall = outcomes.overall
    assert overall
    promised = [own for own in outcomes.by_class if own.promised]
    worst = max(promised, key=lambda own: (own.severity, own.rate), default=overall)
    if overall.severity >= max(worst.severity, 1):
        return "The promise is broken" if overall.severity == 2 else "The promise is missed, though not by much"
    if worst.severity:
        return f"The promise is {'broken' if worst.severity == 2 else 'missed'} for {quote(worst.name)}"
    if any(own.high >= own.large_from for own in (overall, *promised)):
        return "Inconclusive: the misses are within luck, but these rows cannot rule out a broken promise"
    return "The misses are within luck of the promise"


def promise_finding(outcomes: Outcomes) -> str:
    overall = outcomes.overall
    assert overall
    return (
        f"{promise_title(outcomes)}. In all, the truth was missed in {_count(overall)}, where "
        f"{_allowed(overall)} is allowed and luck explains up to {overall.most_by_luck:,}."
    )


def class_findings(outcomes: Outcomes) -> list[str]:
    """The class that fares worst, if it is beyond luck."""
    if not (strayed := [own for own in outcomes.by_class if own.beyond_luck]):
        return []
    worst = max(strayed, key=lambda own: own.rate - own.allowed)
    said = f"{quote(worst.name)} was missed in {_count(worst)}"
    if worst.promised:
        return [f"{said}, where {_allowed(worst)} is allowed."]
    kept = outcomes.overall and not outcomes.overall.beyond_luck
    return [f"{said}.{' That breaks no promise, since this model makes none for each class.' if kept else ''}"]


def alarm_title(outcomes: Outcomes) -> str:
    watch = outcomes.watch
    assert watch
    if not watch.alarm_at:
        return f"The alarm stayed silent through {counted(len(watch.rows), 'case')}"
    return (
        f"The alarm went off at case {watch.alarm_at:,} of {len(watch.rows):,}, where {quote(watch.order)} is "
        f"{watch.alarm_when}"
    )


def alarm_finding(outcomes: Outcomes) -> str:
    if outcomes.watch is None:
        return NO_ORDER
    if outcomes.severity and not outcomes.watch.alarm_at:
        return f"{alarm_title(outcomes)}. That does not clear the model: a count of all the misses can see more."
    since = outcomes.since_alarm
    return f"{alarm_title(outcomes)}." + (f" After it, the truth was missed in {_count(since)}." if since else "")


def notes(outcomes: Outcomes) -> list[str]:
    said = list(outcomes.notes)
    if outcomes.referred is not None:
        said.append(f"{percent(outcomes.referred).capitalize()} of the cases got no clear answer.")
    if outcomes.width is not None:
        width = "unbounded" if outcomes.width == float("inf") else f"{figure(outcomes.width, 3)} wide"
        said.append(f"The median interval is {width}.")
    if outcomes.watch and outcomes.watch.n_undated:
        said.append(f"The alarm left out {counted(outcomes.watch.n_undated, 'row')} with no time.")
    if outcomes.overall:
        said.append("Luck is reckoned for unrelated rows. Several rows from one patient can stray further.")
        said += [GUARANTEES[outcomes.guarantee]] * (outcomes.guarantee != "full")
    return said


def subgroup_notes(outcomes: Outcomes) -> list[str]:
    errors = outcomes.subgroups
    assert errors
    said = [subgroups.how_judged(errors)]
    if len({own.allowed for own in outcomes.by_class}) > 1:
        said.append("The classes have levels of their own. Here all are held to the lowest.")
    if not outcomes.subgroups_promised:
        said.append("This model makes no promise for each of these subgroups, so they do not change the verdict.")
    return said


def promise_table(outcomes: Outcomes) -> pd.DataFrame:
    records = [
        (
            "All rows" if own.name is None else own.name,
            own.n_rows,
            own.misses,
            f"{percent(own.rate)} ({percent(own.low)} to {percent(own.high)})",
            _allowed(own) if own.promised else "no promise",
            standing(own),
        )
        for own in filter(None, (outcomes.overall, *outcomes.by_class))
    ]
    return pd.DataFrame(records, columns=["Rows", "Cases", "Missed", "Share (95% interval)", "Allowed", "Standing"])


def figures_table(outcomes: Outcomes, name: str | None = None) -> pd.DataFrame:
    """For the class ``name`` against the rest or, with None, the mean over classes."""
    return figure_table([outcomes.scored], name)


def standing(own: Tally) -> str:
    if not own.beyond_luck:
        return "too few to tell" if own.high >= own.large_from else "within luck"
    return "fares badly" if not own.promised else "broken" if own.severity == 2 else "missed, not by much"


def _count(own: Tally) -> str:
    return f"{own.misses:,} of {counted(own.n_rows, 'case')} ({percent(own.rate)})"


def _allowed(own: Tally) -> str:
    return level(round(own.allowed, 4))
