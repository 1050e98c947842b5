"""What ``calibrate`` adds when costs are given."""

import shlex
from dataclasses import asdict
from typing import Any

from mkl_core.cli.terminal import records, say_table, tell
from mkl_core.presentation import findings
from mkl_core.studies.decision.study import DecisionStudy
from mkl_core.studies.decision.worth import Worth


def say_worth(study: DecisionStudy | None) -> None:
    if study:
        words = findings.decision
        say_table("\n".join(["", study.finding, *words.in_use(study)]), words.readable_table(study))
        options = " ".join(f"--class-level {shlex.quote(f'{name}={own}')}" for name, own in study.levels.items())
        options += " and without --max-error" * study.in_use.promise.selective
        how = f"To use these levels, run fit with {options}" if study.recommended is not study.standing else ""
        tell([*words.notes(study), *filter(None, [how])])


def worth_json(study: DecisionStudy | None) -> dict[str, Any]:
    if not study:
        return {}
    tell(findings.decision.notes(study))
    named = {"finding": study.finding, "verdict": study.recommended.verdict, "class_levels": study.levels}
    priced = {"cases": study.recommended.cases, "policies": records(study.table)}
    return {"worth": named | priced | {"standing": _worth(study.standing), "in_use": _worth(study.in_use)}}


def _worth(worth: Worth) -> dict[str, Any]:
    return asdict(worth) | {"promise": worth.promise.name}
