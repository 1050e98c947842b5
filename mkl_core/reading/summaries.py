"""Totals, subtotals and averages among the rows, told by their arithmetic."""

import re
from collections.abc import Callable
from itertools import takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mkl_core.phrases import row_list
from mkl_core.reading.cells import CellGrid
from mkl_core.reading.numerals import STYLES
from mkl_core.reading.options import ReadingLog
from mkl_core.reading.quantities import read_quantities, take_apart

_TOTAL = r"(?:grand |sub-?|sous-|zwischen|gesamt)?(?:tota+l[es]?|sum|summ[ae]|suma|gesamt|ergebnis)"
_STATISTICS: dict[str, Callable[[np.ndarray], float]] = {
    _TOTAL: np.sum,
    r"mean|average|avg|mittel(?:wert)?|durchschnitt|moyenne|medi[ao]|promedio|gemiddelde": np.mean,
    r"median": np.median,
    r"sd|std|stdev|st(?:d\.?|andard) dev(?:iation)?": lambda values: np.std(values, ddof=1),
    r"sem?": lambda values: np.std(values, ddof=1) / np.sqrt(len(values)),
    r"min(?:imum)?": np.min,
    r"max(?:imum)?": np.max,
    r"n|count": len,
}
_NAME = rf"(?i)^(?:(?:{'|'.join(_STATISTICS)})\W*|.* {_TOTAL}|{_TOTAL} .*)$"
_LABEL_COLUMNS, _SAMPLE_COLUMNS, _SAMPLE_ROWS, _MOST_TESTED = 3, 6, 10, 2_000
_MOST_BLOCKS = 200
_BEYOND_CHANCE, _TELLING = 1e-5, 0.1


def summary_rows(grid: CellGrid, rows: np.ndarray, log: ReadingLog) -> np.ndarray:
    """Those of the ``rows`` that sum up cases: all the others, or the ones since the last such row.

    A name says which statistic to test, and the last row is tested as a total in any language. Since “Average” may be a
    grade, a name's rows must nearly all agree, and beyond chance. Only names that end the table need less.
    """
    labels = [column.take(rows) for column in grid.columns[:_LABEL_COLUMNS]]
    names = _names(labels)
    tested = np.flatnonzero(names != "")
    if len(rows) > 3 and _ends_in_a_label_of_its_own(labels):
        tested = np.union1d(tested, [len(rows) - 1])
    if not 0 < len(tested) <= min(_MOST_TESTED, len(rows) - 2):
        return rows[:0]
    chances = _chances(grid, rows, tested, names)
    own = {name: tested[names[tested] == name] for name in names[tested]}
    last = takewhile(lambda place: len(own.get(names[place], ())) == 1 and names[place], range(len(rows))[::-1])
    ending = list(last)
    is_total = re.fullmatch(rf"{_TOTAL}\W*", names[-1], re.IGNORECASE)
    before, final = (sum(map(bool, row)) for row in grid.rows(rows[-2:]))
    found = ending if len(ending) > 1 or (ending and (chances[-1] < 1 or (is_total and final < before))) else []
    for places in own.values():
        agreeing = places[chances[places] < 1]
        if len(agreeing) >= 0.8 * len(places) and chances[agreeing].prod() < _BEYOND_CHANCE:
            found += agreeing.tolist()
    if ending and is_total and len(rows) - 1 not in found:
        log.warnings.append(
            f"Kept {row_list(rows[-1:] + 1)} as a case, since it does not add up. Delete it if it is a total."
        )
    return rows[found]


def _names(labels: list[pa.Array]) -> np.ndarray:
    """Each row's label, if that could name a statistic. Above a grand total, any label may name subtotals."""
    names = np.full(len(labels[0]), "", dtype=object)
    for cells in labels:
        words = pc.unique(cells.filter(pc.greater_equal(cells, "A")))
        words = words.filter(pc.match_substring_regex(words, _NAME)).to_pylist()
        if (
            len(cells) > 2
            and cells[-1].as_py() in words
            and 1 < pc.equal(cells, cells[-2]).true_count <= min(len(cells) / 3, _MOST_BLOCKS)
        ):
            words.append(cells[-2].as_py())
        named = pc.is_in(cells, pa.array(words, cells.type))
        names[named.to_numpy(zero_copy_only=False)] = cells.filter(named).to_pylist()
    return names


def _ends_in_a_label_of_its_own(labels: list[pa.Array]) -> bool:
    lasts = ((cells, cells[-1].as_py()) for cells in labels)
    return any(not any(map(str.isdigit, last)) and pc.equal(cells, last).true_count == 1 for cells, last in lasts)


def _chances(grid: CellGrid, rows: np.ndarray, tested: np.ndarray, names: np.ndarray) -> np.ndarray:
    """For each row, how likely a case is to agree as well with its statistic. It is 1 where the row does not."""
    chances, is_case = np.ones(len(rows)), names == ""
    last = grid.rows(rows[tested[-1:]])[0]
    columns = [own.take(rows) for own, cell in zip(grid.columns, last, strict=True) if take_apart(cell)]
    if not (columns := columns[:_SAMPLE_COLUMNS]):
        return chances
    sample = [cell for cells in columns for cell in cells[:_SAMPLE_ROWS].to_pylist()]
    styles = [grid.style or max(STYLES, key=lambda style: sum(map(style.reads, sample))), *STYLES]
    values, start, previous = np.column_stack([read_quantities(cells, styles).values for cells in columns]), 0, 0
    for place in tested.tolist():
        # A mean may follow its total, so a block ends only where cases begin again.
        start = previous if is_case[previous:place].any() else start
        statistic = next(
            (own for name, own in _STATISTICS.items() if re.fullmatch(rf"(?i)({name})\W*", names[place])), np.sum
        )
        slack = [_rounding(cells[place].as_py()) for cells in columns]
        blocks = (values[span][is_case[span]] for span in (slice(start, place), slice(place or None)))
        chances[place] = min(_chance(values[place], slack, block, statistic) for block in blocks)
        is_case[place], previous = (True, previous) if chances[place] == 1 else (False, place)
    return chances


def _chance(row: np.ndarray, slack: list[float], block: np.ndarray, statistic: Callable[[np.ndarray], float]) -> float:
    """Most of the row's numbers must agree. A total may hold rates as well, so there one sure sum is enough."""
    each = []
    for value, error, column in zip(row, slack, block.T, strict=True):
        if not np.isnan(value) and len(column := column[np.isfinite(column)]) > 1 and (spread := np.ptp(column)):
            # The cases may have been rounded after they were added up.
            error *= 1 + np.sqrt(len(column)) * (statistic is np.sum and error < 0.5)
            as_near = max(np.mean(np.abs(column - value) <= error), min(error / spread, 0.5) / len(column) ** 2)
            # A cell that many cases have too, such as 0 or 1, agrees and yet shows nothing.
            as_near = as_near if as_near <= _TELLING else 0.99
            each.append(as_near if abs(value - statistic(column)) <= error else 1)
    agreeing = [chance for chance in each if chance < 1]
    is_sure = statistic is np.sum and min(agreeing, default=1) < 100 * _BEYOND_CHANCE
    return float(np.prod(agreeing)) if 2 * len(agreeing) > len(each) or is_sure else 1.0


def _rounding(cell: str) -> float:
    """Half a unit of the last digit that is written, and a little for the arithmetic."""
    decimals = re.search(r"[.,](\d+)\D*$", cell)
    return 0.5 * 10.0 ** -min(len(decimals[1]), 8) * 1.001 if decimals else 0.5
