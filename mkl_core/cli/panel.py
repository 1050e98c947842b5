"""The options that carry a panel to the other commands."""

import shlex

from mkl_core.studies.relevance.panel import PanelStudy
from mkl_core.studies.relevance.panel_verdicts import ENOUGH, INCONCLUSIVE


def how_to_use(study: PanelStudy) -> list[str]:
    """The other options go along, so that `calibrate` can repeat the same search in each split."""
    if study.verdict not in (ENOUGH, INCONCLUSIVE):
        return []
    words = [word for name in study.panel for word in ("--panel", name)]
    return [f"To use this panel, give calibrate, fit or report the same options, and these: {shlex.join(words)}"]
