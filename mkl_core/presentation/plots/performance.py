"""How well the cases are ranked, and whether a risk means what it says."""

import pandas as pd

from mkl_core.phrases import counted, percent
from mkl_core.presentation.findings import performance as words
from mkl_core.presentation.plots import chart as c
from mkl_core.presentation.plots.calibration import PERCENT
from mkl_core.presentation.plots.chart import Chart
from mkl_core.studies.calibration.performance import Performance

_WHOLE = {"range": [-0.03, 1.03], **PERCENT}
_DIAGONAL = c.line([0, 1], [0, 1], c.GREY, "dash", 1.5, hoverinfo="skip")


def charts(study: Performance, name: str | None, fewest: int = 1) -> list[Chart]:
    """Those that the chosen method allows. A band of risk is drawn if it has the ``fewest`` cases."""
    if not study.chosen.by_class:
        return []
    drawn = [roc_chart(study, name)]
    if study.chosen.gives_risks:
        drawn.append(reliability_chart(study.reliability(study.chosen, name), name, study.chosen.colour, fewest))
    return drawn


def roc_chart(study: Performance, name: str | None) -> Chart:
    traces = [_DIAGONAL]
    table: dict[str, object] = {}
    for scored, dash in zip(study.predictors, ("solid", "dot"), strict=False):
        rates, found = study.roc_curve(scored, name)
        table |= {"1 − specificity": rates, scored.label: found}
        traces.append(c.line(rates, found, c.colour(scored.colour), dash, name=scored.label, hoverinfo="x+y"))
    area = study.chosen.figures(name)["auc"]
    title = f"Inconclusive: for {words.subject(name)}, the ranking may be no better than chance"
    if area.low > 0.5:
        title = f"A case of {words.subject(name)} ranks above another case {percent(area.value)} of the time"
    layout = {"xaxis": c.axis("False alarms (1 − specificity)", **_WHOLE), "yaxis": c.axis("Sensitivity", **_WHOLE)}
    over = "" if study.given else ", averaged over the splits"
    reading = f"The ROC curve{over}. The area under it is the AUC, and the diagonal is chance."
    return Chart(title, reading, traces, layout, pd.DataFrame(table))


def reliability_chart(table: pd.DataFrame, name: str | None, colour: int = 0, fewest: int = 1) -> Chart:
    """``table`` comes from `reliability`."""
    title, thin = words.reliability_title(table, name), table["cases"] < fewest
    table = table[~thin]
    luck = {"type": "bar", "x": table["given"], "base": table["low"], "y": table["high"] - table["low"], "width": 0.05}
    rows = list(table[["cases", "given", "observed", "beyond luck"]].itertuples(index=False))
    tips = c.hover(f"{counted(n, 'case')} given {percent(given)}: {percent(seen)} were" for n, given, seen, _ in rows)
    points = c.dots(table["given"], table["observed"], colour, 10, **tips) | {
        "mode": "markers+text",
        "text": [f" {n:,}{' ⚠' * strayed} " for n, _, _, strayed in rows],
        "textposition": ["top left" if seen > 0.2 else "top center" for _, _, seen, _ in rows],
        "cliponaxis": False,
    }
    whose = "the likeliest label" if name is None else words.subject(name)
    layout = {"xaxis": c.axis(f"Risk given to {whose}", **_WHOLE), "yaxis": c.axis("Share that were", **_WHOLE)}
    reading = (
        "Of the cases given 30%, about 30% should be so. Each dot has its count of cases. "
        "Grey is what luck explains, for all dots at once."
    ) + f" Dots of fewer than {fewest} cases are left out." * bool(thin.any())
    traces = [luck | {"marker": {"color": c.BAND}, "hoverinfo": "skip"}, _DIAGONAL, points]
    return Chart(title, reading, traces, layout, table)
