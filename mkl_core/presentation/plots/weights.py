"""Kernel weights: as bars, side by side, along their path, and added up."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.kernels.blocks import KernelSpec
from mkl_core.models.sparse_path import CrossValidation, SparsePath
from mkl_core.phrases import counted, percent, quoted
from mkl_core.presentation.findings.path import kept_at
from mkl_core.presentation.findings.relevance import stability_finding
from mkl_core.presentation.plots import chart as c
from mkl_core.presentation.plots.chart import Chart
from mkl_core.studies.relevance.path import RelevanceStudy
from mkl_core.studies.relevance.stability import CHANCE, Stability
from mkl_core.studies.relevance.tightening import TighteningStudy

_BARS = 10
_LINES = 4
_DASHES = ("solid", "dash", "dot", "dashdot")


def heaviest(weights: Array, most: int) -> list[int]:
    return [j for j in np.argsort(-weights, kind="stable")[:most].tolist() if weights[j] > 0]


def _kernel_bars(specs: Sequence[KernelSpec], weights: Array, shown: list[int], **options: object) -> c.Trace:
    colours = [c.family_colour(specs[j].kernel.family) for j in shown]
    texts = [percent(weights[j]) if weights[j] else "" for j in shown]
    tips = c.hover(f"{specs[j].name} — {percent(weights[j])}" for j in shown)
    tips["unselected"] = {"marker": {"opacity": 1}}
    return c.bars(weights[shown], colours, texts, customdata=[[j] for j in shown], **tips | options)


def weight_bars(specs: Sequence[KernelSpec], weights: pd.Series, title: str, starred: Sequence[int] = ()) -> Chart:
    values = weights.to_numpy()
    shown, kept = heaviest(values, _BARS), np.count_nonzero(values)
    reading = "A longer bar is a larger share of the kernel weight."
    if starred:
        reading += f" ★ marks the true kernels, which hold {percent(values[list(starred)].sum())} of it."
    if kept > len(shown):
        reading += f" The {kept - len(shown):,} not drawn share {percent(1 - values[shown].sum())}."
    labels = c.kernel_labels(specs, shown, starred) + [""] * (5 - len(shown))
    layout = {
        "xaxis": c.axis(
            "Kernel weight", tickformat=".0%", range=[0, min(1.25 * values.max(), 1.12) or 1], fixedrange=True
        ),
        "yaxis": c.rows_axis(labels),
        "height": 320,
        # Plotly draws a chart twice if its labels outgrow these.
        "margin": {"l": min(24 + 6 * max(map(len, labels)), 300), "r": 30, "t": 20, "b": 62},
    }
    return Chart(title, reading, [_kernel_bars(specs, values, shown)], layout, weights.reset_index())


def relevance_bars(study: RelevanceStudy, starred: Sequence[int] = ()) -> Chart:
    return path_bars(study.path, study.point, starred)


def path_bars(path: SparsePath, point: int, starred: Sequence[int] = ()) -> Chart:
    return weight_bars(path.factored.specs, path.weights.iloc[point].rename("weight"), kept_at(path, point), starred)


def tightening_bars(study: TighteningStudy) -> Chart:
    kept = f"{np.count_nonzero(study.weights):,} of {counted(len(study.specs), 'kernel')} kept at λ = {study.lam:g}"
    return weight_bars(study.specs, study.weights, kept)


def four_strengths(study: RelevanceStudy, starred: Sequence[int] = ()) -> Chart:
    table = study.path.weights.iloc[study.panel_points]
    weights, kept = table.to_numpy(), (table > 0).sum(axis=1).tolist()
    shown = list(range(len(study.specs))) if starred else heaviest(weights.max(axis=0), 12)
    titles = [
        f"<b>{f'ε = {e:.3g}' if e else 'No sparsity'}</b><br>{k:,} kept" for e, k in zip(table.index, kept, strict=True)
    ]
    traces = [_kernel_bars(study.specs, row, shown, xaxis=f"x{panel + 1}") for panel, row in enumerate(weights)]
    layout = c.side_by_side(
        titles, range=[0, 1.35 * weights.max() or 1], showticklabels=False, showgrid=False, fixedrange=True
    )
    layout |= {
        "yaxis": c.rows_axis(c.kernel_labels(study.specs, shown, starred)),
        "margin": {"l": 8, "r": 8, "t": 48, "b": 8},
    }
    layout["height"] = 90 + max(len(shown), 4) * (19 if starred else 26)
    reading = "The same bars at four strengths. Kernels that last towards the right matter most."
    if starred:
        reading += " ★ marks the true kernels."
    if not kept[-1]:
        reading += f" On these rows, every kernel is dropped from ε = {study.path.epsilon_max:.3g} up."
    title = f"Sparsity takes {counted(kept[0], 'kernel')} down to {kept[-1]:,}"
    return Chart(title, reading, traces, layout, table.T.add_prefix("weight at ε = ").reset_index())


def _weight_lines(specs: Sequence[KernelSpec], x: Sequence[float], weights: Array, now: Array) -> list[c.Trace]:
    """The kernels that weigh most along the way, and always the one that leads ``now``."""
    shown = list(dict.fromkeys([*heaviest(now, 1), *heaviest(weights.sum(axis=0), _LINES)]))[:_LINES]
    shown.sort(key=lambda j: -weights[:, j].sum())
    traces = []
    for place, (j, label) in enumerate(zip(shown, c.kernel_labels(specs, shown), strict=True)):
        tips = c.hover(f"{specs[j].name} — {percent(weight)}" for weight in weights[:, j])
        colour = c.colour(place)
        trace = c.line(x, weights[:, j], colour, _DASHES[place], 3.2 - 0.3 * place, name=label, **tips)
        traces.append(
            trace | {"mode": "lines+markers", "marker": {"symbol": c.SYMBOLS[place], "size": 8, "maxdisplayed": 9}}
        )
    if (rest := np.delete(weights, shown, axis=1).sum(axis=1)).any():
        traces.append(c.line(x, rest, c.GREY, width=1.5, name="all others together", hoverinfo="y"))
    return traces


_PATH_LAYOUT: dict[str, Any] = {
    "legend": c.LEGEND | {"yref": "container", "y": 1, "yanchor": "top", "itemwidth": 45},
    "margin": {"l": 8, "r": 16, "t": 96, "b": 8},
    "yaxis": c.axis("Kernel weight", tickformat=".0%", rangemode="tozero"),
    "height": 400,
}


def weight_path(study: RelevanceStudy) -> Chart:
    return path_lines(study.path, study.point)


def path_lines(path: SparsePath, point: int | None = None) -> Chart:
    """The ε of ``point`` is marked."""
    sparse = path.weights[path.epsilons > 0].sort_index(ascending=False)
    weights = sparse[sparse.any(axis=1)]
    leaders = weights.idxmax(axis=1).nunique()
    title = f"{leaders} kernels take turns in the lead as ε moves" if leaders > 1 else "One kernel leads at every ε"
    layout = {"xaxis": c.log_axis("Sparsity (ε)", sparse.index[-1], sparse.index[0]), **_PATH_LAYOUT}
    if point is not None and path.epsilons[point]:
        layout["shapes"] = [c.marker_line(float(path.epsilons[point]), "now")]
    now = path.weights.iloc[point] if point is not None else weights.iloc[0]
    traces = _weight_lines(path.factored.specs, weights.index.tolist(), weights.to_numpy(), now.to_numpy())
    reading = "Each line is one kernel's weight. Further right, fewer kernels are allowed."
    table = path.weights.assign(objective=path.objectives, duality_gap=path.gaps).reset_index()
    return Chart(title if leaders else "No kernel is kept at any ε", reading, traces, layout, table)


def tightening_path(studies: Sequence[TighteningStudy], lam: float) -> Chart:
    weights = pd.DataFrame([study.weights for study in studies], index=pd.Index([s.lam for s in studies], name="λ"))
    moved = float((weights.iloc[-1] - weights.iloc[0]).abs().sum() / 2)
    layout = {"xaxis": c.named_axis([f"{s.lam:g}" for s in studies], "Class tightening (λ)"), **_PATH_LAYOUT}
    now = int(np.abs(weights.index - lam).argmin())
    layout["shapes"] = [c.marker_line(now, "now")]
    traces = _weight_lines(studies[0].specs, list(range(len(studies))), weights.to_numpy(), weights.to_numpy()[now])
    title = f"From λ = 0 to {studies[-1].lam:g}, {percent(round(moved, 3))} of the weight moves to other kernels"
    return Chart(title, "Each line is one kernel's weight in margin MKL.", traces, layout, weights.reset_index())


def closing_bounds(study: TighteningStudy) -> Chart:
    table = pd.DataFrame(study.bounds, columns=["lower bound", "upper bound"]).rename(index=lambda step: step + 1)
    steps, (lower, upper) = table.index.tolist(), study.bounds.T
    traces = [
        c.line(steps, upper, c.RUST, name="best so far"),
        c.line(steps, lower, c.BLUE, "dash", name="cannot be below"),
    ]
    title = (
        f"The search closes in on the best weights to {percent(max(1 - lower[-1] / upper[-1], 0))} "
        f"in {counted(len(steps), 'step')}"
    )
    layout = {
        "xaxis": c.axis("Step of the search (the level method)"),
        "yaxis": c.axis("Objective", range=[max(lower[0], 0), 1.02 * upper[0]]),
    }
    reading = "The best possible weights score between the two lines."
    return Chart(title, reading, traces, layout, table.rename_axis("step").reset_index())


def totals_bars(totals: pd.Series) -> Chart:
    by = totals.index.name
    shown = totals.iloc[: np.clip(np.count_nonzero(totals) + 2, 8, 12)]
    colours = [c.family_colour(name) for name in shown.index] if by == "family" else c.GREY
    tips = c.hover(f"{name} — {percent(weight)}" for name, weight in shown.items())
    layout = {
        "xaxis": c.axis(
            "Share of the prediction" if by == "feature" else "Kernel weight",
            tickformat=".0%",
            range=[0, min(1.25 * shown.max(), 1.12) or 1],
        ),
        "yaxis": c.rows_axis(list(map(c.short_names(totals.index, 44).__getitem__, shown.index))),
        "height": 100 + 24 * max(len(shown), 4),
    }
    leaders = shown.index[np.isclose(shown, shown.iloc[0])]
    most = f"{quoted(leaders)}: {percent(round(shown.iloc[0], 9))}{' each' * (len(leaders) > 1)}"
    title, reading = f"By {by}, the most kernel weight goes to {most}", f"Each bar adds up the weight on one {by}."
    if by == "feature":
        title = f"The largest share of the prediction comes from {most}"
        reading = "Each bar is what one measurement contributes, over all its kernels. Stand-ins are not added up."
    title = title if shown.any() else "No weight to add up"
    return Chart(
        title, reading, [c.bars(shown, colours, list(map(percent, shown)), **tips)], layout, totals.reset_index()
    )


def validation_curve(validation: CrossValidation) -> Chart:
    x, losses, errors, best, chosen = (
        validation.epsilons,
        validation.losses,
        validation.errors,
        validation.best,
        validation.chosen,
    )
    traces = [
        c.band(x.tolist(), (losses - errors).tolist(), (losses + errors).tolist()),
        c.line(x, losses, c.GREY, hoverinfo="x+y"),
        c.dots([x[best]], [losses[best]], 0, 12, name="least loss"),
        c.dots([x[chosen]], [losses[chosen]], 1, 14, name="chosen"),
    ]
    title = f"The least loss is at ε = {x[best]:.3g}, and ε = {x[chosen]:.3g} is as good within noise"
    if not validation.beats_constant:
        title = "No ε predicts held-out rows clearly better than a constant"
    layout = {"xaxis": c.log_axis("Sparsity (ε)", x[-1], x[0]), "yaxis": c.axis("Held-out loss")}
    table = pd.DataFrame({"epsilon": x, "loss": losses, "standard error": errors})
    return Chart(title, "Lower is better. The band is one standard error.", traces, layout, table)


def stability_bars(study: RelevanceStudy, stability: Stability) -> Chart:
    table = stability.table(study)
    shown = heaviest((table["weight"] + table["chosen"] / 2).to_numpy(), 12)
    titles = {
        "chosen": "Chosen in",
        "with shuffled labels": "With shuffled labels",
        "it or a stand-in": "It or a stand-in",
        "beyond chance": "Beyond chance",
    }
    traces = [
        _kernel_bars(study.specs, table[column].to_numpy(), shown, xaxis=f"x{panel + 1}")
        for panel, column in enumerate(titles)
    ]
    traces[1]["marker"] = {"color": c.GREY}
    layout = c.side_by_side(
        [f"<b>{title}</b>" for title in titles.values()], range=[0, 1.25], showticklabels=False, showgrid=False
    )
    layout |= {"yaxis": c.rows_axis(c.kernel_labels(study.specs, shown)), "height": 70 + 26 * max(len(shown), 4)}
    reading = (
        f"Shares of {len(stability.chosen)} halves of the rows. “Beyond chance” is still kept at a sparsity that "
        f"leaves shuffled labels with nothing {percent(1 - CHANCE)} of the time. Stable means in most halves."
    )
    if any(len(study.specs[j].columns) == 2 for j in shown):
        reading += " A pair can owe its place to one member, so the title names only those that add something."
    return Chart(stability_finding(study, stability), reading, traces, layout, table)
