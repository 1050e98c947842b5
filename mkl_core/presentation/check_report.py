"""A model's check as one self-contained HTML report."""

from collections.abc import Sequence
from importlib.metadata import version

import pandas as pd
from plotly.offline import get_plotlyjs

from mkl_core.phrases import quote
from mkl_core.presentation import check_withheld, findings, withheld
from mkl_core.presentation.catalogue import charts_of, reported
from mkl_core.presentation.findings import later_rows
from mkl_core.presentation.markup import Section, templates
from mkl_core.studies.check.drift import Drift
from mkl_core.studies.check.outcomes import Outcomes
from mkl_core.studies.check.study import ModelCheck
from mkl_core.studies.dataset import digest

_COLUMNS_LISTED = 50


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
        sections[:0] = _outcome_sections(outcomes, with_rows)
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
    charts = reported(charts_of(drift))
    total, table = len(drift.columns), findings.check.column_table(drift).head(_COLUMNS_LISTED)
    cut = (f"The first {_COLUMNS_LISTED} of {total:,} are listed.",) * (total > _COLUMNS_LISTED)
    return Section("Have the columns shifted?", [drift.finding], findings.drift.notes(drift), charts, table, cut)


def _outcome_sections(outcomes: Outcomes, with_rows: bool) -> list[Section]:
    words, name = findings.outcomes, findings.outcomes.usual_class(outcomes)
    charts, tallies = charts_of(outcomes), words.promise_table(outcomes) if outcomes.overall else None
    promised = reported({key: charts.pop(key) for key in ("promise", "alarm") if key in charts}, with_rows)
    title, said = findings.check.figures_title(outcomes, name), words.validation_findings(outcomes, name)
    sections = [
        Section("Was the promise kept?", [outcomes.finding], [], promised, tallies, tuple(words.notes(outcomes))),
        Section(
            title,
            said,
            [],
            reported(charts, with_rows),
            words.figures_table(outcomes, name),
            words.figure_notes(outcomes),
        ),
    ]
    if errors := outcomes.subgroups:
        table, notes = findings.subgroups.readable_table(errors), tuple(words.subgroup_notes(outcomes))
        sections.append(Section("For whom?", [errors.finding], [], reported(charts_of(errors)), table, notes))
    return sections
