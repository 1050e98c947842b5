"""Totals, subtotals and averages among the rows, told by their arithmetic."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mkl_core.phrases import row_list
from mkl_core.reading.cells import Grid
from mkl_core.reading.numerals import STYLES
from mkl_core.reading.options import Findings
from mkl_core.reading.quantities import read_quantities, take_apart

# A name makes a row worth testing, wherever it stands. The last row is tested in any language.
_NAME = (
    r"(?i)^(?:.* )?(?:(?:sub|sous|zwischen|gesamt)[- ]?)?(?:tota+l[es]?|sum|summ[ae]|suma|som|gesamt|ergebnis"
    r"|mean|average|avg|mittel(?:wert)?|durchschnitt|moyenne|medi[ao]n?|promedio|gemiddelde|sd|std|stdev|min|max|count"
    r")\b[^,;]{0,20}$"
)
_LABEL_COLUMNS, _SAMPLE_COLUMNS, _SAMPLE_ROWS, _MOST_TESTED = 3, 6, 10, 2_000
_STATISTICS = (np.sum, np.mean, np.median, np.std, lambda x: np.std(x, ddof=1), np.min, np.max, len)
_BEYOND_CHANCE = 1e-5


def summary_rows(grid: Grid, rows: np.ndarray, findings: Findings) -> np.ndarray:
    """Those of the ``rows`` that sum up the cases above them: all of those, or the ones since the last such row."""
    labels = [column.take(rows) for column in grid.columns[:_LABEL_COLUMNS]]
    names = np.full(len(rows), "", dtype=object)
    for cells in labels:
        words = pc.unique(cells.filter(pc.greater_equal(cells, "A")))
        named = pc.is_in(cells, words.filter(pc.match_substring_regex(words, _NAME)))
        names[named.to_numpy(zero_copy_only=False)] = cells.filter(named).to_pylist()
    tested = np.flatnonzero(names != "")
    if len(rows) > 3 and _is_unlike(labels):
        tested = np.union1d(tested, [len(rows) - 1])
    if not 0 < len(tested) <= min(_MOST_TESTED, len(rows) - 2):
        return rows[:0]
    last = grid.rows(rows[tested[-1:]])[0]
    places = [place for place, cell in enumerate(last) if take_apart(cell)][:_SAMPLE_COLUMNS]
    if not places:
        return rows[:0]
    columns = [grid.columns[place].take(rows) for place in places]
    sample = [cell for cells in columns for cell in cells[:_SAMPLE_ROWS].to_pylist()]
    styles = [grid.style or max(STYLES, key=lambda style: sum(map(style.reads, sample))), *STYLES]
    values = np.column_stack([read_quantities(cells, styles).values for cells in columns])
    is_case, start, found = ~np.isin(np.arange(len(rows)), tested), 0, list[int]()
    for place in tested.tolist():
        # A mean may follow its total, so a block ends only where cases begin again.
        start = next((last + 1 for last in reversed(found) if is_case[last:place].any()), 0)
        blocks = (values[first:place][is_case[first:place]] for first in {start, 0})
        slack = np.array([_rounding(cells[place].as_py()) for cells in columns])
        if any(_sums_up(values[place], slack, block, bool(names[place])) for block in blocks):
            found.append(place)
        else:
            is_case[place] = True
    # A category such as “average” agrees now and then by chance.
    agreeing = [
        place for place in found if 2 * (names[found] == names[place]).sum() > (names[tested] == names[place]).sum()
    ]
    if is_case[-1] and re.search("(?i)total|sum|gesamt", names[-1]) and (names == names[-1]).sum() == 1:
        findings.warnings.append(
            f"Kept {row_list(rows[-1:] + 1)} as a case, since it does not add up. Delete it if it is a total."
        )
    return rows[agreeing]


def _is_unlike(labels: list[pa.Array]) -> bool:
    """Whether the last row has a word of its own, or a blank, in one of the first columns."""
    lasts = ((cells, cells[-1].as_py()) for cells in labels)
    return any(not any(map(str.isdigit, last)) and pc.equal(cells, last).true_count == 1 for cells, last in lasts)


def _sums_up(row: np.ndarray, slack: np.ndarray, block: np.ndarray, is_named: bool) -> bool:
    """Whether most of the row's numbers are statistics of their columns. Without a name, chance must be ruled out."""
    chances = []
    for value, error, column in zip(row, slack, block.T, strict=True):
        if not np.isnan(value) and len(column := column[np.isfinite(column)]) > 1 and (spread := np.ptp(column)):
            # The cases may have been rounded after they were added up.
            near = [
                abs(value - own(column)) <= error * (1 + np.sqrt(len(column)) * (own is np.sum and error < 0.5))
                for own in _STATISTICS
            ]
            agrees = any(near if is_named else near[:2])
            chances.append(min(2 * error / spread, 1) / (len(column) ** 2 if near[0] else 1) if agrees else np.nan)
    agreeing = [chance for chance in chances if not np.isnan(chance)]
    return 2 * len(agreeing) > len(chances) and (is_named or np.prod(agreeing) < _BEYOND_CHANCE)


def _rounding(cell: str) -> float:
    """Half a unit of the last digit that is written, and a little for the arithmetic."""
    decimals = re.search(r"[.,](\d+)\D*$", cell)
    return 0.5 * 10.0 ** -min(len(decimals[1]), 8) * 1.001 if decimals else 0.5
