"""The tree of measurements, with its needed branches and their importance."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from mkl_core.phrases import counted, percent
from mkl_core.presentation.findings.clusters import ClusterNames
from mkl_core.presentation.findings.evidence import measure, verdict_of
from mkl_core.presentation.findings.p_values import p_text
from mkl_core.presentation.plots import chart as c
from mkl_core.presentation.plots.chart import Chart, Trace
from mkl_core.studies.relevance.evidence.study import EvidenceStudy
from mkl_core.studies.relevance.evidence.tree import LEAST_LIKENESS
from mkl_core.studies.relevance.evidence.verdicts import NEEDED, NO_EVIDENCE, TOO_FEW_GROUPS, VERDICTS

_COUNTED_AS = {NO_EVIDENCE: "with no evidence", TOO_FEW_GROUPS: "with too few groups to test"}
_TREE, _LONGEST_BAR, _GAP = 0.22, 0.36, 0.02  # of the width

Names = tuple[str, ...]


@dataclass(frozen=True)
class _Branch:
    rows: list[int]
    depth: float = 0.0
    needed: bool = False
    parts: tuple["_Branch", ...] = ()


def evidence_tree(study: EvidenceStudy, most: int = 14) -> Chart:
    """A row for each stand-in group, or for a whole needed cluster if room is short, and bars of importance."""
    rows = _rows(study, most)
    order, joins = _joined(study, rows)
    rows, tests, naming = [rows[row] for row in order], study.tests, ClusterNames(study.tests.index)
    start = _TREE + _GAP if joins else _GAP
    places: dict[int, list[int]] = {}
    for place, names in enumerate(rows):
        places.setdefault(tests.at[names[0], "group"], []).append(place)
    leads = [rows[own[0]][0] for own in places.values()]
    importance = {tests.at[names[0], "group"]: size for names, size in study.importance.items()}
    sizes = np.array([importance.get(group, 0.0) for group in places])
    lengths, middles = _LONGEST_BAR * sizes / (sizes.max() or 1), [float(np.mean(own)) for own in places.values()]
    texts = [
        " " + f"{percent(size)} · " * bool(size) + verdict_of(study, name)
        for name, size in zip(leads, sizes, strict=True)
    ]
    tips = c.hover(
        f"p (related) {p_text(tests.loc[list(names), 'p_related'].min())}, "
        f"p (needed) {p_text(tests.at[names[0], 'p_needed'])}: {', '.join(names)}"
        for names in rows
    )
    needed = [tests.at[names[0], "verdict"] == NEEDED for names in rows]
    leaves = {"color": [c.BLUE if own else c.GREY for own in needed], "size": [11 if own else 6 for own in needed]}
    bars = c.bars(lengths, c.BLUE if study.needed_sets else c.AMBER, texts, middles, base=start, width=0.7)
    words = {"x": list(start + lengths), "y": middles, "text": texts, "textposition": "middle right"}
    traces: list[Trace] = [
        bars | {"textposition": "none", "hoverinfo": "skip"},
        {"type": "scatter", "mode": "text", "cliponaxis": False, "hoverinfo": "skip", **words},
        *_branches(joins, order),
        {"type": "scatter", "mode": "markers", "x": [0] * len(rows), "y": list(range(len(rows))), "cliponaxis": False}
        | {"marker": leaves | {"opacity": 1}, **tips},
    ]
    parts = [naming.label(names) for names in rows]
    short = c.short_names((name for name, _ in parts), 30)
    labels = [short[name] + count for name, count in parts]
    labels = [f"<b>{label}</b>" if own else label for label, own in zip(labels, needed, strict=True)]
    layout = {
        "xaxis": c.axis(range=[-_GAP, 1], fixedrange=True) | c.BARE_AXIS,
        "yaxis": c.rows_axis(labels + [""] * (5 - len(labels))) | {"ticklabelstandoff": 8},
        "height": max(200, 30 + 25 * len(labels)),
        "margin": {"l": 8, "r": 30, "t": 12, "b": 8},
    }
    numbers = tests.loc[study.table.index].reset_index()  # without the directions, which can name a rare category
    return Chart(_title(study), _reading(study, rows, bool(joins)), traces, layout, numbers)


def _rows(study: EvidenceStudy, most: int) -> list[Names]:
    """The strongest first."""
    rank = {name: place for place, name in enumerate(n for v in VERDICTS for names in study.groups(v) for n in names)}
    leaves = sorted((tuple(sorted(names, key=rank.__getitem__)) for names in study.stand_ins), key=lambda n: rank[n[0]])
    rows, spare = list[Names](), most - len(study.needed_sets)
    for names in study.needed_sets:
        own = [leaf for leaf in leaves if leaf[0] in names]
        opened = len(own) - 1 <= spare
        rows += own if opened else [names]
        spare -= opened * (len(own) - 1)
    return [*rows, *(leaf for leaf in leaves if study.tests.at[leaf[0], "verdict"] != NEEDED)][:most]


def _joined(study: EvidenceStudy, rows: list[Names]) -> tuple[list[int], list[_Branch]]:
    """The tree pruned to these rows: their order, which keeps each branch together, and its forks."""
    row_of = {names[0]: row for row, names in enumerate(rows)}
    tops: dict[int, _Branch] = {}
    forks = []
    for place, cluster in enumerate(study.tree):
        names = [name for group in cluster.groups for name in study.stand_ins[group]]
        parts = sorted((tops.pop(part) for part in cluster.parts if part in tops), key=lambda part: min(part.rows))
        if len(parts) == 2:
            needed = any(set(names) <= set(own) for own in study.needed_sets)
            depth = _TREE * (1 - cluster.likeness) / (1 - LEAST_LIKENESS)
            tops[place] = _Branch(parts[0].rows + parts[1].rows, depth, needed, tuple(parts))
            forks.append(tops[place])
        elif own := [row_of[name] for name in names if name in row_of]:
            tops[place] = parts[0] if parts else _Branch(own)
    return [row for top in sorted(tops.values(), key=lambda top: min(top.rows)) for row in top.rows], forks


def _branches(forks: list[_Branch], order: list[int]) -> list[Trace]:
    def height(branch: _Branch) -> float:
        return float(np.mean([order.index(row) for row in branch.rows]))

    traces = []
    for fork in forks:
        first, second = fork.parts
        x, y = [first.depth, fork.depth, fork.depth, second.depth], [height(first)] * 2 + [height(second)] * 2
        traces.append(c.line(x, y, c.BLUE if fork.needed else c.GREY, width=4 if fork.needed else 1, hoverinfo="skip"))
    return traces


def _title(study: EvidenceStudy) -> str:
    counts, sets = Counter(study.tests["verdict"]), study.needed_sets
    said = {verdict: f"{counts[verdict]:,} {_COUNTED_AS.get(verdict, verdict)}" for verdict in VERDICTS}
    if counts[NEEDED] > len(sets):
        said[NEEDED] = f"{counts[NEEDED]:,} in {counted(len(sets), 'needed cluster')}"
    return f"Of {counted(len(study.tests), 'measurement')}: {', '.join(said[v] for v in VERDICTS if counts[v])}"


def _reading(study: EvidenceStudy, rows: list[Names], forked: bool) -> str:
    said = [f"A bar is the {measure(study)}."] * bool(len(study.importance))
    if forked:
        said.append(f"Branches join alike measurements{', and bold marks what is needed' * bool(study.needed_sets)}.")
    if any(len(names) > 1 for names in rows):
        said.append("A number after a name counts look-alikes.")
    if rest := len(study.tests) - sum(map(len, rows)):
        said.append(f"{rest:,} more {'is' if rest == 1 else 'are'} not drawn.")
    return " ".join(said) or "No measurement has a bar."
