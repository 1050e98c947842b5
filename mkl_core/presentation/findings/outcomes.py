"""What later rows with outcomes allow us to say about a promise."""

import numpy as np
import pandas as pd

from mkl_core.phrases import counted, figure, level, percent, quote
from mkl_core.presentation.findings import clear_answers, subgroups, validation
from mkl_core.presentation.findings.calibration import GUARANTEES
from mkl_core.presentation.findings.drift import in_other_unit
from mkl_core.presentation.findings.performance import figure_table
from mkl_core.studies.check.outcomes import Outcomes
from mkl_core.studies.check.promise import Tally
from mkl_core.studies.check.validation import Validation
from mkl_core.studies.wording import finding_of

NO_ORDER = "Name a date or number column as the order to get an alarm that follows the cases one by one."
_ENRICHED = 2
_LEADING = 2  # the AUC and the Brier score, or the two errors of a quantity
_NO_ALARM = "There is no alarm that follows the cases one by one, since it needs cases of equal weight."


@finding_of.register
def headline(outcomes: Outcomes) -> str:
    unit = [f"{in_other_unit(outcomes.other_unit)}."] if outcomes.other_unit else []
    if outcomes.overall is None:
        unpromised = "This model is not conformal, so it makes no promise to check. Recalibrating it gives it one."
        return " ".join([*unit, *prevalence_findings(outcomes), unpromised])
    alarm = [alarm_finding(outcomes)] if outcomes.watch and outcomes.watch.alarm_at else []
    short = [f"{subgroups.title(own)}."] if (own := outcomes.subgroups) and not own.short.empty else []
    promise = [promise_finding(outcomes), *class_findings(outcomes), *alarm, *short, outcomes.lowered]
    mix = prevalence_findings(outcomes)
    return " ".join(filter(None, [*unit, *([*promise, *mix] if outcomes.promise_severity else [*mix, *promise])]))


def usual_class(outcomes: Outcomes) -> str | None:
    """Of two classes, the model's positive one or, if it names none, the rarer in these rows."""
    if outcomes.positive in outcomes.scored.by_class:
        return outcomes.positive
    if len(outcomes.scored.by_class) != 2 or not outcomes.by_class:
        return None
    return min(outcomes.by_class, key=lambda own: own.n_rows).name


def prevalence_findings(outcomes: Outcomes) -> list[str]:
    if not (shares := outcomes.prevalence):
        return []
    said, usual = [], usual_class(outcomes)

    def worst(among: np.ndarray, expected: np.ndarray) -> tuple[str, str, str]:
        preferred = np.array(shares.names) == usual
        code = int(np.argmax(among * (np.abs(shares.observed - expected) + preferred)))
        return quote(shares.names[code]), percent(shares.observed[code]), percent(expected[code])

    if shares.training is not None and shares.changed.any():
        name, now, before = worst(shares.changed, shares.training)
        said.append(f"The mix of classes has changed: {name} is {now} of these cases, against {before} in training.")
    if shares.mean_risk is not None and shares.risks_off.any():
        name, now, given = worst(shares.risks_off, shares.mean_risk)
        said.append(
            f"{'So the' if said else 'The'} risks are off: the mean risk of {name} is {given}, but it occurred in "
            f"{now}. Recalibrate before using them."
        )
        code = shares.names.index(outcomes.positive) if outcomes.positive in shares.names else None
        if code is not None and not outcomes.weighted and shares.observed[code] >= _ENRICHED * shares.mean_risk[code]:
            said.append("Or, if these rows are a case-control sample, give their prevalence.")
    elif off := outcomes.slopes_off:
        said.append(validation.slope_alarm(outcomes.validation[usual if usual in off else off[0]]))
    return said


def validated(outcomes: Outcomes, name: str | None) -> list[Validation]:
    """That of the class ``name`` or, with None, a quantity's or every class's."""
    return [own for own in outcomes.validation.values() if name in (None, own.name)]


def validation_findings(outcomes: Outcomes, name: str | None) -> list[str]:
    return [validation.finding(own) for own in validated(outcomes, name)]


