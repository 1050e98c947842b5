"""One self-contained HTML report."""

from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import version

import pandas as pd
from plotly.offline import get_plotlyjs

from mkl_core.data.frames import as_pandas
from mkl_core.phrases import counted, quote
from mkl_core.presentation import findings, withheld
from mkl_core.presentation.catalogue import charts_of, relevance_charts, reported
from mkl_core.presentation.markup import Section, templates
from mkl_core.presentation.plots import performance
from mkl_core.presentation.plots.survival import kaplan_meier
from mkl_core.presentation.story.facts import Facts
from mkl_core.presentation.story.telling import every_slide
from mkl_core.presentation.story.words import Words
from mkl_core.studies.calibration.capture import CaptureStudy, capture_study
from mkl_core.studies.calibration.for_whom import subgroup_study
from mkl_core.studies.calibration.held_out import CalibrationStudy, calibration_study
from mkl_core.studies.calibration.performance import Performance, performance_study
from mkl_core.studies.calibration.temporal_validation import time_study
from mkl_core.studies.dataset import dataset_of, digest, has_subgroups, subgroups_of
from mkl_core.studies.decision.study import DecisionStudy, decision_study
from mkl_core.studies.dependencies import remembering
from mkl_core.studies.relevance.curves import drawable, refit_study
from mkl_core.studies.relevance.evidence.study import EvidenceStudy, evidence_study, tested_columns
from mkl_core.studies.relevance.likeness import cost_study
from mkl_core.studies.relevance.path import relevance_study
from mkl_core.studies.relevance.source_trials import quick, source_trials
from mkl_core.studies.settings import Settings

REPORTED = (evidence_study, relevance_study, decision_study, subgroup_study, capture_study, calibration_study)
_LONGEST_SETTINGS = 50_000
_EVIDENCE_ROWS = 50


def html_report(
    frame: pd.DataFrame,
    settings: Settings,
    name: str,
    *,
    story: Words | None = None,
    warnings: tuple[str, ...] = (),
    story_case: int | None = None,
    with_rows: bool = False,
) -> str:
    """Findings in words, the charts, the settings and the limits. ``story`` adds the slides, in those words.

    It names no one and holds no single row's values, unless ``with_rows`` asks for them. Only then does the
    story show a real case: the held-out one numbered ``story_case``, or else the first.
    """
    frame = as_pandas(frame)
    with remembering(frame):
        dataset = dataset_of(frame, settings)
        public, measured = withheld.public_quotes(dataset), not dataset.only_scores

        def told(text: str) -> str:
            return text if with_rows else withheld.without_cells(text, public)

        read = [*map(told, dataset.notes)]
        kernels = [_relevance_section(frame, settings, read, with_rows)] if measured else []
        tested, testable = calibration_study(frame, settings), measured and tested_columns(dataset, settings)
        evidence = [_evidence_section(evidence_study(frame, settings), told)] if testable else []
        evidence = _sources_sections(frame, replace(settings, method=tested.chosen.key)) + evidence if testable else []
        scored = performance_study(frame, replace(settings, method=tested.chosen.key))
        priced = [decision_study(frame, replace(settings, method=tested.chosen.key))] if settings.costs else []
        closer = _for_whom_sections(frame, replace(settings, method=tested.chosen.key), with_rows)
        caught = [capture_study(frame, replace(settings, method=tested.chosen.key))] if tested.dataset.classes else []
        case = (story_case or 0) if with_rows else None
        slides = every_slide(Facts(frame, replace(settings, method=tested.chosen.key), story, case)) if story else []
    basis = counted(dataset.X.shape[1], "measurement") if measured else "your model's scores"
    without_ids = None if with_rows else withheld.settings_without_ids(settings)
    described = without_ids or settings.to_json()
    if len(described) > _LONGEST_SETTINGS:
        described = described[:_LONGEST_SETTINGS] + "\n… cut short. Download the settings file for the whole."
    whom = tested.chosen.population
    asked = whom.follow_up.event_by if whom.follow_up else f"“{dataset.target}”"
    page = templates().get_template("report.html")
    return page.render(
        classifying=dataset.task == "classification",
        measured=measured,
        title=f"Kernelscope report: {name}",
        summary=(
            f"Predicting {asked} from {basis}, "
            f"on {len(dataset.y):,} rows{' whose outcome by then is known' * bool(whom.n_left)}."
        ),
        with_rows=with_rows,
        privacy=withheld.HOLDS_ROWS if with_rows else withheld.SUMMARIES_ONLY,
        ids_withheld=bool(without_ids),
        warnings=[told(text) for text in (*warnings, *dataset.warnings)],
        sections=[
            *_follow_up_sections(tested),
            *evidence,
            *kernels,
            _calibration_section(tested, [] if measured else read, with_rows),
            *closer,
            _figures_section(scored, with_rows),
            *map(_capture_section, caught),
            *map(_worth_section, priced),
        ],
        slides=slides,
        guarantees=[
            f"{r.label}: {findings.calibration.guarantee(r.guarantee, scored.promise)}" for r in tested.results.values()
        ],
        population=[*findings.population.assumed(whom), *findings.population.described(tested.chosen)],
        settings=settings,
        settings_json=described,
        digest=digest(frame),
        version=version("kernelscope"),
        plotly_js=get_plotlyjs(),
    )


