"""One column of new rows against the same column in training."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.studies.check.drift_sources import Lacking
from mkl_core.studies.check.drift_tests import (
    Difference,
    change_of_degrees,
    change_of_scale,
    in_numbers,
    in_shares,
    run_chance,
)

VALUES, GAPS, UNSEEN = "values", "gaps", "new categories"
_SHARE_OF_BUDGET = {"number": {VALUES: 0.8, GAPS: 0.2}, "category": {VALUES: 0.6, GAPS: 0.2, UNSEEN: 0.2}}
_LEVELS_TESTED = 20
_QUANTILES = np.linspace(0, 1, 101)
_FAR_SHARE = 0.02
_YEARS = (1900, 2100)
_LEAST_RUN = 20

LARGE, VERY_LARGE = 0.2, 1.0


@dataclass(frozen=True)
class Numbers:
    """Each side's percentiles, 0 to 100. ``moved`` is the mean's change, in training standard deviations.

    ``counts`` are the values on each side. Once ``blurred``, the percentiles are means of several rows.
    """

    before: Array
    after: Array
    moved: float
    ratio: float | None
    far_share: float
    outside_share: float
    counts: tuple[int, int]
    degrees: str | None = None
    blurred: bool = False

    @property
    def other_unit(self) -> bool:
        return bool(self.ratio or self.degrees)


@dataclass(frozen=True)
class Levels:
    """Each side's share of the commonest values, and the categories that training never saw, the commonest first."""

    names: tuple[str, ...]
    before: Array
    after: Array
    unseen: tuple[str, ...] = ()
    unseen_share: float = 0.0
    counts: tuple[int, int] = (0, 0)


@dataclass(frozen=True)
class ColumnDrift:
    """``differences`` holds each aspect's test, with a p-value that allows for the column's other tests.

    An aspect is certain if that is at most ``threshold``. For text, ``numbers`` are lengths in words. With
    ``follows_classes``, its values differ only as far as a changed mix of classes explains. It has ``lacking`` if its
    only new blanks are those of a whole source. Where the outcomes decide, a shift that is no fault is ``case_mix``,
    and a fault is ``survived`` if they rule out that it did harm.
    """

    name: str
    kind: str
    differences: dict[str, Difference]
    gaps: tuple[float, float]
    numbers: Numbers | None = None
    levels: Levels | None = None
    threshold: float = 0.0
    used: bool = True
    leaned_on: bool | None = None
    moves_on: bool = False
    follows_classes: bool = False
    case_mix: bool = False
    survived: bool = False
    lacking: Lacking | None = None
    date_form: str | None = field(default=None, repr=False)

    @property
    def certain(self) -> list[str]:
        """The aspects that differ by more than sampling error, the largest first."""
        sure = [aspect for aspect, found in self.differences.items() if found.p_value <= self.threshold]
        return sorted(sure, key=lambda aspect: -self.differences[aspect].size)

    @property
    def large(self) -> list[str]:
        """Those of them that are large enough to matter."""
        return [a for a in self.certain if self.differences[a].size >= LARGE or (a == VALUES and self.odd)]

    @property
    def odd(self) -> bool:
        """Whether it has values that no mix of the training rows would give."""
        return self.numbers is not None and (self.numbers.far_share >= _FAR_SHARE or self.numbers.other_unit)

    @property
    def size(self) -> float:
        """Of the largest certain difference, or else of the largest."""
        return max(self.differences[aspect].size for aspect in self.certain or self.differences)

    @property
    def p_value(self) -> float:
        return min(found.p_value for found in self.differences.values())

    @property
    def severity(self) -> int:
        """0 for fine, 1 to look into, and 2 where the model should not be relied on."""
        return 0 if self.follows_classes or self.case_mix else min(self._gravity, 2 - self.survived)

    @property
    def _gravity(self) -> int:
        large = [aspect for aspect in self.large if not (self.moves_on and aspect == VALUES)]
        if not self.used or not large:
            return int(self.used and self.moves_on and bool(self.leaned_on))
        if VALUES in large and self.kind == "number" and self.numbers and self.numbers.far_share >= 0.5:
            return 2
        if VALUES in large and self.numbers and self.numbers.other_unit:
            return 2
        very_large = any(self.differences[aspect].size >= VERY_LARGE for aspect in large)
        return 2 if very_large and self.leaned_on is not False else 1


def _snapped(values: Array, known: Array) -> Array:
    """A value that differs from a known one only by single precision is that one, or ties would seem to shift."""
    if not len(known):
        return values
    right = np.searchsorted(known, values).clip(max=len(known) - 1)
    left = known[(right - 1).clip(min=0)]
    nearest = np.where(np.abs(values - left) < np.abs(values - known[right]), left, known[right])
    return np.where(np.isclose(values, nearest, rtol=np.finfo(np.float32).eps, atol=0), nearest, values)


