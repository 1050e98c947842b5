"""The evidence for each measurement."""

import numpy as np

from mkl_core.phrases import counted, percent
from mkl_core.presentation.findings.evidence import calibration_sizes, p_text
from mkl_core.presentation.plots import chart as c
from mkl_core.presentation.plots.chart import Chart
from mkl_core.studies.relevance.evidence.study import (
    NEEDED,
    NO_EVIDENCE,
    RELATED,
    TOO_FEW_GROUPS,
    VERDICTS,
    EvidenceStudy,
)

_LOOKS = {NEEDED: (c.BLUE, ""), RELATED: (c.AMBER, "/"), NO_EVIDENCE: (c.GREY, "."), TOO_FEW_GROUPS: (c.GREY, ".")}
_COUNTED_AS = {NO_EVIDENCE: "with no evidence", TOO_FEW_GROUPS: "with too few groups to test"}


def evidence_bars(study: EvidenceStudy, most: int = 12) -> Chart:
    """A bar for each stand-in group: its share where any is needed, and otherwise its link with the outcome alone."""
    groups = [(verdict, names) for verdict in VERDICTS for names in calibration_sizes(study, verdict)]
    table, shown = study.table, groups[:most]
    by_share = groups[0][0] == NEEDED
    values = table["share"] if by_share else study.strengths
    sizes = np.array([values[names].sum() if by_share else values[names].max() for _, names in shown])
    short = c.short_names((names[0] for _, names in shown), 30)
    labels = [short[names[0]] + (f" +{len(names) - 1:,}" if len(names) > 1 else "") for _, names in shown]
    traces = []
    for verdict, (colour, pattern) in _LOOKS.items():
        if places := [place for place, (given, _) in enumerate(shown) if given == verdict]:
            texts = [f"{percent(sizes[p])} · {verdict}" if sizes[p] >= 0.0005 else verdict for p in places]
            rows = [table.loc[shown[place][1][0]] for place in places]
            tips = c.hover(
                f"{row.name}: {row['direction'] or verdict}. "
                f"p (related) {p_text(row['p_related'])}, p (needed) {p_text(row['p_needed'])}"
                for row in rows
            )
            trace = c.bars(sizes[places], colour, texts, places, **tips)
            trace["marker"]["pattern"] = {"shape": pattern, "fillmode": "overlay"}
            traces.append(trace)
    counts = table["verdict"].value_counts()
    title = ", ".join(f"{counts[v]:,} {_COUNTED_AS.get(v, v)}" for v in VERDICTS if v in counts)
    reading = (
        "A longer bar is a larger share of what the measurements predict together."
        if by_share
        else "A longer bar accounts for more of the outcome's variation, on its own."
    )
    if by_share and any(verdict == RELATED and not size for (verdict, _), size in zip(shown, sizes, strict=True)):
        reading += " No bar means that the fit did without it."
    if any(len(names) > 1 for _, names in shown):
        reading += " “+” counts stand-ins" + (", whose shares are added in." if by_share else ".")
    if rest := sum(len(names) for _, names in groups[most:]):
        reading += f" {rest:,} more {'is' if rest == 1 else 'are'} not drawn."
    layout = {
        "xaxis": c.axis(
            tickformat=".0%",
            range=[0, max(1.45 * sizes.max(), 0.1)],
            fixedrange=True,
            showticklabels=False,
            showgrid=False,
        ),
        "yaxis": c.rows_axis(labels + [""] * (5 - len(labels))) | {"ticklabelstandoff": 8},
        "barmode": "overlay",
        "height": max(200, 40 + 28 * len(labels)),
        "margin": {"l": 8, "r": 30, "t": 12, "b": 8},
    }
    return Chart(f"Of {counted(len(table), 'measurement')}: {title}", reading, traces, layout, table.reset_index())
