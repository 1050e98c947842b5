"""The decision curve."""

from mkl_core.presentation.findings import validation as words
from mkl_core.presentation.plots import chart as c
from mkl_core.presentation.plots.chart import Chart
from mkl_core.studies.check.validation import Validation


def net_benefit_chart(own: Validation) -> Chart:
    curve = own.decision_curve
    x, top = curve["threshold"].tolist(), max(curve["high"].max(), curve["treat_all"].max(), 0.001)
    traces = [
        c.band(x, curve["low"].tolist(), curve["high"].tolist()),
        c.line(x, curve["net_benefit"], c.BLUE, name="The model", hoverinfo="x+y"),
        c.line(x, curve["treat_all"], c.AMBER, "dash", 2, name="Treat all", hoverinfo="x+y"),
        c.line([0, x[-1]], [0, 0], c.GREY, "dot", 2, name="Treat none", hoverinfo="skip"),
    ]
    layout = {
        "xaxis": c.axis("Risk from which a case is treated", range=[0, x[-1]], tickformat=".1~%"),
        "yaxis": c.axis("Net benefit", range=[-0.25 * top, 1.05 * top]),
    }
    reading = (
        "The decision curve: the highest line is the best policy. Net benefit is the share of cases that are rightly "
        "treated, less those needlessly treated, each counted at the threshold's odds. Grey is the 95% interval."
    )
    return Chart(words.benefit_title(own), reading, traces, layout, curve)
