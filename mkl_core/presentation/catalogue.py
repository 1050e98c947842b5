"""Each result's charts by name, the leading one first. The reports and a result's `plot` both read these lists."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, singledispatch

import numpy as np

from mkl_core.data.dataset import Dataset
from mkl_core.models.sparse_path import SparsePath
from mkl_core.presentation import findings, withheld
from mkl_core.presentation.check_withheld import can_be_drawn
from mkl_core.presentation.plots import ambiguity, binned, blend, calibration, decision, pairs, panel, weights
from mkl_core.presentation.plots import drift as drift_plots
from mkl_core.presentation.plots.capture import gains_chart
from mkl_core.presentation.plots.cases import target_balance
from mkl_core.presentation.plots.chart import Chart
from mkl_core.presentation.plots.check import leading_charts
from mkl_core.presentation.plots.coverage import coverage, gap_bars
from mkl_core.presentation.plots.curves import curve_chart
from mkl_core.presentation.plots.evidence import evidence_tree
from mkl_core.presentation.plots.intervals import coverage_by_prediction, intervals
from mkl_core.presentation.plots.net_benefit import net_benefit_chart
from mkl_core.presentation.plots.outcomes import alarm_chart, promise_chart
from mkl_core.presentation.plots.performance import reliability_chart
from mkl_core.presentation.plots.selective import first_chart
from mkl_core.presentation.plots.subgroups import later_misses, subgroup_misses
from mkl_core.presentation.plots.tradeoff import tradeoff_chart
from mkl_core.reading.joining import Joined
from mkl_core.reading.table import Table
from mkl_core.studies.calibration.capture import CaptureStudy
from mkl_core.studies.calibration.held_out import CalibrationStudy
from mkl_core.studies.calibration.intervals import IntervalResult
from mkl_core.studies.calibration.performance import audit_of
from mkl_core.studies.calibration.results import MethodResult, SetResult
from mkl_core.studies.calibration.subgroups import SubgroupErrors
from mkl_core.studies.calibration.temporal_validation import TimeStudy
from mkl_core.studies.calibration.tradeoff import TradeoffStudy
from mkl_core.studies.calibration.trial import Trial
from mkl_core.studies.check.drift import Drift
from mkl_core.studies.check.outcomes import Outcomes
from mkl_core.studies.check.study import ModelCheck
from mkl_core.studies.decision.study import DecisionStudy
from mkl_core.studies.promise import Promise
from mkl_core.studies.relevance.curves import curve_of, drawable
from mkl_core.studies.relevance.effects import effect_of
from mkl_core.studies.relevance.evidence.study import EvidenceStudy
from mkl_core.studies.relevance.panel import PanelStudy
from mkl_core.studies.relevance.path import RelevanceStudy
from mkl_core.studies.relevance.tightening import TighteningStudy

_CURVES_REPORTED, _COLUMNS_REPORTED = 3, 4


@dataclass(frozen=True)
class Entry:
    """A chart that is drawn when asked for. If it shows single rows, ``without_rows`` draws what may stand for it."""

    draw: Callable[[], Chart]
    without_rows: Callable[[], list[Chart]] | None = None
    reported: bool = True


Charts = dict[str, Entry]


@singledispatch
def charts_of(result: object) -> Charts:
    return {}


def reported(charts: Charts, with_rows: bool = False) -> list[Chart]:
    """Those that a report holds."""
    drawn = []
    for entry in charts.values():
        if entry.reported:
            drawn += entry.without_rows() if entry.without_rows and not with_rows else [entry.draw()]
    return drawn


@charts_of.register
def _(table: Table) -> Charts:
    return charts_of(table.joined) if table.joined else {"gaps": Entry(lambda: gap_bars(table.frame))}


@charts_of.register
def _(joined: Joined) -> Charts:
    return {"sources": Entry(lambda: coverage(joined.present)), "gaps": Entry(lambda: gap_bars(joined.frame))}


@charts_of.register
def _(dataset: Dataset) -> Charts:
    return {"target": Entry(lambda: target_balance(dataset))}


@charts_of.register
def _(study: EvidenceStudy) -> Charts:
    return {"evidence": Entry(lambda: evidence_tree(study))}


@charts_of.register
def relevance_charts(study: RelevanceStudy, refits: list[SparsePath] | None = None) -> Charts:
    """``refits`` give each measurement's curve a band."""

    def curve(name: str, place: int) -> Entry:
        found = partial(curve_of, study, name, refits=refits)
        return Entry(
            lambda: curve_chart(found()), lambda: binned.curve(found(), study.dataset), place < _CURVES_REPORTED
        )

    def totals(by: str) -> Entry:
        return Entry(lambda: weights.totals_bars(study.totals(by, sources)), reported=False)

    sources = {name: list(columns) for name, columns in (study.settings.sources or {}).items()}
    charts = {
        "weights": Entry(lambda: weights.relevance_bars(study)),
        "strengths": Entry(lambda: weights.four_strengths(study)),
        "path": Entry(lambda: weights.weight_path(study)),
        **{f"by {by}": totals(by) for by in ("feature", *study.ways_to_add_up(sources))},
    }
    if grid := pairs.pair_map(study):
        charts["pairs"] = Entry(lambda: grid, reported=False)
    if study.leader is not None:
        effect = partial(effect_of, study, study.leader)
        charts["kernel"] = Entry(lambda: pairs.effect_chart(effect()), lambda: binned.effect(effect(), study.dataset))
    if validation := study.validation:
        charts["cross-validation"] = Entry(lambda: weights.validation_curve(validation))
    return charts | {f"effect of {name}": curve(name, place) for place, name in enumerate(drawable(study))}


