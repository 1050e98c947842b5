"""What was recognised in a table and acted on, each with the choice that undoes it."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass

from mkl_core.phrases import counted, listing, quote, quoted

_MOST_FLAGS = 3


@dataclass(frozen=True)
class Decision:
    """``undo`` is "ungroup", "include", or the type to set for the ``columns``. If ``undone``, the user has done so."""

    said: str
    undo: str
    columns: tuple[str, ...] = ()
    undone: bool = False

    @property
    def note(self) -> str:
        """For the command line and the report, which have no button."""
        if self.undone:
            return self.said
        form = "--include {}" if self.undo == "include" else f"--type {{}}={self.undo}"
        flags = " ".join(form.format(shlex.quote(name)) for name in self.columns[:_MOST_FLAGS]) or "--no-find-groups"
        return f"{self.said} To undo: {flags}{' and so on' * (len(self.columns) > _MOST_FLAGS)}"


def set_aside(name: str, reason: str, undone: bool) -> Decision:
    said = f"{quote(name)} is used on request, and would be set aside." if undone else f"Set aside {quote(name)}."
    return Decision(f"{said} {reason}", "include", (name,), undone)


def read_as_gaps(codes: Mapping[str, tuple[float, ...]], cells: int, undo: str, undone: bool) -> Decision:
    values = sorted({code for held in codes.values() for code in held})
    named, where = listing(f"{code:.10g}" for code in values), f"{counted(cells, 'cell')} of {quoted(codes)}"
    said = (
        f"Kept {named} in {where} on request, although such a value looks like a code for a gap."
        if undone
        else f"Read {named} as a gap in {where}: such a code lies far from the other values."
    )
    return Decision(said, undo, tuple(codes), undone)
