"""The blend's machines on one coding of the rows: the plain ones, and the focused ones for any scales."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from mkl_core.arrays import Array
from mkl_core.data.schema import Rows
from mkl_core.ensemble.exact_ridge import KernelMachines, kernel_values
from mkl_core.ensemble.members import Member, Term
from mkl_core.ensemble.screening import Focus, LinkSums
from mkl_core.ensemble.spec import BlendSpec, FittedMembers
from mkl_core.kernels.preparation_limits import PreparationLimits
from mkl_core.lazy import cached_property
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
        self._coded, self._measured = fitted.coded(rows), fitted.encoder.measured
        self._count, self._row_weights = targets.shape[1], row_weights

    def members(self, scales: Array) -> list[KernelMachines]:
        """The plain members, and then any that are focused by these ``scales``."""
        if not ((focus := self._spec.focus) and scales.any()):
            return self._plain
        limits = replace(self._spec.limits, width_rows=focus.width_rows)
        return self._plain + self._fit(focus.members, focus.terms(scales), limits)

    def scales(self) -> Array:
        """From the training rows alone."""
        focus = self._spec.focus
        return self._scales(focus, self._sums) if focus else np.zeros(self._coded[0].shape[1])

    def scales_with(self, new: Rows, candidates: Array) -> Iterator[Array]:
        """For each new row, the scales (labels, columns) of all n + 1 rows under each candidate label."""
        if not (focus := self._spec.focus):
            yield from np.zeros((len(new), len(candidates), 1))
            return
        for part in chunks(len(new), 12 * self._coded[0].shape[1] * max(candidates.size, 3)):
            ranks = self.fitted.coded(new[part])[1][:, self._measured]
            yield from self._scales(focus, self._sums.with_row(ranks, candidates))

    def updates(self, new: Rows, members: list[KernelMachines], weights: Array | None) -> tuple[Array, Array, Array]:
        """`RidgeMachine.add_row` for every machine, along the second axis of base and slope.

        The third result is `ExactStack.moves` under any ``weights``, which then costs little more.
        """
        count, outputs = sum(len(member.machines) for member in members), len(self._labelled[0])
        base, slope = (
            np.empty((len(new), count, outputs, self._count + 1)),
            np.empty((len(new), count, self._count + 1)),
        )
        moves = np.zeros((len(new), outputs, 1))
        for place, (machine, cross, diagonal) in enumerate(kernel_values(members, self.fitted.coded(new))):
            own = machine.add_row(cross, diagonal, base[:, place], slope[:, place])
            if weights is not None and weights[place]:
                own *= weights[place]
                moves = np.add(own, moves, out=own)
        return base, slope, moves

    def _scales(self, focus: Focus, sums: LinkSums) -> Array:
        own = focus.scales(sums.links())
        scales = np.zeros((*own.shape[:-1], len(self._measured)))
        scales[..., self._measured] = own
        return scales

    def _fit(self, members: list[Member], terms: Iterable[Term], limits: PreparationLimits) -> list[KernelMachines]:
        return [
            KernelMachines.fit(term, self._coded, self._preparing, limits, self._spec.ridges_of(own), *self._labelled)
            for term, own in zip(terms, members, strict=True)
        ]

    @cached_property
    def _plain(self) -> list[KernelMachines]:
        return self._fit(self._spec.members, track(self.fitted.members, "Fitting the blend"), self._spec.limits)

    @cached_property
    def _sums(self) -> LinkSums:
        return LinkSums.of(self._coded[1][: self._count, self._measured], self._labelled[0], self._row_weights)