@charts_of.register
def _(path: SparsePath) -> Charts:
    has_lines = np.count_nonzero((path.epsilons > 0) & path.weights.any(axis=1)) > 1
    lines = {"path": Entry(lambda: weights.path_lines(path))} if has_lines else {}
    points = enumerate(path.epsilons)
    return lines | {f"weights at {epsilon:g}": Entry(partial(weights.path_bars, path, at)) for at, epsilon in points}


@charts_of.register
def _(study: TighteningStudy) -> Charts:
    return {
        "weights": Entry(lambda: weights.tightening_bars(study)),
        "bounds": Entry(lambda: weights.closing_bounds(study)),
    }


@charts_of.register
def _(study: TradeoffStudy) -> Charts:
    return {"tradeoff": Entry(lambda: tradeoff_chart(study)), "weights": charts_of(study.weighed)["weights"]}


@charts_of.register
def _(study: PanelStudy) -> Charts:
    measures, size = (study.inefficiency, study.quality), len(study.panel) or None
    return {measure.replace("_", " "): Entry(partial(panel.curve, study, measure, size)) for measure in measures}


@charts_of.register
def _(study: CalibrationStudy) -> Charts:
    chosen, results, promise = study.chosen, list(study.results.values()), Promise.asked(study.settings)
    trial = Trial.of(chosen, study.settings)
    charts = {
        "calibration": Entry(lambda: first_chart(trial, results, None)),
        "cost": Entry(lambda: ambiguity.cost_by_level(results, promise)),
    }
    if (given := audit_of(study, chosen)) and given.chosen.gives_risks:  # a report has it among the figures
        name = given.usual_class
        risks = {"risks": Entry(lambda: reliability_chart(given.reliability(given.chosen, name), name), reported=False)}
        charts = charts | risks if trial.promise.selective else risks | charts
    if isinstance(chosen, IntervalResult):
        shown = chosen, study.settings.confidence_level, study.dataset.target
        charts["intervals"] = Entry(lambda: intervals(*shown), lambda: binned.intervals(*shown))
    elif isinstance(chosen, SetResult):
        with_sets = [result for result in results if isinstance(result, SetResult)]
        charts["set counts"] = Entry(lambda: ambiguity.set_counts(with_sets, chosen, promise))
    return charts | {name: entry for name, entry in charts_of(trial).items() if name not in charts}


@charts_of.register
def _(trial: Trial) -> Charts:
    result, charts = trial.result, {}
    if isinstance(result, IntervalResult):
        charts["coverage"] = Entry(lambda: coverage_by_prediction(result, trial.promise.level))
    elif isinstance(result, SetResult):
        charts["classes"] = Entry(lambda: calibration.class_errors(trial))
        charts["set sizes"] = Entry(lambda: ambiguity.set_sizes(result, trial.promise), reported=False)
        if len(result.stratum_names) > 2 and not trial.promise.selective:
            charts["confusion"] = Entry(lambda: ambiguity.confusion(result, trial.promise), reported=False)
    return charts | charts_of(result)


@charts_of.register
def _(result: MethodResult) -> Charts:
    """It knows no promise, so these are the charts that cover every level."""
    return {
        "calibration": Entry(lambda: calibration.calibration_curve([result])),
        "running errors": Entry(lambda: calibration.running_errors(result)),
    } | ({} if result.weights is None else {"members": Entry(lambda: blend.charts(result)[0])})


@charts_of.register
def _(study: CaptureStudy) -> Charts:
    return {"caught": Entry(lambda: gains_chart(study))}


@charts_of.register
def _(errors: SubgroupErrors) -> Charts:
    return {"subgroups": Entry(lambda: subgroup_misses(errors))}


@charts_of.register
def _(study: TimeStudy) -> Charts:
    return {"later rows": Entry(lambda: later_misses(study))}


@charts_of.register
def _(study: DecisionStudy) -> Charts:
    return {"cost": Entry(lambda: decision.cost_curve(study)), "savings": Entry(lambda: decision.savings(study))}


@charts_of.register
def _(check: ModelCheck) -> Charts:
    parts = charts_of(check.outcomes) | charts_of(check.drift)
    return {"verdict": Entry(lambda: leading_charts(check)[0])} | parts if check.drift.columns else parts


@charts_of.register
def _(drift: Drift) -> Charts:
    charts = {"shifts": Entry(lambda: drift_plots.overview(drift))} if drift.columns else {}
    if mix := drift.mix:
        charts["answers"] = Entry(lambda: drift_plots.answers(mix))
    worst = [own.name for own in drift.columns if (own.severity or own.case_mix) and can_be_drawn(own)][
        :_COLUMNS_REPORTED
    ]
    return charts | {
        f"column {own.name}": Entry(partial(drift_plots.column, drift, own.name), reported=own.name in worst)
        for own in drift.columns
    }


@charts_of.register
def _(outcomes: Outcomes) -> Charts:
    charts = {"promise": Entry(lambda: promise_chart(outcomes))} if outcomes.overall and outcomes.overall.n_rows else {}
    if outcomes.watch:
        charts["alarm"] = Entry(lambda: alarm_chart(outcomes))
    if outcomes.reliability:
        name = findings.outcomes.usual_class(outcomes)
        risks = partial(reliability_chart, outcomes.reliability[name], name)
        charts["risks"] = Entry(risks, lambda: [risks(fewest=withheld.FEWEST)])
        for own in outcomes.validation.values():
            key = "net benefit" if own.name == name else f"net benefit for {own.name}"
            charts[key] = Entry(partial(net_benefit_chart, own), reported=name in (None, own.name))
    if errors := outcomes.subgroups:  # a report gives them a section of their own
        charts["subgroups"] = Entry(lambda: subgroup_misses(errors), reported=False)
    return charts
