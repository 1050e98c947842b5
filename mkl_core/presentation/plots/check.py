"""The charts that lead a model's check."""

from mkl_core.presentation import findings
from mkl_core.presentation.plots import drift as drift_plots
from mkl_core.presentation.plots import outcomes as outcome_plots
from mkl_core.presentation.plots.chart import Chart
from mkl_core.presentation.plots.net_benefit import net_benefit_chart
from mkl_core.presentation.plots.performance import reliability_chart
from mkl_core.presentation.plots.subgroups import subgroup_misses
from mkl_core.studies.check.study import ModelCheck


def leading_charts(check: ModelCheck) -> list[Chart]:
    """At most two, those behind the verdict first."""
    drift, outcomes, ranked = check.drift, check.outcomes, []
    if outcomes and outcomes.overall and outcomes.overall.n_rows:
        ranked.append(
            (
                max([outcomes.promise_severity, *(own.severity for own in check.neglected)]) + 0.5,
                outcome_plots.promise_chart(outcomes),
            )
        )
    if outcomes and outcomes.watch and outcomes.watch.alarm_at:
        ranked.append((outcomes.severity + 0.4, outcome_plots.alarm_chart(outcomes)))
    if outcomes and outcomes.subgroups and not outcomes.subgroups.short.empty:
        ranked.append((outcomes.severity + 0.1, subgroup_misses(outcomes.subgroups)))
    if outcomes and outcomes.reliability:
        name = findings.outcomes.usual_class(outcomes)
        if outcomes.risks_off:
            ranked.append((1.2, reliability_chart(outcomes.reliability[name], name)))
        if outcomes.decisive and name is not None:
            ranked.append((0.1, net_benefit_chart(outcomes.validation[name])))
    if shifted := drift.drifted or drift.case_mix:
        ranked.append((drift.severity + 0.25, drift_plots.column(drift, shifted[0])))
    if drift.mix:
        ranked.append((drift.mix.severity - 0.5, drift_plots.answers(drift.mix)))
    if drift.columns:
        ranked.append((0, drift_plots.overview(drift)))
    return [chart for _, chart in sorted(ranked, key=lambda pair: -pair[0])[:2]]
