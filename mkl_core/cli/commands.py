"""The commands. Results go to standard output, progress and notes to standard error, and bad input exits 2."""

import io
import os
import runpy
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from mkl_core.cli.check import check
from mkl_core.cli.evidence import say_evidence
from mkl_core.cli.for_whom import additions
from mkl_core.cli.options import StudyOptions, running
from mkl_core.cli.panel import how_to_use
from mkl_core.cli.predict import predict
from mkl_core.cli.recalibrate import recalibrate
from mkl_core.cli.terminal import check_output, progress, records, say_json, say_table, tell
from mkl_core.cli.worth import say_worth, worth_json
from mkl_core.errors import InputError
from mkl_core.parallel import JOBS_VARIABLE, SCHEDULER_VARIABLE, workers
from mkl_core.presentation import findings
from mkl_core.presentation.report import REPORTED, html_report
from mkl_core.presentation.story.words import Words
from mkl_core.reading.table import Table
from mkl_core.saving.files import write_atomically
from mkl_core.saving.model_file import HOLDS_ROWS, save
from mkl_core.studies.calibration.capture import capture_study
from mkl_core.studies.calibration.held_out import calibration_study
from mkl_core.studies.calibration.performance import performance_study
from mkl_core.studies.calibration.trial import Trial
from mkl_core.studies.dataset import dataset_of
from mkl_core.studies.decision.study import decision_study
from mkl_core.studies.dependencies import remembering
from mkl_core.studies.deployment.at_work import fit_model
from mkl_core.studies.deployment.levels import model_promise
from mkl_core.studies.deployment.prediction import fit_and_test
from mkl_core.studies.relevance.evidence.study import evidence_study
from mkl_core.studies.relevance.panel import panel_study
from mkl_core.studies.relevance.panel_search import lacking
from mkl_core.studies.relevance.path import relevance_study
from mkl_core.studies.relevance.source_trials import quick, source_trials
from mkl_core.studies.settings import Settings

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Output = Annotated[Path, typer.Option("--output", "-o", help="The file to write.")]


@app.callback(invoke_without_command=True)
def dashboard(
    context: typer.Context,
    port: Annotated[int | None, typer.Option(help="The dashboard's port.")] = None,
    browser: Annotated[bool, typer.Option(help="Open the dashboard in a browser.")] = True,
    jobs: Annotated[int, typer.Option(help="Local worker processes for the dashboard's studies.")] = 1,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run them on this Dask cluster.")] = None,
) -> None:
    """Which measurements matter, and how far each prediction can be trusted. With no command, start the dashboard."""
    if context.invoked_subcommand:
        if jobs != 1 or scheduler:
            raise InputError(f"Put --jobs and --scheduler after “{context.invoked_subcommand}”.")
        return
    package = Path(__file__).parents[1]
    script = package / "_app" / "app.py" if (package / "_app").is_dir() else package.parent / "app.py"
    flags = [*(["--server.port", str(port)] if port else []), *([] if browser else ["--server.headless", "true"])]
    os.environ.update({JOBS_VARIABLE: str(jobs), SCHEDULER_VARIABLE: scheduler or ""})
    sys.argv = ["streamlit", "run", str(script), *flags]
    runpy.run_module("streamlit", run_name="__main__")


@app.command()
@running(evidence_study)
def evidence(
    options: StudyOptions,
    as_json: AsJson = False,
    referrals: Annotated[
        bool | None,
        typer.Option(help="Test the predictor with each source alone and without it. By default, if quick."),
    ] = None,
) -> None:
    """Test which sources and measurements matter, with a stated rate of false discoveries."""
    with _studying(options) as (table, settings):
        study = evidence_study(table.frame, settings)
        wanted = quick(study.dataset, len(study.sources)) if referrals is None else referrals
        trials = source_trials(table.frame, settings) if wanted and findings.sources.several(study) else None
    say_evidence(study, trials, as_json)


@app.command()
@running(relevance_study)
def relevance(options: StudyOptions, as_json: AsJson = False) -> None:
    """Find which kernels matter."""
    with _studying(options) as (table, settings):
        study = relevance_study(table.frame, settings)
    tell(findings.relevance.notes(study))
    if not as_json:
        say_table(f"{study.finding}\nε = {study.epsilon:.4g}", study.table)
        return
    fit = {"objective": study.path.objectives[study.point], "dual_gap": study.path.gaps[study.point]}
    chosen = {"epsilon": study.epsilon, "epsilon_max": study.path.epsilon_max, **fit}
    say_json({"finding": study.finding, "rows": len(study.dataset.y), **chosen, "weights": study.weights.to_dict()})


@app.command()
@running(panel_study)
def panel(options: StudyOptions, as_json: AsJson = False) -> None:
    """Find how few measurements are enough."""
    with _studying(options) as (table, settings):
        study = panel_study(table.frame, settings)
    tell([*findings.panel.cautions(study), *findings.panel.how_tested(study), *how_to_use(study)])
    if as_json:
        named = {"finding": study.finding, "verdict": study.verdict, "panel": study.panel}
        say_json({**named, "confidence_level": settings.confidence_level, "sizes": records(study.table)})
    else:
        say_table(study.finding, findings.panel.readable_table(study))


