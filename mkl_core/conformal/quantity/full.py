"""Full conformal intervals from machines that learn from every row, under choices that the tuning rows made."""

from dataclasses import dataclass

import numpy as np

from mkl_core.arrays import Array
from mkl_core.conformal.pvalues import at_places
from mkl_core.data.schema import Rows
from mkl_core.ensemble.difficulty import DifficultyEstimator, in_column_order
from mkl_core.ensemble.exact_ridge import ExactStack, KernelMachines, left_out_of
from mkl_core.ensemble.members import Coded, Term
from mkl_core.ensemble.nearby import Nearby
from mkl_core.ensemble.spec import QUANTITY_RIDGES, QUANTITY_SHRINKAGE, FittedMembers
from mkl_core.ensemble.stacking import least_squares_weights
from mkl_core.kernels.preparation_limits import PreparationLimits
from mkl_core.lazy import cached_property
from mkl_core.progress import track
from mkl_core.resources import chunks


@dataclass(frozen=True)
class FullIntervals:
    """``shares`` is (terms, ridges). They, the terms and the difficulty come from the tuning rows.

    Those are neither ``in_calibration`` nor the ``mates`` of a calibration row, in its group. ``shift`` carries the
    predictions to the population that sampling weights describe, and comes from the tuning rows too.
    """

    fitted: FittedMembers
    limits: PreparationLimits
    terms: list[Term]
    ridges: tuple[float, ...]
    shares: Array
    nearby: Nearby | None
    difficulty: DifficultyEstimator
    rows: Rows
    targets: Array
    groups: Array | None
    in_calibration: Array
    mates: Array | None
    shift: float = 0.0

    @classmethod
    def fit(
        cls,
        fitted: FittedMembers,
        terms: list[Term],
        rows: Rows,
        targets: Array,
        groups: Array | None,
        tuning: Array,
        in_calibration: Array,
        sample_weight: Array | None = None,
    ) -> "FullIntervals":
        order, limits = np.flatnonzero(tuning), PreparationLimits.current()
        coded, wanted, units = fitted.coded(rows[order]), targets[order], None if groups is None else groups[order]
        laid_out = in_column_order(coded)
        members = (
            KernelMachines.fit(term, laid_out, None, limits, QUANTITY_RIDGES, wanted[None], units)
            for term in track(terms, "Fitting the blend")
        )
        left_out = left_out_of(members)[:, 0]
        weights = least_squares_weights(left_out, wanted, QUANTITY_SHRINKAGE)
        mixed = np.random.default_rng(0).permutation(len(order))  # a sorted table would give lopsided landmarks
        predictions = (weights @ left_out)[mixed]
        nearby, found = Nearby.fit(coded[1][mixed], groups)
        difficulty = DifficultyEstimator.fit(coded[1][mixed], predictions, wanted[mixed] - predictions, found)
        shares, mates = weights.reshape(len(terms), -1), None if groups is None else ~(tuning | in_calibration)
        shift = 0 if sample_weight is None else np.average(wanted - weights @ left_out, weights=sample_weight[order])
        return cls(
            fitted,
            limits,
            terms,
            QUANTITY_RIDGES,
            shares,
            nearby,
            difficulty,
            rows,
            targets,
            groups,
            in_calibration,
            mates,
            float(shift),
        )

    @property
    def weights(self) -> Array:
        return self.shares.sum(axis=1)

    @property
    def left_out(self) -> Array:
        """Each training row's prediction, by machines that learned without it and its group."""
        return self._on_all.weights @ left_out_of(self._on_all.members).reshape(-1, len(self.rows)) + self.shift

    def predict(self, new: Rows) -> Array:
        parts = chunks(len(new), 8 * len(self.rows))
        return np.concatenate([self._on_all(self.fitted.coded(new[part]))[0] for part in parts]) + self.shift

    def ends(self, new: Rows, places: Array, strangest: Array, weights: Array | None = None) -> Array:
        """The ends (places, rows, 2) `at_places` among the calibration rows, counted from the least strange.

        The calibration rows marked ``strangest`` count as stranger than any new row.
        """
        parts = chunks(len(new), 8 * len(self.rows))
        ends = [self._ends(self.fitted.coded(new[part]), places, strangest, weights) for part in parts]
        return np.concatenate(ends, axis=1)

    def _ends(self, coded: Coded, places: Array, strangest: Array, weights: Array | None) -> Array:
        """The new row misses by t. Rescaled to its size, a calibration row misses by a + b·t. They tie at two roots."""
        base, slope = self._on_all.with_row(coded, len(self.rows))
        base = base + self.shift
        centres, base, slope = base[:, -1:], base[:, :-1][:, self.in_calibration], slope[:, :-1][:, self.in_calibration]
        ratios = self._sizes_of(coded)[:, None] / self._calibration_difficulties
        a, b = ratios * (self.targets[self.in_calibration] - base - slope * centres), -ratios * slope
        bounded = (np.abs(b) < 1) & ~strangest
        b = np.where(bounded, b, 0)
        roots = a / (1 - b), -a / (1 + b)
        reaches = np.where(bounded, [-np.minimum(*roots), np.maximum(*roots)], np.inf)
        return centres + at_places(reaches, places, weights).T * [-1, 1]

    def _sizes_of(self, coded: Coded) -> Array:
        return self.difficulty(coded[1], self._on_tuning(coded)[0], self.nearby(coded[1]) if self.nearby else None)

    @property
    def _tuning(self) -> Array:
        return ~self.in_calibration if self.mates is None else ~(self.in_calibration | self.mates)

    @cached_property
    def _calibration_difficulties(self) -> Array:
        return self._sizes_of(self.fitted.coded(self.rows[self.in_calibration]))

    @cached_property
    def _on_all(self) -> ExactStack:
        return self._stack(np.ones(len(self.rows), dtype=bool))

    @cached_property
    def _on_tuning(self) -> ExactStack:
        return self._stack(self._tuning)

    def _stack(self, taught: Array) -> ExactStack:
        coded, members = self.fitted.coded(self.rows[taught]), []
        labelled = self.targets[None, taught], None if self.groups is None else self.groups[taught]
        for term, shares in zip(self.terms, self.shares, strict=True):
            if ridges := tuple(ridge for ridge, share in zip(self.ridges, shares, strict=True) if share > 0):
                members.append(KernelMachines.fit(term, coded, self._tuning[taught], self.limits, ridges, *labelled))
        return ExactStack(members, self.shares[self.shares > 0])
