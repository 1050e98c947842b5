"""Cost against the promise, and the saving against each rival."""

import textwrap

import numpy as np
from scipy.special import logit

from mkl_core.phrases import level, quote
from mkl_core.presentation.findings.decision import RIVALS, money, period
from mkl_core.presentation.plots import chart as c
from mkl_core.presentation.plots.chart import Chart
from mkl_core.studies.decision.study import DecisionStudy
from mkl_core.studies.decision.worth import REFER

_TICKS = (0.1, 0.5, 0.8, 0.95, 0.99, 0.999)
_CLASSES_DRAWN = 8
_LOOKS = {"saves": (c.GREEN, "circle"), "inconclusive": (c.GREY, "circle-open"), "costs more": (c.RUST, "x")}


def cost_curve(study: DecisionStudy) -> Chart:
    found = study.recommendation
    table, traces = found.curve, []
    for place, (name, best) in enumerate(list(found.levels.items())[:_CLASSES_DRAWN]):
        own = table[table["class"] == name]
        tips = c.hover(f"{level(at)} for {quote(name)}: {money(cost)}" for _, at, cost in own.to_numpy())
        sizes = np.where(own["level"] == best, 16, 5)
        trace = c.dots(logit(own["level"]), own["cost"], place, sizes, name=c.literal(name, 24), **tips)
        traces.append(trace | {"mode": "lines+markers", "line": {"width": 2}})
    refer = study.recommended.savings[REFER].rival.cost
    ends = logit(table["level"].agg(["min", "max"]))
    traces.append(c.line(ends, [refer] * 2, c.GREY, "dash", 1.5, name="Referring everyone", hoverinfo="skip"))
    top = min(max(table["cost"].max(), refer), max(4 * table["cost"].min(), min(1.5 * refer, table["cost"].max())))
    layout = {
        "xaxis": c.axis("Confidence promised to the class", tickvals=logit(_TICKS), ticktext=list(map(level, _TICKS))),
        "yaxis": c.axis(f"Cost {period(study)}", range=[0, 1.08 * top]),
    }
    reading = (
        "Each line moves one class's level and holds the rest. The large marks were picked on these same rows, so they "
        "flatter; the table's cost does not."
    ) + f" The first {_CLASSES_DRAWN} classes are drawn." * (len(found.levels) > _CLASSES_DRAWN)
    title = f"The recommended promise is {study.recommended.promise.name}"
    if study.recommended is not found.worth:
        title = f"Levels picked on some rows cost no less on the others than {study.standing.promise.name}"
    return Chart(title, reading, traces, layout, table)


def savings(study: DecisionStudy) -> Chart:
    found, traces, labels = study.recommended.savings, [], []
    for row, (key, saving) in enumerate(found.items()):
        colour, symbol = _LOOKS[saving.verdict]
        tip = c.hover([f"{money(saving.amount)} ({money(saving.low)} to {money(saving.high)}): {saving.verdict}"])
        traces.append(c.line([saving.low, saving.high], [row, row], colour, hoverinfo="skip"))
        traces.append(c.dots([saving.amount], [row], 0, marker={"color": colour, "symbol": symbol, "size": 12}, **tip))
        labels.append("<br>".join(textwrap.wrap(RIVALS[key].capitalize(), 22)))
    layout = {"xaxis": c.axis(f"Saving {period(study)}"), "yaxis": c.rows_axis(labels), "shapes": [c.marker_line(0)]}
    won = sum(saving.verdict == "saves" for saving in found.values())
    than = f"clearly cheaper than {won}" if won else "not clearly cheaper than any"
    title = f"It is {than} of {len(found)} other ways of working"
    reading = "The saving at the recommended promise, with its 95% interval. One that crosses zero is inconclusive."
    return Chart(title, reading, traces, layout, study.table.dropna())
