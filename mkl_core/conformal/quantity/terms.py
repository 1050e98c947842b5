"""The kernels of a quantity's blend, each with the columns that it sees."""

from dataclasses import dataclass, replace

import numpy as np

from mkl_core.arrays import Array
from mkl_core.conformal.blend.focus import Focus, LinkSums
from mkl_core.conformal.blend.members import BlendSpec, FittedMembers
from mkl_core.kernels.families import Kernel

Coded = tuple[Array, Array]

RIDGES = (0.02, 0.3, 10.0)
SHRINKAGE = 1.0


@dataclass(frozen=True)
class Term:
    """A kernel on some positions of the rows' values or ranks. A focused one multiplies them by ``scales``."""

    label: str
    kernel: Kernel
    positions: list[int]
    on_ranks: bool
    scales: Array | None = None

    def view(self, coded: Coded) -> Array:
        columns = coded[self.on_ranks][:, self.positions]
        return columns if self.scales is None else columns * self.scales

    def resolved(self, coded: Coded, width_rows: int) -> "Term":
        return replace(self, kernel=self.kernel.resolved_on_sample(self.view(coded), width_rows))


def part_of(coded: Coded, rows: Array | slice) -> Coded:
    return coded[0][rows], coded[1][rows]


def terms_of(spec: BlendSpec, fitted: FittedMembers, coded: Coded, targets: Array) -> list[Term]:
    """The plain members, and then the focused ones."""
    pairs = zip(spec.members, fitted.members, strict=True)
    plain = [Term(asked.label, member.kernel, member.positions, member.on_ranks) for asked, member in pairs]
    return plain + (focused_terms(spec.focus, coded, targets) if spec.focus else [])


def focused_terms(focus: Focus, coded: Coded, targets: Array) -> list[Term]:
    """Kernels on the columns that are linked with ``targets``. There are none if no column stands out."""
    scales = focus.scales(LinkSums.of(coded[1], targets[None]).links())
    if not (positions := np.flatnonzero(scales).tolist()):
        return []
    terms = (Term(m.label, m.kernel, positions, m.on_ranks, scales[positions]) for m in focus.members)
    return [term.resolved(coded, focus.width_rows) for term in terms]
