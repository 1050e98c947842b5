"""Column names: joining two rows of them, making them unique, and splitting them into words."""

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


def joined_names(upper: Sequence[str], lower: Sequence[str]) -> list[str] | None:
    """Names such as "Before weight", if the two rows tell the columns apart and neither does so alone."""
    lower = ["" if below == above else below for above, below in zip(upper, lower, strict=True)]
    used = [j for j, (above, below) in enumerate(zip(upper, lower, strict=True)) if above or below]
    uses, last_heading = Counter(lower), max((j for j in used if upper[j]), default=0)
    names, heading = [""] * len(upper), ""
    for j in used:
        # A heading reaches as far as the next one. The last one covers only the names that need it.
        heading = upper[j] or (heading if j < last_heading or uses[lower[j]] > 1 else "")
        names[j] = f"{heading} {lower[j]}".strip()

    def tells_apart(row: Sequence[str]) -> bool:
        return len({row[j] for j in used} - {""}) == len(used)

    return names if tells_apart(names) and not tells_apart(upper) and not tells_apart(lower) else None


def name_words(name: str) -> list[str]:
    """The words of a name such as "radius_mean", "PatientID" or "gene12", in their own case."""
    return [word for word in _WORD_BREAK.split(name) if word]
