"""The command that checks a model on later rows. Its exit status is the verdict."""

from pathlib import Path
from typing import Annotated, Any

import typer

from mkl_core.cli.options import FileOptions, reading_a_file
from mkl_core.cli.terminal import check_output, harmless, progress, records, say, say_json, say_table, tell
from mkl_core.errors import InputError
from mkl_core.presentation import findings
from mkl_core.presentation.check_report import check_report
from mkl_core.reading.options import ReadOptions
from mkl_core.saving.files import write_atomically
from mkl_core.saving.model_file import load
from mkl_core.studies.check.later_rows import outcome_column
from mkl_core.studies.check.outcomes import Outcomes
from mkl_core.studies.check.promise import Tally
from mkl_core.studies.check.study import DO_NOT_RELY, FINE, LOOK, ModelCheck, check_model
from mkl_core.studies.deployment.later_file import read_cases

# Python itself exits 1 on a crash, and 2 is bad input.
STATUSES = {FINE: 0, LOOK: 3, DO_NOT_RELY: 4}


def _column(text: str) -> Any:
    return typer.Option(metavar="COLUMN", help=text)


@reading_a_file
def check(
    model: Annotated[Path, typer.Argument(help="A model file.", show_default=False)],
    options: FileOptions,
    target: Annotated[str | None, _column("The outcomes. By default, the model's own target if it is there.")] = None,
    by: Annotated[str | None, _column("Check each of its subgroups. A number is cut into bands.")] = None,
    order: Annotated[str | None, _column("A date or number, for an alarm that follows the cases in time.")] = None,
    confidence_level: Annotated[
        float | None, typer.Option("--confidence", "--confidence-level", help="By default, the model's own.")
    ] = None,
    no_outcome: Annotated[
        bool, typer.Option("--no-outcome", help="Use no outcomes. A file without a header is taken to have none.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The HTML report to write.")] = None,
) -> None:
    """Check a model on later rows. Exits 0 for “fine”, 3 for “look into it” and 4 for “do not rely on it”."""
    if output:
        check_output(output, options.file, model)
    if target and no_outcome:
        raise InputError("--target names the outcomes, so it cannot go with --no-outcome. Drop one.")
    predictor = load(model)
    table = read_cases(predictor, options.file, options.reading(ReadOptions()), no_outcome=no_outcome)
    tell([*table.notes, *(f"Warning: {warning}" for warning in table.warnings)])
    target = None if no_outcome else target or outcome_column(predictor, table.frame)
    needing = [flag for flag, given in {"--by": by, "--order": order}.items() if given]
    if needing and target is None:
        raise InputError(f"{needing[0]} needs the rows' outcomes. Name their column with --target.")
    with progress():
        result = check_model(predictor, table.frame, target, confidence_level=confidence_level, by=by, order=order)
    model_name, file_name = (typer.format_filename(path.name) for path in (model, options.file))
    summary = findings.check.what_was_checked(result, model_name, file_name)
    tell([summary, *findings.check.notes(result)])
    if result.outcomes:
        tell(findings.outcomes.notes(result.outcomes))
    if output:
        write_atomically(output, check_report(result, table.frame, file_name, summary, table.warnings).encode())
        tell([f"Saved “{output}”."])
    if as_json:
        say_json(_as_json(result))
    else:
        _as_text(result)
    raise typer.Exit(STATUSES[result.verdict])


def _as_text(result: ModelCheck) -> None:
    say(harmless(result.finding))
    if result.drifted:
        said = (findings.drift.about(result.drift.column(name)) for name in result.drifted)
        say(harmless("\n".join(["\nThe columns that raise the alarm\n", *said])))
    if outcomes := result.outcomes:
        if outcomes.overall:
            say_table("\nThe promise", findings.outcomes.promise_table(outcomes))
        if errors := outcomes.subgroups:
            say_table(f"\n{errors.finding}", findings.subgroups.readable_table(errors))
            tell(findings.outcomes.subgroup_notes(outcomes))
        name = findings.check.usual_class(outcomes)
        say_table(f"\n{findings.check.figures_title(outcomes, name)}", findings.outcomes.figures_table(outcomes, name))


def _as_json(result: ModelCheck) -> dict[str, Any]:
    return {
        "verdict": result.verdict,
        "alarm": result.alarm,
        "finding": result.finding,
        "rows": result.drift.n_rows,
        "drifted": result.drifted,
        "columns": records(result.table),
        "outcomes": _outcomes(result.outcomes) if result.outcomes else None,
    }


def _outcomes(outcomes: Outcomes) -> dict[str, Any]:
    watch = outcomes.watch
    return {
        "target": outcomes.target,
        "rows": outcomes.n_rows,
        "confidence_level": outcomes.confidence_level,
        "overall": _tally(outcomes.overall) if outcomes.overall else None,
        "by_class": {own.name: _tally(own) for own in outcomes.by_class},
        "subgroups": records(outcomes.subgroups.table) if outcomes.subgroups else None,
        "in_time": {"order": watch.order, "alarm_at": watch.alarm_at, "alarm_when": watch.alarm_when}
        if watch
        else None,
    }


def _tally(own: Tally) -> dict[str, Any]:
    shares = {"rate": own.rate, "low": own.low, "high": own.high, "allowed": own.allowed}
    judged = {"most_by_luck": own.most_by_luck, "promised": bool(own.promised), "beyond_luck": bool(own.beyond_luck)}
    return {"rows": own.n_rows, "misses": own.misses, **shares, **judged}