def promise_title(outcomes: Outcomes) -> str:
    overall = outcomes.overall
    assert overall
    if outcomes.by_answer is not None:
        return clear_answers.later_title(overall, outcomes.by_answer)
    promised = [own for own in outcomes.by_class if own.promised]
    worst = max(promised, key=lambda own: (own.severity, own.rate), default=overall)
    if overall.severity >= max(worst.severity, 1):
        return "The promise is broken" if overall.severity == 2 else "The promise is missed, though not by much"
    if worst.severity:
        return f"The promise is {'broken' if worst.severity == 2 else 'missed'} for {quote(worst.name)}"
    if any(own.high >= own.large_from for own in (overall, *promised)):
        these = counted(overall.n_units, "group") if overall.n_units < overall.n_rows else "these rows"
        return f"The misses are within luck, though inconclusive: {these} cannot rule out a broken promise"
    return "The misses are within luck of the promise"


def promise_finding(outcomes: Outcomes) -> str:
    overall = outcomes.overall
    assert overall
    if outcomes.by_answer is not None:
        return clear_answers.later_finding(overall, outcomes.by_answer, outcomes.n_rows)
    luck = f"luck explains up to {overall.critical_misses:,}"
    if overall.weighted:
        luck = f"luck explains up to {percent(overall.critical_misses / overall.worth)}"
    elif overall.n_units < overall.n_rows:
        luck += f" of {counted(overall.n_units, 'group')}"
    test = f"missed in {_count(overall)}, where {_allowed(overall)} is allowed and {luck}"
    if not outcomes.by_class:
        return f"{promise_title(outcomes)}. The truth was {test}."
    results = (
        f"Of {counted(overall.n_rows, 'case')}, {overall.right:,} got the right answer, {overall.wrong:,} got a wrong "
        f"one and {overall.referred:,} {'was' if overall.referred == 1 else 'were'} referred."
    )
    if not overall.beyond_sampling_error:
        return f"{promise_title(outcomes)}. {results}"
    return f"{promise_title(outcomes)}. {results} The truth was {test}{_among_referred(overall)}."


def class_findings(outcomes: Outcomes) -> list[str]:
    """The class that fares worst, if it is beyond luck."""
    if not (strayed := [own for own in outcomes.by_class if own.beyond_sampling_error]):
        return []
    worst = max(strayed, key=lambda own: own.rate - own.allowed)
    said = f"{quote(worst.name)} was missed in {_count(worst)}"
    if worst.promised:
        return [f"{said}, where {_allowed(worst)} is allowed{_among_referred(worst)}."]
    if worst.rate > 0.5:  # the verdict leads with that
        return []
    kept = outcomes.overall and not outcomes.overall.beyond_sampling_error
    return [f"{said}.{' That breaks no promise, since this model makes none for each class.' if kept else ''}"]


def _among_referred(own: Tally) -> str:
    return f"; that includes {own.misses - own.wrong:,} of the referred" * (own.misses > own.wrong)


def alarm_title(outcomes: Outcomes) -> str:
    watch = outcomes.watch
    assert watch
    unit = "group" if watch.by_group else "case"
    if not watch.alarm_at:
        return f"The alarm stayed silent through {counted(len(watch.rows), unit)}"
    when = f", where {quote(watch.order)} is {watch.alarm_when}" * bool(watch.alarm_when)
    return f"The alarm went off at {unit} {watch.alarm_at:,} of {len(watch.rows):,}{when}"


def alarm_finding(outcomes: Outcomes) -> str:
    if outcomes.watch is None:
        return _NO_ALARM if outcomes.unwatchable else NO_ORDER
    if outcomes.promise_severity and not outcomes.watch.alarm_at:
        return f"{alarm_title(outcomes)}. That does not clear the model: a count of all the misses can see more."
    since = outcomes.since_alarm
    return f"{alarm_title(outcomes)}." + (f" After it, the truth was missed in {_count(since)}." if since else "")


