"""A few subgroups, by one column or by the sources that rows have. The cut never looks at the outcome."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import floor, log10

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.data.column_types import holds_numbers, numbers_or_labels
from mkl_core.data.dataset import Dataset
from mkl_core.data.dates import as_date, as_days
from mkl_core.data.roles import require_column, role_of
from mkl_core.data.schema import as_words
from mkl_core.data.set_types import typed
from mkl_core.data.sources import lacking_sources
from mkl_core.errors import InputError
from mkl_core.phrases import figure, quote

MAX_LEVELS = 8
UNSEEN = -1
BY_SOURCES = "sources"
_BANDS_BY_ROWS = ((0, 200, 600), (2, 3, 4))


@dataclass(frozen=True)
class Subgroups:
    """Bands between ``edges``, or else ``levels`` and perhaps all ``others``. Any blank cells come last.

    With ``sources``, the levels are patterns of those, and the table has no such ``column``.
    """

    column: str
    edges: tuple[float, ...] = ()
    levels: tuple[str, ...] = ()
    others: bool = False
    blanks: bool = False
    date_form: str | None = None
    sources: tuple[tuple[str, tuple[str, ...]], ...] = ()

    @classmethod
    def of_patterns(cls, frame: pd.DataFrame, sources: Mapping[str, Sequence[str]]) -> "Subgroups | None":
        """By the sources that each row has. None if all rows have the same, or if no two do."""
        named = tuple((name, tuple(columns)) for name, columns in sources.items())
        patterns = cls(BY_SOURCES, sources=named).column_in(frame) if named else pd.Series()
        return replace(cls.of(patterns), sources=named) if 1 < patterns.nunique() < len(patterns) else None

    def column_in(self, frame: pd.DataFrame) -> pd.Series:
        """What `codes` takes."""
        if not self.sources:
            return frame[self.column]
        lacking = lacking_sources(frame, dict(self.sources))
        patterns, places = np.unique(lacking.to_numpy(), axis=0, return_inverse=True)
        names = [f"without {', '.join(lacking.columns[own])}" if own.any() else "all sources" for own in patterns]
        return pd.Series(np.array(names, dtype=object)[places], frame.index, name=self.column)

    @classmethod
    def of(cls, column: pd.Series, date_form: str | None = None) -> "Subgroups":
        """A number with many values is cut into bands of about equal size, at round values."""
        name, column = str(column.name), numbers_or_labels(column)
        if holds_numbers(column) and column.nunique() > (1 if date_form else MAX_LEVELS):
            edges = _round_edges(column.dropna().to_numpy(dtype=float), whole=bool(date_form))
            return cls(name, edges, blanks=column.hasnans, date_form=date_form)
        words = pd.Series(as_words(column))
        sizes, blanks = words[words != ""].value_counts().sort_index(), bool((words == "").any())
        if len(sizes) + blanks < 2:
            raise InputError(f"{quote(name)} is the same in every row, so it makes no subgroups. Choose another.")
        if others := len(sizes) > MAX_LEVELS:
            sizes = sizes[sizes > 1].nlargest(MAX_LEVELS - 1)
            if sizes.empty:
                raise InputError(f"{quote(name)} differs in every row, so it makes no subgroups. Choose another.")
        levels = sorted(sizes.index, key=float if holds_numbers(column) else str)
        return cls(name, (), tuple(levels), others, blanks)

    @property
    def names(self) -> tuple[str, ...]:
        named = [*self.levels, *["(all others)"] * self.others]
        if self.edges and self.date_form:
            ends = [as_date(edge, self.date_form) for edge in self.edges]
            named = [f"before {ends[0]}", *(f"{a} to before {b}" for a, b in pairwise(ends)), f"{ends[-1]} and later"]
        elif self.edges:
            ends = [figure(edge, 12) if abs(edge) >= 10_000 else f"{edge:.12g}" for edge in self.edges]
            named = [f"under {ends[0]}", *(f"{a} to under {b}" for a, b in pairwise(ends)), f"{ends[-1]} and over"]
        return (*named, *["(blank)"] * self.blanks)

    def codes(self, column: pd.Series) -> Array:
        """Each row's place in `names`, or `UNSEEN`."""
        if self.edges:
            read = as_days(column, self.date_form) if self.date_form else pd.to_numeric(column, errors="coerce")
            values = read.to_numpy(dtype=float, na_value=np.nan)
            codes, blank = np.searchsorted(self.edges, values, side="right"), ~np.isfinite(values)
            unread = np.flatnonzero(np.isnan(values))
            unread = unread[as_words(column.iloc[unread]) != ""]
            codes[unread], blank[unread] = UNSEEN, False
        else:
            words = as_words(column)
            codes, blank = pd.Index(self.levels, dtype=object).get_indexer(words), words == ""
            codes[codes < 0] = len(self.levels) if self.others else UNSEEN
        return np.where(blank, len(self.names) - 1 if self.blanks else UNSEEN, codes)


def column_of(dataset: Dataset, name: str, purpose: str, kind: str | None = None) -> tuple[pd.Series, str | None]:
    """Any column but the target, over the labelled rows. Dates come as days, with their form."""
    if name == dataset.target:
        raise InputError(f"{quote(name)} is the column to predict, so it cannot be the one {purpose}. Choose another.")
    if name in dataset.X:
        return dataset.X[name], dataset.dates.get(name)
    require_column(pd.DataFrame(columns=list(dataset.roles)), name, purpose)
    return read_column(dataset.aside[name], kind)


def read_column(column: pd.Series, kind: str | None = None) -> tuple[pd.Series, str | None]:
    """As its set type ``kind`` says, or else as it looks."""
    name, plain = str(column.name), numbers_or_labels(column)
    if kind is None and role_of(name, column, plain, is_first=False).kind != "date":
        return plain, None
    found = typed(column, kind or "date", np.arange(1, len(column) + 1))
    return found.values.rename(name), found.form


def _round_edges(values: Array, whole: bool) -> tuple[float, ...]:
    """The roundest values that leave each band within a fifth of its due share."""
    bands = int(np.interp(len(values), *_BANDS_BY_ROWS))
    ordered, edges = np.sort(values), set()
    for share in np.arange(1, bands) / bands:
        low, exact, high = np.quantile(ordered, share + np.array([-0.2, 0, 0.2]) / bands, method="higher")
        top = floor(log10(max(abs(low), abs(high)) or 1))
        steps = (digit * 10.0**power for power in range(top, top - 11, -1) for digit in (1, 0.5))
        rounded = (float(f"{round(exact / step) * step:.12g}") for step in steps if step)
        edge = float(np.ceil(exact)) if whole else next((r for r in rounded if low <= r <= high), float(exact))
        edges.add(edge if ordered[0] < edge <= ordered[-1] else float(ordered[ordered > ordered[0]][0]))
    return tuple(sorted(edges))
