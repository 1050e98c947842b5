"""The two forms a file takes on its way to a DataFrame, and the record of how a column was written."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mkl_core.reading.numerals import NumberStyle


@dataclass(frozen=True)
class ColumnForm:
    """How a column was written, beyond plain numbers or text.

    With ``has_words``, some cells were words and not numbers. ``labels`` pairs each code with its declared label.
    """

    unit: str = ""
    marks: NumberStyle | None = None
    has_words: bool = False
    labels: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class CellGrid:
    """Every cell of a text file or a sheet as trimmed text, titles and blank rows included."""

    columns: list[pa.Array]
    widths: np.ndarray | None = None  # cells written on each line; a sheet has no such thing
    separator: str | None = None
    style: NumberStyle | None = None  # set where numbers were written out by us, so need no guessing

    def filled(self) -> np.ndarray:
        """Which cells hold something, of shape (rows, columns)."""
        return np.array([pc.binary_length(column).to_numpy() > 0 for column in self.columns]).T

    def rows(self, positions: np.ndarray) -> list[tuple[str, ...]]:
        wanted = pa.array(positions)
        return list(zip(*(column.take(wanted).to_pylist() for column in self.columns), strict=True))


@dataclass(frozen=True)
class Body:
    """The table itself: names as written ("" where there is none) over columns of text or of numbers.

    A format may declare columns as ``strings`` or as ``categories``, and give the ``labels`` of their codes.
    """

    names: list[str]
    columns: list[pa.Array]
    file_rows: np.ndarray  # where each row stands in the file, counted from 1
    separator: str | None = None
    style: NumberStyle | None = None
    strings: frozenset[str] = frozenset()
    categories: frozenset[str] = frozenset()
    labels: dict[str, dict[str, str]] = field(default_factory=dict)
    index_columns: int = 0  # how many of the first columns are an index that pandas stored
    seeming_cases: frozenset[str] = frozenset()  # columns that look like the cases of a table to be transposed