def _follow_up_sections(study: CalibrationStudy) -> list[Section]:
    if not study.dataset.follow_up:
        return []
    said = findings.data.question(study.dataset)
    return [Section("How the event comes about over time", [said], [], [kaplan_meier(study.dataset)], None)]


def _sources_sections(frame: pd.DataFrame, settings: Settings) -> list[Section]:
    study, words = evidence_study(frame, settings), findings.sources
    if not words.several(study):
        return []
    trials = source_trials(frame, settings) if quick(study.dataset, len(study.sources)) else None
    footnotes = (
        words.promise(study),
        *words.taken_as_given(study),
        *(words.how_tried(study, trials) if trials else ()),
    )
    table = words.readable_table(study, trials)
    return [Section(words.TITLE, [findings.evidence.lead(study)], [], [], table, footnotes)]


def _evidence_section(study: EvidenceStudy, told: Callable[[str], str]) -> Section:
    words = findings.evidence
    meanings = [f"{verdict.capitalize()}. {text}" for verdict, text in words.MEANINGS.items()]
    cut = [f"The first {_EVIDENCE_ROWS} of {len(study.table):,} are listed."] * (len(study.table) > _EVIDENCE_ROWS)
    notes, footnotes = [words.promise(study), *words.notes(study)], (*cut, *meanings, words.COLUMNS, words.ASSUMED)
    table = words.readable_table(study).head(_EVIDENCE_ROWS)
    if "Direction" in table:  # it can name a category
        table = table.assign(Direction=table["Direction"].map(told))
    said = words.of_measurements(study) if findings.sources.several(study) else study.finding
    return Section("Which measurements matter", [said], notes, reported(charts_of(study)), table, footnotes)


def _relevance_section(frame: pd.DataFrame, settings: Settings, notes: list[str], with_rows: bool) -> Section:
    study = relevance_study(frame, settings)
    banded = drawable(study) and cost_study(frame, settings).quick
    refits = refit_study(frame, settings, study.epsilon, *study.extra) if banded else None
    charts = reported(relevance_charts(study, refits), with_rows)
    notes = [*notes, *findings.relevance.notes(study)]
    return Section("Which kernels a sparse model keeps", [study.finding], notes, charts, study.table.head(20))


def _calibration_section(study: CalibrationStudy, notes: list[str], with_rows: bool) -> Section:
    charts = reported(charts_of(study), with_rows)
    notes, table = [*notes, *findings.calibration.notes(study)], findings.calibration.readable_table(study)
    return Section("How far each prediction can be trusted", [study.finding], notes, charts, table)


def _for_whom_sections(frame: pd.DataFrame, settings: Settings, with_rows: bool) -> list[Section]:
    words, sections = findings.subgroups, []
    if has_subgroups(dataset := dataset_of(frame, settings), settings):
        errors = (study := subgroup_study(frame, settings)).errors
        notes, judged = words.notes(study), words.how_judged(errors)
        if not with_rows:
            names = withheld.small_subgroups(errors, subgroups_of(dataset, settings)[0], dataset.groups)
            errors = withheld.without_small_cells(errors, names)
            for name, instead in names.items():
                notes = [note.replace(quote(name), quote(instead)) for note in notes]
        shown = reported(charts_of(errors)), words.readable_table(errors), (judged,)
        sections.append(Section("For whom the promise holds", [errors.finding], notes, *shown))
    if settings.order:
        timed = time_study(frame, settings)
        timed = timed if with_rows else withheld.with_round_start(timed)
        drawn = reported(charts_of(timed)), words.time_table(timed)
        sections.append(Section("Whether the promise lasts", [timed.finding], words.time_notes(timed), *drawn))
    return sections


def _figures_section(study: Performance, with_rows: bool) -> Section:
    words, name = findings.performance, study.usual_class
    charts = performance.charts(study, name, 1 if with_rows else withheld.FEWEST)
    table = words.readable_table(study, name)
    footnotes = tuple(words.how_counted(study, name))
    return Section("The figures that a paper needs", [words.headline(study, name)], [], charts, table, footnotes)


def _capture_section(study: CaptureStudy) -> Section:
    table, footnotes = findings.capture.readable_table(study), tuple(findings.capture.how_counted(study))
    return Section(
        "If only some cases can be looked at", [study.finding], [], reported(charts_of(study)), table, footnotes
    )


def _worth_section(study: DecisionStudy) -> Section:
    words = findings.decision
    said, charts, table = [study.finding, *words.in_use(study)], reported(charts_of(study)), words.readable_table(study)
    footnotes = (
        words.as_given(study),
        words.mistakes(study.positive, len(study.recommendation.levels)),
        *words.assumptions(study),
    )
    return Section("What it is worth", said, words.cautions(study), charts, table, footnotes)
