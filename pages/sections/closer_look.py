"""Calibration's tabs. To add one, write a function of the workspace in a section of its own, and list it here."""

from collections.abc import Callable

from pages.common import choices, shell
from pages.common.workspace import Workspace
from pages.sections import blend, conformal, each_class, for_whom, intervals, performance, worth

TABS: dict[str, dict[str, Callable[[Workspace], None]]] = {
    "classification": {
        "Each class": each_class.errors,
        "For whom": for_whom.subgroups,
        "Later rows": for_whom.in_time,
        "What is it worth?": worth.priced,
        "Figures for a paper": performance.figures,
        "Inside the blend": blend.weights,
        "Compare every method": conformal.comparison,
        "Tune a setting": conformal.sweep,
        "Online run": conformal.online,
        "One case's neighbours": conformal.neighbours,
        "The published protocol": conformal.protocols,
    },
    "regression": {
        "The intervals": intervals.charts,
        "For whom": for_whom.subgroups,
        "Later rows": for_whom.in_time,
        "Figures for a paper": performance.figures,
        "Inside the blend": blend.weights,
        "Tune a setting": conformal.sweep,
        "Errors as cases arrive": conformal.online,
        "What is it worth?": worth.not_offered,
    },
}


def tabs(ws: Workspace) -> None:
    parts = TABS[ws.dataset.task]
    for tab, draw in zip(choices.tabs("closer_tab", list(parts)), parts.values(), strict=True):
        if tab.open:
            with tab, shell.guarded():
                draw(ws)
