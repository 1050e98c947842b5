"""Decide whether a column of cells holds numbers or text, and convert it."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mkl_core.phrases import counted, listing, quote, row_list
from mkl_core.reading.categories import listed_choices, with_one_spelling
from mkl_core.reading.numerals import (
    CURRENCY_SIGNS,
    GAPS_AMONG_NUMBERS,
    MARK_NAMES,
    MISSING,
    UNIT_SIGNS,
    NumberStyle,
    allowed_styles,
    looks_numeric,
    plain_spelling,
)
from mkl_core.reading.options import Findings, ReadOptions

FEW_VALUES = 10
EXACT_DIGITS = 15
_BOUND = re.compile(r"[<>≤≥]=?\s*[-+]?[\d.,]+")
# The accounting format of a spreadsheet writes 0 as "$ -" or "- €", and -5 as "$ (5)" or "($5)".
_SIGN, _SPACE = f"([{CURRENCY_SIGNS}])", "[ \u00a0]*"
_ACCOUNTING = {
    f"^(?:{_SIGN}{_SPACE}[-–]|[-–]{_SPACE}{_SIGN})$": r"\1\2 0",
    rf"^(?:{_SIGN}{_SPACE}\(|\({_SIGN}{_SPACE})([0-9.,]+)\)$": r"\1\2-\3",
}
_UNIT = re.compile(f"[{UNIT_SIGNS}]")


@dataclass
class ColumnReader:
    """Converts the columns of one table, and reports what it meets by file row."""

    style: NumberStyle
    options: ReadOptions
    file_rows: np.ndarray
    findings: Findings

    def __post_init__(self) -> None:
        self._own_markers = pa.array(["", *(marker.strip() for marker in self.options.missing)])
        self._not_gaps = {marker.strip() for marker in self.options.not_missing}
        usual = [marker for marker in MISSING if marker not in self._not_gaps]
        self._markers = pa.concat_arrays([self._own_markers, pa.array(usual, pa.string())])
        # A marker such as -999 also stands for -999.0.
        self._marked_values = self.style.parse(self._own_markers[1:])
        self.markers_met: set[str] = set()

    def as_written(self, cells: pa.Array) -> pd.Series:
        """The column as text, whatever it looks like."""
        cells = pc.cast(cells, pa.large_string())
        return _text(pc.if_else(pc.is_in(cells, self._own_markers), None, cells))

    def convert(self, name: str, cells: pa.Array) -> pd.Series | np.ndarray:
        """The column as int64, float64 or text."""
        if pa.types.is_floating(cells.type):
            return self._finite(name, cells.to_numpy(zero_copy_only=False, writable=True))
        is_gap = pc.is_in(cells, self._markers)
        if is_gap.true_count:
            self.markers_met.update(pc.unique(cells.filter(is_gap)).to_pylist())
            cells = pc.if_else(is_gap, None, cells)
        present = ~is_gap.to_numpy(zero_copy_only=False)
        if self._lists_choices(name, cells):
            return _text(cells)
        values = self.style.parse(cells)
        if np.isnan(values[present]).any():
            cells, values = self._respelt(name, cells, values)
        if np.isnan(values[present]).any():
            values = self._in_another_form(name, cells, values)
        strays = present & np.isnan(values)
        if self._holds_codes(name, cells, values, strays):
            return _text(cells)
        if strays.any() and not self._accepts_strays(name, cells, values, strays):
            return _text(with_one_spelling(name, cells, self.findings))
        values = self._finite(name, values)
        whole = (np.abs(values) < 10**EXACT_DIGITS).all() and (values == np.rint(values)).all()
        if whole and not pc.match_substring(cells, self.style.decimal).true_count:
            return values.astype(np.int64)
        return values

    def _lists_choices(self, name: str, cells: pa.Array) -> bool:
        """Whether the cells are certainly lists such as 1,2,4. Where they could be fractions too, warn."""
        if not (lists := listed_choices(cells)):
            return False
        if not looks_numeric(lists[0]):
            self.findings.notes.append(f"Kept {quote(name)} as text, since it holds lists such as {quote(lists[0])}.")
            return True
        if self.options.decimal is None:
            self.findings.warnings.append(
                f"In {quote(name)}, {quote(lists[0])} could be a number or a list of two choices, and was read as a "
                "number. Keep the column as text if it lists choices."
            )
        return False

    def _holds_codes(self, name: str, cells: pa.Array, values: np.ndarray, strays: np.ndarray) -> bool:
        """Whether the cells are digits that would change as numbers, such as 007 or a 19-digit id."""
        numbers = values[np.isfinite(values)]
        if (numbers != np.rint(numbers)).any() or strays.sum() > len(numbers):
            return False
        fragile = pc.match_substring_regex(cells, f"^(0[0-9]+|[-+]?[0-9]{{{EXACT_DIGITS + 1},}})$")
        if fragile.true_count:
            example = quote(cells.filter(fragile)[0].as_py())
            self.findings.notes.append(f"Kept {quote(name)} as text, so that codes such as {example} stay as written.")
        return bool(fragile.true_count)

    def _respelt(self, name: str, cells: pa.Array, values: np.ndarray) -> tuple[pa.Array, np.ndarray]:
        """Read ledger negatives and full-width digits, in a column that has ordinary fractions or many numbers."""
        # Among a few whole numbers, "1-" is more likely a grade than a debt.
        if not _is_varied(values[~np.isnan(values)]):
            return cells, values
        unread = pc.unique(cells.filter(pa.array(np.isnan(values))).drop_null())
        plain = pa.array([plain_spelling(cell) for cell in unread.to_pylist()], cells.type)
        readable = pa.array(~np.isnan(self.style.parse(plain)))
        unread, plain = unread.filter(readable), plain.filter(readable)
        if not len(unread):
            return cells, values
        self.findings.notes.append(f"In {quote(name)}, read cells like {quote(unread[0])} as {plain[0]}.")
        cells = pc.coalesce(plain.take(pc.index_in(cells, unread)), cells)
        return cells, self.style.parse(cells)

    def _in_another_form(self, name: str, cells: pa.Array, values: np.ndarray) -> np.ndarray:
        """Read a column that carries a unit sign, or is written in another style than the rest of the file."""
        written = cells
        if pc.match_substring_regex(cells, _SIGN).true_count:
            for pattern, plain in _ACCOUNTING.items():
                cells = pc.replace_substring_regex(cells, pattern, plain)
        respelt = pc.not_equal(cells, written)
        unread = cells.filter(pa.array(np.isnan(values))).drop_null()[:200].to_pylist()
        numeric = [cell for cell in unread if looks_numeric(cell.replace("-", "", 1))]
        if not numeric:
            return values
        signs = {sign for cell in numeric for sign in _UNIT.findall(cell)}
        unit = signs.pop() if len(signs) == 1 else None
        # Bare numbers among percentages could be on either scale.
        if unit and (unit != "%" or not np.nan_to_num(values).any()):
            cells = pc.utf8_trim_whitespace(pc.replace_substring(cells, unit, ""))
        else:
            unit = None
        readings = {style: style.parse(cells) for style in (self.style, *allowed_styles(self.options))}
        style = min(readings, key=lambda style: np.isnan(readings[style]).sum())
        better, read_before = readings[style], ~np.isnan(values)
        read_now = np.count_nonzero(~np.isnan(better))
        if read_now <= read_before.sum() or 2 * read_now < len(cells) - cells.null_count:
            return values
        if unit:
            self.findings.notes.append(f"Read {quote(name)} as numbers, without the sign {quote(unit)}.")
        if unit and respelt.true_count:
            row = pc.index(respelt, True).as_py()
            self.findings.notes.append(
                f"In {quote(name)}, read cells like {quote(written[row])} as {better[row]:.15g}."
            )
        if style.decimal != self.style.decimal:
            self.findings.warnings.append(
                f"Unlike the rest of the file, {quote(name)} was read with a decimal {MARK_NAMES[style.decimal]}, "
                f"as in {quote(numeric[0])}. Keep the column as text if these are not numbers."
            )
        elif style != self.style:
            self.findings.notes.append(f"Read {quote(name)} with grouped thousands, as in {quote(numeric[0])}.")
        return better

    def _accepts_strays(self, name: str, cells: pa.Array, values: np.ndarray, strays: np.ndarray) -> bool:
        """Whether this is a column of numbers despite the cells in `strays`, which are then reported."""
        numbers = values[~np.isnan(values)]
        if not len(numbers):
            return False
        words, varied = _text(cells)[strays], _is_varied(numbers)
        kept = words.isin(self._not_gaps)
        if kept.any() and not varied:
            return False
        # Beside a few whole numbers, "none" is one more level.
        is_gap = words.str.lower().isin(GAPS_AMONG_NUMBERS if varied else GAPS_AMONG_NUMBERS - {"none"})
        others = words[~is_gap & ~kept]
        # A measurement has no way to hold a marker that is not a gap, so that one is reported like any other word.
        gaps, words = words[is_gap & ~kept], words[~is_gap | kept]
        share = len(numbers) / (len(numbers) + len(others))
        bounds = all(map(_BOUND.fullmatch, others.unique()))
        accepted = share >= 0.98 or (len(words) == 1 < len(numbers)) or (varied and (share >= 0.8 or bounds))
        examples = (f"{quote(word)} in row {self.file_rows[row]}" for row, word in words[:3].items())
        where = listing([*examples, *[f"{len(words) - 3:,} more"] * (len(words) > 3)])
        if accepted:
            self.markers_met.update(gaps.unique())
        if accepted and len(words):
            self.findings.warnings.append(
                f"{quote(name)} holds numbers apart from {where}, read as missing. "
                "Correct the file, or keep the column as text."
            )
        elif not accepted and varied and share >= 0.5:
            self.findings.warnings.append(
                f"{quote(name)} was read as text: beside {counted(len(numbers), 'number')} it holds {where}. "
                "To read it as numbers, correct those cells or list them as missing values."
            )
        return accepted

    def _finite(self, name: str, values: np.ndarray) -> np.ndarray:
        if len(self._marked_values):
            values[np.isin(values, self._marked_values)] = np.nan
        infinite = np.isinf(values)
        if infinite.any():
            values[infinite] = np.nan
            self.findings.warnings.append(
                f"{quote(name)} is infinite in {row_list(self.file_rows[infinite])}, which was read as missing."
            )
        return values


def _is_varied(numbers: np.ndarray) -> bool:
    """Whether the numbers look like measurements rather than a few codes."""
    return bool((numbers != np.rint(numbers)).any()) or len(pd.unique(numbers)) > FEW_VALUES


def _text(cells: pa.Array) -> pd.Series:
    return pd.Series(cells, dtype="str")
