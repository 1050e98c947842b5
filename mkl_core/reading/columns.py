"""Decide whether a column of cells holds numbers or text, and convert it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from mkl_core.phrases import counted, listing, quote, row_list
from mkl_core.reading.categories import listed_choices, with_one_spelling
from mkl_core.reading.cells import ColumnForm
from mkl_core.reading.numerals import (
    GAPS_AMONG_NUMBERS,
    MARK_NAMES,
    MISSING,
    NumberStyle,
    allowed_styles,
    looks_numeric,
)
from mkl_core.reading.options import ReadingLog, ReadOptions
from mkl_core.reading.quantities import Quantities, is_common, read_quantities, shifted, take_apart

FEW_VALUES = 10
EXACT_DIGITS = 15
_FEW_WORDS, _FEW_LEVELS = 3, 6
_SAMPLE = 200


@dataclass
class ColumnReader:
    """Converts the columns of one table, and reports what it meets by file row."""

    style: NumberStyle
    options: ReadOptions
    file_rows: np.ndarray
    log: ReadingLog

    def __post_init__(self) -> None:
        self._own_markers = pa.array(["", *(marker.strip() for marker in self.options.missing)])
        self._not_gaps = {marker.strip() for marker in self.options.not_missing}
        usual = [marker for marker in MISSING if marker not in self._not_gaps]
        self._markers = pa.concat_arrays([self._own_markers, pa.array(usual, pa.string())])
        # A marker such as -999 also stands for -999.0.
        self._marked_values = self.style.parse(self._own_markers[1:])
        self._styles = [self.style, *allowed_styles(self.options)]
        self.markers_met: set[str] = set()
        self.forms: dict[str, ColumnForm] = {}

    def as_written(self, cells: pa.Array) -> pd.Series:
        """The column as text, whatever it looks like."""
        cells = pc.cast(cells, pa.large_string())
        return _text(pc.if_else(pc.is_in(cells, self._own_markers), None, cells))

    def of_strings(self, name: str, cells: pa.Array) -> pd.Series | np.ndarray:
        """A column that its format declares as text. Units and bounds can be stored in no other way."""
        has_numbers = any(map(take_apart, cells[:_SAMPLE].drop_null().to_pylist()))
        if has_numbers and read_quantities(cells, self._styles).decorated.any():
            converted = self.convert(name, cells)
            if isinstance(converted, np.ndarray):
                return converted
        return self.as_written(cells)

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
        values, found, unit = self.style.parse(cells), None, ""
        if np.isnan(values[present]).any():
            found = read_quantities(cells, self._styles, values)
            values, unit = _measured(found)
        strays = present & np.isnan(values)
        if self._holds_codes(name, cells, values, strays):
            return _text(cells)
        if found:
            accepted = not strays.any() or self._accepts_strays(name, cells, values, strays, found)
            marks = found.style.marks_in(cells) if (~np.isnan(found.values)).any() else None
            self.forms[name] = ColumnForm(unit, marks, bool(strays.any()))
            if not accepted:
                return _text(with_one_spelling(name, cells, self.log))
            values = self._told(name, cells, values, unit, found)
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
            self.log.notes.append(f"Kept {quote(name)} as text, since it holds lists such as {quote(lists[0])}.")
            return True
        if self.options.decimal is None:
            self.log.warnings.append(
                f"In {quote(name)}, {quote(lists[0])} could be a number or a list of two choices, and was read as a "
                "number. Keep the column as text if it lists choices."
            )
        return False

    def _holds_codes(self, name: str, cells: pa.Array, values: np.ndarray, strays: np.ndarray) -> bool:
        """Whether the cells are digits that would change as numbers, such as 007 or a 19-digit id."""
        numbers = values[np.isfinite(values)]
        if (numbers != np.rint(numbers)).any() or strays.sum() > len(numbers):
            return False
        fragile = pc.match_substring_regex(cells, f"^(0[0-9]+[^0-9.,:]*|[-+]?[0-9]{{{EXACT_DIGITS + 1},}})$")
        if fragile.true_count:
            example = quote(cells.filter(fragile)[0].as_py())
            self.log.notes.append(f"Kept {quote(name)} as text, so that codes such as {example} stay as written.")
        return bool(fragile.true_count)

    def _told(self, name: str, cells: pa.Array, values: np.ndarray, unit: str, found: Quantities) -> np.ndarray:
        """The values, once the findings say how the cells became them."""
        notes, warnings, column, read = self.log.notes, self.log.warnings, quote(name), ~np.isnan(values)
        bare = read & (found.units == "") & (values != 0)
        if unit and bare.any():
            largest, signed = np.abs(values[bare]).max(), np.abs(values[read & ~bare])
            fractions = unit == "%" and largest <= 1 and largest < signed.min() and 50 * largest <= signed.max()
            values[bare] = shifted(values[bare], 2) if fractions else values[bare]
            row = int(bare.argmax())
            warnings.append(
                f"{column} is in {quote(unit)}, but has no unit in {row_list(self.file_rows[bare])}. "
                f"{quote(cells[row])} was read as {values[row]:.15g} {unit}. Correct the file if that is wrong."
            )
        if (shown := read & found.decorated & (found.sides == "")).any():
            row = int(shown.argmax())
            value = f"{values[row]:.15g}"
            example = f", so that {quote(cells[row])} is {values[row]:.6g}" * (value[:6] not in cells[row].as_py())
            notes.append(f"Read {column} as numbers{f' in {quote(unit)}' * bool(unit)}{example}.")
        notes += bound_notes(name, cells, np.where(read, found.sides, ""))
        if found.style != self.style:
            example = quote(cells.filter(pa.array(read & np.isnan(self.style.parse(cells))))[0])
            if found.style.decimal == self.style.decimal:
                notes.append(f"Read {column} with grouped thousands, as in {example}.")
            else:
                warnings.append(
                    f"Unlike the rest of the file, {column} was read with a decimal {MARK_NAMES[found.style.decimal]}, "
                    f"as in {example}. Keep the column as text if these are not numbers."
                )
        return values

    def _accepts_strays(
        self, name: str, cells: pa.Array, values: np.ndarray, strays: np.ndarray, found: Quantities
    ) -> bool:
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
        units = [unit for unit, _ in found.unit_counts()] if found.decorated[others.index].all() else []
        # One word in many cells, such as “not done”, says why a measurement is absent.
        reasons = not units and others.nunique() <= _FEW_WORDS and len(pd.unique(numbers)) > FEW_VALUES
        least = 0.5 if reasons else 0.8 if varied else 0.98
        accepted = share >= least or len(words) == 1 < len(numbers)
        examples = (f"{quote(word)} in row {self.file_rows[row]}" for row, word in words[:3].items())
        where = listing([*examples, *[f"{len(words) - 3:,} more"] * (len(words) > 3)])
        if accepted:
            self.markers_met.update(gaps.unique())
        if 1 < len(units) <= _FEW_WORDS:
            self.log.warnings.append(
                f"{quote(name)} mixes the units {listing(map(quote, units))}, so "
                f"{f'it has gaps for {where}' if accepted else f'it was read as text: it holds {where}'}. "
                "Convert its cells to one unit."
            )
        elif accepted and len(words):
            self.log.warnings.append(
                f"{quote(name)} holds numbers apart from {where}, read as missing. "
                "Correct the file, or keep the column as text."
            )
        elif not accepted and varied and share >= 0.5:
            self.log.warnings.append(
                f"{quote(name)} was read as text: beside {counted(len(numbers), 'number')} it holds {where}. "
                "To read it as numbers, correct those cells or set its type."
            )
        return accepted

    def _finite(self, name: str, values: np.ndarray) -> np.ndarray:
        if len(self._marked_values):
            values[np.isin(values, self._marked_values)] = np.nan
        infinite = np.isinf(values)
        if infinite.any():
            values[infinite] = np.nan
            self.log.warnings.append(
                f"{quote(name)} is infinite in {row_list(self.file_rows[infinite])}, which was read as missing."
            )
        return values


def bound_notes(name: str, cells: pa.Array, sides: np.ndarray) -> list[str]:
    return [
        f"In {quote(name)}, {counted(int(bounded.sum()), 'bound')} like {quote(cells[int(bounded.argmax())])} "
        f"counted as the value given. The true value may be {direction}."
        for side, direction in (("<", "lower"), (">", "higher"))
        if (bounded := sides == side).any()
    ]


def _measured(found: Quantities) -> tuple[np.ndarray, str]:
    """The values and the unit of a measurement. Cells that are more likely levels, such as “>2” or “1-”, get NaN."""
    numbers = found.values[~np.isnan(found.values)]
    unit, varied = found.unit, _is_varied(numbers)
    unit = unit if varied or is_common(unit) else ""
    values = found.in_unit(unit)
    marked = (found.sides != "") | (found.decorated & (found.units == ""))
    bounds_alone = marked.sum() == len(numbers) and {"<", ">"} <= set(found.sides) and len(pd.unique(numbers)) == 1
    if bounds_alone or (
        not varied and len(pd.unique(numbers)) <= min(len(numbers) / 2, _FEW_LEVELS) and marked.mean() > 0.02
    ):
        values[marked] = np.nan
    return values, unit


def _is_varied(numbers: np.ndarray) -> bool:
    """Whether the numbers look like measurements rather than a few codes."""
    return bool((numbers != np.rint(numbers)).any()) or len(pd.unique(numbers)) > FEW_VALUES


def _text(cells: pa.Array) -> pd.Series:
    return pd.Series(cells, dtype="str")
