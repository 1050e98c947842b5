"""The verdict on a model, and the warning that Predict gives."""

from mkl_core.presentation.findings import drift as drift_findings
from mkl_core.studies.check.drift import Drift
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
