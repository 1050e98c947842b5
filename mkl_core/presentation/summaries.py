"""Each result in brief: its finding, what must be said beside it, and its table as the dashboard words it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import singledispatch
from math import ceil

import pandas as pd

from mkl_core.data.dataset import Dataset
from mkl_core.models.sparse_path import SparsePath
from mkl_core.presentation import findings
from mkl_core.reading.joining import Joined
from mkl_core.reading.table import Table
from mkl_core.studies.calibration.held_out import CalibrationStudy
from mkl_core.studies.calibration.results import MethodResult
from mkl_core.studies.calibration.subgroups import SubgroupErrors
from mkl_core.studies.calibration.tradeoff import TradeoffStudy
from mkl_core.studies.calibration.trial import Trial
from mkl_core.studies.check.drift import Drift
from mkl_core.studies.check.outcomes import Outcomes
from mkl_core.studies.check.study import ModelCheck
from mkl_core.studies.decision.study import DecisionStudy
from mkl_core.studies.promise import Promise
from mkl_core.studies.relevance.evidence.study import EvidenceStudy
from mkl_core.studies.relevance.panel import PanelStudy
from mkl_core.studies.relevance.path import RelevanceStudy
from mkl_core.studies.relevance.tightening import TighteningStudy

_STEPS = 10


@dataclass(frozen=True)
class Summary:
    tables: Sequence[pd.DataFrame] = ()
    notes: Sequence[str | None] = ()
    warnings: Sequence[str | None] = ()


@singledispatch
def summary_of(result: object) -> Summary:
    """What goes under the finding."""
    return Summary([table] if isinstance(table := getattr(result, "table", None), pd.DataFrame) else [])


@summary_of.register
def _(table: Table) -> Summary:
    return Summary([table.frame], table.notes, table.warnings)


@summary_of.register
def _(joined: Joined) -> Summary:
    return Summary([joined.frame], joined.notes)


@summary_of.register
def _(dataset: Dataset) -> Summary:
    return Summary([dataset.X], dataset.notes, dataset.warnings)


@summary_of.register
def _(study: EvidenceStudy) -> Summary:
    words = findings.evidence
    sources = [findings.sources.readable_table(study)] if findings.sources.several(study) else []
    notes = [words.promise(study), *words.notes(study)]
    return Summary([*sources, words.readable_table(study)], notes, study.dataset.warnings)


@summary_of.register
def _(study: RelevanceStudy) -> Summary:
    return Summary([study.table], findings.relevance.notes(study), study.dataset.warnings)


@summary_of.register
def _(path: SparsePath) -> Summary:
    return Summary([findings.path.readable_table(path)])


@summary_of.register
def _(study: TighteningStudy) -> Summary:
    kept = study.weights[study.weights > 0].sort_values(ascending=False, kind="stable")
    return Summary([kept.reset_index()], findings.relevance.tightening_notes(study))


@summary_of.register
def _(study: TradeoffStudy) -> Summary:
    count = len(study.table)
    rows = sorted({*range(0, count, ceil(count / _STEPS)), study.point, count - 1})
    spread = [f"{len(rows)} of the {count} values in the table, spread evenly."] * (len(rows) < count)
    return Summary([study.table.iloc[rows]], spread, findings.tradeoff.cautions(study))


@summary_of.register
def _(study: PanelStudy) -> Summary:
    return Summary([findings.panel.readable_table(study)], findings.panel.cautions(study), study.dataset.warnings)


@summary_of.register
def _(study: CalibrationStudy) -> Summary:
    words = findings.calibration
    cautions = words.cautions(list(study.results.values()), Promise.asked(study.settings))
    return Summary([words.readable_table(study)], words.how_tested(study), [*study.dataset.warnings, *cautions])


@summary_of.register
def _(result: MethodResult) -> Summary:
    words = findings.calibration
    return Summary([words.readable_counts(result.counts())], result.notes, [words.weakness(result)])


@summary_of.register
def _(trial: Trial) -> Summary:
    table = trial.by_class if trial.classifying else trial.result.by_stratum(trial.promise)
    return Summary([table], warnings=findings.calibration.cautions([trial.result], trial.promise))


@summary_of.register
def _(errors: SubgroupErrors) -> Summary:
    return Summary([findings.subgroups.readable_table(errors)], [findings.subgroups.how_judged(errors)])


@summary_of.register
def _(study: DecisionStudy) -> Summary:
    words = findings.decision
    return Summary([words.readable_table(study)], words.assumptions(study), words.cautions(study))


@summary_of.register
def _(check: ModelCheck) -> Summary:
    found = summary_of(check.outcomes) if check.outcomes else Summary()
    columns = [findings.check.column_table(check.drift)] if check.drift.columns else []
    return Summary([*found.tables, *columns], [*found.notes, *findings.check.notes(check)])


@summary_of.register
def _(drift: Drift) -> Summary:
    return Summary([findings.check.column_table(drift)], findings.drift.notes(drift))


@summary_of.register
def _(outcomes: Outcomes) -> Summary:
    words = findings.outcomes
    promised = [words.promise_table(outcomes)] if outcomes.overall else []
    name = words.usual_class(outcomes)
    notes = [*words.validation_findings(outcomes, name), *words.notes(outcomes)]
    return Summary([*promised, words.figures_table(outcomes, name)], notes)
