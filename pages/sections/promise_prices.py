"""Calibration: what each kind of promise would cost."""

from typing import Any

from mkl_core.presentation import findings
from mkl_core.studies.calibration import promise_prices
from mkl_core.studies.calibration.trial import Trial, trial_of
from pages.common import background, cache, shell, show
from pages.common.workspace import Workspace


def prices(ws: Workspace, place: Any) -> None:
    """The sentence goes in ``place``, and the progress where this is called."""
    level = ws.settings.confidence_level
    usual = ws.changed(**promise_prices.changes_for(promise_prices.EACH_CLASS, level))
    with place:
        work = usual.key(promise_prices.other_promises)
        if not (promise_prices.quick_to_price(ws.dataset) or cache.asked("Price each promise", "prices", work)):
            return
    with shell.guarded():
        others = background.result(usual, "Pricing the other promises", promise_prices.other_promises) or {}
        trials = {promise_prices.EACH_CLASS: usual.run(trial_of)}
        trials |= {kind: Trial.of(own, ws.changed(class_levels={}).settings) for kind, own in others.items()}
        with place:
            show.aside(findings.promise.prices(trials))
