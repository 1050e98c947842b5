"""What can be said of a dictionary before any label is seen."""

import pandas as pd

from mkl_core.phrases import counted, listing, percent
from mkl_core.studies.methods import method_of
from mkl_core.studies.relevance.likeness import LOOK_ALIKE_ALIGNMENT, Cost, Likeness


def cost(estimate: Cost) -> str:
    measurements = counted(len({name for spec in estimate.specs for name in spec.columns}), "measurement")
    return (
        f"{counted(len(estimate.specs), 'kernel')} on {measurements}. Weighing them should take {estimate.pace}, "
        f"and about {max(estimate.megabytes, 1):,.0f} MB."
    )


def explanation(estimate: Cost) -> str:
    return (
        "A kernel is one way of saying how alike two rows are. The model weighs them, and drops those that it does "
        "not need." + " On a table this big, the curved ones are low-rank approximations." * estimate.approximate
    )


def used_by(task: str, chosen: str | None) -> str:
    """Which predictors the choice of kernels reaches."""
    method, blend = method_of(chosen, task), method_of(None, task)
    if method is blend:
        return "These kernels are weighed on Relevance. They also join the recommended blend, which predicts."
    uses = "uses them too" if "kernels" in method.settings else "does not use them"
    return f"These kernels are weighed on Relevance. The method chosen on Calibration, “{method.label}”, {uses}."


def look_alikes(likeness: Likeness) -> str:
    if not (groups := likeness.look_alikes):
        return "No two kernels are look-alikes."
    return (
        f"{sum(map(len, groups)):,} kernels fall into {counted(len(groups), 'group')} of look-alikes. Within a group, "
        f"kernels are at least {LOOK_ALIKE_ALIGNMENT:.0%} aligned, and weight can move freely between them."
    )


def group_table(likeness: Likeness, weights: pd.Series | None = None) -> pd.DataFrame:
    """The groups of look-alikes or, given ``weights``, those that have any."""
    groups = likeness.look_alikes
    table = pd.DataFrame({"look-alikes": [_name(likeness, g) for g in groups], "kernels": list(map(len, groups))})
    if weights is None:
        return table
    table.insert(0, "weight together", [weights.iloc[group].sum() for group in groups])
    table = table[table["weight together"] > 0].sort_values("weight together", ascending=False)
    return table.assign(**{"weight together": table["weight together"].map(percent)})


def _name(likeness: Likeness, group: list[int]) -> str:
    """Such as "Linear: radius, perimeter or area, with texture"."""
    specs = [likeness.specs[j] for j in group]
    labels, subjects = dict.fromkeys(s.kernel.label for s in specs), dict.fromkeys(s.subject for s in specs)
    subject, shared = listing(subjects, "or"), set.intersection(*(set(spec.columns) for spec in specs))
    if len(shared) == 1 and all(len(spec.columns) == 2 and not spec.source for spec in specs):
        others = dict.fromkeys(name for spec in specs for name in spec.columns if name not in shared)
        subject = f"{listing(others, 'or')}, with {shared.pop()}"
    return f"{listing(labels, 'or', most=10)}: {subject}"
