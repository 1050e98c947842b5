"""The dictionary itself: spectra, and the aggregation map."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mkl_core.phrases import counted, percent
from mkl_core.presentation.plots import chart as c
from mkl_core.presentation.plots.chart import Chart
from mkl_core.studies.relevance.likeness import Likeness

_SPECTRA_DRAWN = 45


def spectra(likeness: Likeness) -> Chart:
    traces, named = [], set()
    for j in np.unique(np.linspace(0, len(likeness.specs) - 1, _SPECTRA_DRAWN).astype(int)):
        spec, values = likeness.specs[j], likeness.spectra[j]
        ranks = np.unique(np.geomspace(1, len(values), 40).round().astype(int)) if len(values) else np.zeros(0, int)
        family = spec.kernel.family
        trace = c.line(
            ranks,
            values[ranks - 1],
            c.family_colour(family),
            width=1.5,
            opacity=0.7,
            **c.hover([spec.name] * len(ranks)),
        )
        if len(values) <= 3:
            trace["mode"] = "lines+markers"
        traces.append(trace | {"legendgroup": family} | ({} if family in named else {"name": family}))
        named.add(family)
    strengths, decays = likeness.table["ε̂"], likeness.table["decay β"].dropna()
    title = f"Every kernel gets the same ε̂, {strengths.min():.3g}"
    if strengths.max() > 1.001 * strengths.min():
        title = f"The spectra set ε̂ between {strengths.min():.3g} and {strengths.max():.3g}"
    reading = "A line that falls slowly is a rougher kernel, which the double penalty holds back more."
    reading += (
        f" Decay β runs from {decays.min():.2g} to {decays.max():.2g}."
        if len(decays)
        else " These ranks are too low to fit a decay β."
    )
    layout = {
        "xaxis": c.log_axis("Rank", 1, max(likeness.table["rank"].max(), 1)),
        "yaxis": c.axis("Eigenvalue", type="log", exponentformat="power"),
    }
    return Chart(title, reading, traces, layout, likeness.table)


def aggregation_map(
    likeness: Likeness, weights: pd.Series, sources: dict[str, list[str]] | None = None, starred: Sequence[int] = ()
) -> Chart:
    """Coloured by family or, given ``sources``, by source."""
    specs = [likeness.specs[j] for j in likeness.compared]
    kinds = [spec.kernel.family for spec in specs]
    places = {kind: c.family_place(kind) for kind in kinds}
    if sources is not None:
        homes = [[n for n, members in sources.items() if set(spec.columns) <= set(members)] for spec in specs]
        kinds = [spec.source or next(iter(home), "across sources") for spec, home in zip(specs, homes, strict=True)]
        places = {kind: place for place, kind in enumerate(dict.fromkeys(kinds))}
    table = pd.DataFrame(likeness.places, columns=["x", "y"]).assign(
        kernel=[spec.name for spec in specs],
        kind=kinds,
        group=likeness.groups,
        weight=weights.to_numpy()[likeness.compared],
    )
    traces = []
    for kind, marks in table.groupby("kind", sort=False):
        tips = c.hover(
            f"{name} — {percent(weight)}" for name, weight in zip(marks["kernel"], marks["weight"], strict=True)
        )
        sizes, opacity = 7 + 50 * np.sqrt(marks["weight"]), np.where(marks["weight"] > 0, 0.85, 0.35)
        traces.append(c.dots(marks["x"], marks["y"], places[kind], sizes, opacity, name=c.literal(kind, 24), **tips))
    leaders = table[table["weight"] > 0].nlargest(3, "weight").sort_values("y", ascending=False)
    labels = c.kernel_labels(likeness.specs, likeness.compared[leaders.index], starred)
    pins = [
        {
            "x": x,
            "y": y,
            "text": label,
            "ax": -30 if x > table["x"].mean() else 30,
            "ay": (-60, -30, 42)[i],  # from the top down, so no two labels can meet
            "arrowcolor": c.GREY,
            "arrowwidth": 1,
        }
        for i, (x, y, label) in enumerate(zip(leaders["x"], leaders["y"], labels, strict=True))
    ]
    layout = {
        "xaxis": c.BARE_AXIS,
        "yaxis": c.BARE_AXIS,
        "annotations": pins,
        "legend": c.LEGEND | {"itemsizing": "constant"},
        "height": 420,
    }
    groups = sum(bool(weights.iloc[group].any()) for group in likeness.look_alikes)
    alone = np.count_nonzero(weights) - sum(np.count_nonzero(weights.iloc[group]) for group in likeness.look_alikes)
    places_held = [counted(groups, "group") + " of look-alikes"] * bool(groups)
    places_held += [f"{counted(int(alone), 'kernel')} in no group"] * bool(alone)
    title = f"The weight falls on {' and '.join(places_held)}" if places_held else "No kernel is kept"
    return Chart(
        title,
        "Each mark is a kernel: similar ones lie close together, and heavier ones are larger.",
        traces,
        layout,
        table,
    )