@app.command()
@running(decision_study, capture_study, calibration_study)
def calibrate(options: StudyOptions, as_json: AsJson = False) -> None:
    """Test the promise on held-out rows, count the multiple predictions, and give the figures for a paper."""
    with _studying(options) as (table, settings):
        study = calibration_study(table.frame, settings)
        asked = settings.costs or settings.current_practice or settings.cases_a_year
        priced = decision_study(table.frame, replace(settings, method=study.chosen.key)) if asked else None
        scored = performance_study(table.frame, replace(settings, method=study.chosen.key))
        added = additions(table.frame, replace(settings, method=study.chosen.key))
    told = findings.population.assumed(study.chosen.population)  # with the table's own notes
    notes = [*findings.calibration.notes(study), *(note for part in added.values() for note in part.notes)]
    tell(note for note in notes if note not in told)
    level, words, name = settings.confidence_level, findings.performance, scored.usual_class
    trials = {key: Trial.of(result, settings) for key, result in study.results.items()}
    tell(words.how_counted(scored, name))
    if not as_json:
        verdicts = [findings.calibration.verdict(study, result) for result in study.results.values()]
        say_table("\n".join(verdicts), findings.calibration.readable_table(study))
        for part in added.values():
            say_table(f"\n{part.finding}", part.readable)
        say_table(f"\n{scored.chosen.label}. {words.headline(scored, name)}", words.readable_table(scored, name))
        say_worth(priced)
        return
    methods = {key: _trial_json(trial, study.levels) for key, trial in trials.items()}
    figures = {
        "figures": records(scored.table(name)),
        "figures_by_class": {own: records(scored.table(own)) for own in scored.chosen.by_class},
    }
    parts = {key: part.as_json() for key, part in added.items()}
    say_json(
        {
            "finding": study.finding,
            "confidence_level": level,
            "max_error": settings.max_error,
            "methods": methods,
            "positive": name,
            **parts,
            **figures,
            **worth_json(priced),
        }
    )


def _trial_json(trial: Trial, levels: tuple[float, ...]) -> dict[str, Any]:
    return {
        "label": trial.result.label,
        "guarantee": trial.result.guarantee,
        "test_rows": trial.result.n_test,
        **({} if trial.result.sample_weight is None else {"effective_size": trial.result.effective_size()}),
        "finding": trial.finding,
        "in_use": {
            "class_levels": trial.promise.levels,
            "out_of_reach": trial.promise.out_of_reach,
            **trial.shares,
            "kept": bool(trial.kept),
        },
        "levels": records(trial.result.counts(levels)),
        "by_answer" if trial.promise.selective else "by_class": records(
            trial.by_class if trial.classifying else trial.result.by_stratum(trial.promise)
        ),
    }


@app.command()
@running(fit_and_test)
def fit(
    options: StudyOptions,
    output: Output,
    test: Annotated[bool, typer.Option(help="Test a classifier on held-out rows, and save what is found.")] = True,
) -> None:
    """Fit a predictor on every labelled row, and save it."""
    check_output(output, *options.paths, options.sources, options.settings, kind="model")
    with _studying(options) as (table, settings):
        model = fit_model(table, settings, test=test)
        tell(findings.calibration.settings_ignored(settings, dataset_of(table.frame, settings).task))
        tell(findings.panel.lacks(lacking(table.frame, settings)))
    try:
        save(model, output)
    except TypeError as error:
        raise InputError(f"{error} Choose another --method.") from None
    words, promise = findings.prediction, model_promise(model)
    tell([words.needed_columns(model, len(model.columns_)), *model.notes_, words.promised(model)])
    untested = ["The table is too small to test the promise on held-out rows."] * bool(
        test and promise.calibration_sizes
    )
    tell(words.track_record(model) or untested)
    tell(f"Warning: {text}" for text in words.standing_cautions(model))
    tell([f"Saved “{output}”. {HOLDS_ROWS}"])


app.command()(predict)
app.command()(check)
app.command()(recalibrate)


@app.command()
@running(*REPORTED)
def report(
    options: StudyOptions,
    output: Output,
    story: Annotated[bool, typer.Option("--story", help="Add the story for a non-technical audience.")] = False,
    row: Annotated[str, typer.Option(help="What the story calls a row, such as “patient”.")] = "case",
    with_rows: Annotated[
        bool, typer.Option("--with-rows", help="Include single rows' values and outcomes. Names stay out.")
    ] = False,
) -> None:
    """Write one self-contained HTML report."""
    check_output(output, *options.paths, options.sources, options.settings, kind="report")
    with _studying(options) as (table, settings):
        page = html_report(
            table.frame,
            settings,
            " + ".join(typer.format_filename(path.name) for path in options.paths),
            story=Words(row) if story else None,
            warnings=table.warnings,
            with_rows=with_rows,
        )
    write_atomically(output, page.encode())
    tell([f"Saved “{output}”."])


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        app()
    except InputError as error:
        tell([f"Error: {error}"])
        sys.exit(2)
    except MemoryError:
        tell(["Error: the machine ran out of memory. Use fewer rows, columns or kernels."])
        sys.exit(2)


@contextmanager
def _studying(options: StudyOptions) -> Iterator[tuple[Table, Settings]]:
    table, settings = options.study()
    tell(f"Warning: {warning}" for warning in table.warnings)  # first, since they may explain a refusal
    with remembering(table.frame):
        dataset = dataset_of(table.frame, settings)
        aside = [f"Set aside “{name}”. {reason}" for name, reason in findings.data.set_aside(dataset).items()]
        gaps = findings.data.gaps(dataset, settings.sources)
        tell([findings.data.as_read(table), *table.notes, *dataset.notes, *aside[:20], *gaps])
        tell(f"Warning: {warning}" for warning in dataset.warnings)
        with workers(options.jobs, options.scheduler), progress():
            yield table, settings
