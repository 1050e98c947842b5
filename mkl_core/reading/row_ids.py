"""Which column of each table holds the ids that the tables share, and when two ids are the same."""

import re
from collections.abc import Collection, Mapping

import pandas as pd

from mkl_core.errors import InputError
from mkl_core.phrases import choices_for, quote
from mkl_core.reading.names import name_words

HEADER = "\0header"  # in place of a column's name: the ids head the columns, so the table is to be turned
_LEADING_ZEROS = re.compile(r"(?<!\d)0+(?=\d)")
_ID_WORDS = {"id", "identifier", "sample", "patient", "subject", "case", "barcode", "mrn", "key", "code", "no"}
_END_COLUMNS = 20
_LEAST_DISTINCT, _LEAST_SHARED = 0.1, 0.2


def as_written(ids: pd.Series) -> pd.Series:
    """Text, with NaN for a blank. A gap among whole numbers does not make them 7.0."""
    text = ids.astype("str").str.strip()
    if pd.api.types.is_float_dtype(ids):
        text = text.str.removesuffix(".0")
    return text.mask(ids.isna() | (text == "")).reset_index(drop=True)


def loose(ids: pd.Series) -> pd.Series:
    """Written ids, without their case, spaces or leading zeros."""
    return ids.str.casefold().str.replace(r"\s+", "", regex=True).str.replace(_LEADING_ZEROS, "", regex=True)


def matching_keys(ids: Mapping[str, pd.Series]) -> dict[str, pd.Series]:
    """`loose`, except for ids that one table itself tells apart in such a way."""
    keys, apart = {name: loose(own) for name, own in ids.items()}, set[str]()
    for name, own in keys.items():
        spellings = ids[name].groupby(own).nunique()
        apart.update(spellings.index[spellings > 1])
    return {name: own.mask(own.isin(apart), "\0" + ids[name]) for name, own in keys.items()}


def id_columns(frames: Mapping[str, pd.DataFrame], asked: Mapping[str, str | None]) -> dict[str, str]:
    """For each table, the column that was ``asked`` for, or else the one that shares most ids. It may be `HEADER`."""
    named = {source: _named(frame, asked.get(source)) for source, frame in frames.items()}
    if all(named.values()):
        return {source: str(name) for source, name in named.items()}
    offered = {source: _candidates(frame, named[source]) for source, frame in frames.items()}
    start = next((source for source in frames if named[source]), next(iter(frames)))
    tries = [_grown({start: name}, offered, named) for name in offered[start]]
    found, _ = max(tries, key=lambda tried: (len(tried[0]), tried[1]), default=({}, 0))
    if left := [source for source in frames if source not in found and source != start]:
        source, wanted = left[0], asked.get(left[0])
        advice = choices_for(wanted, list(frames[source])) if wanted else "Name the column that holds the ids in each."
        lacks = f"has no column {quote(wanted)}, and none" if wanted else "has no column"
        raise InputError(f"{quote(source)} {lacks} that shares ids with {quote(start)}. {advice}")
    return {source: found[source] for source in frames}


def _named(frame: pd.DataFrame, name: str | None) -> str | None:
    if name is None or name in frame:
        return name
    return next((own for own in frame if _plain(own) == _plain(name)), None)


def _plain(name: str) -> str:
    return "".join(name_words(name)).casefold()


def _candidates(frame: pd.DataFrame, named: str | None) -> dict[str, set[str]]:
    """Ids stand near an end of a table, are not fractions, and are many."""
    names = [named] if named else dict.fromkeys([*frame.columns[:_END_COLUMNS], *frame.columns[-_END_COLUMNS:]])
    columns = {name: frame[name] for name in names if named or not _has_fractions(frame[name])}
    keys = {name: set(loose(as_written(column)).dropna()) for name, column in columns.items()}
    if named:
        return keys
    least = min(max(_LEAST_DISTINCT * len(frame), 3), len(frame))
    keys = {name: own for name, own in keys.items() if len(own) >= least}
    return keys | {HEADER: set(loose(as_written(frame.columns[1:].to_series())).dropna())}


def _has_fractions(column: pd.Series) -> bool:
    return pd.api.types.is_float_dtype(column) and bool((column.dropna() % 1 != 0).any())


def _grown(
    found: dict[str, str], offered: Mapping[str, Mapping[str, set[str]]], named: Mapping[str, str | None]
) -> tuple[dict[str, str], int]:
    """Add the table that shares most with those found, until none does. With the number of matches."""
    known, total = set().union(*(offered[source][name] for source, name in found.items())), 0
    while fits := [
        (shared, source, name)
        for source in offered
        if source not in found
        for name, keys in offered[source].items()
        if (shared := _shared(name, keys, found.values(), known)) or named[source]
    ]:
        shared, source, name = max(fits, key=lambda fit: fit[0])
        found, known, total = found | {source: name}, known | offered[source][name], total + shared
    return found, total


def _shared(name: str, keys: set[str], names: Collection[str], known: set[str]) -> int:
    """Whole numbers coincide by chance, as ages and counts do, so their columns must also be named as ids are."""
    common = keys & known
    if len(common) < _LEAST_SHARED * min(len(keys), len(known)) or {name, *names} == {HEADER}:
        return 0
    if all(key.isdigit() for key in common) and not all(map(_names_an_id, (name, *names))):
        return len(common) * (len(common) > 0.9 * min(len(keys), len(known)) and _plain(name) in map(_plain, names))
    return len(common)


def _names_an_id(name: str) -> bool:
    return name == HEADER or not _ID_WORDS.isdisjoint(word.casefold() for word in name_words(name))
