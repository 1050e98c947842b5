"""The command that makes a model's promise anew, on another site's rows."""

from pathlib import Path
from typing import Annotated

import typer

from mkl_core.cli.check import FIND_GROUPS, GROUP, HORIZON, PREVALENCE, STATUSES, TIME, WEIGHTS
from mkl_core.cli.options import FileOptions, reading_a_file
from mkl_core.cli.terminal import check_output, harmless, progress, say, say_table, tell
from mkl_core.presentation import findings
from mkl_core.reading.options import ReadOptions
from mkl_core.saving.model_file import HOLDS_ROWS, load, save
from mkl_core.studies.check.population import Design
from mkl_core.studies.check.recalibration import recalibration_study
from mkl_core.studies.check.study import DO_NOT_RELY, VERDICTS
from mkl_core.studies.deployment.later_files import read_cases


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
    group: GROUP = None,
    find_groups: FIND_GROUPS = True,
    weights: WEIGHTS = None,
    prevalence: PREVALENCE = None,
    time: TIME = None,
    horizon: HORIZON = None,
    trust_units: Annotated[
        bool, typer.Option("--trust-units", help="Go on though a column or the outcome seems to be in another unit.")
    ] = False,
) -> None:
    """Make the promise anew on a site's labelled rows.

    Exits 3 if they are too few. Exits 4, and saves nothing, if they trained the model or are in another unit.
    """
    check_output(output, *options.paths, model, kind="model")
    predictor = load(model)
    table = read_cases(predictor, options.file, options.reading(ReadOptions()), join=options.join or ())
    tell([*table.notes, *(f"Warning: {warning}" for warning in table.warnings)])
    with progress():
        study = recalibration_study(
            predictor,
            table.frame,
            target,
            confidence_level=confidence_level,
            groups=group,
            find_groups=find_groups,
            trust_units=trust_units,
            design=Design(weights, prevalence, time or (), horizon),
        )
    if (verdict := VERDICTS[study.severity]) == DO_NOT_RELY:
        say(harmless(study.finding))
        tell(["Nothing was saved." + " If the units are right, add --trust-units." * bool(study.other_units)])
    else:
        save(study.model, output)
        tell([*findings.recalibration.notes(study), f"Saved “{output}”. {HOLDS_ROWS}"])
        say_table(study.finding, findings.recalibration.price_table(study))
    raise typer.Exit(STATUSES[verdict])
