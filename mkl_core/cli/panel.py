"""The options that carry a panel to the other commands."""

import shlex

from mkl_core.studies.relevance.panel import ENOUGH, INCONCLUSIVE, PanelStudy


def how_to_use(study: PanelStudy) -> list[str]:
    """The prices go along, so that `calibrate` can repeat the same search in each split."""
    if study.verdict not in (ENOUGH, INCONCLUSIVE):
        return []
    words = [word for name in study.panel for word in ("--panel", name)]
    prices = ", with the same prices" * bool(study.settings.prices)
    return [f"To use this panel, give calibrate, fit or report these options{prices}: {shlex.join(words)}"]
