"""The blend's machines on one coding of the rows: the plain ones, and the focused ones for any scales."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from mkl_core.arrays import Array
from mkl_core.conformal.blend.focus import FocusedMember, LinkSums
from mkl_core.conformal.blend.members import BlendSpec, FittedMembers
from mkl_core.conformal.blend.ridge import KernelMachines, RidgeMachine
from mkl_core.data.schema import Rows
from mkl_core.progress import track
from mkl_core.resources import chunks


class Committee:
    """``rows`` are the training rows, followed by the new one if it helped to prepare. ``targets`` is (outputs, n)."""

    def __init__(
        self,
        spec: BlendSpec,
        fitted: FittedMembers,
        rows: Rows,
        preparing: Array | None,
        targets: Array,
        groups: Array | None,
        row_weights: Array | None,
    ) -> None:
        self.fitted, self._spec, self._preparing, self._labelled = fitted, spec, preparing, (targets, groups)
        self._points, self._ranks = fitted.coded(rows)
        self._count, self._row_weights = targets.shape[1], row_weights

    @property
    def labels(self) -> list[str]:
        """Each machine's member. The focused ones come last."""
        spec = self._spec
        return [m.label for m in spec.members for _ in spec.ridges_of(m)] + [m.label for m in self._focused_members]

    @cached_property
    def plain(self) -> list[KernelMachines]:
        spec, views = self._spec, self.fitted.views_of(self._points, self._ranks)
        members = list(zip(self.fitted.members, views, map(spec.ridges_of, spec.members), strict=True))
        return [
            KernelMachines.fit(member.kernel, view, self._preparing, spec.limits, ridges, *self._labelled)
            for member, view, ridges in track(members, "Fitting the blend")
        ]

    def focused(self, scales: Array) -> list[KernelMachines]:
        if not (self._spec.focus and scales.any()):
            return []
        limits = replace(self._spec.limits, width_rows=self._spec.focus.width_rows)
        views = ((m, m.view(self._points, self._ranks, scales)) for m in self._focused_members)
        return [KernelMachines.fit(m.kernel, v, self._preparing, limits, (m.ridge,), *self._labelled) for m, v in views]

    def scales(self) -> Array:
        """From the training rows alone."""
        focus = self._spec.focus
        return focus.scales(self._sums.links()) if focus else np.zeros(self._points.shape[1])

    def scales_with(self, new: Rows, candidates: Array) -> Iterator[Array]:
        """For each new row, the scales (labels, columns) of all n + 1 rows under each candidate label."""
        if not (focus := self._spec.focus):
            yield from np.zeros((len(new), len(candidates), 1))
            return
        for part in chunks(len(new), self._points.shape[1]):
            for ranks in self.fitted.coded(new[part])[1]:
                yield focus.scales(self._sums.with_row(ranks, candidates).links())

    def updates(self, new: Rows, scales: Array, focused: list[KernelMachines]) -> tuple[Array, Array]:
        """`RidgeMachine.add_row` for every machine, along the second axis of base and slope."""
        count = sum(len(member.machines) for member in self.plain + focused)
        base = np.empty((len(new), count, len(self._labelled[0]), self._count + 1))
        slope = np.empty((len(new), count, self._count + 1))
        for place, (machine, cross, diagonal) in enumerate(self._values(new, scales, focused)):
            machine.add_row(cross, diagonal, base[:, place], slope[:, place])
        return base, slope

    def predictions(self, new: Rows, scales: Array, focused: list[KernelMachines]) -> Array:
        """Of shape (machines, outputs, new rows)."""
        return np.array([machine.predict(cross) for machine, cross, _ in self._values(new, scales, focused)])

    def moves(self, new: Rows, scales: Array, focused: list[KernelMachines], weights: Array) -> Array:
        """`RidgeMachine.moves` for the machines' weighted sum."""
        each = zip(weights, self._values(new, scales, focused), strict=True)
        start = np.zeros((len(new), len(self._labelled[0]), 1))
        return sum((weight * machine.moves(cross) for weight, (machine, cross, _) in each if weight), start)

    def _values(
        self, new: Rows, scales: Array, focused: list[KernelMachines]
    ) -> Iterator[tuple[RidgeMachine, Array, Array]]:
        coded = self.fitted.coded(new)
        views = self.fitted.views_of(*coded) + [m.view(*coded, scales) for m in self._focused_members if focused]
        for member, view in zip(self.plain + focused, views, strict=True):
            cross, diagonal = member.values(view)
            yield from ((machine, cross, diagonal) for machine in member.machines)

    @property
    def _focused_members(self) -> list[FocusedMember]:
        return self._spec.focus.members if self._spec.focus else []

    @cached_property
    def _sums(self) -> LinkSums:
        return LinkSums.of(self._ranks[: self._count], self._labelled[0], self._row_weights)
