"""The share of events caught, against the share of cases looked at."""

from mkl_core.phrases import level, percent, quote
from mkl_core.presentation.findings import capture as words
from mkl_core.presentation.findings.performance import written
from mkl_core.presentation.plots import chart as c
from mkl_core.presentation.plots.calibration import PERCENT
from mkl_core.presentation.plots.chart import Chart
from mkl_core.studies.calibration.capture import CaptureStudy


def gains_chart(study: CaptureStudy) -> Chart:
    shares, own = [0, *study.chosen.caught], study.chosen.caught.values()
    traces = [c.band(shares, [0, *(at.low for at in own)], [0, *(at.high for at in own)])]
    for gains, dash in zip(study.predictors, ("solid", "dot"), strict=False):
        tips = (f"{level(share)} looked at: {written('caught', at)} caught" for share, at in gains.caught.items())
        values, colour = [0, *(at.value for at in gains.caught.values())], c.colour(gains.scored.colour)
        traces.append(c.line(shares, values, colour, dash, name=c.literal(gains.scored.label), **c.hover(["", *tips])))
    traces += [
        c.line([0, 1], [0, 1], c.GREY, "dash", 1.5, name="Chance", hoverinfo="skip"),
        c.line([0, study.prevalence, 1], [0, 1, 1], c.GREY, width=1, name="A perfect ranking", hoverinfo="skip"),
    ]
    if study.n_events:
        now = c.dots([study.capacity], [study.caught.value], study.chosen.scored.colour, 13, hoverinfo="skip")
        label = {"text": [f" <b>{percent(study.caught.value)}</b> "], "cliponaxis": False}
        side = "top left" if study.capacity > 0.07 else "middle right"
        traces.append(now | label | {"mode": "markers+text", "textposition": side})
    layout = {
        "xaxis": c.axis("Cases looked at, the highest risks first", range=[-0.02, 1.02], **PERCENT),
        "yaxis": c.axis(f"{quote(study.event)} caught", range=[-0.03, 1.03], **PERCENT),
        "shapes": [c.marker_line(study.capacity) | {"layer": "below"}],
    }
    reading = "Higher is better, and the grey band is the 95% interval at each share."
    return Chart(words.title(study), reading, traces, layout, study.table)
