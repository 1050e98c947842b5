"""What a smaller panel costs in sharpness and in accuracy."""

from math import isfinite

from mkl_core.phrases import counted, level, percent
from mkl_core.presentation.findings.panel import width
from mkl_core.presentation.plots import chart as c
from mkl_core.studies.relevance import panel_verdicts as verdicts
from mkl_core.studies.relevance.panel import PanelStudy

_MARKS = {
    verdicts.WORSE: ("clearly worse", c.RUST, "x"),
    verdicts.INCONCLUSIVE: ("inconclusive", c.AMBER, "diamond"),
    verdicts.ENOUGH: ("enough", c.GREEN, "circle"),
    verdicts.EVERYTHING: ("all", c.BLUE, "square"),
    verdicts.NO_SIGNAL: ("no better than a guess", c.GREY, "circle-open"),
}
_LABELS = {"referred": "Referred", "width": "Interval width", "accuracy": "Accuracy", "mean_error": "Mean error"}


def curve(study: PanelStudy, measure: str, size: int | None = None) -> c.Chart:
    """One column of the study's table against the panels' size or price. The panel of ``size`` is ringed."""
    table, label, shares = study.table, _LABELS[measure], bool(study.dataset.classes)
    across, written = "price" if study.settings.prices else "size", percent if shares else width
    x, y, margins = table[across], table[measure], table[f"{measure}_margin"].fillna(0)
    traces = [c.line([x.min(), x.max()], [y.iloc[-1]] * 2, c.GREY, "dash", 1.5, hoverinfo="skip")]
    whiskers = {"array": margins.tolist(), "color": c.GREY, "thickness": 1, "width": 3}
    traces.append(c.line(x.tolist(), y.tolist(), c.GREY, width=1.5, hoverinfo="skip", error_y=whiskers))
    for verdict, (name, colour, symbol) in _MARKS.items():
        if len(rows := table[table["verdict"] == verdict]):
            tips = [f"{counted(n, 'measurement')}: {written(v)}" for n, v in rows[["size", measure]].itertuples(False)]
            marks = c.dots(rows[across].tolist(), rows[measure].tolist(), 0, name=name, **c.hover(tips))
            traces.append(marks | {"marker": {"color": colour, "symbol": symbol, "size": 10}})
    whole = f"{label}: {written(y.iloc[-1])} with all"
    title = "No panel does clearly better than a guess" if study.named is None else whole
    if len(ringed := table[(table["size"] == size) & (size != study.total)]):
        ring = c.dots(ringed[across].tolist(), ringed[measure].tolist(), 0, hoverinfo="skip")
        traces.append(ring | {"marker": {"color": c.BLUE, "symbol": "circle-open", "size": 22, "line": {"width": 2}}})
        title = f"{label}: {written(ringed[measure].iloc[0])} with {size}, {written(y.iloc[-1])} with all"
    reading = (
        f"{'Higher' if measure == 'accuracy' else 'Lower'} is better. Dashed is all the measurements, and a whisker "
        "that reaches it is within noise. The verdicts weigh other scores too."
    )
    x_title = "Price of the panel" if study.settings.prices else "Measurements in the panel"
    y_title = f"{label} at {level(study.settings.confidence_level)}" if measure == study.inefficiency else label
    lows, highs = (ends.where(y.map(isfinite), 0) for ends in (y - margins, y + margins))
    low, high = max(lows.min(), 0), min(highs.max(), 1) if shares else highs.max()
    room = 0.08 * (high - low) or 0.05
    layout = {
        "xaxis": c.log_axis(x_title, x.min(), x.max()) if x.max() > 12 * x.min() > 0 else c.axis(x_title),
        "yaxis": c.axis(y_title, range=[low - room, high + room], **({"tickformat": ".1~%"} if shares else {})),
        "height": 300,
    }
    return c.Chart(title, reading, traces, layout, table[["size", "price", measure, f"{measure}_margin", "verdict"]])