def notes(outcomes: Outcomes) -> list[str]:
    said = [*outcomes.notes, *[_NO_ALARM] * outcomes.unwatchable]
    if outcomes.by_answer is not None:
        said.append("The promise is tested on the clear answers alone, all together and each apart.")
    elif outcomes.overall and outcomes.by_class:
        said.append(
            "A case is referred if its set has several labels, or none. The promise is tested on the misses: every set "
            "that leaves the truth out, whether it is a wrong answer or a referral."
        )
    if outcomes.width is not None:
        width = "unbounded" if outcomes.width == float("inf") else f"{figure(outcomes.width, 3)} wide"
        said.append(f"The median interval is {width}.")
    if outcomes.watch and outcomes.watch.n_undated:
        said.append(f"The alarm left out {counted(outcomes.watch.n_undated, 'row')} with no time.")
    if outcomes.watch and outcomes.watch.by_group:
        said.append("The alarm follows only the first row of each group.")
    if overall := outcomes.overall:
        said.append(
            "Each group counts as one in the shares missed, in their intervals and in what luck explains."
            if overall.n_units < overall.n_rows
            else "The misses are taken to be unrelated. If several rows are one patient's, name the column of groups."
        )
        said += [GUARANTEES[outcomes.guarantee]] * (outcomes.guarantee != "full")
    return said


def subgroup_notes(outcomes: Outcomes) -> list[str]:
    errors = outcomes.subgroups
    assert errors
    said = [subgroups.how_judged(errors)]
    if not outcomes.subgroups_promised:
        said.append("This model makes no promise for each of these subgroups, so they do not change the verdict.")
    return said


def promise_table(outcomes: Outcomes) -> pd.DataFrame:
    tallies = list(filter(None, (outcomes.overall, *outcomes.apart)))
    grouped = any(own.n_units < own.n_rows for own in tallies)
    classes = bool(outcomes.by_class) and outcomes.by_answer is None
    return pd.DataFrame(
        {
            "Rows": row_name(outcomes, own),
            "Cases": own.n_rows,
            **({"Groups": own.n_units} if grouped else {}),
            **({"Right": own.right, "Wrong": own.wrong, "Referred": own.referred} if classes else {}),
            "Missed" if outcomes.by_answer is None else "Wrong": own.misses,
            "Share (95% interval)": _share(own),
            "Allowed": _allowed(own) if own.promised else "no promise",
            "Standing": standing(own),
        }
        for own in tallies
    )


def row_name(outcomes: Outcomes, own: Tally) -> str:
    if outcomes.by_answer is None:
        return own.name or "All rows"
    return "All clear answers" if own.name is None else f"Says {own.name}"


def figures_table(outcomes: Outcomes, name: str | None = None) -> pd.DataFrame:
    """For the class ``name`` against the rest or, with None, the mean over classes."""
    table, each = figure_table([outcomes.scored], name), validated(outcomes, name)
    rows = [
        (validation.NAMES[key] + f", {own.name}" * (len(each) > 1), validation.written(own, key))
        for own in each
        for key in own.figures
    ]
    first, rest = table.to_numpy().tolist()[:_LEADING], table.to_numpy().tolist()[_LEADING:]
    return pd.DataFrame([*first, *rows, *rest], columns=table.columns)


def figure_notes(outcomes: Outcomes) -> tuple[str, ...]:
    return tuple(map(validation.how_to_read, validated(outcomes, None)[:1]))


def standing(own: Tally) -> str:
    if not own.n_rows:
        return "not tested"
    if own.low > 0.5 and not own.promised:
        return "mostly missed"
    if not own.beyond_sampling_error:
        return "too few to tell" if own.high >= own.large_from else "within luck"
    return "fares badly" if not own.promised else "broken" if own.severity == 2 else "missed, not by much"


def _share(own: Tally) -> str:
    return f"{percent(own.rate)} ({percent(own.low)} to {percent(own.high)})" if own.n_rows else "no such cases"


def _count(own: Tally) -> str:
    how = " weighted" * own.weighted + ", counting a group as one" * (own.n_units < own.n_rows)
    return f"{own.misses:,} of {counted(own.n_rows, 'case')} ({percent(own.rate)}{how})"


def _allowed(own: Tally) -> str:
    return level(round(own.allowed, 4))
