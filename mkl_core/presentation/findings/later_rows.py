"""Which later rows counted as one, or were left out, and a class that is mostly missed."""

import numpy as np

from mkl_core.phrases import counted, listing, percent, quote
from mkl_core.studies.check.groups import Groups
from mkl_core.studies.check.later_rows import Seen
from mkl_core.studies.check.neglect import FIT, LEVEL, ROWS, Neglect

REFIT = "Fit it again with the promise for each class, at a high level."
_UNDO = "To undo that, choose no groups, or give --no-find-groups."
_ROWS_NAMED = 20


def about_groups(groups: Groups) -> list[str]:
    said = []
    if groups.shared:
        by = f"share a value of {quote(groups.column)}" if groups.column else "share a group"
        said.append(f"Rows that {by} count as one: there {_are(groups.count, 'group')}.")
    if copies := int(groups.copies.sum()):
        said.append(f"Copies count once, which leaves out {counted(copies, 'row')}.")
    return [*said, _UNDO] if copies or (said and groups.found) else said


def about_seen(seen: Seen, named: bool = True) -> list[str]:
    if not (count := int(seen.rows.sum())):
        return []
    if seen.spoil:
        return [
            f"This is no test: {count:,} of these rows match rows that the model was made from, which flatters it. "
            "Check it on rows that it never saw."
        ]
    places = f": row{'s' * (count > 1)} {listing(np.flatnonzero(seen.rows) + 1, most=_ROWS_NAMED)}" * named
    return [f"Left out {counted(count, 'row')} that repeat{'s' * (count == 1)} a training row{places}."]


def about_neglect(own: Neglect, unit: str = "case") -> str:
    name, share = quote(own.name), percent(own.share)
    if own.source == ROWS:
        if not own.severity:
            return f"Too few to tell for {name}: it was missed in {share} of only {counted(own.cases, unit)}."
        return f"The model misses most of {name}: {share} of {counted(own.cases, unit)}."
    if own.source == FIT:
        return f"When it was made, the model missed most of {name}: {share} of {counted(own.cases, 'case')}. {REFIT}"
    if own.source == LEVEL:
        return f"The level for {name} is so low that {share} of it may be missed. {REFIT}"
    return f"By its own risks, the model misses most of {name} in these rows: about {share}. {REFIT}"


def _are(count: int, what: str) -> str:
    return f"{'is' if count == 1 else 'are'} {counted(count, what)}"
