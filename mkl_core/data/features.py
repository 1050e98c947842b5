"""Sort a table's columns into measurements and those that are set aside."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.data import decisions
from mkl_core.data.column_types import holds_numbers, numbers_or_labels
from mkl_core.data.decisions import Decision
from mkl_core.data.follow_up import follow_up_columns
from mkl_core.data.gap_codes import evident_codes
from mkl_core.data.labels import as_labels
from mkl_core.data.owners import owner_column
from mkl_core.data.roles import FEATURE_KINDS, NUMBERS_AS_TEXT, TARGET_ROLE, Role, looks_like_weights, role_of
from mkl_core.data.set_types import typed
from mkl_core.outcomes import Outcome
from mkl_core.phrases import counted, quote

_RECOGNISED = ("id", "text", "filter")
_FEWEST_OWNERS = 8


@dataclass(frozen=True)
class Asked:
    """The user's choices about columns, as `make_dataset` describes them."""

    target: str
    exclude: Collection[str]
    include: Collection[str]
    types: Mapping[str, str]
    group: str | None
    order: str | None
    reserved: Mapping[str, "Reserved"]


@dataclass(frozen=True, eq=False)
class Reserved:
    """A column that is no measurement. Rows outside ``filled`` lack ``what`` it gives, and are set aside."""

    role: Role
    what: str
    filled: Array


@dataclass(eq=False)
class Features:
    """The labelled ``rows``' columns, as they are being sorted. ``ids`` are those that look like ids, used or not."""

    rows: pd.DataFrame
    asked: Asked
    values: dict[str, pd.Series] = field(default_factory=dict)
    roles: dict[str, Role] = field(default_factory=dict)
    ids: list[str] = field(default_factory=list)
    dates: dict[str, str] = field(default_factory=dict)
    decided: dict[str, Decision] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, rows: pd.DataFrame, asked: Asked, row_numbers: Array) -> "Features":
        """Each column judged by itself."""
        features = cls(rows, asked)
        for place, (name, column) in enumerate(rows.items()):
            if name == asked.target:
                features.roles[name] = TARGET_ROLE
            elif name in asked.reserved:
                features.roles[name] = asked.reserved[name].role
            else:
                features._add(name, column, place == 0, row_numbers)
        return features

    @property
    def usable(self) -> dict[str, pd.Series]:
        """Without the text and ids that are used on request."""
        return {name: held for name, held in self.values.items() if self.roles[name].kind in (*FEATURE_KINDS, "date")}

    def _add(self, name: str, original: pd.Series, is_first: bool, row_numbers: Array) -> None:
        asked, column = self.asked, numbers_or_labels(original)
        role, kind = role_of(name, original, column, is_first=is_first), asked.types.get(name)
        if role.kind == "id":
            self.ids.append(name)
        if name == asked.group:
            role = Role("group", "Rows that share its value stay together.")
        elif name in asked.exclude:
            role = Role("excluded", "It was left out on request.")
        elif name == asked.order and name not in asked.include and role.kind != "id":
            role = Role("date", "It puts the rows in order of time.")
        elif role.kind not in ("empty", "constant") and (kind or (role.kind == "date" and name in asked.include)):
            found = typed(original, kind or "date", row_numbers)
            role, original = found.role, found.values if kind == "text" else original
            self.warnings += found.warnings
            if role.kind not in ("id", "text"):
                self.values[name] = found.values
            if found.form:
                self.dates[name] = found.form
                self.notes.append(f"{quote(name)} is a date column. {role.reason}")
        elif role.kind in FEATURE_KINDS:
            self.values[name] = column
        elif role.kind in _RECOGNISED and role is not NUMBERS_AS_TEXT:
            self.decided[name] = decisions.set_aside(name, role.reason, name in asked.include)
        if name in asked.include and name not in self.values and role.kind not in ("group", "excluded"):
            role, self.values[name] = Role(role.kind, f"{role.reason} It is used on request."), original
        self.roles[name] = role
        if name in self.values and original.dtype.kind == "f" and (infinite := int(np.isinf(original).sum())):
            self.warnings.append(f"{quote(name)} is infinite in {counted(infinite, 'row')}, which counts as missing.")

    def read_gap_codes(self) -> tuple[dict[str, tuple[float, ...]], list[Decision]]:
        """Blank the evident codes. Setting a column of numbers to be numbers keeps them."""
        numbers = {name: column for name, column in self.values.items() if self.roles[name].kind == "number"}
        found = evident_codes({name: column.to_numpy(dtype=float) for name, column in numbers.items()})
        kept = {
            name: found.pop(name) for name in [*found] if name in self.asked.types and holds_numbers(self.rows[name])
        }
        for name, codes in found.items():
            self.values[name] = numbers[name].mask(numbers[name].isin(codes))
        made = [
            decisions.read_as_gaps(held, sum(numbers[name].isin(held[name]).sum() for name in held), "number", undone)
            for held, undone in ((found, False), (kept, True))
            if held
        ]
        return found, made

    def set_aside_twins_of_target(self) -> None:
        """When two joined files both hold the outcome, the later one's has the file's name added."""
        target = self.asked.target
        for name in [name for name in self.values if name.startswith(f"{target} (") and name.endswith(")")]:
            both = self.rows[name].notna()
            if both.any() and as_labels(self.rows[name][both]).eq(as_labels(self.rows[target][both])).mean() > 0.9:
                self._set_aside(name, Role("excluded", f"It is {quote(target)} again, and would give the answer away."))

    def set_aside_follow_up(self, outcome: Outcome) -> None:
        what = "is the status at the end of" if outcome.task == "regression" else "is the follow-up time of"
        for name, evident in follow_up_columns(self.usable, self.asked.target, outcome).items():
            if evident:
                reason = f"Its name says that it {what} {quote(self.asked.target)}, which is not known beforehand."
                self._set_aside(name, Role("follow-up", reason))

    def set_aside_weights(self) -> None:
        for name in [name for name, column in self.usable.items() if looks_like_weights(name, column)]:
            self._set_aside(name, Role("weight", "Its name says that it holds sampling weights."))

    def find_owner(self, outcome: Outcome) -> str | None:
        """An id that only its rows give away. It is set aside."""
        name = owner_column({name: held for name, held in self.usable.items() if name not in self.dates}, outcome.y)
        if name is None or name in self.asked.types:
            return None
        self.ids.append(name)
        self._set_aside(name, Role("id", "Rows that share its value are alike, as one person's visits are."))
        return name

    def set_aside_details_of(self, owners: Array) -> None:
        """Names, ids and notes pass for categories when they repeat. Counted once for each owner, they do not."""
        if owners.max() + 1 < _FEWEST_OWNERS:
            return
        for name, column in self.usable.items():
            # Short numbers that differ for each owner are more often measurements.
            if name in self.dates or (holds_numbers(column) and not column.min() >= 100_000):
                continue
            once = column[~pd.DataFrame({"owner": owners, "value": column}).duplicated()]
            if once.count() < _FEWEST_OWNERS or once.count() == column.count():
                continue
            if role_of(name, once, once, is_first=False).kind in ("id", "text"):
                reason = "Its values repeat only among rows that belong together, as names, ids and notes do."
                self._set_aside(name, Role("text", reason))

    def _set_aside(self, name: str, role: Role) -> None:
        if name in self.asked.types and role.kind != "follow-up":
            return
        self.decided[name] = decisions.set_aside(name, role.reason, name in self.asked.include)
        if name not in self.asked.include:
            self.roles[name] = role
            del self.values[name]
