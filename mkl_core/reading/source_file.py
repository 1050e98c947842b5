"""Named groups of columns, from a file of two columns or a GMT file."""

from collections.abc import Collection

import numpy as np

from mkl_core.errors import InputError
from mkl_core.phrases import counted, quote, quoted
from mkl_core.reading.delimited import split_cells
from mkl_core.reading.encoding import decode
from mkl_core.reading.options import ReadingLog, ReadOptions

_FORMS = (
    "Give a source and one of its columns on each line, or a GMT file: a source, a description and its columns, "
    "with tabs between."
)


def read_sources(content: bytes, name: str, columns: Collection[str]) -> tuple[dict[str, list[str]], list[str]]:
    """Each source's members among ``columns``, and notes on what was skipped."""
    try:
        text = decode(content, ReadOptions(), ReadingLog())
    except InputError:
        raise InputError(f"{quote(name)} is not text. {_FORMS}") from None
    lines = {number: line for number, line in enumerate(text.split("\n"), 1) if line.strip(" \t,;")}
    if not lines:
        raise InputError(f"{quote(name)} is empty. {_FORMS}")
    measured = set(columns)
    is_gmt = name.lower().endswith(".gmt") or all(line.rstrip().count("\t") > 1 for line in lines.values())
    pairs = _gmt_pairs(lines, name) if is_gmt else _two_column_pairs(lines, name, measured)
    sources: dict[str, list[str]] = {}
    for source, member in dict.fromkeys(pairs):
        if member in measured:
            sources.setdefault(source, []).append(member)
    skipped = list(dict.fromkeys(member for _, member in pairs if member not in measured))
    if not sources:
        raise InputError(
            f"{quote(name)} names none of the measurements in use. It has {quoted(skipped)}, and the table has "
            f"{quoted(columns)}. Spell them the same way."
        )
    notes = [f"Read {counted(len(sources), 'source')} from {quote(name)}."]
    if skipped:
        notes.append(f"Skipped {counted(len(skipped), 'member')} not among the measurements in use: {quoted(skipped)}.")
    if emptied := list(dict.fromkeys(source for source, _ in pairs if source not in sources)):
        notes.append(f"Skipped {counted(len(emptied), 'source')} with no member left: {quoted(emptied)}.")
    return sources, notes


def _gmt_pairs(lines: dict[int, str], name: str) -> list[tuple[str, str]]:
    pairs = []
    for number, line in lines.items():
        cells = [cell.strip() for cell in line.split("\t")]
        if len(cells) < 2 or not cells[0]:
            raise InputError(f"Line {number} of {quote(name)} does not start with a source and a tab. {_FORMS}")
        pairs += [(cells[0], member) for member in cells[2:] if member]
    if not pairs:
        raise InputError(f"No line of {quote(name)} has a member after its description. {_FORMS}")
    return pairs


def _two_column_pairs(lines: dict[int, str], name: str, measured: set[str]) -> list[tuple[str, str]]:
    """The members are in whichever column names more measurements."""
    grid, pairs = split_cells("\n".join(lines.values()), ReadOptions(), ReadingLog()), []
    for number, cells in zip(lines, grid.rows(np.arange(len(grid.columns[0]))), strict=False):
        if len(cells) < 2 or any(cells[2:]):
            raise InputError(f"Line {number} of {quote(name)} does not have two cells. {_FORMS}")
        if cells[0] and cells[1]:  # a column may be listed with no source
            pairs.append((cells[0], cells[1]))
    if not pairs:
        raise InputError(f"No line of {quote(name)} has both a source and a column. {_FORMS}")
    if len({left for left, _ in pairs} & measured) > len({right for _, right in pairs} & measured):
        pairs = [(right, left) for left, right in pairs]
    (source, member), *rest = pairs
    is_header = rest and member not in measured and all(source != other for other, _ in rest)
    return rest if is_header else pairs
