"""Column names: making them unique, and splitting them into words."""

import re
from collections import Counter
from collections.abc import Sequence

_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[^\W\d_])(?=\d)")


def unique_names(names: Sequence[str]) -> list[str]:
    """The names with " (2)", " (3)" and so on added to repeats."""
    taken = set(names)
    uses: Counter[str] = Counter()
    unique = []
    for name in names:
        uses[name] += 1
        if uses[name] == 1:
            unique.append(name)
            continue
        while (numbered := f"{name} ({uses[name]})") in taken:
            uses[name] += 1
        taken.add(numbered)
        unique.append(numbered)
    return unique


def name_words(name: str) -> list[str]:
    """The words of a name such as "radius_mean", "PatientID" or "gene12", in their own case."""
    return [word for word in _WORD_BREAK.split(name) if word]
