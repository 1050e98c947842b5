"""What the promise costs: multiple predictions, set sizes and interval widths."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mkl_core.phrases import counted, level, percent, quoted
from mkl_core.presentation.plots import chart as c
from mkl_core.presentation.plots.calibration import PERCENT, method_line, result_name
from mkl_core.presentation.plots.chart import Chart
from mkl_core.studies.calibration.comparison import difference, fewest
from mkl_core.studies.calibration.results import LEVELS, At, MethodResult, SetResult

DIGIT_WIDTH = 0.037  # as a share of a whole bar


def cost_by_level(results: Sequence[MethodResult], at: At) -> Chart:
    """Multiple predictions, or interval width, at the five usual levels."""
    sets, traces = isinstance(results[0], SetResult), []
    table = pd.DataFrame(
        {result_name(r): [r.cost(promise) for promise in LEVELS] for r in results},
        index=pd.Index(LEVELS, name="confidence"),
    )
    for result in results:
        costs = table[result_name(result)].replace(np.inf, np.nan).tolist()
        tips = c.hover(f"{result.label}: {percent(cost) if sets else f'{cost:.4g}'}" for cost in costs)
        traces.append(method_line(result, list(range(len(LEVELS))), costs, **tips))
    measure = "Multiple predictions" if sets else "Interval width"
    layout = {
        "xaxis": c.named_axis(list(map(level, LEVELS)), "Confidence"),
        "yaxis": c.axis(measure, rangemode="tozero", **(PERCENT if sets else {})),
    }
    reading = "Lower is more useful. A stricter promise costs " + (
        "more answers of “not sure”." if sets else "wider intervals."
    )
    if np.isinf(table).any(axis=None):
        reading += " A point is missing where some intervals are infinite."
    return Chart(_standing(results, at), reading, traces, layout, table.reset_index())


def _standing(results: Sequence[MethodResult], at: At) -> str:
    best, sets, promised = fewest(results, at), isinstance(results[0], SetResult), _named(results[0], at)
    if not any(result.cost(at) for result in results):
        return f"No multiple predictions at {promised}; at 99%, {percent(fewest(results, 0.99).cost(0.99))} or more"
    if all(np.isinf(result.cost(at)) for result in results):
        return f"At {promised}, every method gives infinite intervals"
    rivals = [r for r in results if r is not best]
    if not rivals:
        return f"What a stricter promise costs {quoted([best.label])}"
    if len({result.allowed(at) for result in results}) > 1:
        return "The methods give a small class different levels, so they cannot be ranked at your promise"
    if tied := [r for r in rivals if r.cost(at) == best.cost(at)]:
        return f"At {promised}, {quoted(r.label for r in (best, *tied))} are level"
    if any(r.cost(at) < best.cost(at) for r in rivals):
        return f"At {promised}, only a method with no guarantee beats “{best.label}”"
    gaps = [difference(r, best, at) for r in rivals]
    noise = ", though a rival is within noise" if any(abs(gap) <= margin for gap, margin in gaps) else ""
    return f"At {promised}, “{best.label}” {'is least often unsure' if sets else 'is narrowest'}{noise}"


def _named(result: MethodResult, at: At) -> str:
    promise = result.promise(at)
    return level(promise.level) if promise.one_level == promise.level else "the levels in use"


def set_counts(results: Sequence[SetResult], chosen: SetResult, at: At) -> Chart:
    """The chosen method comes first. The promise in use is marked among the usual levels, or has a row of its own."""
    results, promise = [chosen, *(result for result in results if result.key != chosen.key)], chosen.promise(at)
    single = all(result.promise(at).one_level == promise.level for result in results)
    rows: dict[str, At] = {level(own): own for own in sorted({*LEVELS, *[promise.level] * single})}
    marked = level(promise.level) if single else "in use"
    rows[marked] = at
    kinds = {
        "single": (c.SKY, ""),
        "multiple": (c.OUTCOME_COLOURS["not sure"], "/"),
        "empty": (c.OUTCOME_COLOURS["no answer"], ""),
    }
    names = {"single": "single: one label", "multiple": "multiple: not sure", "empty": "empty: no answer"}
    index, traces = pd.Index(rows, name="confidence"), []
    tables = {
        result_name(result): pd.DataFrame(map(result.set_counts, rows.values()), index, ["empty", "single", "multiple"])
        for result in results
    }
    for panel, table in enumerate(tables.values()):
        for kind, (colour, pattern) in kinds.items():
            texts = [_count_inside(count, chosen.n_test) for count in table[kind]]
            trace = c.bars(
                table[kind],
                colour,
                texts,
                xaxis=f"x{panel + 1}",
                legendgroup=kind,
                **c.hover(f"{n:.1f} {kind}" for n in table[kind]),
            )
            trace["marker"]["pattern"] = {"shape": pattern, "fgopacity": 0.25, "fillmode": "overlay"}
            trace |= {
                "textposition": "inside",
                "insidetextanchor": "middle",
                "textangle": 0,
                "constraintext": "none",
                "textfont": {"color": "#111"},
            }
            traces.append(trace | ({} if panel else {"name": names[kind]}))
    layout = c.side_by_side(
        [f"<b>{name.replace(', ', ',<br>')}</b>" for name in tables], showticklabels=False, showgrid=False
    )
    layout |= {
        "yaxis": c.rows_axis([f"<b>▸ {name}</b>" if name == marked else name for name in rows]),
        "barmode": "stack",
        "height": 340,
        "margin": {"l": 8, "r": 8, "t": 46, "b": 8},
    }
    layout["legend"] = c.LEGEND | {"y": -0.02, "yanchor": "top"}
    unsure, promised = tables[result_name(chosen)]["multiple"][marked], _named(chosen, at)
    title = (
        f"Of {chosen.n_test:,} held-out cases, “{chosen.label}” is not sure of "
        f"{'fewer than 1' if 0 < unsure < 1 else f'{unsure:,.0f}'} at {promised}"
    )
    if not unsure:
        title = f"At {promised}, “{chosen.label}” makes no multiple prediction"
    reading = (
        f"{'Counts' if chosen.sample_weight is None else 'Weighted counts'} in a split, averaged over "
        f"{counted(len(chosen.splits), 'split')}. Multiple and empty sets are both referred."
    )
    if any(result.promise(at).lowered for result in results):
        reading += " In use, a small class gets the highest level that each method's rows support."
    return Chart(title, reading, traces, layout, pd.concat(tables, names=["method"]).reset_index())


def _count_inside(count: float, total: int) -> str:
    """Nothing for a sliver, where the digits would run into their neighbours. The tooltip has it."""
    digits = f"{count:.0f}"
    return digits if count >= max(0.5, DIGIT_WIDTH * len(digits) * total) else ""


def set_sizes(result: SetResult, at: At) -> Chart:
    sizes = result.sizes(at)
    shares = pd.Series(np.bincount(sizes, result.sampling, 3) / len(sizes), name="share")
    shares = shares.rename_axis("labels in the set")
    colours = [c.OUTCOME_COLOURS["no answer"], c.SKY] + [c.OUTCOME_COLOURS["not sure"]] * (len(shares) - 2)
    layout = {
        "xaxis": c.axis("Share of cases", range=[0, 1.15], **PERCENT),
        "yaxis": c.rows_axis([counted(n, "label") for n in shares.index]),
    }
    trace = c.bars(shares, colours, list(map(percent, shares)), hoverinfo="skip")
    return Chart(
        f"A set holds {result.mean(sizes):.2f} labels on average",
        "Smaller sets say more.",
        [trace],
        layout,
        shares.reset_index(),
    )


def confusion(result: SetResult, at: At) -> Chart:
    table = result.confusion(at)
    others = table.where(table.index.to_numpy()[:, None] != table.columns.to_numpy()).stack().dropna()
    (truth, offered), share = others.idxmax(), others.max()
    title = (
        f"“{truth}” is most often confused with “{offered}”: {percent(share)}"
        if share
        else "No class is confused with another"
    )
    heat = {
        "type": "heatmap",
        "z": table.to_numpy(),
        "zmin": 0,
        "zmax": 1,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "hoverinfo": "z",
    }
    heat |= {"colorscale": [[0, "rgba(138,143,152,0.1)"], [1, "rgba(43,127,195,0.6)"]]}
    rows, columns = np.indices(table.shape).reshape(2, -1)
    texts = [f"{share:.0%}" if len(table) <= 12 else "" for share in table.to_numpy().ravel()]
    numbers = {"type": "scatter", "mode": "text", "x": columns, "y": rows, "text": texts, "hoverinfo": "skip"}
    layout = {
        "xaxis": c.named_axis([c.literal(name, 18) for name in table.columns], "Label in the set"),
        "yaxis": c.rows_axis([c.literal(name, 18) for name in table.index]),
    }
    return Chart(
        title,
        "Each row is a true class: how often its sets hold each label.",
        [heat, numbers],
        layout,
        table.rename_axis("true class").reset_index(allow_duplicates=True),
    )
