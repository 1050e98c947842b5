"""What every command does around its work: notes, progress, and a look at the output path."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import Progress

from mkl_core.errors import InputError
from mkl_core.progress import reporting


@contextmanager
def progress() -> Iterator[None]:
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        job = bar.add_task("", total=1)
        with reporting(lambda done, label: bar.update(job, completed=done, description=label)):
            yield


def check_output(output: Path, *inputs: Path) -> None:
    if any(output.resolve() == source.resolve() for source in inputs):
        raise InputError(f"“{output}” is also an input, and would be overwritten. Choose another path.")
    if output.is_dir() or not output.parent.is_dir():
        raise InputError(
            f"“{output}” cannot be written: it is a folder, or its folder does not exist. Choose another path."
        )


def tell(notes: Iterable[str]) -> None:
    for note in notes:
        print(note, file=sys.stderr)
