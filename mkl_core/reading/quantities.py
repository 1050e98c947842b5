"""Numbers with something written round them: a unit, a bound, a ledger's minus, or the colons of a duration."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mkl_core.reading.numerals import UNIT_SIGNS, NumberStyle

DAYS = "days"
_CLOCK = "h:mm"
_SAMPLE = 200
_LETTERS = r"(?:°|[^\W\d_]){1,12}[23]?\.?"
_CELL = re.compile(
    rf"(?:(?P<side>[<>≤≥])=? ?)?(?P<front>[-+−(]? ?)(?P<sign>[{UNIT_SIGNS}]?) *(?P<inner>[-−(]?)"
    r"(?P<digits>[.,]?\d(?:[\d.,'’ ]*\d)?(?:[eE][-+]?\d+)?|[-–])(?:(?P<ledger>-)|\)?(?P<space> *)"
    rf"(?P<unit>[{UNIT_SIGNS}]|[x×]?10[*^]?\d+/\w+"
    rf"|(?:{_LETTERS}|(?=/))(?:[/·*^][\w.^]{{1,10}}){{0,3}}(?: {_LETTERS})?)?\)?)"
)
_DURATION = re.compile(r"(?:(-?\d+) days?,? \+?)?(-?)(\d{1,6}):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?")
_NO_UNIT = re.compile(r"[A-Z](?:[^\W\dA-Z]*\.?)(?: .*)?|(?i:[ap]\.?m\.?)")
_CAPITAL_MATTERS = re.compile(r"^M(?=W|Pa|Hz|J|V|[bB]|$)|(?<=^[mμunp])M$")
_COMMON_UNIT = re.compile(
    r"(?:[gmlLh]|[x×]?10[*^]?\d+|°[CF]?"
    r"|(?i:[kmμunp]g|[kcmμun]m|[dmμu]l|[mμunp]?mol|m?i?u|meq|mm ?hg|[kmh]?pa|psi|bpm|ms|kcal"
    r"|kwh?|k?hz|oz|ft|inch(?:es)?|mph|eur|usd|gbp|chf"
    r"|(?:lb|sec|second|min|minute|hr|hour|day|week|month|yr|year)s?))[23]?(?:/.*)?"
)


class Written(NamedTuple):
    """A cell taken apart. A duration has its ``days`` in place of digits."""

    digits: str | None
    unit: str = ""
    side: str = ""
    days: float = np.nan


def take_apart(cell: str) -> Written | None:
    cell = cell if cell.isascii() else unicodedata.normalize("NFKC", cell)
    if not (found := _CELL.fullmatch(cell)):
        if not (found := _DURATION.fullmatch(cell)):
            return None
        days, minus, hours, minutes, seconds = found.groups("0")
        total = int(hours) * 3600 + int(minutes) * 60 + float(seconds.replace(",", "."))
        length = (int(days) * 86_400 + (-total if minus else total)) / 86_400
        return Written(None, DAYS if found[1] or minus or int(hours) > 24 else _CLOCK, days=length)
    side, front, sign, inner, digits, ledger, space, unit = found.groups("")
    # Unless they are a common unit, letters after digits may make a code, a date or a place: 12A, 26 Jan or 8 am.
    if (
        cell.count("(") != cell.count(")")
        or (sign and unit)
        or (unit and not is_common(unit) and (not space or _NO_UNIT.fullmatch(unit)))
    ):
        return None
    if digits in "-–":  # an accountant's zero
        return Written("0", sign or unit) if (sign or unit) in tuple(UNIT_SIGNS[1:]) else None
    minus = "-" if (front + inner + ledger).strip("+ ") else ""
    return Written(minus + digits, sign or unit, side.replace("≤", "<").replace("≥", ">"))


def digits_of(cell: str) -> str:
    """The cell without its unit or bound, if it has any."""
    bare = cell[:1].isdigit() and cell[-1:].isdigit()
    return cell if bare or not (parts := take_apart(cell)) else parts.digits or ""


def is_common(unit: str) -> bool:
    return unit in UNIT_SIGNS or _COMMON_UNIT.fullmatch(unit) is not None


def same_unit(one: str, other: str) -> bool:
    """Whatever the spaces, the plural and the case, except where M is mega or molar."""
    folded = (_CAPITAL_MATTERS.sub("!", unit).casefold() for unit in (one, other))
    first, second = (re.sub(r"(?<=..)s$", "", re.sub(r"[ .]", "", unit)) for unit in folded)
    return first.replace("μ", "u") == second.replace("μ", "u")


@dataclass(frozen=True)
class Quantities:
    """A column's ``values``, with NaN for a cell that has none, each cell's unit and side, and the marks that read it.

    ``decorated`` masks the cells that were more than a plain number.
    """

    values: np.ndarray
    units: np.ndarray
    sides: np.ndarray
    decorated: np.ndarray
    style: NumberStyle

    def unit_counts(self) -> list[tuple[str, int]]:
        """The commonest first. Beside a duration, what looks like a time of day is one too."""
        merged: Counter[str] = Counter()
        for unit, count in Counter(self.units[self.decorated]).most_common(20):
            merged[next((usual for usual in merged if same_unit(usual, unit)), unit)] += count
        clocks = merged.pop(_CLOCK, 0)
        return [(unit, count + clocks * same_unit(unit, DAYS)) for unit, count in merged.most_common() if unit]

    @property
    def unit(self) -> str:
        """That of most cells, which may be none."""
        unit, count = next(iter(self.unit_counts()), ("", 0))
        # A unit that is written on only a few cells is likely there because it is not the others'.
        return unit if unit in UNIT_SIGNS or count > (~np.isnan(self.values) & (self.units == "")).sum() else ""

    def in_unit(self, unit: str) -> np.ndarray:
        """The values that are bare or in ``unit``, and NaN for the others."""
        own = [each for each in set(self.units) if not each or same_unit(DAYS if each == _CLOCK else each, unit)]
        return np.where(np.isin(self.units, own), self.values, np.nan)


def read_quantities(cells: pa.Array, styles: Sequence[NumberStyle], plain: np.ndarray | None = None) -> Quantities:
    """In the first of the ``styles``, unless another reads more. ``plain`` is what the first reads, if known."""
    style, values, digits = styles[0], styles[0].parse(cells) if plain is None else plain, cells
    unread = cells.filter(pa.array(np.isnan(values))).drop_null()
    if np.isnan(values).all() and not any(map(take_apart, unread[:_SAMPLE].to_pylist())):
        unread = unread[:0]
    written = {cell: parts for cell in pc.unique(unread).to_pylist() if (parts := take_apart(cell))}
    places = pc.index_in(cells, pa.array(written, cells.type)).fill_null(len(written)).to_numpy()
    bare, units, sides, days = zip(*written.values(), Written(None), strict=True)
    if written:
        digits = pc.if_else(np.isnan(values), pa.array(bare, cells.type).take(places), cells)
        values = style.parse(digits)
    for other in styles[1:]:
        # Each try costs a pass over the column, so it is made only if it reads a cell that is still unread.
        left = digits.filter(pa.array(np.isnan(values))).drop_null()[:_SAMPLE] if written else ()
        if any(other.reads(cell.as_py()) for cell in left):
            better = other.parse(digits)
            style, values = min((style, values), (other, better), key=lambda reading: np.isnan(reading[1]).sum())
    values = np.where(np.isnan(values), np.array(days)[places], values)
    decorated = np.array([*(cell != parts.digits for cell, parts in written.items()), False])[places]
    units_of, sides_of = (np.array(each, dtype=object)[places] for each in (units, sides))
    return Quantities(values, units_of, sides_of, decorated & ~np.isnan(values), style)


def with_unit(values: np.ndarray, unit: str) -> pa.Array:
    """Cells as a person would write numbers whose format declares their unit."""
    text = pa.array(values, from_pandas=True).cast(pa.string())
    return pc.binary_join_element_wise(text, unit, " ").fill_null("")


def shifted(values: np.ndarray, places: int) -> np.ndarray:
    """With the decimal point moved, so that 0.07 gives the same number as a written 7."""
    return np.array([float(f"{value:.15g}") for value in values * 10.0**places])
