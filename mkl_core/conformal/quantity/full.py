"""Full conformal intervals from machines that learn from every row, under choices that the tuning rows made."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mkl_core.arrays import Array
from mkl_core.conformal.blend.members import FittedMembers
from mkl_core.conformal.blend.ridge import KernelMachines, RidgeMachine
from mkl_core.conformal.blend.stacking import stack_weights
from mkl_core.conformal.quantity.nearby import Nearby
from mkl_core.conformal.quantity.sizes import Sizes
from mkl_core.conformal.quantity.terms import RIDGES, SHRINKAGE, Coded, Term
from mkl_core.data.schema import Rows
from mkl_core.kernels.preparation_limits import PreparationLimits
from mkl_core.progress import track
from mkl_core.resources import chunks

Stack = list[tuple[Term, KernelMachines, Array]]


@dataclass(frozen=True)
class FullIntervals:
    """``shares`` is (terms, ridges). They, the terms and the sizes come from the tuning rows.

    Those are neither ``ranked`` nor the ``mates`` of a ranked row, in its group.
    """

    fitted: FittedMembers
    limits: PreparationLimits
    terms: list[Term]
    ridges: tuple[float, ...]
    shares: Array
    nearby: Nearby | None
    sizes: Sizes
    rows: Rows
    targets: Array
    groups: Array | None
    ranked: Array
    mates: Array | None

    @classmethod
    def fit(
        cls,
        fitted: FittedMembers,
        terms: list[Term],
        rows: Rows,
        targets: Array,
        groups: Array | None,
        tuning: Array,
        ranked: Array,
    ) -> "FullIntervals":
        order, limits = np.flatnonzero(tuning), PreparationLimits.current()
        coded, wanted, units = fitted.coded(rows[order]), targets[order], None if groups is None else groups[order]
        members = (
            KernelMachines.fit(term.kernel, term.view(coded), None, limits, RIDGES, wanted[None], units)
            for term in track(terms, "Fitting the blend")
        )
        left_out = np.array([machine.left_out[0] for member in members for machine in member.machines])
        weights = stack_weights(left_out @ left_out.T, left_out @ wanted, SHRINKAGE)
        mixed = np.random.default_rng(0).permutation(len(order))  # a sorted table would give lopsided landmarks
        predictions = (weights @ left_out)[mixed]
        nearby, found = Nearby.fit(coded[1][mixed], groups)
        sizes = Sizes.fit(coded[1][mixed], predictions, wanted[mixed] - predictions, found)
        shares, mates = weights.reshape(len(terms), -1), None if groups is None else ~(tuning | ranked)
        return cls(fitted, limits, terms, RIDGES, shares, nearby, sizes, rows, targets, groups, ranked, mates)

    @property
    def weights(self) -> Array:
        return self.shares.sum(axis=1)

    @property
    def left_out(self) -> Array:
        """Each training row's prediction, by machines that learned without it and its group."""
        each = (weights @ [one.left_out[0] for one in member.machines] for _, member, weights in self._on_all)
        return sum(each, np.zeros(len(self.rows)))

    def predict(self, new: Rows) -> Array:
        parts = chunks(len(new), 8 * len(self.rows))
        return np.concatenate([_predictions(self._on_all, self.fitted.coded(new[part])) for part in parts])

    def ends(self, new: Rows, places: Array, strangest: Array) -> Array:
        """The ends (places, rows, 2) at these places among the ranked rows, counted from the least strange.

        The ranked rows marked ``strangest`` count as stranger than any new row.
        """
        parts = chunks(len(new), 8 * len(self.rows))
        return np.concatenate([self._ends(self.fitted.coded(new[part]), places, strangest) for part in parts], axis=1)

    def _ends(self, coded: Coded, places: Array, strangest: Array) -> Array:
        """The new row misses by t. Rescaled to its size, a ranked row misses by a + b·t. The two tie at two roots."""
        base, slope = self._left_out_with(coded)
        centres, base, slope = base[:, -1:], base[:, :-1][:, self.ranked], slope[:, :-1][:, self.ranked]
        ratios = self._sizes_of(coded)[:, None] / self._ranked_sizes
        a, b = ratios * (self.targets[self.ranked] - base - slope * centres), -ratios * slope
        bounded = (np.abs(b) < 1) & ~strangest
        b = np.where(bounded, b, 0)
        roots = a / (1 - b), -a / (1 + b)
        reaches = np.where(bounded, [-np.minimum(*roots), np.maximum(*roots)], np.inf)
        return centres + np.sort(reaches)[:, :, places].T * [-1, 1]

    def _left_out_with(self, coded: Coded) -> tuple[Array, Array]:
        """The blend's left-out predictions for all n + 1 rows, as base + slope·y*, each of shape (new rows, n + 1)."""
        base, slope, one_base, one_slope = np.zeros((4, len(coded[0]), len(self.rows) + 1))
        for weight, machine, cross, diagonal in _values(self._on_all, coded):
            machine.add_row(cross, diagonal, one_base[:, None], one_slope)
            base += weight * one_base
            slope += weight * one_slope
        return base, slope

    def _sizes_of(self, coded: Coded) -> Array:
        return self.sizes(
            coded[1], _predictions(self._on_tuning, coded), self.nearby(coded[1]) if self.nearby else None
        )

    @property
    def _tuning(self) -> Array:
        return ~self.ranked if self.mates is None else ~(self.ranked | self.mates)

    @cached_property
    def _ranked_sizes(self) -> Array:
        return self._sizes_of(self.fitted.coded(self.rows[self.ranked]))

    @cached_property
    def _on_all(self) -> Stack:
        return self._stack(np.ones(len(self.rows), dtype=bool))

    @cached_property
    def _on_tuning(self) -> Stack:
        return self._stack(self._tuning)

    def _stack(self, taught: Array) -> Stack:
        coded, stack = self.fitted.coded(self.rows[taught]), []
        labelled = self.targets[None, taught], None if self.groups is None else self.groups[taught]
        for term, shares in zip(self.terms, self.shares, strict=True):
            if ridges := tuple(ridge for ridge, share in zip(self.ridges, shares, strict=True) if share > 0):
                view, preparing = term.view(coded), self._tuning[taught]
                member = KernelMachines.fit(term.kernel, view, preparing, self.limits, ridges, *labelled)
                stack.append((term, member, shares[shares > 0]))
        return stack


def _values(stack: Stack, coded: Coded) -> Iterator[tuple[float, RidgeMachine, Array, Array]]:
    for term, member, weights in stack:
        values = member.values(term.view(coded))
        yield from ((weight, machine, *values) for weight, machine in zip(weights, member.machines, strict=True))


def _predictions(stack: Stack, coded: Coded) -> Array:
    each = (weight * machine.predict(cross)[0] for weight, machine, cross, _ in _values(stack, coded))
    return sum(each, np.zeros(len(coded[0])))
