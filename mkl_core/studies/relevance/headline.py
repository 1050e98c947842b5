"""What leads a sparse fit: a measurement, a pair, or a kernel on many columns."""

from dataclasses import dataclass

import numpy as np

from mkl_core.studies.relevance.naming import adds
from mkl_core.studies.relevance.path import RelevanceStudy

_STANDS_OUT = 2


@dataclass(frozen=True)
class MeasurementLead:
    """One side, or a pair's two. Each is a measurement, then its stand-ins, and ``share`` is that of them all."""

    sides: list[list[str]]
    share: float
    added_up: bool
    beyond_noise: bool


@dataclass(frozen=True)
class KernelLead:
    """A source or other wide kernel. Its ``driver`` contributes at least twice as much as any other of its columns."""

    kernel: int
    weight: float
    driver: str | None


def lead_of(study: RelevanceStudy) -> MeasurementLead | KernelLead:
    """For a study that keeps at least one kernel."""
    together = study.weights.groupby(study.subjects).transform("sum").to_numpy()
    kernel, shares = int(np.lexsort((study.weights, together))[-1]), study.totals("feature")
    if (spec := study.specs[kernel]).source or len(spec.columns) > 2:
        inside = shares[list(spec.columns)].nlargest(2)
        stands_out = len(inside) == 2 and inside.iloc[0] > _STANDS_OUT * inside.iloc[1]
        stands_out = stands_out and adds(study.task, study.dataset.groups, inside.index[0])
        return KernelLead(kernel, float(together[kernel]), inside.index[0] if stands_out else None)

    def side(name: str) -> list[str]:
        return sorted(study.stand_ins.get(name, (name,)), key=lambda member: -shares[member])

    def ranked(names: list[str]) -> list[list[str]]:
        return sorted(map(side, dict.fromkeys(names)), key=lambda members: -shares[members].sum())

    first, groups = ranked(shares.index[shares > 0].tolist() or list(spec.columns))[0], study.dataset.groups
    partners = ranked([other for name in first for other in study.partners(name) if other not in first])
    sides = [first, *(other for other in partners[:1] if adds(study.task, groups, other[0], first[0]))]
    sides.sort(key=lambda members: study.dataset.X.columns.get_loc(members[0]))
    return MeasurementLead(
        sides,
        float(sum(shares[members].sum() for members in sides)),
        any(np.count_nonzero(shares[members]) > 1 for members in sides),
        len(sides) == 2 or adds(study.task, groups, first[0]),
    )
