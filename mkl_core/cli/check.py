"""The command that checks a model on later rows. Its exit status is the verdict."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
import typer

from mkl_core.cli.options import FileOptions, reading_a_file
from mkl_core.cli.terminal import check_output, harmless, progress, records, say, say_json, say_table, tell
from mkl_core.errors import InputError
from mkl_core.presentation import findings
from mkl_core.presentation.check_report import check_report
from mkl_core.reading.options import ReadOptions
from mkl_core.saving.files import write_atomically
from mkl_core.saving.model_file import load
from mkl_core.studies.calibration.performance import Figures
from mkl_core.studies.check.later_rows import outcome_column
from mkl_core.studies.check.outcomes import Outcomes
from mkl_core.studies.check.prevalence import Prevalence
from mkl_core.studies.check.promise import Tally
from mkl_core.studies.check.study import DO_NOT_RELY, FINE, INCONCLUSIVE, LOOK, ModelCheck, check_model
from mkl_core.studies.deployment.later_files import read_cases

# Python itself exits 1 on a crash, and 2 is bad input.
STATUSES = {FINE: 0, INCONCLUSIVE: 0, LOOK: 3, DO_NOT_RELY: 4}
_FIGURE = ("value", "low", "high")


def _column(text: str) -> Any:
    return typer.Option(metavar="COLUMN", help=text)


GROUP = Annotated[
    str | None, _column("Rows that share its value count as one. By default, the model's own, or an id that repeats.")
]
FIND_GROUPS = Annotated[bool, typer.Option(help="Find an id that repeats, and count copies once.")]
WEIGHTS = Annotated[
    str | None, _column("Sampling weights. By default, the model's own if they are there; '' for none.")
]
PREVALENCE = Annotated[
    float | None, typer.Option(help="For a case-control sample: the positive class's share where it was drawn.")
]
TIME = Annotated[
    list[str] | None,
    _column("How long each row was followed. Give it twice for entry and exit. By default, the model's."),
]
HORIZON = Annotated[float | None, typer.Option(help="The time by which the event is predicted, if the model has none.")]


@reading_a_file
def check(
    model: Annotated[Path, typer.Argument(help="A model file.", show_default=False)],
    options: FileOptions,
    target: Annotated[str | None, _column("The outcomes. By default, the model's own target if it is there.")] = None,
    by: Annotated[str | None, _column("Check each of its subgroups. A number is cut into bands.")] = None,
    order: Annotated[str | None, _column("A date or number, for an alarm that follows the cases in time.")] = None,
    group: GROUP = None,
    find_groups: FIND_GROUPS = True,
    weights: WEIGHTS = None,
    prevalence: PREVALENCE = None,
    time: TIME = None,
    horizon: HORIZON = None,
    confidence_level: Annotated[
        float | None, typer.Option("--confidence", "--confidence-level", help="By default, the model's own.")
    ] = None,
    no_outcome: Annotated[
        bool, typer.Option("--no-outcome", help="Use no outcomes. A file without a header is taken to have none.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The HTML report to write.")] = None,
    with_rows: Annotated[bool, typer.Option("--with-rows", help="Let the report hold single rows' values.")] = False,
) -> None:
    """Check a model on later rows. Exits 3 for “look into it”, 4 for “do not rely on it”, and otherwise 0."""
    if output:
        check_output(output, *options.paths, model, kind="check report")
    if target and no_outcome:
        raise InputError("--target names the outcomes, so it cannot go with --no-outcome. Drop one.")
    predictor = load(model)
    table = read_cases(
        predictor, options.file, options.reading(ReadOptions()), join=options.join or (), no_outcome=no_outcome
    )
    tell([*table.notes, *(f"Warning: {warning}" for warning in table.warnings)])
    target = None if no_outcome else target or outcome_column(predictor, table.frame)
    needing = [flag for flag, given in {"--by": by, "--order": order}.items() if given]
    if needing and target is None:
        raise InputError(f"{needing[0]} needs the rows' outcomes. Name their column with --target.")
    with progress():
        result = check_model(
            predictor,
            table.frame,
            target,
            confidence_level=confidence_level,
            by=by,
            order=order,
            groups=group,
            find_groups=find_groups,
            weights=weights,
            prevalence=prevalence,
            time=time or (),
            horizon=horizon,
        )
    model_name, file_name = (typer.format_filename(path.name) for path in (model, options.file))
    summary = findings.check.what_was_checked(result, model_name, file_name)
    tell([summary, *findings.check.notes(result)])
    if result.outcomes:
        tell(findings.outcomes.notes(result.outcomes))
    if output:
        report = check_report(result, table.frame, file_name, summary, table.warnings, with_rows)
        write_atomically(output, report.encode())
        tell([f"Saved “{output}”."])
    if as_json:
        say_json(_as_json(result))
    else:
        _as_text(result)
    raise typer.Exit(STATUSES[result.verdict])


def _as_text(result: ModelCheck) -> None:
    say(harmless(result.finding))
    if result.drifted:
        said = findings.drift.reasons(result.drift).values()
        say(harmless("\n".join(["\nThe columns that raise the alarm\n", *said])))
    if outcomes := result.outcomes:
        if outcomes.overall:
            say_table("\nThe promise", findings.outcomes.promise_table(outcomes))
        if errors := outcomes.subgroups:
            say_table(f"\n{errors.finding}", findings.subgroups.readable_table(errors))
            tell(findings.outcomes.subgroup_notes(outcomes))
        name = findings.outcomes.usual_class(outcomes)
        say_table(f"\n{findings.check.figures_title(outcomes, name)}", findings.outcomes.figures_table(outcomes, name))
        for own in findings.outcomes.validated(outcomes, name):
            say(harmless(f"\n{findings.validation.finding(own)}"))
            if own.name == name is not None:
                say_table("\nThe decision curve", findings.validation.benefit_table(own))


def _as_json(result: ModelCheck) -> dict[str, Any]:
    return {
        "verdict": result.verdict,
        "alarm": result.alarm,
        "finding": result.finding,
        "rows": result.drift.n_rows,
        "groups": {
            "column": result.groups.column,
            "count": result.groups.count,
            "copies": int(result.groups.copies.sum()),
            "too_few": result.too_few_groups,
        },
        "training_rows": int(result.seen.rows.sum()),
        "mostly_missed": [asdict(own) for own in result.neglected],
        "drifted": result.drifted,
        "case_mix": result.drift.case_mix,
        "columns": records(result.table),
        "outcomes": _outcomes(result.outcomes) if result.outcomes else None,
    }


def _outcomes(outcomes: Outcomes) -> dict[str, Any]:
    watch, name = outcomes.watch, findings.outcomes.usual_class(outcomes)
    return {
        "target": outcomes.target,
        "rows": outcomes.n_rows,
        "confidence_level": outcomes.confidence_level,
        "class_levels": outcomes.levels,
        "positive": name,
        "horizon": outcomes.follow_up.horizon if outcomes.follow_up else None,
        "weighted": outcomes.weighted,
        "decisive": outcomes.decisive,
        "figures": _figures(outcomes.figures(name)),
        "validation": {
            own.name: _figures(own.figures) | {"decision_curve": records(own.decision_curve)}
            for own in findings.outcomes.validated(outcomes, name)
            if own.name is not None
        },
        "classes": _classes(outcomes.prevalence) if outcomes.prevalence else None,
        "risks": " ".join(findings.outcomes.validation_findings(outcomes, name)) if outcomes.reliability else None,
        "overall": _tally(outcomes.overall) if outcomes.overall else None,
        "by_class": {own.name: _tally(own) for own in outcomes.by_class},
        "by_answer": {own.name: _tally(own) for own in outcomes.by_answer or ()},
        "subgroups": records(outcomes.subgroups.table) if outcomes.subgroups else None,
        "in_time": {"order": watch.order, "alarm_at": watch.alarm_at, "alarm_when": watch.alarm_when}
        if watch
        else None,
    }


def _figures(figures: Figures) -> dict[str, Any]:
    return {
        key: {part: value if np.isfinite(value := getattr(own, part)) else None for part in _FIGURE}
        for key, own in figures.items()
    }


def _classes(shares: Prevalence) -> dict[str, Any]:
    columns = {
        "share": shares.observed,
        "training_share": shares.training,
        "mean_risk": shares.mean_risk,
        "changed": shares.changed,
        "risks_off": shares.risks_off,
    }
    return dict(zip(shares.names, records(pd.DataFrame(columns)), strict=True))


def _tally(own: Tally) -> dict[str, Any]:
    shares = {"rate": own.rate, "low": own.low, "high": own.high, "allowed": own.allowed}
    judged = {
        "most_by_luck": own.critical_misses,
        "worth": own.worth,
        "promised": bool(own.promised),
        "beyond_luck": bool(own.beyond_sampling_error),
    }
    results = {"right": own.right, "wrong": own.wrong, "referred": own.referred}
    return {"rows": own.n_rows, "groups": own.n_units, **results, "misses": own.misses, **shares, **judged}
