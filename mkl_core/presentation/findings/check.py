"""The verdict on a model, and the warning that Predict gives."""

import pandas as pd

from mkl_core.conformal.pvalues import rows_needed
from mkl_core.phrases import counted, level, quote, quoted
from mkl_core.presentation.findings import drift as drift_findings
from mkl_core.studies.check.drift import Drift, status_of
from mkl_core.studies.check.outcomes import Outcomes
from mkl_core.studies.check.study import VERDICTS, ModelCheck
from mkl_core.studies.wording import finding_of


@finding_of.register
def finding(check: ModelCheck) -> str:
    """The verdict, and then its reasons, the gravest first."""
    parts = sorted(filter(None, [check.drift, check.outcomes]), key=lambda part: -part.severity)
    return " ".join([f"{check.verdict.capitalize()}.", *(part.finding for part in parts)])


def notes(check: ModelCheck) -> list[str]:
    blind = "Without outcomes, a change in what the measurements mean for the outcome cannot be seen."
    return [*drift_findings.notes(check.drift), *[blind] * (check.outcomes is None)]


def batch_warning(drift: Drift) -> list[str]:
    """Nothing, unless the batch raises the alarm."""
    if not drift.severity:
        return []
    verdict = f"This batch is unlike the training rows, so the promise may not hold: {VERDICTS[drift.severity]}."
    return [" ".join([verdict, *drift_findings.alarms(drift)])]


def reasons(check: ModelCheck) -> list[str]:
    """The finding in brief, to stand under the verdict: a line for each kind of evidence, the gravest first."""
    lines = [(check.drift.severity, _in_brief(check.drift))]
    if outcomes := check.outcomes:
        lines.append((outcomes.severity, outcomes.finding))
    return [line for _, line in sorted(lines, key=lambda pair: -pair[0])]


def _in_brief(drift: Drift) -> str:
    if (others := len(drift.drifted) - 1) < 1:
        return drift.finding
    worst = drift.column(drift.drifted[0])
    rest = f"{counted(others, 'other column')} {'has' if others == 1 else 'have'} shifted too"
    mix = [drift_findings.about_answers(drift.mix)] if drift.mix and drift.mix.severity > worst.severity else []
    return ". ".join([*mix, drift_findings.about(worst), rest]) + "."


def needs_outcomes(confidence_level: float) -> str:
    return (
        "Recalibrating makes the promise anew for rows like these. It needs their outcomes: for "
        f"{level(confidence_level)}, at least {rows_needed(confidence_level):,} for each promise that the model makes. "
        "If the file has them, choose their column as the outcome."
    )


def before_recalibrating(drift: Drift) -> list[str]:
    """A new promise would hide a fault in the file behind vaguer answers."""
    rescaled = [own.name for own in drift.columns if own.severity and own.numbers and own.numbers.ratio]
    return [f"First check the unit of {quoted(rescaled)}. Recalibrating does not convert it."] if rescaled else []


def what_was_checked(check: ModelCheck, model_name: str, file_name: str) -> str:
    known = f"with their outcomes in {quote(check.outcomes.target)}" if check.outcomes else "without outcomes"
    rows = counted(check.drift.n_rows, "row")
    return f"Checked the model from {quote(model_name)} on {rows} of {quote(file_name)}, {known}."


def column_table(drift: Drift) -> pd.DataFrame:
    rows = [(column.name, status_of(column), drift_findings.about(column)) for column in drift.columns]
    return pd.DataFrame(rows, columns=["Column", "Standing", "What was found"])


def usual_class(outcomes: Outcomes) -> str | None:
    """Of two classes, the rarer in these rows. A model file does not say which one is of interest."""
    if len(outcomes.scored.by_class) != 2 or not outcomes.by_class:
        return None
    return min(outcomes.by_class, key=lambda own: own.n_rows).name


def figures_title(outcomes: Outcomes, name: str | None) -> str:
    if name is not None:
        return f"The figures for {quote(name)}"
    return "The figures, as a mean over classes" if outcomes.scored.by_class else "The figures"
