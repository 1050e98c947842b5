"""From the user's dictionaries to the members of a blend: one for each kernel over its scope."""

from dataclasses import replace
from itertools import groupby

import pandas as pd

from mkl_core.data.schema import Schema
from mkl_core.ensemble.members import ADDED, Member, exact_members
from mkl_core.kernels.blocks import KernelSpec, ordinary_columns
from mkl_core.kernels.dictionary import Dictionary, as_dictionary, on_all
from mkl_core.kernels.families import Linear
from mkl_core.limits import BLEND_EXACT_ROWS
from mkl_core.phrases import quote

_MOST_KERNEL_VALUES = 3e8  # for one added member, which is a few seconds' work
_LANDMARKS = 400


def chosen_members(
    kernels: Dictionary | None, extra: Dictionary | None, frame: pd.DataFrame
) -> tuple[list[Member], Schema, bool, list[str]]:
    """The members, the columns that they read, whether the default ones are among them, and notes."""
    added = Dictionary() if extra is None else as_dictionary(extra)
    by_default = kernels is None and (not added.blocks or bool(ordinary_columns(added.blocks, frame)))
    own = on_all(Linear()) if by_default else Dictionary() if kernels is None else as_dictionary(kernels)
    specs, schema = (own + added).resolve(frame)
    blocks = [list(run) for _, run in groupby(specs, lambda spec: spec.block)]
    members, notes = list(map(_member, blocks[: len(own.blocks)])), []
    if by_default:
        members = [replace(member, column_sets=members[0].column_sets) for member in exact_members(focused=False)]
    for block in blocks[len(own.blocks) :]:
        member = replace(_member(block), name=_name(block))
        if (twin := place_of(member, members)) is not None:
            members[twin] = replace(members[twin], name=member.name)
        elif by_default and _too_slow(member, len(frame)):
            notes.append(
                f"{quote(member.name)} is too much work on {len(frame):,} rows, so it did not join the blend. "
                "Put it on fewer columns."
            )
        else:
            members.append(member)
    return members, schema, by_default, notes


def _member(block: list[KernelSpec]) -> Member:
    column_sets = [spec.columns for spec in block]
    if block[0].kernel.linear:  # their mean is one linear kernel on all their columns
        column_sets = [tuple(dict.fromkeys(name for columns in column_sets for name in columns))]
    return Member(block[0].kernel, column_sets=column_sets, source=block[0].source)


def _name(block: list[KernelSpec]) -> str:
    if len(block) == 1:
        return ADDED + block[0].name
    scope = "pairs" if len(block[0].columns) == 2 else "single columns"
    return f"{ADDED}{block[0].kernel.label}: {len(block):,} {scope}"


def place_of(member: Member, members: list[Member]) -> int | None:
    """That of one which is the same kernel on the same columns. A second copy would only halve its weight."""

    def meaning(own: Member) -> tuple[object, ...]:
        return own.kernel, own.on_ranks, {frozenset(columns) for columns in own.column_sets}

    return next((place for place, own in enumerate(members) if meaning(own) == meaning(member)), None)


def _too_slow(member: Member, n_rows: int) -> bool:
    values = n_rows * (n_rows if n_rows <= BLEND_EXACT_ROWS else _LANDMARKS)
    return len(member.column_sets) > 1 and len(member.column_sets) * values > _MOST_KERNEL_VALUES
