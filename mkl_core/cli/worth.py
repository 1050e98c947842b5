"""What ``calibrate`` adds when costs are given."""

import shlex
from dataclasses import asdict
from typing import Any

from mkl_core.cli.terminal import records, say_table, tell
from mkl_core.presentation import findings
from mkl_core.studies.decision.study import DecisionStudy


def say_worth(study: DecisionStudy | None) -> None:
    if study:
        words = findings.decision
        say_table(f"\n{study.finding}\n{words.standing(study)}", words.readable_table(study))
        options = " ".join(f"--class-level {shlex.quote(f'{name}={own}')}" for name, own in study.levels.items())
        tell([*words.notes(study), f"To use these levels, run fit with {options}"])


def worth_json(study: DecisionStudy | None) -> dict[str, Any]:
    if not study:
        return {}
    tell(findings.decision.notes(study))
    named = {"finding": study.finding, "verdict": study.recommended.verdict, "class_levels": study.levels}
    priced = {"cases": study.recommended.cases, "policies": records(study.table), "standing": asdict(study.standing)}
    return {"worth": named | priced}
