"""One case among its neighbours, and the data's balance."""

import numpy as np
import pandas as pd

from mkl_core.data.dataset import Dataset
from mkl_core.phrases import counted, percent
from mkl_core.presentation.plots import chart as c
from mkl_core.presentation.plots.chart import Chart
from mkl_core.studies.deployment.cases import NeighbourView


def neighbours(view: NeighbourView) -> Chart:
    """Spokes from the case, each as long as the true distance. Only their directions are for show."""
    table = view.neighbours
    angles = (
        2
        * np.pi
        * (np.arange(len(table)) + pd.factorize(table["class"])[0] + 0.5)
        / (len(table) + table["class"].nunique())
    )
    x, y = table["distance"] * np.sin(angles), table["distance"] * np.cos(angles)
    traces = []
    for place, (label, rows) in enumerate(table.groupby("class", sort=False)):
        spoke_x, spoke_y = [[end for value in axis[rows.index] for end in (0, value, None)] for axis in (x, y)]
        traces.append(c.line(spoke_x, spoke_y, c.colour(place), "dot", 1.2, hoverinfo="skip"))
        tips = c.hover(
            f"{name}: distance {distance:.3g}" for name, distance in zip(rows["id"], rows["distance"], strict=True)
        )
        traces.append(c.dots(x[rows.index], y[rows.index], place, 13, name=c.literal(label, 24), **tips))
    traces.append(c.dots([0], [0], 5, 20, name="this case", hoverinfo="skip"))
    closest = view.steps.loc[view.steps["distance to own"].idxmin(), "label"]
    title = f"This case lies closest to “{closest}”, and is really “{view.truth}”"
    reading = f"Its {counted(view.k, 'nearest row')} of each class. A spoke's length is the true distance."
    return Chart(title, reading, traces, {"xaxis": c.BARE_AXIS, "yaxis": c.BARE_AXIS | {"scaleanchor": "x"}}, table)


def score_ranks(view: NeighbourView) -> Chart:
    traces = []
    for place, step in enumerate(view.steps.to_dict("records")):
        scores = np.clip(view.calibration_scores[step["label"]], 0.02, 50)
        heights = place + np.random.default_rng(0).uniform(-0.25, 0.25, len(scores))
        traces.append(c.dots(scores, heights, place, 4, 0.35, hoverinfo="skip"))
        star = c.dots([np.clip(step["score"], 0.02, 50)], [place], 5, 18, hoverinfo="x", cliponaxis=False)
        traces.append(
            star | {"mode": "markers+text", "text": [f"p = {step['p-value']:.3f}"], "textposition": "top center"}
        )
    layout = {
        "xaxis": c.log_axis("Score: distance to own class ÷ to the others", 0.02, 50),
        "yaxis": c.rows_axis([f"if {c.literal(label, 20)}" for label in view.steps["label"]]),
    }
    best = view.steps.loc[view.steps["p-value"].idxmax()]
    share = f"{best['at least as strange']:,.0f} of {best['ranked']:,.0f}"
    title = f"As “{best['label']}”, {share} rows are at least as strange"
    return Chart(
        title,
        "The star is this case, and the dots the ranked rows. The share to its right is the p-value.",
        traces,
        layout,
        view.steps,
    )


def target_balance(dataset: Dataset) -> Chart:
    if dataset.task == "regression":
        counts, edges = np.histogram(dataset.y, bins=30)
        table = pd.DataFrame({"from": edges[:-1], "to": edges[1:], "rows": counts})
        trace = {"type": "bar", "x": (edges[:-1] + edges[1:]) / 2, "y": counts, "marker": {"color": c.GREY}}
        title = f"“{dataset.target}” runs from {edges[0]:.4g} to {edges[-1]:.4g}"
        return Chart(
            title,
            "Rows at each value.",
            [trace],
            {"xaxis": c.axis(dataset.target), "yaxis": c.axis("Rows"), "height": 240},
            table,
        )
    sizes = pd.Series(dataset.y).value_counts().rename_axis("class").rename("rows")
    layout = {
        "xaxis": c.axis("Rows", range=[0, 1.2 * sizes.max()]),
        "yaxis": c.rows_axis([c.literal(name, 26) for name in sizes.index]),
    }
    trace = c.bars(sizes, c.GREY, [f"{size:,}" for size in sizes], hoverinfo="skip")
    title = f"The smallest class, “{sizes.index[-1]}”, has {percent(sizes.iloc[-1] / sizes.sum())} of the rows"
    if sizes.nunique() == 1:
        title = f"Each class has {sizes.iloc[0]:,} of the {sizes.sum():,} rows"
    reading = "Rows in each class."
    if dataset.weights is not None:
        share = np.average(dataset.y == sizes.index[-1], weights=dataset.weights)
        reading += f" Weighted, as on the other pages, “{sizes.index[-1]}” is {percent(share)} of cases."
    return Chart(title, reading, [trace], layout | {"height": max(200, 80 + 26 * len(sizes))}, sizes.reset_index())
