"""Numbers and names as they read in a sentence."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from math import ceil, floor, log10

_LONGEST_QUOTE = 60
_WIDEST_RISK_RANGE = 50


def percent(share: float) -> str:
    """A share as a percentage that is never rounded to none or to all."""
    if 0 < share < 0.001:
        return "under 0.1%"
    if 0.999 < share < 1:
        return "over 99.9%"
    digits = 1 if share < 0.1 or share > 0.99 else 0
    return f"{100 * share:.{digits}f}".removesuffix(".0") + "%"


def in_a_hundred(share: float, ends: Iterable[float] | None = None) -> str:
    """Such as "about 30 in 100 (22 to 38)". The ends are rounded outwards, and nothing to none or to all."""

    def told(count: int) -> str:
        return "under 1" if count < 1 else "over 99" if count > 99 else str(count)

    count = round(100 * share)
    said = f"{'about ' * (0 < count < 100)}{told(count)} in 100"
    if ends is None:
        return said
    low, high = (round(100 * end, 9) for end in ends)
    between = f"{told(floor(low))} to {told(ceil(high))}"
    return f"inconclusive ({between} in 100)" if high - low > _WIDEST_RISK_RANGE else f"{said} ({between})"


def level(confidence_level: float) -> str:
    return f"{100 * confidence_level:.6g}%"


def a_promise(confidence_level: float) -> str:
    """Such as "a 95% promise", or "an 80% promise"."""
    said = level(confidence_level)
    return f"{'an' if said.startswith(('8', '11', '18')) else 'a'} {said} promise"


def listing(names: Iterable[object], joiner: str = "and", most: int = 5) -> str:
    """``a, b and c``, cut short with a count when there are many."""
    words = [str(name) for name in names]
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return f"{', '.join(words[:-1])} {joiner} {words[-1]}" if len(words) > 1 else "".join(words)


def quote(value: object) -> str:
    """The user's text in curly quotes, on one line and cut short if it is long."""
    text = " ".join(str(value).splitlines())
    return f"“{text[: _LONGEST_QUOTE - 1]}…”" if len(text) > _LONGEST_QUOTE else f"“{text}”"


def quoted(names: Iterable[object], joiner: str = "and") -> str:
    return listing(map(quote, names), joiner)


def counted(count: int, singular: str, plural: str = "") -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def round_values(low: float, high: float) -> list[float]:
    """The numbers of the series 1, 2, 5, 10, 20, ... and its fractions that lie between two positive bounds."""
    powers = range(floor(log10(low)), floor(log10(high)) + 1)
    return [value for power in powers for digit in (1, 2, 5) if low <= (value := float(f"{digit}e{power}")) <= high]


def row_list(rows: Iterable[object]) -> str:
    """Such as "row 3" or "rows 3 and 8"."""
    numbers = list(rows)
    return f"row{'' if len(numbers) == 1 else 's'} {listing(numbers)}"


def choices_for(wrong: str, known: Sequence[str]) -> str:
    """A sentence offering the names closest to a mistyped one, or else the names there are."""
    by_folded = {name.casefold(): name for name in known}
    if close := get_close_matches(wrong.casefold(), by_folded, n=3):
        return f"Did you mean {' or '.join(quote(by_folded[name]) for name in close)}?"
    return f"Choose from {listing(map(quote, known), most=8)}."


def figure(value: float, digits: int = 4) -> str:
    """A price of 125,000 is not written as 1.25e+05."""
    return f"{float(f'{value:.{digits}g}'):,.12g}"
