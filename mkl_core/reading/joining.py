"""Join tables by an id, so that each becomes a named source. No row is lost, and none is repeated unsaid."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mkl_core.display import Displayed
from mkl_core.errors import InputError
from mkl_core.phrases import counted, listing, quote, quoted
from mkl_core.reading.limits import check_shape
from mkl_core.reading.names import unique_names
from mkl_core.reading.row_ids import HEADER, as_written, id_columns, matching_keys


@dataclass(frozen=True, eq=False)
class Joined(Displayed):
    """What `join_tables` returns, and describes."""

    frame: pd.DataFrame
    sources: dict[str, list[str]]
    notes: tuple[str, ...]
    id_column: str
    present: pd.DataFrame
    unmatched: dict[str, list[str]]
    repeated: dict[str, list[str]]
    own_ids: dict[str, str]
    renamed: dict[str, dict[str, str]]


def join_tables(tables: Mapping[str, Any], on: str | Mapping[str, str | None] | None = None) -> Joined:
    """Join tables by an id. Every row is kept, with gaps for the tables that lack it.

    Ids that differ only by case, spaces or leading zeros are matched. A table whose header holds the ids is turned.
    An id may repeat in one table, as visits do, and each of its rows then gets the other tables' values.

    Parameters
    ----------
    tables : mapping of str to DataFrame or Table
        Each source's name, and its table. A named index counts as a column.
    on : str or mapping of str to str, optional
        The column of ids, in all the tables or in each. By default, the one that shares most values with the others.

    Returns
    -------
    Joined
        ``frame``, ``id_column``
            The joined table, and the name of its first column. Where a name comes twice, the later column has its
            source's name added.
        ``sources``
            Each source's columns, for `on_sources` or ``Settings(sources=...)``.
        ``notes``
            What was matched, turned, renamed or repeated, and which sources lack which rows.
        ``present``
            For each row and source, whether the source has it.
        ``unmatched``, ``repeated``
            For each source, the ids that no other has, and those that it has more than once.
        ``own_ids``, ``renamed``
            For each source, the name that its ids had, and its columns' old and new names.

    Raises
    ------
    InputError
        If a table shares no id with the others, or an id repeats in two of them, so that its rows cannot be paired.

    Examples
    --------
    >>> import pandas as pd
    >>> import mkl_core as mkl
    >>> clinic = pd.DataFrame({"id": ["P01", "P02", "P03"], "age": [61, 47, 55]})
    >>> assay = pd.DataFrame({"id": ["p3", "p1"], "level": [0.4, 1.9]})
    >>> joined = mkl.join_tables({"clinic": clinic, "assay": assay}, on="id")
    >>> joined.frame["level"].tolist(), joined.sources
    ([1.9, nan, 0.4], {'clinic': ['age'], 'assay': ['level']})
    """
    if not isinstance(tables, Mapping) or not tables:
        raise InputError("Give the tables by name, as in join_tables({'clinic': one, 'assay': other}).")
    frames, notes = {str(source): _as_frame(source, table) for source, table in tables.items()}, list[str]()
    own_ids = id_columns(frames, on if isinstance(on, Mapping) else dict.fromkeys(frames, on))
    id_column = next(name for name in own_ids.values() if name != HEADER)
    for source in [source for source, name in own_ids.items() if name == HEADER]:
        frames[source], own_ids[source] = _turned(frames[source], id_column), id_column
        notes.append(f"{quote(source)} has a sample in each column, so it was turned.")
    ids = {source: as_written(frames[source][name]) for source, name in own_ids.items()}
    keys = matching_keys(ids)
    repeated = {source: list(ids[source][own.duplicated() & own.notna()].unique()) for source, own in keys.items()}
    places = _paired_rows(keys, ids)
    present = places >= 0
    check_shape(len(places), sum(frame.shape[1] - 1 for frame in frames.values()) + 1)
    spelt = pd.DataFrame({source: own.reindex(places[source]).to_numpy() for source, own in ids.items()})
    alone = present.sum(axis=1) == 1
    unmatched = {source: list(spelt[source][alone & (len(frames) > 1)].dropna().unique()) for source in frames}
    renamed = _renamed({source: frame.columns.drop(own_ids[source]) for source, frame in frames.items()}, id_column)
    parts = {
        source: frame.drop(columns=own_ids[source]).rename(columns=renamed[source]).reindex(places[source])
        for source, frame in frames.items()
    }
    first = spelt.bfill(axis=1).iloc[:, 0].astype("str").rename(id_column)
    frame = pd.concat([first, *(part.reset_index(drop=True) for part in parts.values())], axis=1)
    sources = {source: list(part.columns) for source, part in parts.items() if part.shape[1]}
    notes = [_summary(present, id_column), *notes, *_notes(spelt, present, unmatched, repeated, renamed)]
    return Joined(frame, sources, tuple(notes), id_column, present, unmatched, repeated, own_ids, renamed)


def _as_frame(source: str, table: Any) -> pd.DataFrame:
    frame = table if isinstance(table, pd.DataFrame) else getattr(table, "frame", None)
    if not isinstance(frame, pd.DataFrame) or frame.empty:
        raise InputError(f"{quote(source)} is not a table with rows in it. Give a DataFrame, or what read_table gave.")
    labelled = frame.index.name is not None or not pd.api.types.is_integer_dtype(frame.index)
    frame = frame.reset_index(drop=not labelled or frame.index.name in frame, names=frame.index.name or "row id")
    return frame.set_axis(unique_names(list(map(str, frame.columns))), axis=1)


def _turned(frame: pd.DataFrame, id_column: str) -> pd.DataFrame:
    names = unique_names([id_column, *as_written(frame.iloc[:, 0]).fillna("unnamed")])
    turned = frame.iloc[:, 1:].T.reset_index().set_axis(names, axis=1)
    for name in turned.columns[1:][turned.dtypes[1:].map(pd.api.types.is_string_dtype)]:
        with suppress(ValueError, TypeError):
            turned[name] = pd.to_numeric(turned[name])
    return turned


def _paired_rows(keys: Mapping[str, pd.Series], ids: Mapping[str, pd.Series]) -> pd.DataFrame:
    """For each joined row, its place in each table, or −1. The first table's rows keep their order."""
    repeating: dict[str, str] = {}
    paired = pd.DataFrame({"\0key": pd.Series(dtype="str"), "\0order": pd.Series(dtype=float)})
    for number, (source, own) in enumerate(keys.items()):
        twice = own[own.duplicated() & own.notna()].drop_duplicates()
        if len(both := twice[twice.isin(repeating.keys())]):
            raise InputError(
                f"{quoted(ids[source][both.index])} {'comes' if len(both) == 1 else 'come'} more than once in both "
                f"{quote(repeating[both.iloc[0]])} and {quote(source)}, so the rows cannot be paired. Give each row an "
                "id of its own in one of them, such as the patient's with the visit's."
            )
        repeating |= dict.fromkeys(twice, source)
        blanks = pd.Series([f"\0\0{number} {place}" for place in own.index[own.isna()]], own.index[own.isna()], "str")
        table = pd.DataFrame({"\0key": own.fillna(blanks), source: own.index})
        paired = paired.merge(table, how="outer", on="\0key")
        paired["\0order"] = paired["\0order"].fillna(number + paired[source] / len(own))
    paired = paired.sort_values(["\0order", *keys], kind="stable", ignore_index=True)
    return paired[list(keys)].fillna(-1).astype(int)


