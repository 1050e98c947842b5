"""Which rows belong together: those of a named column or of an id that repeats, and copies."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from mkl_core.arrays import Array
from mkl_core.data.decisions import Decision
from mkl_core.data.identifiers import FEW_VALUES, breadth, is_a_name
from mkl_core.data.labels import as_labels
from mkl_core.data.roles import plain_name
from mkl_core.phrases import counted, quote

_NO_ID = re.compile(r"0+|-\d+|9{2,}|\W+|unknown|none|missing|anonymous|guest", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Grouping:
    """``column`` is set only if the groups come from one."""

    codes: Array | None = None
    column: str | None = None
    decision: Decision | None = None
    warnings: tuple[str, ...] = ()


def codes_of_groups(column: pd.Series) -> Array:
    """Whole numbers from 0. A row with a blank has a code of its own."""
    codes = pd.factorize(as_labels(column).str.strip())[0].astype(np.int64)
    blank = codes < 0
    codes[blank] = codes.max() + 1 + np.arange(blank.sum())
    return codes


def repeating_id(ids: Mapping[str, pd.Series]) -> tuple[str, Array] | None:
    """The id to group by, with its codes. People's come first, and then the one that keeps most rows together."""
    codes = {name: codes_of_groups(_without_placeholder(column)) for name, column in ids.items()}
    if any(breadth(plain_name(name)) == 0 for name in ids):  # which tells namesakes apart
        codes = {name: held for name, held in codes.items() if not is_a_name(plain_name(name))}
    repeating = [name for name, held in codes.items() if 1 < np.bincount(held).max() <= len(held) / 2]
    best = min(repeating, key=lambda name: (breadth(plain_name(name)), codes[name].max()), default=None)
    return None if best is None else (best, codes[best])


def _without_placeholder(column: pd.Series) -> pd.Series:
    """Rows that share an id such as 0 or "unknown" have none."""
    labels = as_labels(column)
    counts = labels.value_counts()
    if len(counts) > 1 and counts.iloc[0] > 2 * counts.iloc[1] and _NO_ID.fullmatch(counts.index[0].strip()):
        return labels.mask(labels == counts.index[0])
    return labels


def grouping(named: pd.Series | None, found: tuple[str, Array] | None, copies: Array | None, find: bool) -> Grouping:
    """The ``named`` column's groups, or else those of the id ``found``, joined wherever ``copies`` cross them."""
    asked = Grouping() if named is None else Grouping(codes_of_groups(named), str(named.name))
    column, codes, said, warnings = asked.column, asked.codes, [], []
    if codes is None and found:
        column, codes = found
        said.append(f"{quote(column)} is an id that repeats.")
    if copies is not None:
        joined = copies if codes is None else _joined(codes, copies)
        extra = len(copies) - copies.max() - 1
        copied = f"{counted(extra, 'row is a copy of another', 'rows are copies of others')}, beyond what chance gives."
        if codes is not None and _is_too_coarse(joined, codes):
            warnings.append(
                f"{copied} Copies lie in different groups of {quote(column)}, and joining those would leave too few. "
                "Results may look better than they are. Remove the copies from the file."
            )
        elif codes is None or joined.max() < codes.max():
            codes = joined
            said.append(copied)
    if not said or codes is None:
        return Grouping(asked.codes, asked.column, None, tuple(warnings) * find)
    if not find:
        said.append("Such rows are treated as unrelated on request, so results may look better than they are.")
        return Grouping(asked.codes, asked.column, Decision(" ".join(said), "ungroup", undone=True))
    said.append(f"Such rows are kept together: {len(codes):,} rows in {counted(codes.max() + 1, 'group')}.")
    return Grouping(codes, column, Decision(" ".join(said), "ungroup"), tuple(warnings))


def _joined(first: Array, second: Array) -> Array:
    """Rows that share either code share the new one."""
    count = len(first)
    links = coo_array((np.ones(count), (first, count + second)), shape=(2 * count, 2 * count))
    return pd.factorize(connected_components(links, directed=False)[1][first])[0].astype(np.int64)


def _is_too_coarse(joined: Array, codes: Array) -> bool:
    after, before = np.bincount(joined), np.bincount(codes)
    return len(after) < min(FEW_VALUES, 0.75 * len(before)) or after.max() > max(2 * before.max(), len(codes) / 4)
