"""The verdict on a model, and the warning that Predict gives."""

import pandas as pd

from mkl_core.phrases import counted, level, quote
from mkl_core.presentation.findings import drift as drift_findings
from mkl_core.presentation.findings import later_rows
from mkl_core.stats.coverage import rows_needed
from mkl_core.studies.check.drift import Drift, status_of
from mkl_core.studies.check.outcomes import FEWEST_DECISIVE, Outcomes
from mkl_core.studies.check.study import FEWEST_GROUPS, VERDICTS, ModelCheck
from mkl_core.studies.wording import finding_of

_CLASSES_TOLD = 2


@finding_of.register
def finding(check: ModelCheck) -> str:
    """The verdict, and then its reasons, the gravest first."""
    return " ".join([f"{check.verdict.capitalize()}.", *_lines(check, check.drift.finding)])


def notes(check: ModelCheck) -> list[str]:
    said = later_rows.about_groups(check.groups)
    if check.outcomes and not check.seen.spoil:
        said += later_rows.about_seen(check.seen)
    said += drift_findings.notes(check.drift)
    if check.outcomes and check.drifted:
        said.append(_why_columns_count(check, check.outcomes))
    if check.outcomes is None:
        if check.drift.severity and (mix := check.drift.mix) and mix.certain and not mix.estimates:
            said.append("A class that has become rarer or commoner shifts columns too. Outcomes would tell.")
        said.append("Without outcomes, a change in what the measurements mean for the outcome cannot be seen.")
    return said


def _why_columns_count(check: ModelCheck, outcomes: Outcomes) -> str:
    if not outcomes.decisive:
        return (
            f"The columns count in the verdict until the outcomes can decide. That takes {FEWEST_DECISIVE} fresh "
            f"cases{' of each class' * bool(outcomes.by_class)}, more for a promise above 95%, and an outcome "
            "for most rows."
        )
    if any(column.survived for column in check.drift.columns):
        return "The outcomes rule out a broken promise, but what looks like a fault in the data should be mended."
    return "What looks like a fault in the data counts in full, since the outcomes cannot rule out that it does harm."


def batch_warning(drift: Drift) -> list[str]:
    """Nothing, unless the batch raises the alarm."""
    if not drift.severity:
        return []
    verdict = f"This batch is unlike the training rows, so the promise may not hold: {VERDICTS[drift.severity]}."
    return [" ".join([verdict, *drift_findings.alarms(drift)])]


def reasons(check: ModelCheck) -> list[str]:
    """The finding in brief, to stand under the verdict: a line for each kind of evidence, the gravest first."""
    return _lines(check, _in_brief(check.drift))


def _lines(check: ModelCheck, about_columns: str) -> list[str]:
    lines, unit = list[tuple[float, str]](), "group" if check.groups.shared else "case"
    if check.seen.spoil:
        lines += [(1, said) for said in later_rows.about_seen(check.seen)]
    if check.neglected:
        told = check.neglected[:_CLASSES_TOLD]
        lines.append((told[0].severity, " ".join(later_rows.about_neglect(own, unit) for own in told)))
    if check.too_few_groups:
        few = (
            f"Too few groups to clear the model: these rows come from {check.n_groups:,}, so only a gross fault would "
            f"show. Bring {FEWEST_GROUPS} or more."
        )
        lines.append((0, few))
    lines.append((check.drift.severity, about_columns))
    if outcomes := check.outcomes:
        lines.append((outcomes.severity + 0.5 * bool(check.drift.case_mix or check.untested), outcomes.finding))
    return [line for _, line in sorted(lines, key=lambda pair: -pair[0])]


def _in_brief(drift: Drift) -> str:
    if len(reasons := list(drift_findings.reasons(drift).values())) < 2:
        return drift.finding
    others = len(reasons) - 1
    worst = drift.column(drift.drifted[0])
    rest = f"{counted(others, 'other column')} {'has' if others == 1 else 'have'} shifted too"
    mix = [drift_findings.about_answers(drift.mix)] if drift.mix and drift.mix.severity > worst.severity else []
    return ". ".join([*mix, reasons[0], rest]) + "."


def needs_outcomes(confidence_level: float) -> str:
    return (
        "Recalibrating makes the promise anew for rows like these. It needs their outcomes: for "
        f"{level(confidence_level)}, at least {rows_needed(confidence_level):,} for each promise that the model makes. "
        "If the file has them, choose their column as the outcome."
    )


def what_was_checked(check: ModelCheck, model_name: str, file_name: str) -> str:
    known = f"with their outcomes in {quote(check.outcomes.target)}" if check.outcomes else "without outcomes"
    if check.outcomes and (asked := check.outcomes.follow_up):
        known = f"for {asked.event_by}"
    rows = counted(check.drift.n_rows, "row")
    return f"Checked the model from {quote(model_name)} on {rows} of {quote(file_name)}, {known}."


def column_table(drift: Drift) -> pd.DataFrame:
    rows = [(column.name, status_of(column), drift_findings.about(column)) for column in drift.columns]
    return pd.DataFrame(rows, columns=["Column", "Standing", "What was found"])


def figures_title(outcomes: Outcomes, name: str | None) -> str:
    if name is not None:
        return f"The figures for {quote(name)}"
    return "The figures, for each class or as their mean" if outcomes.scored.by_class else "The figures"
