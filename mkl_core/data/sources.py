"""Named groups of columns: those in use, those that rows lack, and those that the names suggest."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import pandas as pd

from mkl_core.data.schema import as_words
from mkl_core.reading.names import name_words

LEAST_COVERAGE = 0.6


def among(columns: Collection[str], sources: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """The sources, cut to these columns. One that has none of them is dropped."""
    usable = set(columns)
    cut = {name: [column for column in members if column in usable] for name, members in sources.items()}
    return {name: members for name, members in cut.items() if members}


def lackable(sources: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """A source of one column is only a column with gaps."""
    return {name: list(columns) for name, columns in sources.items() if len(columns) > 1}


def lacking_sources(frame: pd.DataFrame, sources: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """Which rows are blank in all of a source's columns, as in `Schema.lacking`."""
    blank = frame.isna()
    for name in frame.columns[[dtype.kind == "O" for dtype in frame.dtypes]]:
        blank[name] = as_words(frame[name]) == ""
    lacks = {name: blank.reindex(columns=list(own), fill_value=True).all(axis=1) for name, own in sources.items()}
    return pd.DataFrame(lacks, frame.index, dtype=bool)


def suggest_sources(columns: Sequence[str]) -> dict[str, list[str]]:
    """Group columns whose names start or end with the same word.

    Parameters
    ----------
    columns : sequence of str

    Returns
    -------
    dict of str to list of str
        Each shared word with its columns, in table order; columns that share no word are left out.
        Empty unless at least two groups cover most of the columns.
    """
    words = {column: name_words(str(column)) for column in columns}
    spelling: dict[str, str] = {}
    sharing: defaultdict[tuple[str, int], list[str]] = defaultdict(list)
    for column, parts in words.items():
        for end in (0, -1):
            if len(parts) > 1 and not parts[end].isdigit():
                sharing[spelling.setdefault(parts[end].casefold(), parts[end]), end].append(column)
    sources: dict[str, list[str]] = {}
    grouped: set[str] = set()
    # The widest word claims its columns first: "mean" before "radius".
    for (word, _), members in sorted(sharing.items(), key=lambda entry: -len(entry[1])):
        free = [column for column in members if column not in grouped]
        if len(free) >= 2 and len(members) < len(words):
            sources.setdefault(word, []).extend(free)
            grouped.update(free)
    if len(sources) < 2 or len(grouped) < LEAST_COVERAGE * len(words):
        return {}
    place = {column: index for index, column in enumerate(words)}
    ordered = {word: sorted(members, key=place.__getitem__) for word, members in sources.items()}
    return dict(sorted(ordered.items(), key=lambda source: place[source[1][0]]))
