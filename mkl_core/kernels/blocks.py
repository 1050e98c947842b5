"""A kernel over a scope, and the base kernels that this makes for a table."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import comb

import pandas as pd

from mkl_core.data.column_types import column_kinds
from mkl_core.data.schema import Schema
from mkl_core.errors import InputError
from mkl_core.kernels.families import Kernel, Precomputed
from mkl_core.phrases import quoted

MAX_KERNELS = 50_000
SCOPES = ("all", "each", "pairs", "source")
Column = str | int


@dataclass(frozen=True)
class Block:
    """One kernel over one scope. Columns of None stand for every column that no text or matrix kernel claims."""

    kernel: Kernel
    scope: str
    columns: tuple[Column, ...] | None = None
    source: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.kernel, Kernel):
            raise InputError(f"{self.kernel!r} is not a kernel. Pass one such as Linear() or Gaussian(2.0).")
        if self.scope not in SCOPES:
            raise InputError(f"The scope is “{self.scope}”. Use {quoted(SCOPES, 'or')}.")


@dataclass(frozen=True)
class KernelSpec:
    """One base kernel of a dictionary, on named columns. ``subject`` says what it looks at."""

    name: str
    subject: str
    kernel: Kernel
    columns: tuple[str, ...]
    block: int
    source: str | None = None


def resolve_blocks(unresolved: Sequence[Block], frame: pd.DataFrame) -> tuple[list[KernelSpec], Schema]:
    kinds = dict(column_kinds(frame))
    blocks = _with_columns(unresolved, kinds)
    count = sum(_count(block) for block in blocks)
    if not 0 < count <= MAX_KERNELS:
        raise InputError(
            f"The dictionary has {count:,} kernels. Choose columns and scopes that make 1 to {MAX_KERNELS:,}."
        )
    ids = _shared_ids(blocks)
    specs, seen = [], Counter[str]()
    for number, block in enumerate(blocks):
        kernel = block.kernel
        if isinstance(kernel, Precomputed):
            kernel = kernel.restricted_to(ids[_names(block)[0]])
        label = kernel.label
        for subject, columns in _subjects(block, len(kinds)):
            name = f"{label}: {subject}"
            while seen[name]:
                seen[name] += 1
                name = f"{name} ({seen[name]})"
            seen[name] += 1
            specs.append(KernelSpec(name, subject, kernel, columns, number, block.source))
    used = {column for block in blocks for column in _names(block)}
    return specs, Schema({name: kind for name, kind in kinds.items() if name in used}, ids, sources_of(blocks))


def sources_of(blocks: Sequence[Block]) -> dict[str, tuple[str, ...]]:
    """Those that a row can lack. A source of one column is only a column with gaps."""
    sources: dict[str, tuple[str, ...]] = {}
    for block in blocks:
        if block.source is not None and block.kernel.reads == "number":
            sources[block.source] = tuple(dict.fromkeys([*sources.get(block.source, ()), *_names(block)]))
    return {name: columns for name, columns in sources.items() if len(columns) > 1}


def ordinary_columns(blocks: Sequence[Block], frame: pd.DataFrame) -> list[str]:
    """The numbers and categories, which are the columns that no text or matrix kernel claims."""
    _with_columns(blocks, kinds := dict(column_kinds(frame)))
    return [name for name, kind in kinds.items() if kind in ("number", "category")]


def _names(block: Block) -> tuple[str, ...]:
    return tuple(map(str, block.columns or ()))


def _with_columns(blocks: Sequence[Block], kinds: dict[str, str]) -> list[Block]:
    """Name every block's columns, and mark in ``kinds`` those that are read as text or as ids."""
    order = list(kinds)
    worded = tuple(name for name in order if kinds[name] != "number")

    def named(column: Column) -> str:
        if str(column) in kinds:
            return str(column)
        if isinstance(column, int) and 0 <= column < len(order) and not any(name.isdigit() for name in order):
            return order[column]
        raise InputError(f"A kernel names the column “{column}”, which is not among {quoted(order)}.")

    listed = [b if b.columns is None else replace(b, columns=tuple(map(named, b.columns))) for b in blocks]
    listed = [replace(b, columns=worded) if b.columns is None and b.kernel.reads != "number" else b for b in listed]
    for block in listed:
        if block.kernel.reads != "number":
            kinds.update(dict.fromkeys(_names(block), block.kernel.reads))
    ordinary = tuple(name for name in order if kinds[name] in ("number", "category"))
    listed = [replace(block, columns=ordinary) if block.columns is None else block for block in listed]
    for block in listed:
        _check_columns(block, kinds)
    return listed


def _check_columns(block: Block, kinds: Mapping[str, str]) -> None:
    names, label = _names(block), block.kernel.label
    if not names:
        raise InputError(f"{label} has no columns to look at{f' in “{block.source}”' if block.source else ''}.")
    if block.scope == "pairs" and len(names) < 2:
        raise InputError(f"Pairs need two columns, and there is only “{names[0]}”. Put {label} on each column instead.")
    if block.kernel.reads == "id" and len(names) != 1:
        raise InputError(f"A kernel matrix reads one id column, not {quoted(names)}. Name it with columns=[...].")
    if block.kernel.reads != "id" and (ids := [name for name in names if kinds[name] == "id"]):
        raise InputError(f"“{ids[0]}” holds the ids of a kernel matrix, so {label} cannot use it as a measurement.")


def _count(block: Block) -> int:
    width = len(_names(block))
    return {"each": width, "pairs": comb(width, 2)}.get(block.scope, 1)


def _subjects(block: Block, table_width: int) -> Iterator[tuple[str, tuple[str, ...]]]:
    names = _names(block)
    if block.scope in ("each", "pairs"):
        for columns in combinations(names, 1 if block.scope == "each" else 2):
            yield " + ".join(columns), columns
    elif block.source is not None:
        yield block.source, names
    elif len(names) == table_width:
        yield "all columns", names
    else:
        yield " + ".join(names) if len(names) <= 3 else f"{len(names)} columns", names


def _shared_ids(blocks: Sequence[Block]) -> dict[str, tuple[str, ...]]:
    ids: dict[str, set[str]] = {}
    for block in blocks:
        if isinstance(block.kernel, Precomputed):
            column, known = _names(block)[0], set(block.kernel.ids)
            ids[column] = ids.get(column, known) & known
            if not ids[column]:
                raise InputError(f"The kernel matrices on “{column}” have no id in common.")
    return {column: tuple(sorted(known)) for column, known in ids.items()}
