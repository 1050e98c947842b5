"""A dictionary written as the calls that make it."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

from mkl_core.kernels.blocks import Block
from mkl_core.kernels.families import Kernel


def blocks_as_code(blocks: Sequence[Block]) -> str:
    if not blocks:
        return "Dictionary()"
    terms = []
    for (scope, where), run in groupby(_placed_kernels(blocks), lambda placed: placed[1:]):
        arguments = [repr(kernel) for kernel, _, _ in run]
        if scope == "source":
            terms.append(f"on_sources({', '.join(arguments)}, sources={dict(where)!r})")
        else:
            terms.append(f"on_{scope}({', '.join(arguments)}{'' if where is None else f', columns={where!r}'})")
    return " + ".join(terms)


def _placed_kernels(blocks: Sequence[Block]) -> list[tuple[Kernel, str, Any]]:
    """Each kernel with its scope, and its columns or its run of (source, columns)."""
    placed: list[tuple[Kernel, str, Any]] = []
    for block in blocks:
        columns = None if block.columns is None else list(block.columns)
        if block.scope != "source":
            placed.append((block.kernel, block.scope, columns))
        elif placed and placed[-1][:2] == (block.kernel, "source") and block.source not in dict(placed[-1][2]):
            placed[-1][2].append((block.source, columns))
        else:
            placed.append((block.kernel, "source", [(block.source, columns)]))
    return placed