def _renamed(columns: Mapping[str, pd.Index], id_column: str) -> dict[str, dict[str, str]]:
    """The first column of a name keeps it, so that an outcome or a setting still goes by it."""
    every = {id_column, *(name for own in columns.values() for name in own)}
    taken, renamed = {id_column}, {}
    for source, own in columns.items():
        again = [name for name in own if name in taken]
        fresh = unique_names([*every, *(f"{name} ({source})" for name in again)])[len(every) :]
        renamed[source] = dict(zip(again, fresh, strict=True))
        taken, every = taken | set(own), every | set(fresh)
    return renamed


def _summary(present: pd.DataFrame, id_column: str) -> str:
    said = f"Joined {quoted(present.columns)} by {quote(id_column)}, into {counted(len(present), 'row')}."
    lacking = [f"{quote(source)} lacks {count:,}" for source, count in (~present).sum().items() if count]
    return f"{said} {listing(lacking, most=10)} of them." if lacking else said


def _notes(
    spelt: pd.DataFrame,
    present: pd.DataFrame,
    unmatched: Mapping[str, list[str]],
    repeated: Mapping[str, list[str]],
    renamed: Mapping[str, Mapping[str, str]],
) -> list[str]:
    notes = []
    first = spelt.bfill(axis=1).iloc[:, 0]
    if (differs := (spelt.ne(first, axis=0) & spelt.notna()).any(axis=1)).any():
        one, other = spelt.loc[np.argmax(differs)].dropna().unique()[:2]
        notes.append(
            f"Matched {counted(first[differs].nunique(), 'id')} written with another case, spaces or leading zeros, "
            f"such as {quote(one)} and {quote(other)}."
        )
    for source in map(str, spelt):
        if own := unmatched[source]:
            notes.append(f"{quote(source)} has {counted(len(own), 'id')} that no other source has: {quoted(own)}.")
        if own := repeated[source]:
            notes.append(
                f"{quote(source)} repeats {counted(len(own), 'id')}: {quoted(own)}. Each of those rows is kept, and "
                "gets the other sources' values for its id."
            )
        if blank := int((present[source] & spelt[source].isna()).sum()):
            notes.append(f"{quote(source)} has {counted(blank, 'row')} with no id, kept and matched with nothing.")
        if renamed[source]:
            notes.append(f"A name that comes twice stays apart: {quoted(renamed[source].values())}.")
    return notes
