"""Calibration's further views. To add one, write a function of the workspace in a section, and list it here."""

from pages.common.folds import Views
from pages.sections import blend, capture, conformal, each_class, for_whom, intervals, performance, worth

VIEWS: dict[str, Views] = {
    "classification": {
        "Each class": each_class.errors,
        "For whom": for_whom.subgroups,
        "Later rows": for_whom.in_time,
        "The highest risks": capture.highest_risks,
        "What is it worth?": worth.priced,
        "Figures for a paper": performance.figures,
        "The methods": {
            "Inside the blend": blend.weights,
            "Compare every method": conformal.comparison,
        },
        "The papers' experiments": {
            "Online run": conformal.online,
            "One case's neighbours": conformal.neighbours,
            "The published protocol": conformal.protocols,
        },
    },
    "regression": {
        "The intervals": intervals.charts,
        "For whom": for_whom.subgroups,
        "Later rows": for_whom.in_time,
        "What is it worth?": worth.not_offered,
        "Figures for a paper": performance.figures,
        "The methods": {
            "Inside the blend": blend.weights,
            "Errors as cases arrive": conformal.online,
        },
    },
}
