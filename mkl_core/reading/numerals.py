"""How numbers are written: decimal mark, digit grouping, and reading them in bulk."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mkl_core.phrases import quote
from mkl_core.reading.options import ReadingLog, ReadOptions

MISSING = ("", "?", "NA", "N/A", "n/a", "NaN", "nan", "NAN", "NULL", "null", "#N/A", "<NA>", "\\N")
# Among words these may be categories; among numbers they are gaps.
GAPS_AMONG_NUMBERS = frozenset({"-", "--", "–", "—", ".", "..", "na", "n.a.", "n/a", "nan", "null", "none", "missing"})
UNIT_SIGNS = "%$€£¥₹"
MARK_NAMES = {"": "none", ".": "point", ",": "comma", " ": "space", "'": "apostrophe"}
_GROUPING = {",": ",", ".": r"\.", " ": "[ \u00a0\u202f\u2009]", "'": "['’]"}


@dataclass(frozen=True)
class NumberStyle:
    """A decimal mark and a thousands separator ("" for none)."""

    decimal: str = "."
    thousands: str = ""

    @property
    def pattern(self) -> str:
        whole, mark = "[0-9]+", re.escape(self.decimal)
        if self.thousands:
            gap = _GROUPING[self.thousands]
            # Indian grouping, 12,34,567, has pairs before the last three digits.
            middle = "{2,3}" if self.thousands == "," else "{3}"
            whole = f"(?:[1-9][0-9]{{0,2}}(?:{gap}[0-9]{middle})*{gap}[0-9]{{3}}|{whole})"
        return f"[-+−]?(?:{whole}(?:{mark}[0-9]*)?|{mark}[0-9]+)(?:[eE][-+]?[0-9]+)?"

    def reads(self, cell: str) -> bool:
        return _MATCHERS[self].fullmatch(cell) is not None

    def marks_in(self, cells: pa.Array) -> "NumberStyle | None":
        """Itself, unless no cell has a mark, which leaves open how the next one's are meant."""
        return self if any(pc.match_substring(cells, mark).true_count for mark in ".,") else None

    def parse(self, cells: pa.Array) -> np.ndarray:
        """The cells as floats, with NaN for whatever is not a number in this style."""
        # A cast that fails is slow for each cell that it cannot read.
        if self.decimal == "." and all(
            not cell or _MATCHERS[STYLES[0]].fullmatch(cell) for cell in cells[:3].to_pylist()
        ):
            try:
                return pc.cast(cells, pa.float64()).to_numpy(zero_copy_only=False, writable=True)
            except pa.ArrowInvalid:
                pass  # some cell needs the slower route
        is_number = pc.match_substring_regex(cells, f"^(?:{self.pattern}|(?i:[-+]?inf(?:inity)?))$")
        plain = pc.replace_substring(pc.if_else(is_number, cells, None), "−", "-")
        if self.thousands:
            plain = pc.replace_substring_regex(plain, _GROUPING[self.thousands], "")
        plain = pc.replace_substring(plain, self.decimal, ".")
        return pc.cast(plain, pa.float64()).to_numpy(zero_copy_only=False, writable=True)


STYLES = tuple(NumberStyle(decimal, gap) for decimal in ".," for gap in ("", *_GROUPING) if gap != decimal)
_MATCHERS = {style: re.compile(style.pattern) for style in STYLES}
_ANY_STYLE = re.compile("|".join(style.pattern for style in STYLES))
_BARE = f"{UNIT_SIGNS} \u00a0\u202f"


def looks_numeric(cell: str) -> bool:
    """Whether a cell is a number in any style, with or without a per cent or currency sign."""
    return _ANY_STYLE.fullmatch(cell.strip(_BARE)) is not None or cell.lower().lstrip("+-") == "inf"


def allowed_styles(options: ReadOptions) -> list[NumberStyle]:
    """The styles that the overrides leave open."""
    return [s for s in STYLES if options.decimal in (None, s.decimal) and options.thousands in (None, s.thousands)]


def guess_style(sample: Iterable[str], separator: str | None, options: ReadOptions, log: ReadingLog) -> NumberStyle:
    """The style that reads most of the sampled cells, with a warning if another reads them differently."""
    # Only the shape of a number matters here, and there are few shapes.
    cells, to_shape = [cell for cell in sample if not cell.isdigit()], str.maketrans("23456789", "11111111")
    every = [cell.translate(to_shape) for cell in cells]
    shapes = {shape: count for shape, count in Counter(every).items() if _ANY_STYLE.fullmatch(shape)}
    marked = [cell for cell, shape in zip(cells, every, strict=True) if shape in shapes]
    reads = {
        style: sum(count for shape, count in shapes.items() if style.reads(shape)) for style in allowed_styles(options)
    }
    tied = [style for style, count in reads.items() if count == max(reads.values())]
    example = next((cell for cell in marked if "." in cell or "," in cell), None)
    best = tied[0]
    if example and "," in example and separator == ";":
        best = next((style for style in tied if style.decimal == ","), best)

    rival = next((style for style in tied if style.decimal != best.decimal), None)
    # Three decimals after a point are ordinary, unless semicolons hint at a decimal-comma country.
    if example and rival and ("," in example or separator == ";"):
        one, other = (f"{style.parse(pa.array([example]))[0]:.15g}" for style in (best, rival))
        log.warnings.append(
            f"{quote(example)} could mean {one} or {other}, and no other number in the file settles it. "
            f"It was read as {one}; set the decimal mark to {quote(rival.decimal)} if that is wrong."
        )
    for option, mark in (("decimal", best.decimal), ("thousands", best.thousands)):
        if getattr(options, option) is None:
            shown_by = (cell for cell in marked if re.search(_GROUPING[mark], cell) and best.reads(cell))
            evidence = next(shown_by, None) if mark else None
            reason = f"Numbers are written like {quote(evidence)}." if evidence else "No number seen has one."
            log.guess(option, mark, MARK_NAMES[mark], reason)
            if option == "thousands" and mark == "." and evidence:
                log.notes.append(f"Took the point in numbers like {quote(evidence)} for a thousands separator.")
    return best
