"""How messages about a table quote and count things."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

LONGEST_QUOTE = 60


def quoted(value: object) -> str:
    """The user's text in curly quotes, on one line and cut short if it is long."""
    text = " ".join(str(value).splitlines())
    return f"“{text[: LONGEST_QUOTE - 1]}…”" if len(text) > LONGEST_QUOTE else f"“{text}”"


def counted(number: int, noun: str) -> str:
    """Such as "1 row" or "1,200 rows"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Iterable[object], most: int = 5) -> str:
    """Such as "a, b and c" or "a, b and 7 more"."""
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def row_list(rows: Iterable[object]) -> str:
    """Such as "row 3" or "rows 3 and 8"."""
    numbers = list(rows)
    return f"row{'' if len(numbers) == 1 else 's'} {listed(numbers)}"


def choices_for(wrong: str, known: Sequence[str]) -> str:
    """A sentence offering the names closest to a mistyped one, or else the names there are."""
    by_folded = {name.casefold(): name for name in known}
    if close := get_close_matches(wrong.casefold(), by_folded, n=3):
        return f"Did you mean {' or '.join(quoted(by_folded[name]) for name in close)}?"
    return f"Choose from {listed(map(quoted, known), most=8)}."
