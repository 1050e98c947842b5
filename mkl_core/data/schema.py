"""A table as plain arrays, before anything is learned from it."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from mkl_core.arrays import Array
from mkl_core.data.labels import as_labels
from mkl_core.errors import InputError
from mkl_core.lazy import cached_property
from mkl_core.phrases import counted, quoted

_LARGEST = 1e100


@dataclass(frozen=True)
class Rows:
    """Numbers (rows, p) with NaN for a gap, and words (rows, q) with "" for a gap."""

    numbers: Array
    words: Array

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, index: slice | Array) -> "Rows":
        return Rows(self.numbers[index], self.words[index])

    @property
    def blanks(self) -> Array:
        """A mask of shape (rows, p + q)."""
        return np.hstack([np.isnan(self.numbers), self.words == ""])

    def followed_by(self, other: "Rows") -> "Rows":
        return Rows(np.vstack([self.numbers, other.numbers]), np.vstack([self.words, other.words]))


@dataclass(frozen=True)
class Schema:
    """The columns that a model reads: each one's kind (number, category, text or id), and the ids it knows.

    A row lacks one of the ``sources`` if all of that source's columns are blank.
    """

    kinds: dict[str, str]
    ids: dict[str, tuple[str, ...]]
    sources: dict[str, tuple[str, ...]] = field(default_factory=dict)

    @property
    def number_columns(self) -> list[str]:
        """An id counts here, since it is read as its position in the kernel matrix."""
        return [name for name, kind in self.kinds.items() if kind in ("number", "id")]

    @property
    def word_columns(self) -> list[str]:
        return [name for name, kind in self.kinds.items() if kind in ("category", "text")]

    def on(self, columns: Collection[str]) -> "Schema":
        """Only those of its columns that are among ``columns``."""
        kinds = {name: kind for name, kind in self.kinds.items() if name in columns}
        sources = {name: own for name, own in self.sources.items() if all(column in kinds for column in own)}
        return Schema(kinds, {name: known for name, known in self.ids.items() if name in kinds}, sources)

    def lacking(self, rows: Rows) -> Array:
        """Which rows lack which sources, of shape (rows, sources)."""
        lacking = np.zeros((len(rows), len(self.sources)), dtype=bool)
        if self.sources and (blanks := rows.blanks).any():
            for source, places in enumerate(self._source_places):
                lacking[:, source] = blanks[:, places].all(axis=1)
        return lacking

    def having(self, rows: Rows) -> dict[str | None, Array]:
        """For each source that any of the rows lack, a mask of those that have it."""
        return {name: ~lacks for name, lacks in zip(self.sources, self.lacking(rows).T, strict=True) if lacks.any()}

    def absent(self, rows: Rows) -> Array:
        """Those of `Rows.blanks` that come of a lacking source. The others are gaps."""
        absent = np.zeros((len(rows), len(self.kinds)), dtype=bool)
        for lacks, places in zip(self.lacking(rows).T, self._source_places, strict=True):
            absent[np.ix_(lacks, places)] = True
        return absent

    @cached_property
    def _source_places(self) -> list[Array]:
        place = {name: index for index, name in enumerate([*self.number_columns, *self.word_columns])}
        return [np.array([place[name] for name in columns]) for columns in self.sources.values()]

    def read(self, frame: pd.DataFrame) -> Rows:
        """Take the columns by name, in any order."""
        if absent := [name for name in self.kinds if name not in frame.columns]:
            raise InputError(
                f"The new rows lack {counted(len(absent), 'column')} that the model uses: {quoted(absent)}. "
                "Add what is missing, under the same name as in training."
            )
        names = self.number_columns
        block = frame[names]
        for name, dtype in zip(names, block.dtypes, strict=True):
            if name in self.ids:
                block[name] = _positions(frame[name], self.ids[name])
            elif not pd.api.types.is_numeric_dtype(dtype):
                block[name] = _as_numbers(frame[name])
        numbers = np.ascontiguousarray(block.to_numpy(dtype=float, na_value=np.nan))
        if (wild := np.abs(numbers) > _LARGEST).any():
            row, column = np.argwhere(wild)[0]
            raise InputError(
                f"Column “{names[column]}” holds {numbers[row, column]:g} in row {row + 1}. "
                f"Infinity and values past {_LARGEST:g} cannot be used: correct the cell or leave it blank."
            )
        words = np.empty((len(frame), len(self.word_columns)), dtype=object)
        for position, name in enumerate(self.word_columns):
            words[:, position] = as_words(frame[name])
        return Rows(numbers, words)

    def frame(self, rows: Rows) -> pd.DataFrame:
        """The inverse of `read`."""
        numbers = pd.DataFrame(rows.numbers, columns=self.number_columns)
        for name, known in self.ids.items():
            numbers[name] = np.array(known, dtype=object)[numbers[name].to_numpy(dtype=int)]
        words = pd.DataFrame(np.where(rows.words == "", np.array(None), rows.words), columns=self.word_columns)
        return pd.concat([numbers, words], axis=1)


def as_words(column: pd.Series) -> Array:
    """Cells as trimmed text, "" for a gap, spelled as the table reader spells labels."""
    return as_labels(column).str.strip().fillna("").to_numpy(dtype=object)


def _as_numbers(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "mM":
        elapsed = column if column.dtype.kind == "m" else column - pd.Timestamp(0, tz=column.dt.tz)
        return elapsed / pd.Timedelta(days=1)
    numbers = pd.to_numeric(column, errors="coerce").astype("Float64").mask(column.isna())
    if (stray := np.flatnonzero(numbers.isna().to_numpy() & (as_words(column) != ""))).size:
        raise InputError(
            f"Column “{column.name}” held numbers in training, but row {stray[0] + 1} has “{column.iloc[stray[0]]}”. "
            "Correct the cell or leave it blank."
        )
    return numbers


def _positions(column: pd.Series, known: tuple[str, ...]) -> Array:
    ids = as_words(column)
    positions = pd.Index(known).get_indexer(ids)
    if unknown := list(dict.fromkeys(ids[positions < 0])):
        raise InputError(
            f"The kernel matrix lacks {counted(len(unknown), 'id')} of column “{column.name}”: {quoted(unknown)}. "
            "Add them to the matrix, or remove those rows."
        )
    return positions