def of_numbers(name: str, old: Array, new: Array, far: Array, together: float) -> ColumnDrift:
    """``far`` marks the new values that lie far outside the training range."""
    before = np.sort(old[~np.isnan(old)])
    after = np.sort(_snapped(new[~np.isnan(new)], before))
    values, numbers = in_numbers(before, after, together), None
    if len(before) and len(after):
        if together > 1 and far.sum() >= len(after) / 2:  # a few large groups must not hide a wrong unit
            values = replace(values, p_value=min(values.p_value, 10 * run_chance(len(before), len(after), far.sum())))
        moved = (after.mean() - before.mean()) / before.std() if before[0] < before[-1] else np.nan
        degrees = change_of_degrees(before, after) if values.p_value < 0.05 else None
        ratio = change_of_scale(before, after) if values.p_value < 0.05 and not degrees else None
        ends = (side[np.rint(_QUANTILES * (len(side) - 1)).astype(int)] for side in (before, after))
        outside = float(np.mean((after < before[0]) | (after > before[-1])))
        far_share, counts = float(far.sum() / len(after)), (len(before), len(after))
        numbers = Numbers(next(ends), next(ends), float(moved), ratio, far_share, outside, counts, degrees)
    gaps, shares = _gaps(len(old), len(before), len(new), len(after), together)
    return ColumnDrift(name, "number", _allowing("number", {VALUES: values, GAPS: gaps}), shares, numbers)


def of_text(name: str, old: Array, new: Array, together: float) -> ColumnDrift:
    before, after = (np.array([len(text.split()) or np.nan for text in side], dtype=float) for side in (old, new))
    found = of_numbers(name, before, after, np.zeros(len(new), dtype=bool), together)
    return replace(found, kind="text", numbers=found.numbers and replace(found.numbers, ratio=None, degrees=None))


def of_categories(name: str, old: Array, new: Array, seen: list[str], together: float) -> ColumnDrift:
    """``seen`` has every category of training, of which ``old`` may be a sample."""
    before, after, known = Counter(old[old != ""]), Counter(new[new != ""]), set(seen)
    n_old, n_new = before.total(), after.total()
    # Chosen on both sides together, and ties by name, so that the choice favours neither.
    pooled = pd.Series(before + after, dtype=int).sort_index().sort_values(ascending=False, kind="stable")
    names = tuple(pooled.index[:_LEVELS_TESTED])
    was, now = (np.array([side[level] for level in names]) for side in (before, after))
    unseen = tuple(level for level, _ in after.most_common() if level not in known)
    strangers = sum(after[level] for level in unseen)
    # Left out in turn, the rows with a category of their own would each be new. That estimate varies twice as much.
    singles = sum(count == 1 for count in before.values())
    novel = in_shares(np.array([singles]), n_old, np.array([strangers]), n_new, 2 * together)
    if strangers * n_old <= singles * n_new:
        novel = Difference(1.0, 0.0)
    gaps, shares = _gaps(len(old), n_old, len(new), n_new, together)
    found = {UNSEEN: novel, VALUES: in_shares(was, n_old, now, n_new, together), GAPS: gaps}
    levels = Levels(names, was / max(n_old, 1), now / max(n_new, 1), unseen, strangers / len(new), (n_old, n_new))
    return ColumnDrift(name, "category", _allowing("category", found), shares, levels=levels)


def counts_on(old: Array, new: Array, n_training: int) -> bool:
    """Whether a column is a running number or a year, and the new rows carry on from where training stopped."""
    old, new = old[~np.isnan(old)], new[~np.isnan(new)]
    if len(old) < _LEAST_RUN or not len(new) or (old % 1).any() or np.median(new) < old.max():
        return False
    if _YEARS[0] <= old.min() and new.max() <= _YEARS[1]:
        return True
    return len(np.unique(old)) == len(old) and bool(np.ptp(old) <= 2 * n_training)


def _gaps(
    n_old: int, kept_old: int, n_new: int, kept_new: int, together: float
) -> tuple[Difference, tuple[float, float]]:
    old, new = n_old - kept_old, n_new - kept_new
    return in_shares(np.array([old]), n_old, np.array([new]), n_new, together), (old / n_old, new / n_new)


def _allowing(kind: str, found: dict[str, Difference]) -> dict[str, Difference]:
    shares = _SHARE_OF_BUDGET[kind]
    return {aspect: replace(one, p_value=min(1.0, one.p_value / shares[aspect])) for aspect, one in found.items()}
