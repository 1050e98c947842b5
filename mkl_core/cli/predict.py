"""The command that answers for new rows."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from mkl_core.cli.options import FileOptions, reading_a_file
from mkl_core.cli.terminal import check_output, harmless, progress, say, tell
from mkl_core.presentation import findings
from mkl_core.presentation.spreadsheet import csv_bytes, csv_text
from mkl_core.reading.table import read_table
from mkl_core.saving.files import write_atomically
from mkl_core.saving.model_file import load
from mkl_core.studies.deployment.prediction import predict_cases, reading_for


@reading_a_file
def predict(
    model: Annotated[Path, typer.Argument(help="A model file.", show_default=False)],
    options: FileOptions,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The CSV file to write.")] = None,
    confidence_level: Annotated[
        float | None,
        typer.Option("--confidence", "--confidence-level", help="By default, the level it was fitted for."),
    ] = None,
) -> None:
    """Answer for new rows."""
    if output:
        check_output(output, options.file, model)
    predictor = load(model)
    table = read_table(options.file, **asdict(options.reading(reading_for(predictor))))
    tell([*table.notes, *table.warnings])
    with progress():
        predictions = predict_cases(predictor, table.frame).at(confidence_level)
    tell(findings.prediction.cautions(predictions))
    if output:
        write_atomically(output, csv_bytes(predictions.table))
    else:
        text = csv_text(predictions.table).replace("\r\n", "\n")
        say(harmless(text) if sys.stdout.isatty() else text, end="")
