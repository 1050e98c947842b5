"""Which later rows belong together, and how many rows then count as one."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.conformal.protocols import Calibrated, Predictor, is_calibrated
from mkl_core.conformal.reference import Reference
from mkl_core.data.column_types import numbers_or_labels
from mkl_core.data.copies import copy_groups
from mkl_core.data.groups import repeating_id
from mkl_core.data.roles import require_column, role_of, with_text_names
from mkl_core.errors import InputError
from mkl_core.models.inputs import group_codes
from mkl_core.phrases import quote
from mkl_core.stats.weights import efficiency
from mkl_core.studies.deployment.remembered import origin_of


@dataclass(frozen=True)
class Groups:
    """``codes`` has each row's group, and is None if nothing is known of them. ``copies`` masks all but the first of
    rows that are copies. ``column`` gave the groups, and was ``found`` unless the user named it.
    """

    codes: Array | None
    copies: Array
    column: str | None = None
    found: bool = False

    @property
    def units(self) -> Array:
        return np.arange(len(self.copies)) if self.codes is None else self.codes

    @property
    def count(self) -> int:
        return len(np.unique(self.units[~self.copies]))

    @property
    def shared(self) -> bool:
        """Whether any rows share a group, other than as copies."""
        return bool(self.count < (~self.copies).sum())


def groups_of(
    model: Predictor, frame: pd.DataFrame, X: pd.DataFrame, target: str | None, groups: Any = None, find: bool = True
) -> Groups:
    """``groups`` is a column's name, or a value for each row. ``X`` is the model's own part of ``frame``."""
    frame, found = with_text_names(frame), groups is None
    if found and find:
        groups = usual_group(model, frame, target)
    if column := groups if isinstance(groups, str) else None:
        require_column(frame, column, "to group the rows by")
        if column == target:
            raise InputError(f"{quote(column)} is the outcome, so it cannot make the groups. Choose another column.")
        groups = frame[column]
    codes, copies = group_codes(groups, len(frame)), np.zeros(len(frame), dtype=bool)
    if find:
        copies = _copies(X, frame.get(target), codes)
    return Groups(codes, copies, column, found)


def usual_group(model: Predictor, frame: pd.DataFrame, target: str | None) -> str | None:
    """The column that kept the training rows together, or else an id that repeats."""
    if (own := origin_of(model).group) in frame and own != target:
        return own
    used = {*model.columns_, target, *origin_of(model).reserved}
    ids = {
        name: column
        for name, column in frame[[name for name in frame if name not in used]].items()
        if role_of(name, column, numbers_or_labels(column), is_first=name == frame.columns[0]).kind == "id"
    }
    return found[0] if (found := repeating_id(ids)) else None


def training_rows(reference: Reference) -> int:
    """Of which the reference may hold only a sample."""
    return int(reference.places.max()) + 1


def training_copies(reference: Reference) -> Array:
    """A mask of the kept training rows that copy an earlier one."""
    sides = [pd.DataFrame(reference.rows.numbers), pd.DataFrame(reference.rows.words)]
    return _copies(pd.concat(sides, axis=1, ignore_index=True))


def only_copies(model: Calibrated) -> bool:
    """Whether copies, and no column, are what made the training rows' groups."""
    return origin_of(model).group is None and bool(training_copies(model.reference_).any())


def rows_as_one(model: Calibrated, groups: Groups, old_copies: Array) -> float:
    """For a comparison with the training rows, copies aside. It takes the worst case: a group's rows are all alike."""
    n_old, n_new, old = int((~old_copies).sum()), int((~groups.copies).sum()), None
    if model.n_groups_ and not only_copies(model):
        # Older files keep only the ranked groups' number. Sizes are taken to vary as much as a geometric count does.
        size = getattr(model, "group_size_", None) or training_rows(model.reference_) / model.n_groups_
        old = max(1.0, 2 * size - 1)
    new = old or 1.0
    if groups.codes is not None:
        new = float(np.sum(np.bincount(groups.codes[~groups.copies]) ** 2) / n_new)
    old = 1 + ((old or new) - 1) * len(old_copies) / training_rows(model.reference_)
    return (old * n_new + new * n_old) / (n_old + n_new)  # the factor by which a difference's variance grows


def independent(model: Predictor, n_calibration: int) -> int:
    """How many of so many calibration rows are unrelated, whether or not the model counted a group as one."""
    return min(n_calibration, getattr(model, "n_groups_", None) or n_calibration)


def training_worth(model: Predictor) -> int | None:
    """The unrelated rows of equal weight that would be as precise as the training rows, if those are known."""
    if not is_calibrated(model):
        return None
    return max(round(independent(model, training_rows(model.reference_)) * efficiency(model.reference_.weights)), 1)


def shares_in_group(units: Array) -> Array:
    """Weights under which each group counts as one."""
    _, codes, sizes = np.unique(units, return_inverse=True, return_counts=True)
    return 1 / sizes[codes]


def _copies(X: pd.DataFrame, y: pd.Series | None = None, units: Array | None = None) -> Array:
    if (codes := copy_groups(X, y)) is None:
        return np.zeros(len(X), dtype=bool)
    # Equal rows of two named groups are two cases.
    return pd.DataFrame({"copy": codes, "unit": 0 if units is None else units}).duplicated().to_numpy()
