"""What is said of a promise with a level for each class."""

from collections.abc import Iterable, Mapping

import numpy as np

from mkl_core.arrays import Array
from mkl_core.conformal.pvalues import rows_needed
from mkl_core.data.subgroups import Subgroups
from mkl_core.phrases import level, listing, percent, quote, quoted
from mkl_core.studies.calibration.results import SetResult
from mkl_core.studies.deployment.levels import sets_at

APPROXIMATE = "Levels that were chosen from the training rows' own outcomes make the promise approximate."
ELSEWHERE = "The other charts and tables of Calibration keep to the single level."


def named(levels: Mapping[str, float]) -> str:
    return listing((f"{level(own)} for {quote(name)}" for name, own in levels.items()), most=8)


def in_use(levels: Mapping[str, float]) -> str:
    return f"Each class has its own level: {named(levels)}. Moving the slider goes back to one level."


def headline(result: SetResult, levels: Mapping[str, float]) -> str:
    """Under per-class calibration a class's misses depend on its own level alone."""
    rows = [row for name, own in levels.items() for row in result.by_stratum(own).to_numpy() if row[0] == name]
    missed = listing((f"{percent(error)} of {quote(name)}" for name, _, error, *_ in rows), most=8)
    judgement = "inside the promise"
    if short := [name for name, _, _, _, is_short, *_ in rows if is_short]:
        judgement = f"more than luck explains for {quoted(short)}"
    elif any(error > 1 - levels[name] for name, _, error, *_ in rows):
        judgement = "a gap that luck explains"
    sizes = sets_at(np.concatenate(result.p), list(levels.values())).sum(axis=1)
    empty = f" It gave no answer for {percent((sizes == 0).mean())}, which count as missed." * int(sizes.min() == 0)
    return (
        f"At {named(levels)}, it missed {missed} among held-out cases: {judgement}. "
        f"It said “not sure” for {percent((sizes > 1).mean())}.{empty}"
    )


def never_ruled_out(levels: Mapping[str, float], ranked: Iterable[int]) -> list[str]:
    scarce = [name for (name, own), rows in zip(levels.items(), ranked, strict=True) if rows < rows_needed(own)]
    said = f"There are too few rows to rule out {quoted(scarce)} at that level, so no other answer is ever clear."
    return [said] * bool(scarce)


def never_ruled_out_within(levels: Mapping[str, float], subgroups: Subgroups, ranked: Array) -> list[str]:
    """``ranked`` counts the rows of each subgroup and class, under a promise for each subgroup."""
    return [
        f"In {quoted(scarce)} of {quote(subgroups.column)}, too few rows of {quote(name)} are ranked to rule it out at "
        f"{level(own)}, so no other answer is ever clear there."
        for (name, own), sizes in zip(levels.items(), ranked.T, strict=True)
        if sizes.sum() >= rows_needed(own) and (scarce := np.array(subgroups.names)[sizes < rows_needed(own)].tolist())
    ]
