"""The command that answers for new rows."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from mkl_core.cli.options import FileOptions, reading_a_file
from mkl_core.cli.terminal import check_output, harmless, progress, say, tell
from mkl_core.presentation import findings
from mkl_core.presentation.spreadsheet import csv_bytes, csv_text
from mkl_core.reading.options import ReadOptions
from mkl_core.saving.files import write_atomically
from mkl_core.saving.model_file import load
from mkl_core.studies.check.drift import check_drift
from mkl_core.studies.deployment.later_files import read_cases
from mkl_core.studies.deployment.prediction import predict_cases


@reading_a_file
def predict(
    model: Annotated[Path, typer.Argument(help="A model file.", show_default=False)],
    options: FileOptions,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The CSV file to write.")] = None,
    confidence_level: Annotated[
        float | None,
        typer.Option("--confidence", "--confidence-level", help="One level for all. By default, the model's own."),
    ] = None,
    id_column: Annotated[
        str | None, typer.Option("--id", metavar="COLUMN", help="The column that names the cases, or “row”.")
    ] = None,
    with_inputs: Annotated[
        bool, typer.Option("--with-inputs", help="Add the file's own columns, the outcome included.")
    ] = False,
    no_outcome: Annotated[
        bool, typer.Option("--no-outcome", help="A file without a header has every training column but the outcome.")
    ] = False,
) -> None:
    """Answer for new rows. The file is read as the training file was, unless an option says otherwise."""
    if output:
        check_output(output, *options.paths, model, kind="table of answers")
    predictor = load(model)
    table = read_cases(
        predictor,
        options.file,
        options.reading(ReadOptions()),
        join=options.join or (),
        id_column=id_column,
        no_outcome=no_outcome,
    )
    tell([*table.notes, *(f"Warning: {warning}" for warning in table.warnings)])
    with progress():
        answered = predict_cases(predictor, table.frame, id_column)
        predictions, drift = answered.at(confidence_level), check_drift(answered, confidence_level)
    tell([f"Warning: {warning}" for warning in findings.check.batch_warning(drift)])
    words = findings.prediction
    tell([words.summary(predictions), *words.track_record(predictor)])
    tell([*(f"Warning: {text}" for text in words.cautions(predictions)), *words.how_to_read(predictions)])
    answers = predictions.with_inputs(table.frame) if with_inputs else predictions.table
    if output:
        write_atomically(output, csv_bytes(answers))
    else:
        text = csv_text(answers).replace("\r\n", "\n")
        say(harmless(text) if sys.stdout.isatty() else text, end="")
