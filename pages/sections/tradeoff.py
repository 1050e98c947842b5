"""Relevance: beside the weights, what their ε or λ costs on held-out rows."""

from mkl_core.presentation import findings
from mkl_core.presentation.plots.tradeoff import played_tradeoff, tradeoff_chart
from mkl_core.studies.calibration.sweep import epsilon_sweep, lambda_sweep
from mkl_core.studies.calibration.tradeoff import TradeoffStudy, Weighed, quick_to_sweep, stops_of
from mkl_core.studies.relevance.likeness import cost_study
from mkl_core.studies.relevance.path import RelevanceStudy
from pages.common import background, cache, folds, shell, show
from pages.common.workspace import Workspace


def curve(ws: Workspace, weighed: Weighed, playing: bool = False) -> None:
    sweep, symbol = (epsilon_sweep, "ε") if isinstance(weighed, RelevanceStudy) else (lambda_sweep, "λ")
    stops, label = stops_of(weighed), f"every {symbol} on held-out rows"
    with shell.guarded():
        quick = quick_to_sweep(weighed, ws.settings, ws.dataset, ws.run(cost_study))
        if not (quick or cache.asked(f"Test {label}", sweep.__name__, ws.key(sweep, *stops))):
            show.aside(findings.tradeoff.on_request(ws.classifying))
            return
        if (found := background.result(ws, f"Testing {label}", sweep, *stops)) is None:
            return
        study = TradeoffStudy(ws.settings, weighed, found)
        show.chart(played_tradeoff(study) if playing else tradeoff_chart(study), "tradeoff")
        show.notes(findings.tradeoff.cautions(study), "warning")
        folds.small_print("How this was tested", *findings.tradeoff.how_tested(study))
