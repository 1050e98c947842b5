"""A model's check as one self-contained HTML report, and the charts that lead it."""

from collections.abc import Sequence
from importlib.metadata import version

import pandas as pd
from plotly.offline import get_plotlyjs

from mkl_core.phrases import quote
from mkl_core.presentation import check_withheld, findings, withheld
from mkl_core.presentation.findings import later_rows
from mkl_core.presentation.markup import Section, templates
from mkl_core.presentation.plots import drift as drift_plots
from mkl_core.presentation.plots import outcomes as outcome_plots
from mkl_core.presentation.plots.chart import Chart
from mkl_core.presentation.plots.performance import reliability_chart
from mkl_core.presentation.plots.subgroups import subgroup_misses
from mkl_core.studies.check.drift import Drift
from mkl_core.studies.check.outcomes import Outcomes
from mkl_core.studies.check.study import ModelCheck
from mkl_core.studies.dataset import digest

_COLUMNS_DRAWN = 4
_COLUMNS_LISTED = 50


def leading_charts(check: ModelCheck) -> list[Chart]:
    """At most two, those behind the verdict first."""
    drift, outcomes, calibration_sizes = check.drift, check.outcomes, []
    if outcomes and outcomes.overall:
        calibration_sizes.append(
            (
                max([outcomes.promise_severity, *(own.severity for own in check.neglected)]) + 0.5,
                outcome_plots.promise_chart(outcomes),
            )
        )
    if outcomes and outcomes.watch and outcomes.watch.alarm_at:
        calibration_sizes.append((outcomes.severity + 0.4, outcome_plots.alarm_chart(outcomes)))
    if outcomes and outcomes.subgroups and not outcomes.subgroups.short.empty:
        calibration_sizes.append((outcomes.severity + 0.1, subgroup_misses(outcomes.subgroups)))
    if outcomes and outcomes.prevalence and outcomes.prevalence.risks_off.any():
        name = findings.outcomes.usual_class(outcomes)
        calibration_sizes.append((1.2, reliability_chart(outcomes.reliability[name], name)))
    if drift.drifted:
        calibration_sizes.append((drift.severity + 0.25, drift_plots.column(drift, drift.drifted[0])))
    if drift.mix:
        calibration_sizes.append((drift.mix.severity - 0.5, drift_plots.answers(drift.mix)))
    if drift.columns:
        calibration_sizes.append((0, drift_plots.overview(drift)))
    return [chart for _, chart in sorted(calibration_sizes, key=lambda pair: -pair[0])[:2]]


def check_report(
    check: ModelCheck,
    frame: pd.DataFrame,
    name: str,
    summary: str,
    warnings: Sequence[str] = (),
    with_rows: bool = False,
) -> str:
    """``frame`` holds the later rows, from the file called ``name``. Their values stay out, unless ``with_rows``."""
    if not with_rows:
        check, public = check_withheld.without_rows(check, frame), set(map(quote, frame))
        warnings = [withheld.without_cells(warning, public) for warning in warnings]
    seen = later_rows.about_seen(check.seen, with_rows) if check.outcomes and not check.seen.spoil else []
    sections = [_columns_section(check.drift)] if check.drift.columns else []
    if outcomes := check.outcomes:
        sections[:0] = _outcome_sections(outcomes, 1 if with_rows else withheld.FEWEST)
    page = templates().get_template("check.html")
    return page.render(
        title=f"Kernelscope check: {name}",
        summary=summary,
        verdict=check.verdict,
        privacy=withheld.HOLDS_ROWS if with_rows else check_withheld.NOTE,
        with_rows=with_rows,
        notes=[*later_rows.about_groups(check.groups), *seen],
        reasons=findings.check.reasons(check),
        warnings=warnings,
        sections=sections,
        with_outcomes=outcomes is not None,
        digest=digest(frame),
        version=version("kernelscope"),
        plotly_js=get_plotlyjs(),
    )


def _columns_section(drift: Drift) -> Section:
    drawn = [own.name for own in drift.columns if own.severity and check_withheld.can_be_drawn(own)]
    charts = [
        drift_plots.overview(drift),
        *(drift_plots.column(drift, name) for name in drawn[:_COLUMNS_DRAWN]),
    ]
    charts += [drift_plots.answers(drift.mix)] if drift.mix else []
    total, table = len(drift.columns), findings.check.column_table(drift).head(_COLUMNS_LISTED)
    cut = (f"The first {_COLUMNS_LISTED} of {total:,} are listed.",) * (total > _COLUMNS_LISTED)
    return Section("Have the columns shifted?", [drift.finding], findings.drift.notes(drift), charts, table, cut)


def _outcome_sections(outcomes: Outcomes, fewest: int) -> list[Section]:
    words, name = findings.outcomes, findings.outcomes.usual_class(outcomes)
    charts, tallies = (
        outcome_plots.charts(outcomes, name, fewest),
        words.promise_table(outcomes) if outcomes.overall else None,
    )
    sections = [
        Section("Was the promise kept?", [outcomes.finding], [], charts, tallies, tuple(words.notes(outcomes))),
        Section(findings.check.figures_title(outcomes, name), [], [], [], words.figures_table(outcomes, name)),
    ]
    if errors := outcomes.subgroups:
        table, notes = findings.subgroups.readable_table(errors), tuple(words.subgroup_notes(outcomes))
        sections.append(Section("For whom?", [errors.finding], [], [subgroup_misses(errors)], table, notes))
    return sections
