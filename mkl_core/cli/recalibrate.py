"""The command that makes a model's promise anew, on another site's rows."""

from pathlib import Path
from typing import Annotated

import typer

from mkl_core.cli.check import STATUSES
from mkl_core.cli.options import FileOptions, reading_a_file
from mkl_core.cli.terminal import check_output, progress, say_table, tell
from mkl_core.presentation import findings
from mkl_core.reading.options import ReadOptions
from mkl_core.saving.model_file import HOLDS_ROWS, load, save
from mkl_core.studies.check.drift import check_drift
from mkl_core.studies.check.recalibration import recalibration_study
from mkl_core.studies.check.study import DO_NOT_RELY, FINE, LOOK
from mkl_core.studies.deployment.later_file import read_cases
from mkl_core.studies.deployment.prediction import predict_cases


@reading_a_file
def recalibrate(
    model: Annotated[Path, typer.Argument(help="A model file.", show_default=False)],
    options: FileOptions,
    output: Annotated[Path, typer.Option("--output", "-o", help="The new model file.", show_default=False)],
    target: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The outcomes. By default, the model's own target.")
    ] = None,
    confidence_level: Annotated[
        float | None, typer.Option("--confidence", "--confidence-level", help="By default, the model's own.")
    ] = None,
) -> None:
    """Make the promise anew on a site's labelled rows. Exits 3 if they are too few, and 4 if they trained the model."""
    check_output(output, options.file, model)
    predictor = load(model)
    table = read_cases(predictor, options.file, options.reading(ReadOptions()))
    tell([*table.notes, *(f"Warning: {warning}" for warning in table.warnings)])
    with progress():
        study = recalibration_study(predictor, table.frame, target, confidence_level=confidence_level)
        drift = check_drift(predict_cases(predictor, table.frame))
    tell([f"Warning: {warning}" for warning in findings.check.before_recalibrating(drift)])
    save(study.model, output)
    tell([*findings.recalibration.notes(study), f"Saved “{output}”. {HOLDS_ROWS}"])
    say_table(study.finding, findings.recalibration.price_table(study))
    raise typer.Exit(STATUSES[DO_NOT_RELY if study.n_seen else LOOK if study.n_ranked < study.least_rows else FINE])
