"""The command that answers for new rows."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from mkl_core.cli.options import FileOptions, reading_a_file
from mkl_core.cli.terminal import check_output, harmless, progress, records, say, say_json, tell
from mkl_core.errors import InputError
from mkl_core.presentation import findings
from mkl_core.presentation.spreadsheet import csv_bytes, csv_text
from mkl_core.reading.limits import MAX_BYTES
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
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The file to write.")] = None,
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
    reasons: Annotated[
        int, typer.Option(help="Give each case up to this many reasons: the measurements that moved it most.")
    ] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Write JSON in place of CSV.")] = False,
    no_outcome: Annotated[
        bool, typer.Option("--no-outcome", help="A file without a header has every training column but the outcome.")
    ] = False,
) -> None:
    """Answer for new rows. The file is read as the training file was, unless an option says otherwise.

    Give - as the file to read standard input.
    """
    from_input = str(options.file) == "-"
    if output:
        check_output(output, *options.paths, model, kind="table of answers")
    predictor = load(model)
    table = read_cases(
        predictor,
        _standard_input() if from_input else options.file,
        options.reading(ReadOptions()),
        join=options.join or (),
        id_column=id_column,
        no_outcome=no_outcome,
    )
    tell([*table.notes, *(f"Warning: {warning}" for warning in table.warnings)])
    with progress():
        answered = predict_cases(predictor, table.frame, id_column, reasons)
        predictions, drift = answered.at(confidence_level), check_drift(answered, confidence_level, only_alarms=True)
    words, shifted = findings.prediction, findings.check.batch_warning(drift)
    finding, cautions = words.summary(predictions), words.cautions(predictions)
    tell([*(f"Warning: {warning}" for warning in shifted), finding, *words.track_record(predictor)])
    tell([*(f"Warning: {text}" for text in cautions), *words.how_to_read(predictions)])
    answers = predictions.with_inputs(table.frame) if with_inputs else predictions.table
    if as_json:
        result = {"cases": records(answers), "finding": finding, "warnings": [*table.warnings, *shifted, *cautions]}
        if output:
            write_atomically(output, json.dumps(result, indent=2).encode())
        else:
            say_json(result)
    elif output:
        write_atomically(output, csv_bytes(answers))
    else:
        text = csv_text(answers).replace("\r\n", "\n")
        say(harmless(text) if sys.stdout.isatty() else text, end="")


def _standard_input() -> bytes:
    if sys.stdin is None or sys.stdin.isatty() or not (content := sys.stdin.buffer.read(MAX_BYTES + 1)).strip():
        raise InputError("Nothing came on standard input. Pipe the cases in, or name their file in place of “-”.")
    return content
